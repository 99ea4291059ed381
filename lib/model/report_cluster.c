#include <inttypes.h>
#include <string.h>

#include "model/pinned.h"
#include "model/report_parts.h"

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
    struct tally tally;
    int64_t namespaces, leftover_pods;
    struct array protecting, leftovers; /* of const struct account *, the most notable first */
    struct array nodes;                 /* of struct pinned_node */
    holdfast_quantity idle_cpu, idle_memory;
};

static int compare_protection(const void *left, const void *right)
{
    const struct account *a = *(const struct account *const *)left;
    const struct account *b = *(const struct account *const *)right;
    int128 difference =
        tally_row(&b->tally, SPAN("cpu"))->protected - tally_row(&a->tally, SPAN("cpu"))->protected;

    if (difference == 0)
        difference = b->tally.counts[COUNT_PROTECTED] - a->tally.counts[COUNT_PROTECTED];
    return difference != 0 ? (difference > 0) - (difference < 0) : strcmp(a->name, b->name);
}

static void add_account(struct survey *survey, struct array *accounts,
                        const struct account *account)
{
    *(const struct account **)array_push(accounts, &survey->arena, sizeof(void *)) = account;
}

static const struct account *account_at(struct array accounts, size_t index)
{
    return ((const struct account **)accounts.items)[index];
}

static void survey_take(struct survey *survey, const struct ledger *ledger)
{
    TABLE_EACH (const struct account, account, &ledger->accounts) {
        const int64_t *counts = account->tally.counts;

        if (account->in_scope) {
            survey->namespaces++;
            tally_merge(&survey->tally, &account->tally);
            if (counts[COUNT_PROTECTED] > 0)
                add_account(survey, &survey->protecting, account);
        } else if (account->known && counts[COUNT_HELD] > 0) {
            survey->leftover_pods += counts[COUNT_HELD];
            add_account(survey, &survey->leftovers, account);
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
    tally_free(&survey->tally);
    arena_free(&survey->arena);
}

static void write_protecting(struct writer *writer, struct array accounts)
{
    write_array(writer, "namespaces");
    for (size_t i = 0; i < MIN(accounts.count, NAMESPACES_LISTED); i++) {
        const struct account *account = account_at(accounts, i);
        struct figures figures;

        figures_choose(&figures, &account->tally, RESOURCES_PER_NAMESPACE);
        write_object(writer, NULL);
        write_text(writer, "name", account->name);
        write_text(writer, "policy", policy_state_name(policy_state(&account->policy)));
        write_object(writer, "protected");
        figures_write_share(writer, &figures, SHARE_PROTECTED);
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
        const struct account *account = account_at(survey->leftovers, i);

        write_integer(writer, account->name, account->tally.counts[COUNT_HELD]);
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
    struct figures figures;

    figures_choose(&figures, &survey->tally, RESOURCES_LISTED);
    write_object(&writer, NULL);
    write_integer(&writer, "version", REPORT_VERSION);
    write_text(&writer, "updated", time_format(updated).text);
    report_write_config(&writer, report->ledger->settings);
    figures_write_shares(&writer, &figures);
    write_protecting(&writer, survey->protecting);
    figures.truncated |= write_nodes(&writer, survey);
    if (!report->ledger->nodes_known)
        write_flag(&writer, "nodesUnreadable", true);
    write_leftovers(&writer, survey);
    report_write_failures(&writer, "unpublished", "namespaces", "namespace", &report->unpublished);
    if (figures.truncated ||
        MAX(survey->protecting.count, survey->leftovers.count) > NAMESPACES_LISTED)
        write_flag(&writer, "truncated", true);
    write_object_end(&writer);
}

static void add_protecting(struct grid *grid, const struct figures *figures, struct array accounts)
{
    if (accounts.count == 0)
        return;
    grid_end_row(grid);
    grid_add(grid, SPAN("Most protected"));
    grid_end_row(grid);
    for (size_t i = 0; i < MIN(accounts.count, ROWS_SUMMARISED); i++) {
        const struct account *account = account_at(accounts, i);
        SCOPED(buffer_free) struct buffer title = {0};

        buffer_printf(&title, "  %s", account->name);
        summary_add_row(grid, buffer_text(&title), figures, &account->tally, SHARE_PROTECTED);
    }
}

static void add_idle_row(struct grid *grid, const char *title, holdfast_quantity cpu,
                         holdfast_quantity memory)
{
    SCOPED(buffer_free) struct buffer indented = {0};

    buffer_printf(&indented, "  %s", title);
    grid_add(grid, buffer_span(&indented));
    grid_add_amount(grid, SPAN("cpu"), cpu);
    grid_add_amount(grid, SPAN("memory"), memory);
    grid_end_row(grid);
}

static void add_nodes(struct buffer *out, const struct survey *survey)
{
    SCOPED(buffer_free) struct buffer title = {0};
    const struct pinned_node *nodes = survey->nodes.items;
    struct grid grid = {0};

    buffer_add_text(&title, "Idle on ");
    summary_add_count(&title, (int64_t)survey->nodes.count, "pinned node");
    grid_end_row(&grid);
    grid_add(&grid, buffer_span(&title));
    grid_add(&grid, SPAN("cpu"));
    grid_add(&grid, SPAN("memory"));
    grid_end_row(&grid);
    add_idle_row(&grid, "total", survey->idle_cpu, survey->idle_memory);
    for (size_t i = 0; i < MIN(survey->nodes.count, ROWS_SUMMARISED); i++)
        add_idle_row(&grid, nodes[i].node->name, nodes[i].idle_cpu, nodes[i].idle_memory);
    grid_finish(&grid, out);
}

static void write_summary(struct buffer *out, const struct cluster_report *report,
                          const struct survey *survey)
{
    struct figures figures;
    struct grid grid = {0};

    buffer_printf(out, "%" PRId64 " of ", survey->tally.counts[COUNT_PROTECTED]);
    summary_add_count(out, survey->tally.counts[COUNT_PODS], "pod");
    buffer_printf(out, " protected, in %zu of ", survey->protecting.count);
    summary_add_count(out, survey->namespaces, "namespace");
    buffer_add_text(out, ".\n\n");

    figures_choose(&figures, &survey->tally, SUMMARY_RESOURCES);
    summary_add_shares(&grid, &figures);
    add_protecting(&grid, &figures, survey->protecting);
    grid_finish(&grid, out);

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
    report_plain_keys(data, &survey.tally);
    write_summary(&data->values[KEY_SUMMARY], report, &survey);
    write_json(&data->values[KEY_JSON], report, &survey, updated);
}
