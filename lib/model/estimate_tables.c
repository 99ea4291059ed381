/* An estimate for people. */
#include <inttypes.h>

#include "model/estimate.h"
#include "model/figures.h"
#include "model/grid.h"

/* `headings` are separated by commas. */
static struct grid begin_table(const char *headings, size_t first_text_column)
{
    struct grid grid = {.first_text_column = first_text_column};
    struct span rest = span_of(headings), heading;

    while (span_take_piece(&rest, ',', &heading))
        grid_add(&grid, heading);
    grid_end_row(&grid);
    return grid;
}

/* A table with no rows is left out. */
static void end_table(struct grid *grid, size_t rows, struct buffer *out)
{
    if (rows == 0) {
        buffer_free(&grid->cells);
        return;
    }
    if (out->length > 0)
        buffer_add_byte(out, '\n');
    grid_finish(grid, out);
}

static void add_name(struct grid *grid, const struct manifest *manifest, struct span resource)
{
    SCOPED(buffer_free) struct buffer text = {0};

    buffer_printf(&text, "%.*s/%s/%.*s%s%.*s", SPAN_ARGS(manifest->namespace), manifest->kind,
                  SPAN_ARGS(manifest->name), resource.length > 0 ? " " : "", SPAN_ARGS(resource));
    grid_add(grid, buffer_span(&text));
}

/* "3", "1/node" or "3+1/node". */
static void add_pods(struct grid *grid, const struct tally *tally)
{
    SCOPED(buffer_free) struct buffer text = {0};
    int64_t daemons = share_pods(tally, SHARE_DAEMONS);
    int64_t others = share_pods(tally, SHARE_TOTAL) - daemons;

    if (others > 0 || daemons == 0)
        buffer_printf(&text, "%" PRId64, others);
    if (daemons > 0)
        buffer_printf(&text, "%s%" PRId64 "/node", others > 0 ? "+" : "", daemons);
    grid_add(grid, buffer_span(&text));
}

static holdfast_quantity total_of(const struct tally *tally, struct span resource)
{
    return parts_total(&tally_row(tally, resource)->parts);
}

static void add_cpu_and_memory(struct grid *grid, const struct tally *tally)
{
    grid_add_amount(grid, SPAN("cpu"), total_of(tally, SPAN("cpu")));
    grid_add_amount(grid, SPAN("memory"), total_of(tally, SPAN("memory")));
}

/* Three cells: cpu, memory, and all other resources. */
static void add_totals(struct grid *grid, const struct tally *tally)
{
    SCOPED(buffer_free) struct buffer text = {0};
    struct figures figures;

    add_cpu_and_memory(grid, tally);
    figures_choose(&figures, tally, RESOURCES_LISTED);
    for (size_t i = 0; i < figures.count; i++) {
        struct span name = entry_key(&figures.rows[i]->entry);

        if (!span_is(name, "cpu") && !span_is(name, "memory"))
            buffer_printf(&text, "%s%.*s=%s", text.length > 0 ? "," : "", SPAN_ARGS(name),
                          amount_format(name, total_of(tally, name)).text);
    }
    if (figures.truncated)
        buffer_add_text(&text, ",...");
    grid_add(grid, text.length > 0 ? buffer_span(&text) : SPAN("-"));
}

static void write_workloads(struct buffer *out, struct array workloads)
{
    struct grid grid = begin_table("WORKLOAD,PODS,CPU/POD,MEMORY/POD,CPU,MEMORY,OTHER", 6);

    ARRAY_EACH (const struct workload_estimate, workload, workloads) {
        add_name(&grid, workload->manifest, SPAN(""));
        add_pods(&grid, &workload->total);
        add_cpu_and_memory(&grid, &workload->per_pod);
        add_totals(&grid, &workload->total);
        grid_end_row(&grid);
    }
    end_table(&grid, workloads.count, out);
}

