/* Between the files of the ledger. */
#pragma once

#include "ledger/ledger.h"

/* Why a pod is decided again. */
enum cause { CAUSE_TIME_PASSED, CAUSE_POLICY_EDITED, CAUSE_OTHER };

void ledger_decide_pod(struct ledger *ledger, struct pod *pod, enum cause cause);
void ledger_decide_all(struct ledger *ledger);

/* Creates the node if need be. */
struct node *ledger_open_node(struct ledger *ledger, struct span name);

/* Frees the node if nothing keeps it any more. */
void ledger_tidy_node(struct ledger *ledger, struct node *node);
