#include "commands/requests_output.h"

#include "cli/output_list.h"
#include "manifests/estimate_output.h"

static const struct manifest *manifest_of_workload(const void *workload)
{
    return ((const struct workload_estimate *)workload)->manifest;
}

static const struct manifest *manifest_of_change(const void *item)
{
    const struct workload_change *change = item;

    return change->after->manifest ? change->after->manifest : change->before->manifest;
}

static struct span name_workload(const void *workload)
{
    return manifest_of_workload(workload)->name;
}

static struct span name_change(const void *change)
{
    return manifest_of_change(change)->name;
}

static void write_workload(struct writer *writer, const void *workload, const void *context UNUSED)
{
    workload_write_members(writer, workload);
}

static void write_change(struct writer *writer, const void *change, const void *context UNUSED)
{
    workload_change_write_members(writer, change);
}

static void add_workload(struct text_table *table, const void *workload, const void *context UNUSED)
{
    workload_add_cells(table, workload, true);
}

/* As kubectl has it: "deployment.apps/web". */
static void add_name(struct output *output, const struct manifest *manifest)
{
    SCOPED(buffer_free) struct buffer kind = {0};
    struct span version = manifest->api_version, group;

    for (size_t i = 0; i < manifest->kind.length; i++)
        buffer_add_byte(&kind, to_lower(manifest->kind.data[i]));
    if (span_take_piece(&version, '/', &group) && version.data)
        buffer_printf(&kind, ".%.*s", SPAN_ARGS(group));
    output_name(output, buffer_text(&kind), manifest->name);
}

/* An object with several groups of pods is several items, and is named once. */
static void add_names(struct output *output, const struct listing *listing,
                      const struct manifest *(*manifest_of)(const void *))
{
    struct named {
        struct entry entry;
    };
    struct table seen = {0};

    for (size_t i = 0; i < listing->items.count; i++) {
        const struct manifest *manifest = manifest_of(listing_item(listing, i));
        uintptr_t address = (uintptr_t)manifest;
        struct span key = {(const char *)&address, sizeof address};

        if (!TABLE_FIND(&seen, struct named, key)) {
            TABLE_ADD(&seen, struct named, key);
            add_name(output, manifest);
        }
    }
    TABLE_EACH (struct named, named, &seen)
        TABLE_REMOVE(&seen, named);
    table_free(&seen);
}

/* Frees the tables too. */
static void add_tables(struct output *output, struct tables *tables)
{
    ARRAY_EACH (struct text_table, table, tables->items) {
        if (output->text.length > 0)
            buffer_add_byte(&output->text, '\n');
        output_table(output, table);
    }
    arena_free(&tables->arena);
}

bool requests_output_estimate(struct output *output, const struct estimate *estimate,
                              struct error *err)
{
    const struct listing listing = {
        estimate->workloads,
        sizeof(struct workload_estimate),
        .name = name_workload,
        .key = "workloads",
        .write_members = write_workload,
        .headings = WORKLOAD_HEADINGS MAX_HEADINGS,
        .add_cells = add_workload,
    };
    struct tables tables = {0};

    if (!output_sort(output, &listing, err))
        return false;
    if (output_is_document(output))
        estimate_write_json(output_document(output), estimate);
    else if (output->format == OUTPUT_NAME)
        add_names(output, &listing, manifest_of_workload);
    else
        estimate_make_tables(&tables, estimate, output->format == OUTPUT_WIDE);
    add_tables(output, &tables);
    return true;
}

/* A change has a row for each resource, so it cannot be sorted by a column. */
bool requests_output_comparison(struct output *output, const struct comparison *comparison,
                                struct error *err)
{
    const struct listing listing = {
        comparison->workloads, sizeof(struct workload_change), .name = name_change,
        .key = "workloads",    .write_members = write_change,
    };
    struct tables tables = {0};

    if (!output_sort(output, &listing, err))
        return false;
    if (output_is_document(output))
        comparison_write_json(output_document(output), comparison);
    else if (output->format == OUTPUT_NAME)
        add_names(output, &listing, manifest_of_change);
    else
        comparison_make_tables(&tables, comparison, output->format == OUTPUT_WIDE);
    add_tables(output, &tables);
    return true;
}
