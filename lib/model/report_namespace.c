#include <inttypes.h>

#include "model/report_parts.h"

static const struct {
    enum count count;
    const char *key, *words;
} unheld_reasons[] = {
    {COUNT_OWN_VALUE, "ownValue", "with a value of the owner's"},
    {COUNT_IGNORED, "ignored", "opted out"},
    {COUNT_AGED, "aged", "past the time limit"},
    {COUNT_NOT_SELECTED, "notSelected", "not selected"},
    {COUNT_WAITING, "waiting", "waiting for a hold"},
};

static int64_t unheld(const struct account *account, enum count count)
{
    return policy_state(&account->policy) == POLICY_HOLDING ? account->tally.counts[count] : 0;
}

static bool is_safe_to_disrupt(const struct account *account)
{
    return account->tally.counts[COUNT_PINNING] == 0 && account->tally.counts[COUNT_TO_HOLD] == 0 &&
           policy_state(&account->policy) != POLICY_INVALID;
}

static void write_progress(struct writer *writer, const struct namespace_report *report)
{
    write_object(writer, "unheld");
    for (size_t i = 0; i < COUNT_OF(unheld_reasons); i++)
        write_integer(writer, unheld_reasons[i].key,
                      unheld(report->account, unheld_reasons[i].count));
    write_object_end(writer);

    write_object(writer, "releasing");
    write_integer(writer, "pods", report->releasing);
    if (report->releasing > 0)
        write_text(writer, "at", time_format(report->release_at).text);
    write_object_end(writer);

    report_write_failures(writer, "failed", "pods", "pod", &report->failed);
    if (report->account->tally.counts[COUNT_HOLLOW] > 0) {
        write_object(writer, "ineffective");
        write_integer(writer, "pods", report->account->tally.counts[COUNT_HOLLOW]);
        write_object_end(writer);
    }
}

static void write_json(struct buffer *out, const struct namespace_report *report, millis updated)
{
    struct writer writer = {.out = out, .readable = true};
    struct figures figures;

    figures_choose(&figures, &report->account->tally, RESOURCES_LISTED);
    write_object(&writer, NULL);
    write_integer(&writer, "version", REPORT_VERSION);
    write_text(&writer, "namespace", report->account->name);
    write_text(&writer, "updated", time_format(updated).text);
    report_write_policy(&writer, &report->account->policy);
    figures_write_shares(&writer, &figures);
    figures_write_breakdown(&writer, &figures);
    write_progress(&writer, report);
    report_write_nodes(&writer, report->account);
    if (!report->nodes_known)
        write_flag(&writer, "nodesUnreadable", true);
    report_write_config(&writer, report->settings);
    if (figures.truncated)
        write_flag(&writer, "truncated", true);
    write_object_end(&writer);
}

static bool has_part(const struct figures *figures, int part)
{
    for (size_t i = 0; i < figures->count; i++) {
        if (figures->rows[i]->parts.of[part] != 0)
            return true;
    }
    return false;
}

static void add_breakdown(struct grid *grid, const struct figures *figures)
{
    static const char *const titles[PART_COUNT] = {"  containers", "  sidecars", "  init peaks",
                                                   "  pod level", "  overhead"};
    bool plain = true;

    for (int part = HOLDFAST_PART_SIDECARS; part < PART_COUNT; part++)
        plain &= !has_part(figures, part);
    if (plain)
        return;

    grid_end_row(grid);
    grid_add(grid, SPAN("Made up of"));
    grid_end_row(grid);
    for (int part = 0; part < PART_COUNT; part++) {
        if (!has_part(figures, part))
            continue;
        grid_add(grid, span_of(titles[part]));
        grid_add(grid, SPAN(""));
        for (size_t i = 0; i < figures->count; i++)
            grid_add_amount(grid, entry_key(&figures->rows[i]->entry),
                            figures->rows[i]->parts.of[part]);
        grid_end_row(grid);
    }
}

