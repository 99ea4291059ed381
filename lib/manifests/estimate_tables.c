/* Writes an estimate as text tables. */
#include "manifests/estimate_output.h"
#include "manifests/sums.h"
#include "manifests/table_cells.h"
#include "reports/resource_columns.h"

static void add_cpu_and_memory(struct text_table *table, const struct totals *totals)
{
    text_table_add_amount(table, SPAN("cpu"), totals_amount(totals, SPAN("cpu")));
    text_table_add_amount(table, SPAN("memory"), totals_amount(totals, SPAN("memory")));
}

/* Four cells, for when every autoscaler is at its maximum. */
static void add_maximum(struct text_table *table, const struct requests_range *range)
{
    if (range->autoscaled && !range->unlimited) {
        cell_pods(table, &range->max);
        columns_add_requests(table, &range->max);
        return;
    }
    text_table_add(table, range->unlimited ? SPAN("unlimited") : SPAN("-"));
    columns_add_requests(table, &(struct totals){0});
}

void workload_add_cells(struct text_table *table, const struct workload_estimate *workload,
                        bool with_max)
{
    cell_workload(table, workload, SPAN(""));
    cell_pods(table, &workload->requests->total);
    add_cpu_and_memory(table, workload->per_pod);
    columns_add_requests(table, &workload->requests->total);
    if (with_max)
        add_maximum(table, workload->requests);
}

static void write_workloads(struct tables *out, struct array workloads, bool with_max)
{
    struct text_table table = {.alignment = "lrrrrrlrrrl"};

    text_table_add_row(&table, with_max ? WORKLOAD_HEADINGS MAX_HEADINGS : WORKLOAD_HEADINGS);
    ARRAY_EACH (const struct workload_estimate, workload, workloads) {
        workload_add_cells(&table, workload, with_max);
        text_table_end_row(&table);
    }
    table_end(&table, out);
}

/* Only where a request is more than the sum of the containers. */
static void write_breakdown(struct tables *out, struct array workloads)
{
    struct text_table table = {0};

    text_table_add_row(&table, "BREAKDOWN,CONTAINERS,SIDECARS,INIT,POD-LEVEL,OVERHEAD,PER-POD");
    ARRAY_EACH (const struct workload_estimate, workload, workloads) {

        struct resource_columns columns = columns_choose(workload->per_pod, RESOURCES_LISTED);
        for (size_t i = 0; i < columns.count; i++) {
            const struct breakdown *breakdown = &columns.rows[i]->breakdown;
            struct span name = resource_name(columns.rows[i]);

            if (breakdown->of[HOLDFAST_PART_CONTAINERS] == breakdown_total(breakdown))
                continue;
            cell_workload(&table, workload, name);
            for (int part = 0; part < PART_COUNT; part++)
                text_table_add_amount(&table, name, breakdown->of[part]);
            text_table_add_amount(&table, name, breakdown_total(breakdown));
            text_table_end_row(&table);
        }
    }
    table_end(&table, out);
}

static void write_namespaces(struct tables *out, struct array namespaces, bool with_max)
{
    SCOPED(buffer_free) struct buffer headings = {0};
    struct text_table table = {.alignment = "lrrrlrrrl"};

    buffer_printf(&headings, "NAMESPACE,PODS,CPU,MEMORY,OTHER%s", with_max ? MAX_HEADINGS : "");
    text_table_add_row(&table, buffer_text(&headings));
    ARRAY_EACH (const struct namespace_estimate, namespace, namespaces) {
        text_table_add(&table, namespace->name);
        cell_pods(&table, &namespace->requests.total);
        columns_add_requests(&table, &namespace->requests.total);
        if (with_max)
            add_maximum(&table, &namespace->requests);
        text_table_end_row(&table);
    }
    table_end(&table, out);
}

static void write_pools(struct tables *out, struct array pools)
{
    struct text_table table = {.alignment = "lrrl"};

    text_table_add_row(&table, "NODEPOOL,CPU/NODE,MEMORY/NODE,OTHER,DAEMONSETS");
    ARRAY_EACH (const struct pool_estimate, pool, pools) {
        SCOPED(buffer_free) struct buffer names = {0};

        ARRAY_EACH (const struct span, name, pool->daemon_sets)
            buffer_printf(&names, "%s%.*s", names.length > 0 ? "," : "", SPAN_ARGS(*name));
        text_table_add(&table, pool->name);
        columns_add_requests(&table, &pool->most);
        text_table_add(&table, names.length > 0 ? buffer_span(&names) : SPAN("-"));
        text_table_end_row(&table);
    }
    table_end(&table, out);
}

static struct span largest_node_for(const struct pool_estimate *pool, struct span resource)
{
    ARRAY_EACH (const struct largest_node, node, pool->largest_nodes) {
        if (span_equal(node->resource, resource))
            return node->selector;
    }
    return SPAN("(unknown: this is an upper limit)");
}

/* Only where the nodes of a pool differ. */
static void write_largest_nodes(struct tables *out, struct array pools)
{
    struct text_table table = {.alignment = "lrrl"};

    text_table_add_row(&table, "RANGE,MIN/NODE,MAX/NODE,LARGEST-NODE");
    ARRAY_EACH (const struct pool_estimate, pool, pools) {

        struct resource_columns columns = columns_choose(&pool->most, RESOURCES_LISTED);
        for (size_t i = 0; i < columns.count; i++) {
            struct span name = resource_name(columns.rows[i]);

            if (totals_amount(&pool->least, name) == totals_amount(&pool->most, name))
                continue;
            cell_name(&table, pool->name, name);
            text_table_add_amount(&table, name, totals_amount(&pool->least, name));
            text_table_add_amount(&table, name, totals_amount(&pool->most, name));
            text_table_add(&table, largest_node_for(pool, name));
            text_table_end_row(&table);
        }
    }
    table_end(&table, out);
}

void estimate_make_tables(struct tables *out, const struct estimate *estimate, bool with_max)
{
    ARRAY_EACH (const struct namespace_estimate, namespace, estimate->namespaces)
        with_max |= namespace->requests.autoscaled;
    write_workloads(out, estimate->workloads, with_max);
    write_breakdown(out, estimate->workloads);
    write_namespaces(out, estimate->namespaces, with_max);
    write_pools(out, estimate->pools);
    write_largest_nodes(out, estimate->pools);
}
