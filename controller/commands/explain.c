/* holdfast explain */
#include "base/quote.h"
#include "cli/batch.h"
#include "cli/output.h"
#include "cli/snapshot.h"
#include "commands/commands.h"
#include "reports/explanation.h"
#include "reports/request_explanation.h"
#include "reports/risk_report.h"

/* More resources than this would not fit across a terminal. */
enum { RESOURCES_IN_TABLE = 9 };

struct options {
    const char *pod, *namespace;
    struct output output;
    struct connection_options connection;
    struct settings_options settings;
};

static bool is_name_byte(char c)
{
    return (c >= 'a' && c <= 'z') || is_digit(c) || c == '-' || c == '.';
}

/* Takes NAME, or "pod/NAME" as kubectl does. */
static bool read_pod(const char *text, void *target, struct error *err)
{
    struct span rest = span_of(text);

    if (*(const char **)target)
        return error_set(err, ERROR_INVALID, "name one pod");
    if (!span_take_prefix(&rest, "pod/"))
        span_take_prefix(&rest, "pods/");
    *(const char **)target = rest.data;
    if (span_starts_with(rest, ".") || span_take_while(&rest, is_name_byte).length == 0 ||
        rest.length > 0)
        return error_set(err, ERROR_INVALID,
                         "that is not the name of a pod; its namespace goes after -n");
    return true;
}

#define AT(member) offsetof(struct options, member)

static const struct flag flags[] = {
    {"", "POD", read_pod, AT(pod), NULL, 0},
    {"namespace", "NS", read_namespace, AT(namespace), "Default: the context's", 'n'},
    {0},
};

const struct usage explain_usage = {
    "explain",
    "Says why a pod is or is not protected, until when, what could still end it, and how its "
    "request adds up. The controller's settings default to those that it has published.",
    "Examples:\n"
    "  holdfast explain build-1042 -n ci\n"
    "  holdfast explain build-1042 --max-hold=4h  With another setting",
    {{flags, 0},
     {output_flags, AT(output)},
     {settings_flags, AT(settings)},
     {system_namespace_flags, AT(settings.system_namespace)},
     {connection_flags, AT(connection)}},
};

/* Many users may not read nodes, so a failure here is only a warning. */
static void read_node(struct snapshot *snapshot, struct span name, struct arena *arena)
{
    struct error err;

    if (session_read(&snapshot->session, &ledger_nodes, NULL, arena_copy(arena, name).data,
                     &snapshot->feed, &err) ||
        err.kind == ERROR_MISSING)
        ledger_set_nodes_known(&snapshot->ledger, true);
    else
        notice("the pod's node cannot be read, so its labels are unknown, and whether it is a spot "
               "node or is being deleted");
}

/* A NodeClaim cannot be asked for by its node's name. All must be listed, so that is done only if
 * there may be a deadline to find. */
static MUST_USE bool read_deadline(struct snapshot *snapshot, struct span name, struct error *err)
{
    const struct node *node = TABLE_FIND(&snapshot->ledger.nodes, struct node, name);

    return !node || !node_is_going(node) || snapshot_try_node_claims(snapshot, err);
}

static MUST_USE bool read_objects(const struct options *options, struct snapshot *snapshot,
                                  struct pod_body *body, struct arena *arena, struct error *err)
{
    if (!session_get(&snapshot->session,
                     (struct object_ref){&pod_resource, options->namespace, options->pod},
                     pod_fields, body, arena, err)) {
        if (err->kind == ERROR_MISSING)
            error_format(err, ERROR_MISSING,
                         "there is no pod %s in the namespace %s; check the name, and -n",
                         options->pod, options->namespace);
        return false;
    }
    if (!session_read(&snapshot->session, &ledger_namespaces, NULL, options->namespace,
                      &snapshot->feed, err))
        return false;
    if (body->node.length > 0)
        read_node(snapshot, body->node, arena);
    return read_deadline(snapshot, body->node, err) && ledger_pods.put(&snapshot->feed, body, err);
}

