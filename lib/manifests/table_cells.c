#include "manifests/table_cells.h"

#include <inttypes.h>

#include "reports/resource_columns.h"

void cell_name(struct text_table *table, struct span name, struct span resource)
{
    SCOPED(buffer_free) struct buffer text = {0};

    buffer_printf(&text, "%.*s%s%.*s", SPAN_ARGS(name), resource.length > 0 ? " " : "",
                  SPAN_ARGS(resource));
    text_table_add(table, buffer_span(&text));
}

void cell_workload(struct text_table *table, const struct workload_estimate *workload,
                   struct span resource)
{
    SCOPED(buffer_free) struct buffer name = {0};
    const struct manifest *manifest = workload->manifest;

    buffer_printf(&name, "%.*s/%.*s/%.*s", SPAN_ARGS(manifest->namespace),
                  SPAN_ARGS(manifest->kind), SPAN_ARGS(manifest->name));
    if (workload->group->component.length > 0)
        buffer_printf(&name, "/%.*s", SPAN_ARGS(workload->group->component));
    cell_name(table, buffer_span(&name), resource);
}

void cell_pods(struct text_table *table, const struct totals *totals)
{
    int64_t daemons = share_pods(totals, SHARE_DAEMONS);
    int64_t others = share_pods(totals, SHARE_TOTAL) - daemons;

    if (daemons == 0)
        text_table_printf(table, "%" PRId64, others);
    else if (others == 0)
        text_table_printf(table, "%" PRId64 "/node", daemons);
    else
        text_table_printf(table, "%" PRId64 "+%" PRId64 "/node", others, daemons);
}

void table_end(struct text_table *table, struct tables *out)
{
    if (table->rows.count == 1)
        text_table_free(table);
    else
        ARRAY_ADD(struct text_table, &out->items, &out->arena) = *table;
}
