#include "controller/cli/settings.h"

#include "controller/cli/command.h"
#include "core/typed.h"
#include "model/configmap.h"
#include "wire/json.h"

#define DEFAULT_SPOT_NODES "karpenter.sh/capacity-type=spot"

static MUST_USE bool add_autoscaler(struct span name, key_set *chosen, struct error *err)
{
    const char *names[AUTOSCALER_COUNT];
    int index;

    for (int i = 0; i < AUTOSCALER_COUNT; i++)
        names[i] = autoscalers[i].name;
    if (!read_choice(name, names, AUTOSCALER_COUNT, &index, err))
        return false;
    *chosen |= KEY_OF(index);
    return true;
}

static bool read_autoscalers(const char *text, void *target, struct error *err)
{
    for (struct span rest = span_of(text), name; span_take_piece(&rest, ',', &name);) {
        if (!add_autoscaler(name, target, err))
            return false;
    }
    return true;
}

static bool read_max_hold(const char *text, void *target, struct error *err)
{
    return typed_duration(span_of(text), target) ||
           error_set(err, ERROR_INVALID,
                     "use a duration above zero such as 12h or 7d, or leave the flag out");
}

#define AT(member) offsetof(struct settings_options, member)

const struct flag settings_flags[] = {
    {"autoscaler", "LIST", read_autoscalers, AT(autoscalers),
     "Whose annotations protect a pod: karpenter (the default), cluster-autoscaler, descheduler",
     0},
    {"max-hold", "DURATION", read_max_hold, AT(max_hold),
     "No hold outlasts this much of a pod's age (default: none)", 0},
    {"namespaces", "SELECTOR", read_selector, AT(namespaces),
     "Only the namespaces with these labels (default: all)", 0},
    {"spot-nodes", "SELECTOR", read_selector, AT(spot_nodes),
     "The nodes that the cloud may take back; empty for none (default: " DEFAULT_SPOT_NODES ")", 0},
    {0},
};

struct published {
    struct moment updated;
    struct array autoscalers;
    struct span spot_nodes;
};

static const struct field config_fields[] = {
    FIELD_TEXTS("autoscalers", 0, struct published, autoscalers),
    FIELD_TEXT("spotNodes", 0, struct published, spot_nodes),
    {0},
};

static const struct field status_fields[] = {FIELD_GROUP("config", 0, config_fields), {0}};

struct search {
    struct arena *arena;
    struct published newest;
};

static void begin_search(void *context)
{
    ((struct search *)context)->newest = (struct published){0};
}

/* An earlier installation may have left its ConfigMap behind, so the one last written counts. */
static bool consider(void *context, const void *body, struct error *err UNUSED)
{
    const struct configmap_body *configmap = body;
    const struct span *json = pairs_find(configmap->data, "status.json");
    struct stored_status stored = stored_status_of(configmap);
    struct published published = {.updated =
                                      stored.heartbeat.set ? stored.heartbeat : stored.updated};
    struct search *search = context;
    struct error ignored;

    if (stored.ours && json && published.updated.at > search->newest.updated.at &&
        json_read(arena_copy(search->arena, *json), status_fields, &published, search->arena,
                  &ignored))
        search->newest = published;
    return true;
}

static MUST_USE bool adopt(struct settings_options *options, const struct published *published,
                           struct error *err)
{
    key_set chosen = 0;

    if (published->autoscalers.count == 0)
        return error_set(err, ERROR_MISSING, "no controller has published its settings");
    ARRAY_EACH (const struct span, name, published->autoscalers) {
        if (!add_autoscaler(*name, &chosen, err))
            return error_set(err, ERROR_INVALID,
                             "the published settings name an unknown autoscaler");
    }
    if (!options->spot_nodes.text && published->spot_nodes.data &&
        !read_selector(arena_copy(&options->arena, published->spot_nodes).data,
                       &options->spot_nodes, err))
        return error_wrap(err, "the published spotNodes");
    if (options->autoscalers == 0)
        options->autoscalers = chosen;
    return true;
}

void settings_learn(struct settings_options *options, struct session *session,
                    const char *namespace)
{
    struct search search = {.arena = &options->arena};
    const struct listing listing = {
        "configmaps",
        namespace,
        namespace ? BY_NAME(STATUS_NAME) : BY_NAME(CLUSTER_NAME),
        configmap_fields,
        sizeof(struct configmap_body),
        begin_search,
        consider,
        &search,
    };
    struct error err;

    if (options->autoscalers != 0 && options->spot_nodes.text)
        return;
    if (session_list(session, &listing, &err) && adopt(options, &search.newest, &err))
        return;
    notice("assuming the default%s%s, since %s",
           options->autoscalers == 0 ? " --autoscaler=karpenter" : "",
           options->spot_nodes.text ? "" : " --spot-nodes=" DEFAULT_SPOT_NODES, err.text);
}

struct settings settings_of(struct settings_options *options)
{
    struct error err;

    if (!options->spot_nodes.text)
        read_selector(DEFAULT_SPOT_NODES, &options->spot_nodes, &err);
    return (struct settings){
        .autoscalers = options->autoscalers != 0 ? options->autoscalers : KEY_OF(KARPENTER),
        .max_hold = options->max_hold,
        .scope = options->namespaces.parsed,
        .scope_text = options->namespaces.text ? options->namespaces.text : "",
        .spot = options->spot_nodes.parsed,
        .spot_text = options->spot_nodes.text,
    };
}

void settings_options_free(struct settings_options *options)
{
    holdfast_selector_free(options->namespaces.parsed);
    holdfast_selector_free(options->spot_nodes.parsed);
    arena_free(&options->arena);
}
