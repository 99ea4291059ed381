/* holdfast status */
#include "base/quote.h"
#include "cli/doubts.h"
#include "cli/heartbeat.h"
#include "cli/output.h"
#include "commands/commands.h"
#include "commands/status_policies.h"
#include "wire/json.h"

struct options {
    const char *namespace, *system_namespace;
    bool everywhere;
    struct output output;
    struct connection_options connection;
};

#define AT(member) offsetof(struct options, member)

static const struct flag flags[] = {
    {"namespace", "NS", read_namespace, AT(namespace), "Default: the context's", 'n'},
    {"all-namespaces", NULL, read_switch, AT(everywhere), "A row for every namespace", 'A'},
    {0},
};

const struct usage status_usage = {
    "status",
    "Shows what the controller has published: each namespace's policy, its requests, and how much "
    "of them is protected.",
    "Examples:\n"
    "  holdfast status -A\n"
    "  holdfast status -n ci -o json",
    {{flags, 0},
     {system_namespace_flags, AT(system_namespace)},
     {output_flags, AT(output)},
     {connection_flags, AT(connection)}},
};

static void warn_of_heartbeat(const struct heartbeat *heartbeat)
{
    heartbeat_notice_assumed(heartbeat);
    if (heartbeat->freshness == FRESHNESS_UNKNOWN)
        notice("freshness is unknown, since %s", heartbeat->fault.text);
    else if (heartbeat->freshness == STALE)
        notice("warning: these figures may be stale, since %s; is the controller running?",
               heartbeat->fault.text);
    heartbeat_notice_elsewhere(heartbeat);
}

/* A value as it is shown. An edited ConfigMap may have lost the key, or hold anything under it. */
static struct span value_of(const struct published *status, enum status_key key)
{
    enum { VALUE_LIMIT = 20 };

    return status->values[key].data ? text_clip(status->values[key], VALUE_LIMIT) : SPAN("?");
}

static bool is_trusted(const struct published *status, const struct heartbeat *heartbeat)
{
    return heartbeat->freshness == FRESH && !status->stale_reason;
}

static bool is_safe(const struct published *status, const struct heartbeat *heartbeat)
{
    return is_trusted(status, heartbeat) && span_is(value_of(status, KEY_SAFE_TO_DISRUPT), "true");
}

static void add_amount(struct text_table *table, const struct published *status,
                       enum status_key key, struct span resource)
{
    struct span text = status->values[key];
    holdfast_quantity amount;

    if (text.data && holdfast_quantity_parse(text.data, text.length, &amount))
        text_table_add_amount(table, resource, amount);
    else
        text_table_add(table, SPAN("?"));
}

static void add_notes(struct text_table *table, const struct published *status)
{
    const struct stored_status *stored = &status->stored;
    SCOPED(buffer_free) struct buffer notes = {0};

    if (status->stale_reason)
        buffer_printf(&notes, ", %s", status->stale_reason);
    if (stored->event_state.failing)
        buffer_add_text(&notes, ", writes fail");
    if (stored->event_state.releasing)
        buffer_add_text(&notes, ", releasing");
    if (stored->event_state.ineffective)
        buffer_add_text(&notes, ", ineffective values");
    if (stored->next_change.set)
        buffer_printf(&notes, ", changes at %s", time_format(stored->next_change.at).text);
    status_note_policies(&notes, status);

    struct span text = buffer_span(&notes);

    text_table_add(table, span_take_prefix(&text, ", ") ? text : SPAN("-"));
}

static void add_row(struct text_table *table, const struct published *status,
                    const struct heartbeat *heartbeat)
{
    text_table_add(table, status->namespace);
    text_table_add(table, value_of(status, KEY_PODS));
    text_table_add(table, value_of(status, KEY_PROTECTED_PODS));
    add_amount(table, status, KEY_CPU, SPAN("cpu"));
    add_amount(table, status, KEY_PROTECTED_CPU, SPAN("cpu"));
    add_amount(table, status, KEY_MEMORY, SPAN("memory"));
    add_amount(table, status, KEY_PROTECTED_MEMORY, SPAN("memory"));
    text_table_add(table, value_of(status, KEY_POLICY));
    if (is_trusted(status, heartbeat))
        text_table_add(table, span_of(is_safe(status, heartbeat) ? "yes" : "no"));
    else
        text_table_add(table, SPAN("unknown"));
    add_notes(table, status);
    if (status->stored.event_state.failing || status->stored.event_state.state == POLICY_INVALID)
        table->row.colour = COLOUR_WARNING;
    text_table_end_row(table);
}

