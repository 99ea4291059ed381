/* Turns verdicts into writes, at the right time and in the right order. */
#pragma once

#include "controller/state.h"
#include "reports/report.h"

/* The ledger has decided a pod again. */
void holds_review(struct controller *controller, struct pod *pod,
                  const struct pod_annotations *before);

/* The pod is about to leave the ledger. */
void holds_forget(struct pod *pod);

/* Something that every task depends on has changed. */
void holds_plan_all(struct controller *controller);

/* The namespace as it is now, with the releases that wait and the writes that fail. */
struct namespace_report holds_report(const struct tenant *tenant);