/* Only where a request is more than the sum of the containers. */
static void write_breakdown(struct buffer *out, struct array workloads)
{
    struct grid grid =
        begin_table("BREAKDOWN,CONTAINERS,SIDECARS,INIT,POD-LEVEL,OVERHEAD,PER-POD", 0);
    size_t rows = 0;

    ARRAY_EACH (const struct workload_estimate, workload, workloads) {
        struct figures figures;

        figures_choose(&figures, &workload->per_pod, RESOURCES_LISTED);
        for (size_t i = 0; i < figures.count; i++) {
            const struct parts *parts = &figures.rows[i]->parts;
            struct span name = entry_key(&figures.rows[i]->entry);

            if (parts->of[HOLDFAST_PART_CONTAINERS] == parts_total(parts))
                continue;
            add_name(&grid, workload->manifest, name);
            for (int part = 0; part < PART_COUNT; part++)
                grid_add_amount(&grid, name, parts->of[part]);
            grid_add_amount(&grid, name, parts_total(parts));
            grid_end_row(&grid);
            rows++;
        }
    }
    end_table(&grid, rows, out);
}

static void write_namespaces(struct buffer *out, struct array namespaces)
{
    struct grid grid = begin_table("NAMESPACE,PODS,CPU,MEMORY,OTHER", 4);

    ARRAY_EACH (const struct group_estimate, namespace, namespaces) {
        grid_add(&grid, namespace->name);
        add_pods(&grid, &namespace->total);
        add_totals(&grid, &namespace->total);
        grid_end_row(&grid);
    }
    end_table(&grid, namespaces.count, out);
}

static void write_pools(struct buffer *out, struct array pools)
{
    struct grid grid = begin_table("NODEPOOL,CPU/NODE,MEMORY/NODE,OTHER,DAEMONSETS", 3);

    ARRAY_EACH (const struct group_estimate, pool, pools) {
        SCOPED(buffer_free) struct buffer names = {0};

        ARRAY_EACH (const struct span, name, pool->daemon_sets)
            buffer_printf(&names, "%s%.*s", names.length > 0 ? "," : "", SPAN_ARGS(*name));
        grid_add(&grid, pool->name);
        add_totals(&grid, &pool->total);
        grid_add(&grid, names.length > 0 ? buffer_span(&names) : SPAN("-"));
        grid_end_row(&grid);
    }
    end_table(&grid, pools.count, out);
}

/* A row for each resource that differs. */
static void add_changes(struct grid *grid, const struct workload_estimate *old,
                        const struct workload_estimate *new)
{
    SCOPED(tally_free) struct tally either = {0};
    struct figures figures;

    tally_merge(&either, &old->per_pod);
    tally_merge(&either, &new->per_pod);
    figures_choose(&figures, &either, RESOURCES_LISTED);
    for (size_t i = 0; i < figures.count; i++) {
        struct span name = entry_key(&figures.rows[i]->entry);

        if (total_of(&old->per_pod, name) == total_of(&new->per_pod, name))
            continue;
        add_name(grid, new->manifest, name);
        add_pods(grid, &new->total);
        grid_add_amount(grid, name, total_of(&old->per_pod, name));
        grid_add_amount(grid, name, total_of(&new->per_pod, name));
        grid_add_amount(grid, name, total_of(&new->total, name) - total_of(&old->total, name));
        grid_end_row(grid);
    }
}

static void write_changes(struct buffer *out, const struct estimate *before,
                          const struct estimate *after)
{
    SCOPED(buffer_free) struct buffer headings = {0};
    size_t changed = 0;

    buffer_printf(&headings, "WORKLOAD,PODS,PER-POD-1.%u,PER-POD-1.%u,TOTAL-CHANGE",
                  before->rules.minor, after->rules.minor);

    struct grid grid = begin_table(buffer_text(&headings), 0);

    ARRAY_EACH (const struct workload_estimate, workload, after->workloads) {
        const struct workload_estimate *old = estimate_changed(before, after, workload);

        if (old)
            add_changes(&grid, old, workload);
        changed += old != NULL;
    }
    end_table(&grid, changed, out);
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
