#include "objects/node_claim.h"

#include "objects/condition.h"

#define DEADLINE_KEY "karpenter.sh/nodeclaim-termination-timestamp"

const struct api_resource node_claim_resource = {"karpenter.sh", "v1", "nodeclaims",
                                                 .custom = true};

static const struct field status_fields[] = {
    FIELD_TEXT("nodeName", 0, struct node_claim_body, node),
    FIELD_LIST("conditions", 0, struct node_claim_body, conditions, struct condition,
               condition_fields),
    {0},
};

const struct field node_claim_fields[] = {
    FIELD_OBJECT("metadata", 0, struct node_claim_body, meta, meta_fields),
    FIELD_GROUP("status", 0, status_fields),
    {0},
};

static millis deadline_of(const struct meta *meta)
{
    const struct span *text = pairs_find(meta->annotations, DEADLINE_KEY);
    millis deadline;

    return text && time_parse(*text, &deadline) ? deadline : NEVER;
}

struct node_claim_view node_claim_view_of(const struct node_claim_body *body)
{
    const struct condition *drifted = condition_find(body->conditions, "Drifted");
    struct node_claim claim = {
        .created = body->meta.created.at,
        .drifted_since = NEVER,
        .deadline = deadline_of(&body->meta),
    };

    if (span_is(drifted->status, "True"))
        claim.drifted_since = moment_or(drifted->changed, claim.created);
    return (struct node_claim_view){body->node, claim};
}
