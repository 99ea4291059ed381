/* The content of /metrics. */
#pragma once

#include "controller/controller.h"
#include "metrics/exposition.h"

void metrics_write(const struct controller *controller, struct buffer *out);

/* A part of that: the figures of namespaces and nodes. */
void metrics_write_cluster(const struct controller *controller, struct exposition *exposition);

/* Another part: closed and drifted nodes, and what came of closing them. */
void metrics_write_nodes(const struct state *state, struct exposition *exposition);

/* Another: the pods that were disrupted. */
void metrics_write_disruptions(const struct state *state, struct exposition *exposition);

/* Another: the HoldPolicies. */
void metrics_write_policies(struct exposition *exposition, const struct ledger *ledger);
