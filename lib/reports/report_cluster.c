#include <inttypes.h>
#include <string.h>

#include "reports/pinned.h"
#include "reports/report_parts.h"

enum {
    NAMESPACES_LISTED = 20,
    ROWS_SUMMARISED = 5,
    RESOURCES_PER_NAMESPACE = 2,
    NODES_LISTED = 20
};

/* The whole scope, added up when it is wanted. That is once a status interval at most, and saves
 * every pod event a second update. */
struct survey {
    struct arena arena;
    struct totals totals;
    int64_t namespaces, leftover_pods;
    struct array protecting,
        leftovers;      /* of const struct namespace_record *, the most notable first */
    struct array nodes; /* of struct pinned_node */
    holdfast_quantity idle_cpu, idle_memory;
};

static int compare_protection(const void *left, const void *right)
{
    const struct namespace_record *a = *(const struct namespace_record *const *)left;
    const struct namespace_record *b = *(const struct namespace_record *const *)right;
    int128 difference = resource_total(&b->totals, SPAN("cpu"))->protected -
                        resource_total(&a->totals, SPAN("cpu"))->protected;

    if (difference == 0)
        difference = b->totals.counts[COUNT_PROTECTED] - a->totals.counts[COUNT_PROTECTED];
    return difference != 0 ? (difference > 0) - (difference < 0) : strcmp(a->name, b->name);
}

static void add_namespace(struct survey *survey, struct array *namespaces,
                          const struct namespace_record *record)
{
    *(const struct namespace_record **)array_push(namespaces, &survey->arena, sizeof(void *)) =
        record;
}

static const struct namespace_record *namespace_at(struct array namespaces, size_t index)
{
    return ((const struct namespace_record **)namespaces.items)[index];
}

static void survey_take(struct survey *survey, const struct ledger *ledger)
{
    TABLE_EACH (const struct namespace_record, record, &ledger->namespaces) {
        const int64_t *counts = record->totals.counts;

        if (record->in_scope) {
            survey->namespaces++;
            totals_merge(&survey->totals, &record->totals);
            if (counts[COUNT_PROTECTED] > 0)
                add_namespace(survey, &survey->protecting, record);
        } else if (record->known && counts[COUNT_HELD] > 0) {
            survey->leftover_pods += counts[COUNT_HELD];
            add_namespace(survey, &survey->leftovers, record);
        }
    }
    array_sort(survey->protecting, sizeof(void *), compare_protection);
    array_sort(survey->leftovers, sizeof(void *), compare_protection);

    survey->nodes = pinned_nodes(ledger, &(struct pinned_filter){.in_scope = true}, &survey->arena);
    ARRAY_EACH (const struct pinned_node, pinned, survey->nodes) {
        survey->idle_cpu += pinned->idle_cpu;
        survey->idle_memory += pinned->idle_memory;
    }
}

static void survey_free(struct survey *survey)
{
    totals_free(&survey->totals);
    arena_free(&survey->arena);
}

static void write_protecting(struct writer *writer, struct array namespaces)
{
    write_array(writer, "namespaces");
    for (size_t i = 0; i < MIN(namespaces.count, NAMESPACES_LISTED); i++) {
        const struct namespace_record *record = namespace_at(namespaces, i);
        struct resource_columns columns;

        columns_choose(&columns, &record->totals, RESOURCES_PER_NAMESPACE);
        write_object(writer, NULL);
        write_text(writer, "name", record->name);
        write_text(writer, "policy", policy_state_name(policy_state(&record->policy)));
        write_object(writer, "protected");
        columns_write_share(writer, &columns, SHARE_PROTECTED);
        write_object_end(writer);
        write_object_end(writer);
    }
    write_array_end(writer);
}

static void write_leftovers(struct writer *writer, const struct survey *survey)
{
    write_object(writer, "leftovers");
    write_integer(writer, "pods", survey->leftover_pods);
    write_object(writer, "namespaces");
    for (size_t i = 0; i < MIN(survey->leftovers.count, NAMESPACES_LISTED); i++) {
        const struct namespace_record *record = namespace_at(survey->leftovers, i);

        write_integer(writer, record->name, record->totals.counts[COUNT_HELD]);
    }
    write_object_end(writer);
    write_object_end(writer);
}

/* Returns whether anything was left out. */
static bool write_nodes(struct writer *writer, const struct survey *survey)
{
    const struct pinned_node *nodes = survey->nodes.items;
    bool truncated = survey->nodes.count > NODES_LISTED;

    write_object(writer, "pinned");
    write_integer(writer, "nodes", (int64_t)survey->nodes.count);
    write_object(writer, "idle");
    write_text(writer, "cpu", amount_format(SPAN("cpu"), survey->idle_cpu).text);
    write_text(writer, "memory", amount_format(SPAN("memory"), survey->idle_memory).text);
    write_object_end(writer);
    write_object_end(writer);

    write_array(writer, "nodes");
    for (size_t i = 0; i < MIN(survey->nodes.count, NODES_LISTED); i++)
        truncated |= pinned_write(writer, nodes[i].node, true);
    write_array_end(writer);
    return truncated;
}

