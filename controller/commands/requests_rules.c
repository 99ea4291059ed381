#include "commands/requests_rules.h"

#include <limits.h>

#include "cli/command.h"

enum { DEFAULT_MINOR = 34, MINOR_LIMIT = 999 };

static const char *const gate_names[GATE_COUNT] = {"SidecarContainers", "PodLevelResources"};

/* The minor versions from which a gate exists, is on by default, and cannot be turned off. */
static const struct {
    unsigned alpha, beta, locked;
} gate_history[GATE_COUNT] = {
    [GATE_SIDECARS] = {28, 29, 33},
    [GATE_POD_LEVEL] = {32, 34, UINT_MAX},
};

/* Takes what `kubectl version` prints too, such as v1.31.4-eks-2d5f260. */
static MUST_USE bool parse_minor(struct span text, unsigned *minor)
{
    int64_t number;

    span_take_prefix(&text, "v");
    if (!span_take_prefix(&text, "1.") ||
        !span_to_integer(span_take_while(&text, is_digit), &number) || number > MINOR_LIMIT)
        return false;
    *minor = (unsigned)number;
    return text.length == 0 || span_starts_with(text, ".") || span_is(text, "+");
}

static bool read_versions(const char *text, void *target, struct error *err)
{
    struct rules_options *options = target;

    for (struct span rest = span_of(text), piece; span_take_piece(&rest, ',', &piece);) {
        if (options->count == VERSIONS_LIMIT)
            return error_set(err, ERROR_INVALID, "give one version, or two to compare");
        if (!parse_minor(span_trim(piece), &options->minors[options->count++]))
            return error_set(err, ERROR_INVALID, "use a version such as 1.34 or v1.29.4");
    }
    return true;
}

static bool read_gates(const char *text, void *target, struct error *err)
{
    static const char *const values[] = {"false", "true"};
    struct rules_options *options = target;

    for (struct span rest = span_of(text), piece; span_take_piece(&rest, ',', &piece);) {
        struct span name = {0};
        int gate, on;

        span_take_piece(&piece, '=', &name);
        if (!read_choice(name, gate_names, GATE_COUNT, &gate, err))
            return false;
        if (!read_choice(piece, values, COUNT_OF(values), &on, err))
            return error_set(err, ERROR_INVALID, "use %s=true or %s=false", gate_names[gate],
                             gate_names[gate]);
        options->gates[gate].given = true;
        options->gates[gate].on = on;
    }
    return true;
}

const struct flag rules_flags[] = {
    {"kube-version", "VERSION", read_versions, 0,
     "The cluster's version (default: 1.34). With two, shows the workloads that differ", 0},
    {"feature-gates", "NAME=BOOL,...", read_gates, 0,
     "SidecarContainers and PodLevelResources (default: as in that version)", 0},
    {0},
};

static bool is_on(const struct rules_options *options, enum gate gate, unsigned minor)
{
    bool by_default = minor >= gate_history[gate].beta;
    bool settable = minor >= gate_history[gate].alpha && minor < gate_history[gate].locked;

    if (!options->gates[gate].given || options->gates[gate].on == by_default)
        return by_default;

    /* With no version given, the gate says what the cluster is like. */
    if (settable || options->count == 0)
        return !by_default;
    notice("warning: %s is always %s in Kubernetes 1.%u", gate_names[gate],
           by_default ? "on" : "off", minor);
    return by_default;
}

struct cluster_rules rules_of(const struct rules_options *options, size_t index)
{
    struct cluster_rules rules = {.minor =
                                      options->count > 0 ? options->minors[index] : DEFAULT_MINOR};

    rules.sidecars = is_on(options, GATE_SIDECARS, rules.minor);
    rules.pod_level = is_on(options, GATE_POD_LEVEL, rules.minor);
    return rules;
}
