/* What the reports of a namespace, of the cluster and of a preview have in common. */
#pragma once

#include "reports/report.h"
#include "reports/resource_columns.h"
#include "reports/text_table.h"

#define NODES_UNREADABLE \
    "holdfast cannot read nodes, so idle capacity and spot nodes are unknown.\n"

/* The resources that a summary has columns for. */
enum { SUMMARY_RESOURCES = 5 };

/* Fills the keys for the counts of pods, and for cpu and memory. */
void report_plain_keys(struct status_data *data, const struct totals *totals);

void report_write_policy(struct writer *writer, const struct policy *policy);
void report_write_nodes(struct writer *writer,
                        const struct namespace_record *record); /* and "spot" */
void report_write_config(struct writer *writer, const struct settings *settings);
void report_write_failures(struct writer *writer, const char *key, const char *count_key,
                           const char *name_key, const struct failures *failures);

/* A heading, and a row of one tally's figures under the columns of `figures`. */
void summary_add_heading(struct text_table *table, const char *title,
                         const struct resource_columns *columns);
void summary_add_row(struct text_table *table, const char *title,
                     const struct resource_columns *columns, const struct totals *totals,
                     enum share share);

/* The heading, and the rows for total, protected, disruptable and pending. */
void summary_add_shares(struct text_table *table, const struct resource_columns *columns);

/* "1 pod" or "2 pods". */
void summary_add_count(struct buffer *out, int64_t count, const char *noun);
