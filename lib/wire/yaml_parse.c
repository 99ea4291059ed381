#include "wire/yaml_parse.h"

#include <assert.h>
#include <stdio.h>
#include <yaml.h>

#include "base/alloc.h"
#include "base/buffer.h"
#include "base/table.h"
#include "wire/place.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

struct anchor {
    const struct yaml_node *node;
    struct entry entry;
};

/* A document that is being parsed. */
struct document {
    struct yaml_tree tree;
    struct table anchors;
    int depth;
};

/* Lines count from 0, as in libyaml. */
static struct span line_at(struct span text, size_t number)
{
    struct span line = {0};

    for (size_t i = 0; i <= number; i++) {
        if (!span_take_piece(&text, '\n', &line))
            return (struct span){0};
    }
    return line;
}

static const char *likely_fix(const yaml_parser_t *parser, struct span text)
{
    size_t number = parser->problem_mark.line;
    struct span line = line_at(text, number);

    if (span_contains(line, "{{") ||
        (parser->context && span_contains(line_at(text, parser->context_mark.line), "{{")))
        return RENDER_FIRST;
    if (span_starts_with(line, "```"))
        return "remove Markdown's fences";
    if (span_contains(line, NO_BREAK_SPACE) ||
        (number > 0 && span_contains(line_at(text, number - 1), NO_BREAK_SPACE)))
        return "replace the no-break spaces, which come from web pages, with plain ones";
    if (span_contains(span_take_while(&line, is_space), "\t"))
        return "indent with spaces, not tabs";
    return NULL;
}

static bool explain(const yaml_parser_t *parser, struct span text, struct error *err)
{
    const char *problem = parser->problem ? parser->problem : "malformed YAML";

    if (parser->error == YAML_READER_ERROR)
        return error_set(err, ERROR_INVALID, "byte %zu: %s; save it as UTF-8 text",
                         parser->problem_offset, problem);

    const char *fix = likely_fix(parser, text);

    error_format(err, ERROR_INVALID, "line %zu: %s", parser->problem_mark.line + 1, problem);
    if (fix)
        error_append(err, "; %s", fix);
    return false;
}

static void document_free(struct document *document)
{
    TABLE_EACH (struct anchor, anchor, &document->anchors)
        TABLE_REMOVE(&document->anchors, anchor);
    table_free(&document->anchors);
    arena_free(&document->tree.arena);
    *document = (struct document){0};
}

static MUST_USE bool add_node(struct document *document, struct yaml_node node,
                              const yaml_char_t *anchor_name, struct error *err)
{
    struct span name = span_of((const char *)anchor_name);
    struct anchor *anchor = TABLE_FIND(&document->anchors, struct anchor, name);
    struct yaml_node *added = yaml_tree_add(&document->tree, node);

    if (!added)
        return error_set(err, ERROR_INVALID, "more than %d values in one document",
                         YAML_NODE_LIMIT);
    /* libyaml takes quadratic time over deep nesting. */
    if (added == document->tree.open && ++document->depth > YAML_DEPTH_LIMIT)
        return error_set(err, ERROR_INVALID, "nested deeper than %d levels", YAML_DEPTH_LIMIT);
    if (node.type == YAML_ALIAS) {
        added->target = anchor ? anchor->node : NULL;
        return anchor || error_set(err, ERROR_INVALID, "found undefined alias");
    }
    if (anchor_name)
        (anchor ? anchor : TABLE_ADD(&document->anchors, struct anchor, name))->node = added;
    return true;
}

static MUST_USE bool add_event(struct document *document, const yaml_event_t *event,
                               struct error *err)
{
    struct yaml_node node = {.line = event->start_mark.line + 1};

    switch (event->type) {
    case YAML_SCALAR_EVENT:
        node.quoted = event->data.scalar.style != YAML_PLAIN_SCALAR_STYLE;
        node.text = (struct span){(char *)event->data.scalar.value, event->data.scalar.length};
        return add_node(document, node, event->data.scalar.anchor, err);
    case YAML_ALIAS_EVENT:
        node.type = YAML_ALIAS;
        return add_node(document, node, event->data.alias.anchor, err);
    case YAML_SEQUENCE_START_EVENT:
        node.type = YAML_LIST;
        return add_node(document, node, event->data.sequence_start.anchor, err);
    case YAML_MAPPING_START_EVENT:
        node.type = YAML_MAPPING;
        return add_node(document, node, event->data.mapping_start.anchor, err);
    case YAML_SEQUENCE_END_EVENT:
    case YAML_MAPPING_END_EVENT:
        assert(document->tree.open);
        document->tree.open = document->tree.open->parent;
        document->depth--;
        return true;
    default:
        return true;
    }
}

