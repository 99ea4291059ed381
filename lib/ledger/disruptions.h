/* Private to the ledger: tells a disruption from a pod's other ends, and reports it to the
 * observer. Call each of these before the pod's record is changed. */
#pragma once

#include "ledger/ledger.h"

/* `view` is the pod's next state. `pod` is NULL if the ledger has no record of it. */
void ledger_check_end(struct ledger *ledger, const struct pod *pod, const struct pod_view *view);

/* A list shows that the pod has gone, and the watch has not shown how. */
void ledger_check_vanished(struct ledger *ledger, const struct pod *pod);