static void write_json(struct buffer *out, const struct cluster_report *report,
                       const struct survey *survey, millis updated)
{
    struct writer writer = {.out = out, .readable = true};
    struct resource_columns columns;

    columns_choose(&columns, &survey->totals, RESOURCES_LISTED);
    write_object(&writer, NULL);
    write_integer(&writer, "version", REPORT_VERSION);
    write_text(&writer, "updated", time_format(updated).text);
    report_write_config(&writer, report->ledger->settings);
    columns_write_shares(&writer, &columns);
    write_protecting(&writer, survey->protecting);
    columns.truncated |= write_nodes(&writer, survey);
    if (!report->ledger->nodes_known)
        write_flag(&writer, "nodesUnreadable", true);
    write_leftovers(&writer, survey);
    report_write_failures(&writer, "unpublished", "namespaces", "namespace", &report->unpublished);
    if (columns.truncated ||
        MAX(survey->protecting.count, survey->leftovers.count) > NAMESPACES_LISTED)
        write_flag(&writer, "truncated", true);
    write_object_end(&writer);
}

static void add_protecting(struct text_table *table, const struct resource_columns *columns,
                           struct array namespaces)
{
    if (namespaces.count == 0)
        return;
    text_table_end_row(table);
    text_table_add(table, SPAN("Most protected"));
    text_table_end_row(table);
    for (size_t i = 0; i < MIN(namespaces.count, ROWS_SUMMARISED); i++) {
        const struct namespace_record *record = namespace_at(namespaces, i);
        SCOPED(buffer_free) struct buffer title = {0};

        buffer_printf(&title, "  %s", record->name);
        summary_add_row(table, buffer_text(&title), columns, &record->totals, SHARE_PROTECTED);
    }
}

static void add_idle_row(struct text_table *table, const char *title, holdfast_quantity cpu,
                         holdfast_quantity memory)
{
    SCOPED(buffer_free) struct buffer indented = {0};

    buffer_printf(&indented, "  %s", title);
    text_table_add(table, buffer_span(&indented));
    text_table_add_amount(table, SPAN("cpu"), cpu);
    text_table_add_amount(table, SPAN("memory"), memory);
    text_table_end_row(table);
}

static void add_nodes(struct buffer *out, const struct survey *survey)
{
    SCOPED(buffer_free) struct buffer title = {0};
    const struct pinned_node *nodes = survey->nodes.items;
    struct text_table table = {0};

    buffer_add_text(&title, "Idle on ");
    summary_add_count(&title, (int64_t)survey->nodes.count, "pinned node");
    text_table_end_row(&table);
    text_table_add(&table, buffer_span(&title));
    text_table_add(&table, SPAN("cpu"));
    text_table_add(&table, SPAN("memory"));
    text_table_end_row(&table);
    add_idle_row(&table, "total", survey->idle_cpu, survey->idle_memory);
    for (size_t i = 0; i < MIN(survey->nodes.count, ROWS_SUMMARISED); i++)
        add_idle_row(&table, nodes[i].node->name, nodes[i].idle_cpu, nodes[i].idle_memory);
    text_table_finish(&table, out);
}

static void write_summary(struct buffer *out, const struct cluster_report *report,
                          const struct survey *survey)
{
    struct resource_columns columns;
    struct text_table table = {0};

    buffer_printf(out, "%" PRId64 " of ", survey->totals.counts[COUNT_PROTECTED]);
    summary_add_count(out, survey->totals.counts[COUNT_PODS], "pod");
    buffer_printf(out, " protected, in %zu of ", survey->protecting.count);
    summary_add_count(out, survey->namespaces, "namespace");
    buffer_add_text(out, ".\n\n");

    columns_choose(&columns, &survey->totals, SUMMARY_RESOURCES);
    summary_add_shares(&table, &columns);
    add_protecting(&table, &columns, survey->protecting);
    text_table_finish(&table, out);

    if (!report->ledger->nodes_known)
        buffer_add_text(out, "\n" NODES_UNREADABLE);
    else if (survey->nodes.count > 0)
        add_nodes(out, survey);
    if (survey->leftover_pods > 0) {
        buffer_add_text(out, "\nStill held outside --namespaces: ");
        summary_add_count(out, survey->leftover_pods, "pod");
        buffer_add_text(out, "; see \"leftovers\" in status.json.\n");
    }
    if (report->unpublished.count > 0) {
        buffer_add_text(out, "\nCannot write " STATUS_NAME " in ");
        summary_add_count(out, report->unpublished.count, "namespace");
        buffer_add_text(out, "; see \"unpublished\" in status.json.\n");
    }
}

void report_cluster(struct status_data *data, const struct cluster_report *report, millis updated)
{
    SCOPED(survey_free) struct survey survey = {0};

    survey_take(&survey, report->ledger);
    report_plain_keys(data, &survey.totals);
    write_summary(&data->values[KEY_SUMMARY], report, &survey);
    write_json(&data->values[KEY_JSON], report, &survey, updated);
}