static MUST_USE bool parse_yaml(struct span text, yaml_tree_visitor *visitor, void *context,
                                struct error *err)
{
    SCOPED(yaml_parser_delete) yaml_parser_t parser;
    SCOPED(document_free) struct document document = {0};

    must(yaml_parser_initialize(&parser) ? &parser : NULL);
    yaml_parser_set_input_string(&parser, (const yaml_char_t *)(text.data ? text.data : ""),
                                 text.length);
    for (;;) {
        SCOPED(yaml_event_delete) yaml_event_t event;

        if (!yaml_parser_parse(&parser, &event))
            return explain(&parser, text, err);
        if (!add_event(&document, &event, err))
            return error_wrap(err, "line %zu", event.start_mark.line + 1);
        if (event.type != YAML_DOCUMENT_START_EVENT && event.type != YAML_STREAM_END_EVENT)
            continue;

        /* Only now is it certain that no stray text follows the document before. */
        if (document.tree.root && !visitor(document.tree.root, context))
            return false;
        if (event.type == YAML_STREAM_END_EVENT)
            return true;
        document_free(&document);
    }
}

static bool starts_json_object(struct span text)
{
    text = span_trim(text);
    return span_take_prefix(&text, "{") && span_starts_with(span_trim(text), "\"");
}

/* Copies an object that is JSON but for a trailing comma or a comment. yajl refuses those, and
 * libyaml refuses JSON's surrogate pairs, so each pair is rewritten as one YAML escape. */
static void copy_loose_json(struct span *rest, struct buffer *out)
{
    bool in_string = false;
    size_t depth = 0;

    do {
        char next = rest->data[0], pair[sizeof "\\ud83d\\ude00"] = {0};
        unsigned high, low;

        memcpy(pair, rest->data, MIN(rest->length, sizeof pair - 1));
        /* NOLINTNEXTLINE(cert-err34-c): four hexadecimal digits cannot overflow */
        if (in_string && sscanf(pair, "\\u%4x\\u%4x", &high, &low) == 2 && high >> 10 == 0x36 &&
            low >> 10 == 0x37) {
            buffer_printf(out, "\\U%08x", 0x10000 + ((high & 0x3ff) << 10 | (low & 0x3ff)));
            span_take(rest, sizeof pair - 1);
            continue;
        }
        buffer_add(out, span_take(rest, in_string && next == '\\' ? 2 : 1));
        in_string ^= next == '"';
        depth += !in_string && next == '{';
        depth -= !in_string && next == '}';
    } while (depth > 0 && rest->length > 0);
}

/* Appends the text as libyaml wants it: with "---" between JSON objects, and without the byte order
 * marks that joining files leaves at the start of a line. */
static void prepare_yaml(struct span rest, struct buffer *out)
{
    struct span piece;

    for (bool first = true; starts_json_object(rest); first = false) {
        buffer_add(out, span_take_while(&rest, is_space));
        if (!first)
            buffer_add_text(out, out->data[out->length - 1] == '\n' ? "--- " : "\n--- ");
        copy_loose_json(&rest, out);
        span_take_prefix(&rest, BYTE_ORDER_MARK);
    }
    while (span_take_piece(&rest, '\n', &piece)) {
        span_take_prefix(&piece, BYTE_ORDER_MARK);
        buffer_add(out, piece);
        buffer_add_text(out, rest.data ? "\n" : "");
    }
}

bool yaml_parse(struct span text, yaml_tree_visitor *visitor, void *context, struct error *err)
{
    SCOPED(buffer_free) struct buffer yaml = {0};
    size_t line = 1;

    if (span_starts_with(text, "\xff\xfe") || span_starts_with(text, "\xfe\xff"))
        return parse_yaml(text, visitor, context, err); /* libyaml reads UTF-16 itself */
    for (;;) {
        SCOPED(document_free) struct document json = {0};

        span_take_prefix(&text, BYTE_ORDER_MARK);
        if (!yaml_tree_take_json(&text, &line, &json.tree))
            break;
        if (!visitor(json.tree.root, context))
            return false;
        buffer_add_text(&yaml, yaml.length == 0 ? "--- " : "");
    }
    /* An empty document stands in for the JSON, so that the rest keeps its line numbers. */
    while (--line > 0)
        buffer_add_byte(&yaml, '\n');
    prepare_yaml(text, &yaml);
    return parse_yaml(buffer_span(&yaml), visitor, context, err);
}
