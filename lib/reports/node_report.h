/* Surveyed nodes as a table, as a page each, and as JSON. `nodes` is an array of struct
 * surveyed_node. */
#pragma once

#include "reports/node_survey.h"
#include "reports/text_table.h"

/* Fills a zeroed table. `wide` adds the pods. */
void node_report_table(struct text_table *table, const struct ledger *ledger, struct array nodes,
                       bool wide);

void node_report_page(struct buffer *out, const struct ledger *ledger,
                      const struct surveyed_node *node);

/* Writes the member "nodes", and "truncated" if a resource was left out. */
void node_report_json(struct writer *writer, const struct ledger *ledger, struct array nodes);

/* Appends a line for each HoldPolicy that has decided one of the nodes' pods. */
void node_report_policies(struct buffer *out, const struct ledger *ledger, struct array nodes);
