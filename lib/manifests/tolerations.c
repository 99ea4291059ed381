#include "manifests/tolerations.h"

#include "base/quote.h"

static bool is_comparison(struct span op)
{
    return span_is(op, "Gt") || span_is(op, "Lt");
}

bool tolerations_check(struct array tolerations, struct error *err)
{
    ARRAY_EACH (const struct toleration, toleration, tolerations) {
        struct span op = toleration->op, effect = toleration->effect;
        int64_t bound;

        if (op.length > 0 && !span_is(op, "Equal") && !span_is(op, "Exists") && !is_comparison(op))
            return place_error(place_of(op), err,
                               "%s is not an operator; use Equal, Exists, Gt or Lt", QUOTED(op));
        if (is_comparison(op) && !taint_value_integer(toleration->value, &bound))
            return place_error(place_of(op), err,
                               "%s takes a whole number without leading zeros as its value",
                               op.data);
        if (effect.length > 0 && !span_is(effect, "NoSchedule") && !span_is(effect, "NoExecute") &&
            !span_is(effect, "PreferNoSchedule"))
            return place_error(place_of(effect), err,
                               "%s is not an effect; use NoSchedule, PreferNoSchedule or NoExecute",
                               QUOTED(effect));
    }
    return true;
}

/* The DaemonSet controller adds tolerations for these to every pod. */
static bool is_always_tolerated(const struct taint *taint)
{
    struct span name = taint->key;

    if (!span_take_prefix(&name, "node.kubernetes.io/"))
        return false;
    if (span_is(taint->effect, "NoExecute"))
        return span_is(name, "not-ready") || span_is(name, "unreachable");
    return span_is(name, "disk-pressure") || span_is(name, "memory-pressure") ||
           span_is(name, "pid-pressure") || span_is(name, "unschedulable");
}

bool taint_is_tolerated(const struct taint *taint, struct array tolerations)
{
    ARRAY_EACH (const struct toleration, toleration, tolerations) {
        if (toleration_matches(toleration, taint))
            return true;
    }
    return span_is(taint->effect, "PreferNoSchedule") || is_always_tolerated(taint);
}
