#include "manifests/pod_signs.h"

enum { DEPTH_LIMIT = 32 };

/* From the weakest to the strongest, which is the one that gets reported. */
enum sign {
    SIGN_NONE,
    SIGN_PODS,
    SIGN_SCALER,
    SIGN_CHART,
    SIGN_PATCHES,
    SIGN_RESOURCES,
    SIGN_TEMPLATE
};

static const char *const reasons[] = {
    [SIGN_PODS] = "it seems to run pods",
    [SIGN_SCALER] = "it seems to scale a workload",
    [SIGN_CHART] = "it seems to install a chart or other manifests, which must be rendered first",
    [SIGN_PATCHES] = "it changes other objects, and must be built with `kubectl kustomize` first",
    [SIGN_RESOURCES] = "it seems to ask for resources",
    [SIGN_TEMPLATE] = "it seems to hold a pod template",
};

struct search {
    bool custom; /* amounts and counts are no sign in a core kind, such as Node */
    int depth;
    enum sign strongest;
};

/* `words` are separated by spaces. */
static bool is_one_of(struct span key, const char *words)
{
    for (struct span rest = span_of(words), word; span_take_piece(&rest, ' ', &word);) {
        if (span_equal(key, word))
            return true;
    }
    return false;
}

/* Such as cpu, driverMemory, coreRequest or nvidia.com/gpu, or a key under resources.requests. */
static bool names_resource(const struct place *place)
{
    static const char *const words[] = {"cpu",   "memory",      "gpu",
                                        "cores", "coreRequest", "coreLimit"};

    if (!place->key.data)
        return false;
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strcasestr(place->key.data, words[i]))
            return true;
    }
    return is_one_of(place->parent->key, "requests limits") &&
           span_contains(place->parent->parent->key, "esources") && !span_is(place->key, "storage");
}

static enum sign sign_in(const struct yaml_value *value, bool custom)
{
    struct span key = value->place->key, text = yaml_peek(value);
    bool is_amount =
        text.length > 0 && (is_digit(text.data[0]) || text.data[0] == '.') && !span_is(text, "0");

    if (yaml_is_list(value) && is_one_of(key, "containers initContainers"))
        return SIGN_TEMPLATE;
    if (span_is(key, "scaleTargetRef"))
        return SIGN_SCALER;
    if (!custom)
        return SIGN_NONE;
    if (is_amount && names_resource(value->place))
        return SIGN_RESOURCES;
    if (is_one_of(key, "chart chartRef repoURL"))
        return SIGN_CHART;
    if ((is_amount && is_one_of(key, "replicas replicaCount instances")) ||
        is_one_of(key, "image podTemplate podSpec nodeSets runtimeRef"))
        return SIGN_PODS;
    return SIGN_NONE;
}

static bool search_value(const struct yaml_value *value, void *context, struct error *err)
{
    struct search *search = context;

    if (search->depth == DEPTH_LIMIT || is_one_of(value->place->key, "metadata status"))
        return true;

    enum sign sign = sign_in(value, search->custom);

    search->strongest = MAX(search->strongest, sign);
    search->depth++;

    bool searched = yaml_each_child(value, search_value, search, err);

    search->depth--;
    return searched;
}

static bool changes_other_objects(const struct yaml_value *kustomization)
{
    return yaml_find(kustomization, "replicas") || yaml_find(kustomization, "patches") ||
           yaml_find(kustomization, "patchesJson6902") ||
           yaml_find(kustomization, "patchesStrategicMerge") ||
           yaml_find(kustomization, "helmCharts");
}

bool pod_signs_find(const struct yaml_value *object, struct manifest *manifest, struct error *err)
{
    struct span group = api_group(manifest->api_version, manifest->kind);
    struct search search = {.custom = group.length > 0};

    if (span_is(group, "kustomize.config.k8s.io") && changes_other_objects(object))
        search.strongest = SIGN_PATCHES;
    if (!yaml_each_child(object, search_value, &search, err))
        return false;
    manifest->workload.uncounted = reasons[search.strongest];
    return true;
}
