#include "reconcile/policy_confirmation.h"

#include "kube/discovery.h"
#include "objects/hold_policy.h"

#define ACCEPT_METADATA_LIST \
    "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"

struct metadata_list {
    struct array items; /* of struct meta */
};

static const struct field list_fields[] = {
    FIELD_LIST("items", 0, struct metadata_list, items, struct meta, meta_only_fields),
    {0},
};

struct request policies_read_request(const struct state *state)
{
    if (!state->policies_served)
        return (struct request){"GET", .path = DISCOVERY_PATH, .accept = JSON_TYPE};
    return (struct request){
        "GET", {&hold_policy_resource, NULL, NULL}, .accept = ACCEPT_METADATA_LIST};
}

bool policies_read_reply(const struct reply *reply, bool was_discovery, uint64_t *revision,
                         struct error *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct metadata_list list = {0};
    bool served = false;

    if (was_discovery && !discovery_read(reply, &hold_policy_resource, &served, err))
        return false;
    if (served)
        return error_set(err, ERROR_TRANSIENT,
                         "the CRD of HoldPolicies is new, so releases wait until they are listed");
    if (!was_discovery && reply->status == 404)
        return error_set(err, ERROR_TRANSIENT,
                         "the CRD of HoldPolicies is going, so releases wait");
    if (!was_discovery && !reply_read(reply, list_fields, &list, &arena, err))
        return false;
    *revision = 0;
    ARRAY_EACH (const struct meta, meta, list.items)
        *revision += hold_policy_revision(meta->uid, meta->generation);
    return true;
}
