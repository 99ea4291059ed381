/* holdfast nodes */
#include <inttypes.h>

#include "cli/output.h"
#include "cli/snapshot.h"
#include "commands/commands.h"
#include "reports/pinned.h"

struct options {
    const char *namespace;
    struct selector_flag selector;
    struct output output;
    struct connection_options connection;
    struct settings_options settings;
};

#define AT(member) offsetof(struct options, member)

static const struct flag flags[] = {
    {"namespace", "NS", read_namespace, AT(namespace), "Only the nodes that this namespace pins",
     'n'},
    {"selector", "SELECTOR", read_selector, AT(selector), "Only the nodes with these labels", 'l'},
    {0},
};

const struct usage nodes_usage = {
    "nodes",
    "Lists the nodes that protected pods keep alive, with the most idle capacity first. It needs "
    "no controller; where there is one, --autoscaler and --spot-nodes default to its settings.",
    "Examples:\n"
    "  holdfast nodes                What is pinned, and by whom\n"
    "  holdfast nodes -n ci -o wide  Which pods of ci pin which nodes",
    {{flags, 0},
     {wide_output_flags, AT(output)},
     {settings_flags, AT(settings)},
     {system_namespace_flags, AT(settings.system_namespace)},
     {connection_flags, AT(connection)}},
};

#define HEADINGS "NODE,IDLE-CPU,CPU,IDLE-MEMORY,MEMORY,MARKS,PINNED-BY"

enum { AMOUNT_COLUMNS = 4 };

/* Adds idle cpu, allocatable cpu, and the same for memory. A full node shows 0 as idle; a dash is
 * for a node whose capacity is unknown. */
static void add_amounts(struct text_table *table, const holdfast_quantity amounts[AMOUNT_COLUMNS])
{
    for (int i = 0; i < AMOUNT_COLUMNS; i++) {
        if (i % 2 == 0 && amounts[i] == 0 && amounts[i + 1] != 0)
            text_table_add(table, SPAN("0"));
        else
            text_table_add_amount(table, i < 2 ? SPAN("cpu") : SPAN("memory"), amounts[i]);
    }
}

static void add_pinned_by(struct text_table *table, const struct node *node, struct arena *arena)
{
    SCOPED(buffer_free) struct buffer text = {0};
    struct array pins = pinned_by(node, arena);

    ARRAY_EACH (const struct pin, pin, pins)
        buffer_printf(&text, "%s%s(%" PRId32 ")", text.length > 0 ? "," : "", pin->namespace->name,
                      pin->pods);
    text_table_add(table, buffer_span(&text));
}

static void add_pods(struct text_table *table, const struct node *node, struct arena *arena)
{
    SCOPED(buffer_free) struct buffer text = {0};
    struct array names = {0};

    RING_EACH (link, node->pods) {
        const struct pod *pod = OWNER_OF(link, struct pod, on_node);

        if (!pod->verdict.pinning)
            continue;
        buffer_printf(&text, "%s/%s", pod->namespace->name, pod->name);
        ARRAY_ADD(struct span, &names, arena) = arena_copy(arena, buffer_span(&text));
        buffer_clear(&text);
    }
    array_sort(names, sizeof(struct span), span_compare_items);
    ARRAY_EACH (const struct span, name, names)
        buffer_printf(&text, "%s%.*s", text.length > 0 ? "," : "", SPAN_ARGS(*name));
    text_table_add(table, buffer_span(&text));
}

static void write_table(struct output *output, struct array nodes, struct arena *arena)
{
    static const char *const marks[2][2] = {{"-", "spot"}, {"alone", "alone,spot"}};
    bool wide = output->format == OUTPUT_WIDE;
    holdfast_quantity totals[AMOUNT_COLUMNS] = {0};
    struct text_table table = {.alignment = "lrrrrl"};

    text_table_add_row(&table, wide ? HEADINGS ",PODS" : HEADINGS);
    ARRAY_EACH (const struct pinned_node, pinned, nodes) {
        const struct node *node = pinned->node;
        const holdfast_quantity amounts[AMOUNT_COLUMNS] = {
            pinned->idle_cpu, node_allocatable(node, SPAN("cpu")), pinned->idle_memory,
            node_allocatable(node, SPAN("memory"))};

        for (int i = 0; i < AMOUNT_COLUMNS; i++)
            totals[i] += amounts[i];
        text_table_add(&table, span_of(node->name));
        add_amounts(&table, amounts);
        text_table_add(&table, span_of(marks[node->pins.count == 1][node->spot]));
        add_pinned_by(&table, node, arena);
        if (wide)
            add_pods(&table, node, arena);
        text_table_end_row(&table);
    }
    text_table_printf(&table, "TOTAL (%zu)", nodes.count);
    add_amounts(&table, totals);
    text_table_end_row(&table);
    output_table(output, &table);
}

static void write_json(struct writer *writer, struct array nodes)
{
    bool truncated = false;

    write_array(writer, "nodes");
    ARRAY_EACH (const struct pinned_node, pinned, nodes)
        truncated |= pinned_write(writer, pinned->node, false);
    write_array_end(writer);
    if (truncated)
        write_flag(writer, "truncated", true);
}

static int print_nodes(struct options *options, const struct ledger *ledger)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct pinned_filter filter = {span_of(options->namespace), ledger->settings->scope,
                                   options->selector.parsed};
    struct array nodes = pinned_nodes(ledger, &filter, &arena);
    struct writer *document = output_document(&options->output);

    if (document)
        write_json(document, nodes);
    else if (nodes.count > 0)
        write_table(&options->output, nodes, &arena);
    else
        notice("no %snode is pinned",
               filter.namespace.length > 0 || filter.in_scope || filter.labels ? "such " : "");
    return output_print(&options->output);
}

static int connect_and_print(struct options *options)
{
    SCOPED(snapshot_close) struct snapshot snapshot;
    struct error err;

    /* A pod pins its node even outside the controller's scope, so the published --namespaces is not
     * adopted. Only the flag narrows the list. */
    if (!options->settings.namespaces.text)
        options->settings.namespaces.text = "";
    if (!snapshot_connect(&snapshot, &options->connection, &err))
        return fail(EXIT_FAILED, "%s", err.text);
    snapshot_begin(&snapshot, &options->settings, options->namespace);
    if (!snapshot_read_pods(&snapshot, NULL, &err) ||
        (snapshot.settings.scope && !snapshot_read_namespaces(&snapshot, &err)) ||
        !(options->selector.parsed ? snapshot_read_nodes : snapshot_try_nodes)(&snapshot, &err))
        return fail(EXIT_FAILED, "%s", err.text);
    return print_nodes(options, &snapshot.ledger);
}

int command_nodes(int argc, char **argv)
{
    struct options options = {0};
    int status;

    if (flags_parse(&nodes_usage, argc, argv, &options, &status))
        status = connect_and_print(&options);
    holdfast_selector_free(options.selector.parsed);
    settings_options_free(&options.settings);
    return status;
}
