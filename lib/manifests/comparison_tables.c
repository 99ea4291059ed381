/* Writes a comparison as text tables, with a row for each resource that differs. */
#include "manifests/estimate_output.h"
#include "manifests/sums.h"
#include "manifests/table_cells.h"
#include "reports/resource_columns.h"

/* Two totals to compare. */
struct sides {
    const struct totals *before, *after;
};

/* Adds the resources that differ to a set of them. */
static void note_differences(struct totals *differing, struct sides sides)
{
    SCOPED(totals_free) struct totals change = {0};

    totals_subtract(&change, sides.after, sides.before);
    totals_merge(differing, &change);
}

static void note_range_differences(struct totals *differing, const struct requests_range *before,
                                   const struct requests_range *after)
{
    note_differences(differing, (struct sides){&before->total, &after->total});
    if (!before->unlimited || !after->unlimited)
        note_differences(differing, (struct sides){&before->max, &after->max});
}

/* The resource of a row. Where only the number of pods differs there is one row, with none. */
static struct span resource_at(const struct resource_columns *columns, size_t row)
{
    return row < columns->count ? resource_name(columns->rows[row]) : SPAN("");
}

static void add_both(struct text_table *table, struct span resource, struct sides sides)
{
    text_table_add_amount(table, resource, totals_amount(sides.before, resource));
    text_table_add_amount(table, resource, totals_amount(sides.after, resource));
}

static void add_change(struct text_table *table, struct span resource, struct sides sides)
{
    text_table_add_amount(table, resource,
                          totals_amount(sides.after, resource) -
                              totals_amount(sides.before, resource));
}

static void add_max_change(struct text_table *table, struct span resource,
                           const struct requests_range *before, const struct requests_range *after)
{
    if (after->unlimited)
        text_table_add(table, SPAN("unlimited"));
    else if (before->unlimited)
        text_table_add(table, SPAN("-unlimited"));
    else
        add_change(table, resource, (struct sides){&before->max, &after->max});
}

static bool has_autoscalers(const struct comparison *comparison)
{
    ARRAY_EACH (const struct workload_change, each, comparison->workloads) {
        if (each->before->requests->autoscaled || each->after->requests->autoscaled)
            return true;
    }
    return false;
}

static void add_workload(struct text_table *table, const struct workload_change *change,
                         bool of_versions, bool with_max)
{
    SCOPED(totals_free) struct totals differing = {0};
    const struct requests_range *before = change->before->requests,
                                *after = change->after->requests;
    struct sides per_pod = {change->before->per_pod, change->after->per_pod};

    note_differences(&differing, per_pod);
    note_range_differences(&differing, before, after);

    struct resource_columns columns = columns_choose(&differing, RESOURCES_LISTED);
    for (size_t row = 0; row < MAX(columns.count, 1); row++) {
        struct span resource = resource_at(&columns, row);

        cell_workload(table, change->after->manifest ? change->after : change->before, resource);
        if (!of_versions)
            cell_pods(table, &before->total);
        cell_pods(table, &after->total);
        add_both(table, resource, per_pod);
        add_change(table, resource, (struct sides){&before->total, &after->total});
        if (with_max)
            add_max_change(table, resource, before, after);
        text_table_end_row(table);
    }
}

static void write_workloads(struct tables *out, const struct comparison *comparison, bool with_max)
{
    SCOPED(buffer_free) struct buffer headings = {0};
    bool of_versions = comparison_is_of_versions(comparison);
    struct text_table table = {0};

    if (of_versions)
        buffer_printf(&headings, "WORKLOAD,PODS,PER-POD-1.%u,PER-POD-1.%u",
                      comparison->before->rules.minor, comparison->after->rules.minor);
    else
        buffer_add_text(&headings, "WORKLOAD,PODS-BASE,PODS,PER-POD-BASE,PER-POD");
    buffer_add_text(&headings, with_max ? ",TOTAL-CHANGE,MAX-CHANGE" : ",TOTAL-CHANGE");
    text_table_add_row(&table, buffer_text(&headings));
    ARRAY_EACH (const struct workload_change, change, comparison->workloads)
        add_workload(&table, change, of_versions, with_max);
    table_end(&table, out);
}

static void write_namespaces(struct tables *out, struct array namespaces, bool with_max)
{
    struct text_table table = {0};

    text_table_add_row(&table, with_max
                                   ? "NAMESPACE,PODS-BASE,PODS,TOTAL-BASE,TOTAL,CHANGE,MAX-CHANGE"
                                   : "NAMESPACE,PODS-BASE,PODS,TOTAL-BASE,TOTAL,CHANGE");
    ARRAY_EACH (const struct namespace_change, change, namespaces) {
        SCOPED(totals_free) struct totals differing = {0};
        const struct requests_range *before = &change->before->requests,
                                    *after = &change->after->requests;
        struct sides total = {&before->total, &after->total};

        if (!requests_range_differs(before, after))
            continue;
        note_range_differences(&differing, before, after);

        struct resource_columns columns = columns_choose(&differing, RESOURCES_LISTED);
        for (size_t row = 0; row < MAX(columns.count, 1); row++) {
            struct span resource = resource_at(&columns, row);

            cell_name(&table, change->name, resource);
            cell_pods(&table, total.before);
            cell_pods(&table, total.after);
            add_both(&table, resource, total);
            add_change(&table, resource, total);
            if (with_max)
                add_max_change(&table, resource, before, after);
            text_table_end_row(&table);
        }
    }
    table_end(&table, out);
}

static void write_pools(struct tables *out, struct array pools)
{
    struct text_table table = {0};

    text_table_add_row(&table, "NODEPOOL,PER-NODE-BASE,PER-NODE,CHANGE,MIN-CHANGE");
    ARRAY_EACH (const struct pool_change, change, pools) {
        SCOPED(totals_free) struct totals differing = {0};
        struct sides most = {&change->before->most, &change->after->most};
        struct sides least = {&change->before->least, &change->after->least};

        note_differences(&differing, most);
        note_differences(&differing, least);

        struct resource_columns columns = columns_choose(&differing, RESOURCES_LISTED);
        for (size_t row = 0; row < columns.count; row++) {
            struct span resource = resource_at(&columns, row);

            cell_name(&table, change->name, resource);
            add_both(&table, resource, most);
            add_change(&table, resource, most);
            add_change(&table, resource, least);
            text_table_end_row(&table);
        }
    }
    table_end(&table, out);
}

void comparison_make_tables(struct tables *out, const struct comparison *comparison, bool with_max)
{
    with_max |= has_autoscalers(comparison);
    write_workloads(out, comparison, with_max);
    if (comparison_is_of_versions(comparison))
        return;
    write_namespaces(out, comparison->namespaces, with_max);
    write_pools(out, comparison->pools);
}
