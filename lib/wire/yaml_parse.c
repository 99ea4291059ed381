#include "wire/yaml_parse.h"

#include <assert.h>
#include <yaml.h>

#include "base/alloc.h"
#include "base/buffer.h"
#include "base/table.h"
#include "wire/place.h"
#include "wire/yaml_text.h"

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
    if (span_contains(line, "// ") ||
        (number > 0 && span_contains(line_at(text, number - 1), "// ")))
        return "remove the // comment, which neither JSON nor YAML allows";
    if (span_starts_with(line, "```"))
        return "remove Markdown's fences";
    if (span_contains(line, NO_BREAK_SPACE) ||
        (number > 0 && span_contains(line_at(text, number - 1), NO_BREAK_SPACE)))
        return "replace the no-break spaces, which come from web pages, with plain ones";
    if (span_contains(span_take_while(&line, is_space), "\t"))
        return "indent with spaces, not tabs";
    if (span_contains(line, "\\'"))
        return "leave out the backslash before the apostrophe";
    return NULL;
}

static bool explain(const yaml_parser_t *parser, struct span text, struct error *err)
{
    const char *problem = parser->problem ? parser->problem : "malformed YAML";

    if (parser->error == YAML_READER_ERROR) {
        struct span before = span_take(&text, parser->problem_offset), piece;
        size_t line = 0;

        while (span_take_piece(&before, '\n', &piece))
            line++;
        return error_set(err, ERROR_INVALID, "line %zu: %s; save it as UTF-8 text", line, problem);
    }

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

/* Whether a scalar is text whatever it looks like. A tag decides that, and otherwise quotes do. */
static bool is_text(const yaml_event_t *event)
{
    struct span tag = span_of((const char *)event->data.scalar.tag);

    if (!tag.data)
        return event->data.scalar.style != YAML_PLAIN_SCALAR_STYLE;
    return !span_is(tag, YAML_INT_TAG) && !span_is(tag, YAML_FLOAT_TAG) &&
           !span_is(tag, YAML_NULL_TAG) && !span_is(tag, "tag:yaml.org,2002:merge");
}

static MUST_USE bool add_event(struct document *document, const yaml_event_t *event,
                               struct error *err)
{
    struct yaml_node node = {.line = event->start_mark.line + 1};

    switch (event->type) {
    case YAML_SCALAR_EVENT:
        node.quoted = is_text(event);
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

bool yaml_parse(struct buffer *input, yaml_tree_visitor *visitor, void *context, struct error *err)
{
    SCOPED(buffer_free) struct buffer decoded = {0};
    SCOPED(buffer_free) struct buffer yaml = {0};
    size_t line = 1;

    if (!yaml_text_decode(buffer_span(input), &decoded, err))
        return false;
    buffer_free(input);

    struct span text = buffer_span(&decoded);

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
    yaml_text_prepare(text, &yaml);
    buffer_free(&decoded);
    return parse_yaml(buffer_span(&yaml), visitor, context, err);
}
