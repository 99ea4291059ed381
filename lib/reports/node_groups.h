/* The totals of surveyed nodes, by the namespaces that pin them or by their pools. */
#pragma once

#include "reports/node_cells.h"

enum node_grouping { BY_NAMESPACE, BY_POOL };

/* `nodes` is an array of struct surveyed_node. A node counts for each namespace that pins it. The
 * result is for the two functions below, and has the group with the most idle cpu first. */
struct array node_groups(struct array nodes, enum node_grouping by, struct arena *arena);

/* Fills a zeroed table. */
void node_groups_table(struct text_table *table, struct array groups, enum node_grouping by,
                       millis now);

/* Writes the member "namespaces" or "pools". */
void node_groups_json(struct writer *writer, struct array groups, enum node_grouping by);
