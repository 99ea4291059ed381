#include "reports/report_parts.h"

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

static void set_plain_keys(struct buffer values[3], const struct totals *totals, enum share share)
{
    const struct span resources[] = {SPAN("cpu"), SPAN("memory")};

    buffer_printf(&values[0], "%" PRId64, share_pods(totals, share));
    for (size_t i = 0; i < COUNT_OF(resources); i++) {
        holdfast_quantity amount = share_amount(resource_total(totals, resources[i]), share);

        buffer_add_text(&values[i + 1], amount_format(resources[i], amount).text);
    }
}

void report_plain_keys(struct status_data *data, const struct totals *totals)
{
    set_plain_keys(&data->values[KEY_PODS], totals, SHARE_TOTAL);
    set_plain_keys(&data->values[KEY_PROTECTED_PODS], totals, SHARE_PROTECTED);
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

void report_write_nodes(struct writer *writer, const struct namespace_record *record)
{
    write_object(writer, "nodes");
    write_integer(writer, "pinned", record->nodes_pinned);
    write_integer(writer, "pinnedAlone", record->nodes_pinned_alone);
    write_object_end(writer);

    write_object(writer, "spot");
    write_integer(writer, "on", record->totals.counts[COUNT_ON_SPOT]);
    write_integer(writer, "may", record->totals.counts[COUNT_MAY_SPOT]);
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

void summary_add_heading(struct text_table *table, const char *title,
                         const struct resource_columns *columns)
{
    text_table_add(table, span_of(title));
    text_table_add(table, SPAN("pods"));
    for (size_t i = 0; i < columns->count; i++)
        text_table_add(table, text_clip(entry_key(&columns->rows[i]->entry), HEADING_LIMIT));
    text_table_end_row(table);
}

void summary_add_row(struct text_table *table, const char *title,
                     const struct resource_columns *columns, const struct totals *totals,
                     enum share share)
{
    text_table_add(table, span_of(title));
    text_table_printf(table, "%" PRId64, share_pods(totals, share));
    for (size_t i = 0; i < columns->count; i++) {
        struct span resource = entry_key(&columns->rows[i]->entry);

        text_table_add_amount(table, resource,
                              share_amount(resource_total(totals, resource), share));
    }
    text_table_end_row(table);
}

void summary_add_shares(struct text_table *table, const struct resource_columns *columns)
{
    summary_add_heading(table, "Requests", columns);
    summary_add_row(table, "  total", columns, columns->totals, SHARE_TOTAL);
    summary_add_row(table, "  protected", columns, columns->totals, SHARE_PROTECTED);
    summary_add_row(table, "  disruptable", columns, columns->totals, SHARE_DISRUPTABLE);
    if (share_pods(columns->totals, SHARE_PENDING) > 0)
        summary_add_row(table, "  pending", columns, columns->totals, SHARE_PENDING);
}

void summary_add_count(struct buffer *out, int64_t count, const char *noun)
{
    buffer_printf(out, "%" PRId64 " %s%s", count, noun, count == 1 ? "" : "s");
}
