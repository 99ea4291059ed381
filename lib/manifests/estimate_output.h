/* Writes an estimate, or a comparison of two: as the members of a JSON document, or as tables. */
#pragma once

#include "manifests/comparison.h"
#include "manifests/table_cells.h"
#include "wire/writer.h"

void estimate_write_json(struct writer *writer, const struct estimate *estimate);
void comparison_write_json(struct writer *writer, const struct comparison *comparison);

/* The members of one item of their "workloads". */
void workload_write_members(struct writer *writer, const struct workload_estimate *workload);
void workload_change_write_members(struct writer *writer, const struct workload_change *change);

/* The columns for the autoscalers' maximum are there if there is an autoscaler, or `with_max`. A
 * comparison has no tables if nothing differs. */
void estimate_make_tables(struct tables *out, const struct estimate *estimate, bool with_max);
void comparison_make_tables(struct tables *out, const struct comparison *comparison, bool with_max);

#define WORKLOAD_HEADINGS "WORKLOAD,PODS,CPU/POD,MEMORY/POD,CPU,MEMORY,OTHER"
#define MAX_HEADINGS ",MAX-PODS,MAX-CPU,MAX-MEMORY,MAX-OTHER"

/* Adds the cells of one row of an estimate's first table. */
void workload_add_cells(struct text_table *table, const struct workload_estimate *workload,
                        bool with_max);
