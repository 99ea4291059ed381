/* The HoldPolicies. Only administrators create them, so their number needs no bound. */
#include "metrics/metrics.h"

enum gauge { GAUGE_PODS, GAUGE_NAMESPACES, GAUGE_VALID, GAUGE_COUNT };

static const struct {
    const char *name, *help;
} gauges[GAUGE_COUNT] = {
    [GAUGE_PODS] = {"holdfast_hold_policy_pods",
                    "Pods that the HoldPolicy holds, limits or lifts."},
    [GAUGE_NAMESPACES] = {"holdfast_hold_policy_namespaces",
                          "Namespaces that the HoldPolicy covers."},
    [GAUGE_VALID] = {"holdfast_hold_policy_valid", "1 if the HoldPolicy is valid."},
};

void metrics_write_policies(struct exposition *exposition, const struct ledger *ledger)
{
    expose_gauge(exposition, "holdfast_hold_policies_unreadable",
                 "1 if HoldPolicies cannot be read, so that nothing is released.",
                 ledger->policies_unknown);
    for (enum gauge gauge = 0; gauge < GAUGE_COUNT; gauge++) {
        expose_family(exposition, gauges[gauge].name, "gauge", gauges[gauge].help);
        for (size_t i = 0; i < ledger->policy_count; i++) {
            const struct policy_record *record = ledger->policies[i];
            const int64_t values[GAUGE_COUNT] = {
                [GAUGE_PODS] = record->pods,
                [GAUGE_NAMESPACES] = record->namespaces,
                [GAUGE_VALID] = !record->policy.policy.invalid,
            };

            expose_integer(exposition,
                           LABELS("policy", buffer_text(&record->policy.name), "effect",
                                  effect_name(record->policy.effect)),
                           values[gauge]);
        }
    }
}
