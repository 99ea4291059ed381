/* What `holdfast pods` prints. */
#pragma once

#include "cli/output.h"
#include "ledger/ledger.h"

/* `pods` is what pods_select gave. Fails, and adds nothing, if --sort-by is wrong. */
MUST_USE bool pods_output(struct output *output, const struct ledger *ledger, struct array pods,
                          bool with_namespaces, struct error *err);
