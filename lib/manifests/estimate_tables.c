/* Writes an estimate as text tables. */
#include <inttypes.h>

#include "manifests/estimate.h"
#include "reports/resource_columns.h"
#include "reports/text_table.h"

/* `headings` are separated by commas. */
static struct text_table begin_table(const char *headings, const char *alignment)
{
    struct text_table table = {.alignment = alignment};

    text_table_add_row(&table, headings);
    return table;
}

/* A table with no rows is left out. */
static void end_table(struct text_table *table, size_t rows, struct buffer *out)
{
    if (rows == 0) {
        text_table_free(table);
        return;
    }
    if (out->length > 0)
        buffer_add_byte(out, '\n');
    text_table_finish(table, out);
}

static void add_name(struct text_table *table, const struct manifest *manifest,
                     struct span resource)
{
    SCOPED(buffer_free) struct buffer text = {0};

    buffer_printf(&text, "%.*s/%s/%.*s%s%.*s", SPAN_ARGS(manifest->namespace), manifest->kind,
                  SPAN_ARGS(manifest->name), resource.length > 0 ? " " : "", SPAN_ARGS(resource));
    text_table_add(table, buffer_span(&text));
}

/* "3", "1/node" or "3+1/node". */
static void add_pods(struct text_table *table, const struct totals *totals)
{
    SCOPED(buffer_free) struct buffer text = {0};
    int64_t daemons = share_pods(totals, SHARE_DAEMONS);
    int64_t others = share_pods(totals, SHARE_TOTAL) - daemons;

    if (others > 0 || daemons == 0)
        buffer_printf(&text, "%" PRId64, others);
    if (daemons > 0)
        buffer_printf(&text, "%s%" PRId64 "/node", others > 0 ? "+" : "", daemons);
    text_table_add(table, buffer_span(&text));
}

static holdfast_quantity total_of(const struct totals *totals, struct span resource)
{
    return breakdown_total(&resource_total(totals, resource)->breakdown);
}

static void add_cpu_and_memory(struct text_table *table, const struct totals *totals)
{
    text_table_add_amount(table, SPAN("cpu"), total_of(totals, SPAN("cpu")));
    text_table_add_amount(table, SPAN("memory"), total_of(totals, SPAN("memory")));
}

/* Three cells: cpu, memory, and all other resources. */
static void add_totals(struct text_table *table, const struct totals *totals)
{
    SCOPED(buffer_free) struct buffer text = {0};
    struct resource_columns columns = columns_choose(totals, RESOURCES_LISTED);

    add_cpu_and_memory(table, totals);
    for (size_t i = 0; i < columns.count; i++) {
        struct span name = entry_key(&columns.rows[i]->entry);

        if (!span_is(name, "cpu") && !span_is(name, "memory"))
            buffer_printf(&text, "%s%.*s=%s", text.length > 0 ? "," : "", SPAN_ARGS(name),
                          amount_format(name, total_of(totals, name)).text);
    }
    if (columns.truncated)
        buffer_add_text(&text, ",...");
    text_table_add(table, text.length > 0 ? buffer_span(&text) : SPAN("-"));
}

static void write_workloads(struct buffer *out, struct array workloads)
{
    struct text_table table =
        begin_table("WORKLOAD,PODS,CPU/POD,MEMORY/POD,CPU,MEMORY,OTHER", "lrrrrrl");

    ARRAY_EACH (const struct workload_estimate, workload, workloads) {
        add_name(&table, workload->manifest, SPAN(""));
        add_pods(&table, &workload->total);
        add_cpu_and_memory(&table, &workload->per_pod);
        add_totals(&table, &workload->total);
        text_table_end_row(&table);
    }
    end_table(&table, workloads.count, out);
}