static void add_notes(struct buffer *notes, const struct namespace_report *report)
{
    for (size_t i = 0; i < COUNT_OF(unheld_reasons); i++) {
        int64_t count = unheld(report->account, unheld_reasons[i].count);

        if (count > 0)
            buffer_printf(notes, "%s%" PRId64 " %s",
                          notes->length > 0 ? ", " : "Not protected: ", count,
                          unheld_reasons[i].words);
    }
    if (notes->length > 0)
        buffer_add_text(notes, ".\n");
    if (report->releasing > 0) {
        buffer_add_text(notes, "Releasing ");
        summary_add_count(notes, report->releasing, "pod");
        buffer_printf(notes, " from %s.\n", time_format(report->release_at).text);
    }
    if (report->failed.count > 0) {
        buffer_add_text(notes, "Cannot write to ");
        summary_add_count(notes, report->failed.count, "pod");
        buffer_add_text(notes, "; see \"failed\" in status.json.\n");
    }
}

static void add_node_notes(struct buffer *notes, const struct namespace_report *report)
{
    const struct account *account = report->account;

    if (account->nodes_pinned > 0) {
        buffer_add_text(notes, "Pins ");
        summary_add_count(notes, account->nodes_pinned, "node");
        buffer_printf(notes, ", %" PRId64 " that no other namespace pins.\n",
                      account->nodes_pinned_alone);
    }
    if (account->tally.counts[COUNT_ON_SPOT] > 0) {
        buffer_add_text(notes, "On spot nodes, which no hold can keep: ");
        summary_add_count(notes, account->tally.counts[COUNT_ON_SPOT], "protected pod");
        buffer_add_text(notes, ".\n");
    }
    if (!report->nodes_known)
        buffer_add_text(notes, NODES_UNREADABLE);
}

static const char *next_change_words(const struct policy *policy)
{
    if (policy->ends && policy->next_change == policy->until)
        return "The policy expires";
    return policy->window_open ? "The window closes" : "The next window opens";
}

static void write_summary(struct buffer *out, const struct namespace_report *report)
{
    const struct account *account = report->account;
    SCOPED(buffer_free) struct buffer notes = {0};
    struct figures figures;
    struct grid grid = {0};

    buffer_printf(out, "%s: %" PRId64 " of ", policy_state_name(policy_state(&account->policy)),
                  account->tally.counts[COUNT_PROTECTED]);
    summary_add_count(out, account->tally.counts[COUNT_PODS], "pod");
    buffer_printf(out, " protected; %ssafe to disrupt.\n",
                  is_safe_to_disrupt(account) ? "" : "not ");
    if (account->policy.message.length > 0)
        buffer_printf(out, "%s\n", buffer_text(&account->policy.message));
    if (account->policy.next_change != NEVER)
        buffer_printf(out, "%s at %s.\n", next_change_words(&account->policy),
                      time_format(account->policy.next_change).text);
    if (account->tally.counts[COUNT_PODS] == 0)
        return;

    figures_choose(&figures, &account->tally, SUMMARY_RESOURCES);
    summary_add_shares(&grid, &figures);
    add_breakdown(&grid, &figures);
    buffer_add_byte(out, '\n');
    grid_finish(&grid, out);

    add_notes(&notes, report);
    add_node_notes(&notes, report);
    if (figures.truncated)
        buffer_add_text(&notes, "More resources are in status.json.\n");
    if (notes.length > 0)
        buffer_printf(out, "\n%s", buffer_text(&notes));
}

void report_namespace(struct status_data *data, const struct namespace_report *report,
                      millis updated)
{
    const struct account *account = report->account;

    buffer_add_text(&data->values[KEY_POLICY], policy_state_name(policy_state(&account->policy)));
    buffer_add_text(&data->values[KEY_SAFE_TO_DISRUPT],
                    is_safe_to_disrupt(account) ? "true" : "false");
    report_plain_keys(data, &account->tally);
    write_summary(&data->values[KEY_SUMMARY], report);
    write_json(&data->values[KEY_JSON], report, updated);
}