static void write_table(struct output *output, struct session *session, struct array statuses,
                        const struct heartbeat *heartbeat)
{
    struct text_table table = {.alignment = "lrrrrrrl", .row.colour = COLOUR_BOLD};

    text_table_add_row(&table, "NAMESPACE,PODS,PROTECTED,CPU,PROTECTED,MEMORY,PROTECTED,POLICY,"
                               "SAFE-TO-DISRUPT,NOTES");
    ARRAY_EACH (const struct published, status, statuses)
        add_row(&table, status, heartbeat);
    output_table(output, &table);
    status_describe_policies(&output->text, session, statuses);
}

/* Writes the stored JSON on one line and safe for a terminal, or null if an edit has broken it.
 * Valid JSON has tabs and newlines only between its tokens, so they can all become spaces. */
static void write_stored_json(struct writer *writer, const char *key, struct span json)
{
    static const struct field no_fields[] = {{0}};
    SCOPED(buffer_free) struct buffer spaced = {0}, line = {0};
    struct error ignored;

    if (!json_read(json, no_fields, &line, NULL, &ignored)) {
        write_text(writer, key, NULL);
        return;
    }
    for (size_t i = 0; i < json.length; i++)
        buffer_add(&spaced, is_space(json.data[i]) ? SPAN(" ") : (struct span){json.data + i, 1});
    text_append_safely(&line, buffer_span(&spaced));
    write_raw(writer, key, span_trim(buffer_span(&line)));
}

static void write_json(struct writer *writer, struct array statuses,
                       const struct heartbeat *heartbeat)
{
    static const char *const names[] = {
        [FRESH] = "fresh", [STALE] = "stale", [FRESHNESS_UNKNOWN] = "unknown"};

    write_text(writer, "freshness", names[heartbeat->freshness]);
    write_text(writer, "heartbeat", heartbeat->at.set ? time_format(heartbeat->at.at).text : NULL);
    write_array(writer, "namespaces");
    ARRAY_EACH (const struct published, status, statuses) {
        write_object(writer, NULL);
        write_span(writer, "namespace", status->namespace);
        write_flag(writer, "safeToDisrupt", is_safe(status, heartbeat));
        write_text(writer, "doubt", status->stale_reason);
        write_stored_json(writer, "status", status->values[KEY_JSON]);
        write_object_end(writer);
    }
    write_array_end(writer);
}

static int show_status(struct options *options)
{
    SCOPED(session_close) struct session session;
    SCOPED(arena_free) struct arena arena = {0};
    struct array statuses = {0};
    struct error err;

    if (!session_open(&session, &options->connection, WIRE_PROTOBUF, &err) ||
        !session_namespace(&session, &options->namespace, &err))
        return fail(EXIT_FAILED, "%s", err.text);

    /* The heartbeat comes first, so that the statuses are at least as new as it. */
    const char *namespace = options->everywhere ? NULL : options->namespace;
    struct heartbeat heartbeat = heartbeat_find(&session, options->system_namespace, &arena);

    if (!published_find(&session, STATUS_NAME, namespace, &statuses, &arena, &err))
        return fail(EXIT_FAILED, "%s", err.text);
    if (statuses.count == 0 && !options->everywhere)
        return fail(EXIT_FAILED,
                    "there is no " STATUS_NAME
                    " of holdfast's in the namespace %s; check the name, and that the controller "
                    "runs and has it in --namespaces",
                    options->namespace);
    warn_of_heartbeat(&heartbeat);
    if (heartbeat.freshness == FRESH)
        doubts_find(&session, heartbeat.cluster, namespace, statuses, &arena);

    struct writer *document = output_document(&options->output);

    if (document)
        write_json(document, statuses, &heartbeat);
    else if (statuses.count > 0)
        write_table(&options->output, &session, statuses, &heartbeat);
    else
        notice("no namespace has a " STATUS_NAME);
    return output_print(&options->output);
}

int command_status(int argc, char **argv)
{
    struct options options = {0};
    int status;

    if (!flags_parse(&status_usage, argc, argv, &options, &status))
        return status;
    if (options.namespace && options.everywhere)
        return fail(EXIT_USAGE, "give -n or -A, not both");
    return show_status(&options);
}