static void write_json(struct writer *writer, const struct options *options, const struct pod *pod,
                       const struct explanation *explanation,
                       const struct resource_columns *columns, const struct pod_body *body,
                       unsigned minor)
{
    write_text(writer, "pod", options->pod);
    write_text(writer, "namespace", options->namespace);
    write_flag(writer, "protected", explanation->protected);
    write_text(writer, "reason", explanation->reason);
    write_span(writer, "message", buffer_span(&explanation->message));
    write_text(writer, "until",
               explanation->until != NEVER ? time_format(explanation->until).text : NULL);
    write_text(writer, "holdPolicy",
               explanation->policy ? buffer_text(&explanation->policy->name) : NULL);
    risks_write_pod(writer, pod);
    write_array(writer, "warnings");
    for (struct span rest = buffer_span(&explanation->warnings), line;
         rest.length > 0 && span_take_piece(&rest, '\n', &line);)
        write_span(writer, NULL, line);
    write_array_end(writer);
    columns_write_list(writer, "requests", columns, SHARE_TOTAL);
    columns_write_saturation(writer, columns, SHARE_TOTAL);
    columns_write_breakdown(writer, columns);
    request_explanation_write_json(writer, body, minor, columns);
}

static void write_words(struct options *options, const struct explanation *explanation)
{
    struct buffer *out = &options->output.text;

    buffer_printf(out, "%s/%s is ", options->namespace, options->pod);
    output_coloured(&options->output, explanation->protected ? COLOUR_GOOD : COLOUR_WARNING,
                    explanation->protected ? "protected" : "not protected");
    if (explanation->until != NEVER)
        buffer_printf(out, " until %s", time_format(explanation->until).text);
    buffer_printf(out, ": %s.\n", buffer_text(&explanation->message));
    for (struct span rest = buffer_span(&explanation->warnings), line;
         rest.length > 0 && span_take_piece(&rest, '\n', &line);) {
        output_coloured(&options->output, COLOUR_WARNING, "Warning:");
        buffer_printf(out, " %.*s\n", SPAN_ARGS(line));
    }
}

/* Says why a hold or release that is due may not happen. */
static void warn_of_controller(struct buffer *warnings, struct options *options)
{
    struct settings_options *settings = &options->settings;
    struct status_json status;
    struct error ignored;

    if (settings->controller_is_down) {
        buffer_add_text(warnings,
                        "The heartbeat is missing or stale; is the controller running?\n");
        return;
    }
    if (!settings->status ||
        !status_json_read(settings->status->values[KEY_JSON], &status, &settings->arena, &ignored))
        return;
    ARRAY_EACH (const struct failure_example, failed, status.failed.examples) {
        if (span_is(failed->name, options->pod) && failed->reason.length > 0) {
            buffer_add_text(warnings, "The controller's write to this pod fails: ");
            text_append_safely(warnings, failed->reason);
            buffer_add_byte(warnings, '\n');
        }
    }
}

static int print_explanation(struct options *options, struct snapshot *snapshot,
                             const struct pod_body *body)
{
    const struct namespace_record *record =
        ledger_find(&snapshot->ledger, span_of(options->namespace));
    const struct pod *pod = TABLE_FIND(&record->pods, struct pod, span_of(options->pod));
    SCOPED(explanation_free)
    struct explanation explanation = explanation_of(&snapshot->ledger, pod, body->meta.annotations);
    struct writer *document = output_document(&options->output);

    if (pod && (pod->verdict.action == ACTION_HOLD || pod->verdict.action == ACTION_RELEASE))
        warn_of_controller(&explanation.warnings, options);

    /* This is the only pod in the ledger, so the namespace's totals are the pod's. */
    struct resource_columns columns =
        columns_choose(&record->totals, document ? RESOURCES_LISTED : RESOURCES_IN_TABLE);

    if (document) {
        write_json(document, options, pod, &explanation, &columns,
                   pod ? body : &(struct pod_body){0}, snapshot->feed.server_minor);
    } else {
        write_words(options, &explanation);
        if (pod)
            request_explanation_write_table(&options->output.text, body,
                                            snapshot->feed.server_minor, &columns);
    }
    return output_print(&options->output);
}

static int explain(struct options *options)
{
    SCOPED(snapshot_close) struct snapshot snapshot;
    SCOPED(arena_free) struct arena arena = {0};
    struct pod_body body = {0};
    struct error err;

    if (!snapshot_connect(&snapshot, &options->connection, &err) ||
        !session_namespace(&snapshot.session, &options->namespace, &err))
        return fail(EXIT_FAILED, "%s", err.text);
    snapshot_begin(&snapshot, &options->settings, options->namespace);
    if (!read_objects(options, &snapshot, &body, &arena, &err))
        return fail(EXIT_FAILED, "%s", err.text);
    return print_explanation(options, &snapshot, &body);
}

int command_explain(int argc, char **argv)
{
    struct options options = {0};
    int status;

    if (flags_parse(&explain_usage, argc, argv, &options, &status))
        status = options.pod ? explain(&options)
                             : fail(EXIT_USAGE, "name a pod: holdfast explain POD [-n NS]");
    settings_options_free(&options.settings);
    return status;
}
