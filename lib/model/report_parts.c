#include "model/report_parts.h"

#include <inttypes.h>
#include <string.h>

#include "base/quote.h"

enum { HEADING_LIMIT = 63 };

void failures_add(struct failures *failures, const char *name, const char *reason)
{
    size_t place = failures->listed;

    failures->count++;
    failures->listed = MIN(failures->listed + 1, EXAMPLES_LISTED);
    for (; place > 0 && strcmp(failures->examples[place - 1].name, name) > 0; place--) {
        if (place < EXAMPLES_LISTED)
            failures->examples[place] = failures->examples[place - 1];
    }
    if (place < EXAMPLES_LISTED)
        failures->examples[place] = (struct example){name, reason};
}

static void set_plain_keys(struct buffer values[3], const struct tally *tally, enum share share)
{
    const struct span resources[] = {SPAN("cpu"), SPAN("memory")};

    buffer_printf(&values[0], "%" PRId64, share_pods(tally, share));
    for (size_t i = 0; i < COUNT_OF(resources); i++) {
        holdfast_quantity amount = share_amount(tally_row(tally, resources[i]), share);

        buffer_add_text(&values[i + 1], amount_format(resources[i], amount).text);
    }
}

void report_plain_keys(struct status_data *data, const struct tally *tally)
{
    set_plain_keys(&data->values[KEY_PODS], tally, SHARE_TOTAL);
    set_plain_keys(&data->values[KEY_PROTECTED_PODS], tally, SHARE_PROTECTED);
}

void report_write_config(struct writer *writer, const struct settings *settings)
{
    write_object(writer, "config");
    write_array(writer, "autoscalers");
    for (int i = 0; i < AUTOSCALER_COUNT; i++) {
        if (settings->autoscalers & KEY_OF(i))
            write_text(writer, NULL, autoscalers[i].name);
    }
    write_array_end(writer);
    write_text(writer, "maxHold",
               settings->max_hold > 0 ? duration_format(settings->max_hold).text : "");
    write_text(writer, "namespaces", settings->scope_text);
    write_text(writer, "spotNodes", settings->spot_text);
    write_object_end(writer);
}

void report_write_policy(struct writer *writer, const struct policy *policy)
{
    write_object(writer, "policy");
    write_text(writer, "state", policy_state_name(policy_state(policy)));
    write_span(writer, "value", buffer_span(&policy->value));
    write_span(writer, "message", buffer_span(&policy->message));
    if (policy->next_change != NEVER)
        write_text(writer, "nextChange", time_format(policy->next_change).text);
    write_object_end(writer);
}

void report_write_nodes(struct writer *writer, const struct account *account)
{
    write_object(writer, "nodes");
    write_integer(writer, "pinned", account->nodes_pinned);
    write_integer(writer, "pinnedAlone", account->nodes_pinned_alone);
    write_object_end(writer);

    write_object(writer, "spot");
    write_integer(writer, "on", account->tally.counts[COUNT_ON_SPOT]);
    write_integer(writer, "may", account->tally.counts[COUNT_MAY_SPOT]);
    write_object_end(writer);
}

void report_write_failures(struct writer *writer, const char *key, const char *count_key,
                           const char *name_key, const struct failures *failures)
{
    write_object(writer, key);
    write_integer(writer, count_key, failures->count);
    write_array(writer, "examples");
    for (size_t i = 0; i < failures->listed; i++) {
        write_object(writer, NULL);
        write_text(writer, name_key, failures->examples[i].name);
        write_text(writer, "reason", failures->examples[i].reason);
        write_object_end(writer);
    }
    write_array_end(writer);
    write_object_end(writer);
}

void summary_add_heading(struct grid *grid, const char *title, const struct figures *figures)
{
    grid_add(grid, span_of(title));
    grid_add(grid, SPAN("pods"));
    for (size_t i = 0; i < figures->count; i++)
        grid_add(grid, text_clip(entry_key(&figures->rows[i]->entry), HEADING_LIMIT));
    grid_end_row(grid);
}

void summary_add_row(struct grid *grid, const char *title, const struct figures *figures,
                     const struct tally *tally, enum share share)
{
    grid_add(grid, span_of(title));
    grid_add_count(grid, share_pods(tally, share));
    for (size_t i = 0; i < figures->count; i++) {
        struct span resource = entry_key(&figures->rows[i]->entry);

        grid_add_amount(grid, resource, share_amount(tally_row(tally, resource), share));
    }
    grid_end_row(grid);
}

void summary_add_shares(struct grid *grid, const struct figures *figures)
{
    summary_add_heading(grid, "Requests", figures);
    summary_add_row(grid, "  total", figures, figures->tally, SHARE_TOTAL);
    summary_add_row(grid, "  protected", figures, figures->tally, SHARE_PROTECTED);
    summary_add_row(grid, "  disruptable", figures, figures->tally, SHARE_DISRUPTABLE);
    if (share_pods(figures->tally, SHARE_PENDING) > 0)
        summary_add_row(grid, "  pending", figures, figures->tally, SHARE_PENDING);
}

void summary_add_count(struct buffer *out, int64_t count, const char *noun)
{
    buffer_printf(out, "%" PRId64 " %s%s", count, noun, count == 1 ? "" : "s");
}
