/* What the tables of an estimate and of a comparison have in common. */
#pragma once

#include "manifests/estimate.h"
#include "reports/text_table.h"

/* Adds "NAME RESOURCE", or just the name if the resource is empty. */
void cell_name(struct text_table *table, struct span name, struct span resource);

/* The same, where the name is NAMESPACE/KIND/NAME, followed by /COMPONENT if there is one. */
void cell_workload(struct text_table *table, const struct workload_estimate *workload,
                   struct span resource);

/* Adds "3", "1/node" or "3+1/node". */
void cell_pods(struct text_table *table, const struct totals *totals);

struct tables {
    struct array items; /* of struct text_table, each to be freed */
    struct arena arena;
};

/* Hands the table over to `out`, or frees it if it has only its headings. */
void table_end(struct text_table *table, struct tables *out);
