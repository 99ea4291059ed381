#include "cli/settings.h"

#include "cli/command.h"
#include "reports/retire_status.h"
#include "wire/json_digest.h"

#define DEFAULT_SPOT_NODES "karpenter.sh/capacity-type=spot"

#define AT(member) offsetof(struct settings_options, member)

const struct flag settings_flags[] = {
    {"autoscaler", "LIST", read_autoscalers, AT(autoscalers),
     "Whose annotations protect a pod: karpenter (the default), cluster-autoscaler, descheduler",
     0},
    {"max-hold", "DURATION", read_length, AT(max_hold),
     "No hold outlasts this much of a pod's age (default: none)", 0},
    {"namespaces", "SELECTOR", read_selector, AT(namespaces),
     "Only the namespaces with these labels (default: all)", 0},
    {"spot-nodes", "SELECTOR", read_selector, AT(spot_nodes),
     "The nodes that the cloud may take back; empty for none (default: " DEFAULT_SPOT_NODES ")", 0},
    {0},
};

static MUST_USE bool adopt_selector(struct settings_options *options, struct selector_flag *flag,
                                    struct span text, struct error *err)
{
    return flag->text || !text.data ||
           read_selector(arena_copy(&options->arena, text).data, flag, err);
}

static MUST_USE bool adopt_retire(struct settings_options *options,
                                  const struct status_retire *published, struct error *err)
{
    struct selector_flag *nodes = &options->retire_nodes;

    if (published->reasons.length == 0)
        return true;
    if (!adopt_selector(options, nodes, published->nodes, err) ||
        !status_retire_read(published, &options->retire, err))
        return false;
    if (!published->managed_nodes && !nodes->parsed)
        nodes->parsed = holdfast_selector_new();
    options->retire.nodes = nodes->parsed;
    return true;
}

/* Takes from a published status each setting that no flag gave. */
static MUST_USE bool adopt(struct settings_options *options, const struct published *source,
                           struct error *err)
{
    struct status_json status;
    const struct status_config *config = &status.config;

    if (!published_read(source, &status, &options->arena, err))
        return false;
    if (options->autoscalers == 0)
        options->autoscalers = status_autoscalers(config);
    return (options->max_hold != 0 || config->max_hold.length == 0 ||
            read_length(arena_copy(&options->arena, config->max_hold).data, &options->max_hold,
                        err)) &&
           adopt_selector(options, &options->namespaces, config->namespaces, err) &&
           adopt_selector(options, &options->spot_nodes, config->spot_nodes, err) &&
           adopt_retire(options, &status.retire, err);
}

/* Whether most of the statuses in other namespaces have the settings of `cluster`. Someone who
 * forges a holdfast-cluster cannot write those, and gains nothing by copying them. */
static bool is_confirmed(const struct published *cluster, struct array statuses)
{
    uint64_t config = json_digest(cluster->values[KEY_JSON], "config");
    size_t others = 0, agreeing = 0;

    ARRAY_EACH (const struct published, status, statuses) {
        if (span_equal(status->namespace, cluster->namespace))
            continue;
        others++;
        agreeing += json_digest(status->values[KEY_JSON], "config") == config;
    }
    return agreeing > others / 2;
}

/* The holdfast-cluster of a running controller, or NULL. */
static const struct published *live_cluster(struct session *session,
                                            const struct heartbeat *heartbeat, struct arena *arena)
{
    struct array statuses = {0};
    struct error ignored;

    heartbeat_notice_assumed(heartbeat);
    if (heartbeat->freshness == FRESH)
        return heartbeat->cluster;
    if (heartbeat->elsewhere.count == 0)
        return NULL;
    if (published_find(session, STATUS_NAME, NULL, &statuses, arena, &ignored)) {
        ARRAY_EACH (const struct published, cluster, heartbeat->elsewhere) {
            if (!is_confirmed(cluster, statuses))
                continue;
            notice("assuming that the controller runs in %s, since most statuses have the settings "
                   "published there; --system-namespace says where it runs",
                   cluster->namespace.data);
            return cluster;
        }
    }
    heartbeat_notice_elsewhere(heartbeat);
    return NULL;
}

void settings_learn(struct settings_options *options, struct session *session,
                    const char *namespace)
{
    struct array own = {0};
    struct error err;

    if (namespace && published_find(session, STATUS_NAME, namespace, &own, &options->arena, &err))
        options->status = own.items;

    struct heartbeat heartbeat =
        heartbeat_find(session, options->system_namespace, &options->arena);

    /* A live controller's settings come first, because a namespace that has left the scope keeps a
     * status with the old ones. */
    const struct published *source = live_cluster(session, &heartbeat, &options->arena);

    options->controller_is_down = !source && heartbeat.freshness == STALE;
    if (!source && options->status) {
        source = options->status;
        notice("assuming the settings in %s/" STATUS_NAME ", since %s", namespace,
               heartbeat.fault.text);
    }
    if (!source)
        notice("assuming the default for each setting that is not given, since %s",
               heartbeat.fault.text);
    else if (!adopt(options, source, &err))
        notice("assuming defaults, since the published settings cannot be read: %s", err.text);
}

struct settings settings_of(struct settings_options *options)
{
    key_set enabled =
        options->autoscalers != 0 ? options->autoscalers : options->likely_autoscalers;
    struct error err;

    if (!options->spot_nodes.text)
        read_selector(DEFAULT_SPOT_NODES, &options->spot_nodes, &err);
    return (struct settings){
        .autoscalers = enabled != 0 ? enabled : KEY_OF(KARPENTER),
        .max_hold = options->max_hold,
        .scope = options->namespaces.parsed,
        .scope_text = options->namespaces.text ? options->namespaces.text : "",
        .spot = options->spot_nodes.parsed,
        .retire =
            retire_is_on(&options->retire.triggers) ? options->retire : DEFAULT_RETIRE_SETTINGS,
        .spot_text = options->spot_nodes.text,
    };
}

void settings_options_free(struct settings_options *options)
{
    holdfast_selector_free(options->namespaces.parsed);
    holdfast_selector_free(options->spot_nodes.parsed);
    holdfast_selector_free(options->retire_nodes.parsed);
    arena_free(&options->arena);
}