/* Only where a request is more than the sum of the containers. */
static void write_breakdown(struct buffer *out, struct array workloads)
{
    struct text_table table =
        begin_table("BREAKDOWN,CONTAINERS,SIDECARS,INIT,POD-LEVEL,OVERHEAD,PER-POD", "lr");
    size_t rows = 0;

    ARRAY_EACH (const struct workload_estimate, workload, workloads) {
        struct resource_columns columns = columns_choose(&workload->per_pod, RESOURCES_LISTED);

        for (size_t i = 0; i < columns.count; i++) {
            const struct breakdown *breakdown = &columns.rows[i]->breakdown;
            struct span name = entry_key(&columns.rows[i]->entry);

            if (breakdown->of[HOLDFAST_PART_CONTAINERS] == breakdown_total(breakdown))
                continue;
            add_name(&table, workload->manifest, name);
            for (int part = 0; part < PART_COUNT; part++)
                text_table_add_amount(&table, name, breakdown->of[part]);
            text_table_add_amount(&table, name, breakdown_total(breakdown));
            text_table_end_row(&table);
            rows++;
        }
    }
    end_table(&table, rows, out);
}

static void write_namespaces(struct buffer *out, struct array namespaces)
{
    struct text_table table = begin_table("NAMESPACE,PODS,CPU,MEMORY,OTHER", "lrrrl");

    ARRAY_EACH (const struct group_estimate, namespace, namespaces) {
        text_table_add(&table, namespace->name);
        add_pods(&table, &namespace->total);
        add_totals(&table, &namespace->total);
        text_table_end_row(&table);
    }
    end_table(&table, namespaces.count, out);
}

static void write_pools(struct buffer *out, struct array pools)
{
    struct text_table table = begin_table("NODEPOOL,CPU/NODE,MEMORY/NODE,OTHER,DAEMONSETS", "lrrl");

    ARRAY_EACH (const struct group_estimate, pool, pools) {
        SCOPED(buffer_free) struct buffer names = {0};

        ARRAY_EACH (const struct span, name, pool->daemon_sets)
            buffer_printf(&names, "%s%.*s", names.length > 0 ? "," : "", SPAN_ARGS(*name));
        text_table_add(&table, pool->name);
        add_totals(&table, &pool->total);
        text_table_add(&table, names.length > 0 ? buffer_span(&names) : SPAN("-"));
        text_table_end_row(&table);
    }
    end_table(&table, pools.count, out);
}

/* A row for each resource that differs. */
static void add_changes(struct text_table *table, const struct workload_estimate *old,
                        const struct workload_estimate *new)
{
    SCOPED(totals_free) struct totals either = {0};

    totals_merge(&either, &old->per_pod);
    totals_merge(&either, &new->per_pod);

    struct resource_columns columns = columns_choose(&either, RESOURCES_LISTED);

    for (size_t i = 0; i < columns.count; i++) {
        struct span name = entry_key(&columns.rows[i]->entry);

        if (total_of(&old->per_pod, name) == total_of(&new->per_pod, name))
            continue;
        add_name(table, new->manifest, name);
        add_pods(table, &new->total);
        text_table_add_amount(table, name, total_of(&old->per_pod, name));
        text_table_add_amount(table, name, total_of(&new->per_pod, name));
        text_table_add_amount(table, name,
                              total_of(&new->total, name) - total_of(&old->total, name));
        text_table_end_row(table);
    }
}

static void write_changes(struct buffer *out, const struct estimate *before,
                          const struct estimate *after)
{
    SCOPED(buffer_free) struct buffer headings = {0};
    size_t changed = 0;

    buffer_printf(&headings, "WORKLOAD,PODS,PER-POD-1.%u,PER-POD-1.%u,TOTAL-CHANGE",
                  before->rules.minor, after->rules.minor);

    struct text_table table = begin_table(buffer_text(&headings), "lr");

    ARRAY_EACH (const struct workload_estimate, workload, after->workloads) {
        const struct workload_estimate *old = estimate_changed(before, after, workload);

        if (old)
            add_changes(&table, old, workload);
        changed += old != NULL;
    }
    end_table(&table, changed, out);
}

void estimate_write_tables(struct buffer *out, const struct estimate *before,
                           const struct estimate *estimate)
{
    if (before) {
        write_changes(out, before, estimate);
        return;
    }
    write_workloads(out, estimate->workloads);
    write_breakdown(out, estimate->workloads);
    write_namespaces(out, estimate->namespaces);
    write_pools(out, estimate->pools);
}
