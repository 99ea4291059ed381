#include "wire/yaml_syntax.h"

#include "base/alloc.h"
#include "wire/place.h"

#define NO_BREAK_SPACE "\xc2\xa0"

/* libyaml takes quadratic time over deep nesting and over anchors, and much memory for a value. */
enum { ANCHOR_LIMIT = 20000, NODE_LIMIT = 5000000 };

/* Of one document, so far. */
struct shape {
    int depth, anchors, nodes;
};

void yaml_syntax_open(yaml_parser_t *parser, struct span text)
{
    must(yaml_parser_initialize(parser) ? parser : NULL);
    yaml_parser_set_input_string(parser, (const unsigned char *)(text.data ? text.data : ""),
                                 text.length);
}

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

void yaml_syntax_explain(const yaml_parser_t *parser, struct span text, struct error *err)
{
    const char *problem = parser->problem ? parser->problem : "malformed YAML";

    if (parser->error == YAML_READER_ERROR) {
        error_format(err, ERROR_INVALID, "byte %zu: %s; save it as UTF-8 text",
                     parser->problem_offset, problem);
        return;
    }

    const char *fix = likely_fix(parser, text);

    error_format(err, ERROR_INVALID, "line %zu: %s", parser->problem_mark.line + 1, problem);
    if (fix)
        error_append(err, "; %s", fix);
}

static void measure(struct shape *shape, const yaml_event_t *event)
{
    switch (event->type) {
    case YAML_MAPPING_START_EVENT:
        shape->depth++;
        shape->anchors += event->data.mapping_start.anchor != NULL;
        break;
    case YAML_SEQUENCE_START_EVENT:
        shape->depth++;
        shape->anchors += event->data.sequence_start.anchor != NULL;
        break;
    case YAML_SCALAR_EVENT:
        shape->anchors += event->data.scalar.anchor != NULL;
        break;
    case YAML_ALIAS_EVENT:
        shape->anchors++;
        break;
    case YAML_MAPPING_END_EVENT:
    case YAML_SEQUENCE_END_EVENT:
        shape->depth--;
        return;
    default:
        *shape = (struct shape){0};
        return;
    }
    shape->nodes++;
}

static MUST_USE bool check_shape(const struct shape *shape, struct error *err)
{
    if (shape->depth > YAML_DEPTH_LIMIT)
        return error_set(err, ERROR_INVALID, "nested deeper than %d levels", YAML_DEPTH_LIMIT);
    if (shape->anchors > ANCHOR_LIMIT)
        return error_set(err, ERROR_INVALID, "more than %d anchors and aliases in one document",
                         ANCHOR_LIMIT);
    if (shape->nodes > NODE_LIMIT)
        return error_set(err, ERROR_INVALID, "more than %d values in one document", NODE_LIMIT);
    return true;
}

bool yaml_syntax_check(struct span text, struct error *err)
{
    SCOPED(yaml_parser_delete) yaml_parser_t parser;
    struct shape shape = {0};

    yaml_syntax_open(&parser, text);
    for (yaml_event_type_t type = YAML_NO_EVENT; type != YAML_STREAM_END_EVENT;) {
        SCOPED(yaml_event_delete) yaml_event_t event;

        if (!yaml_parser_parse(&parser, &event)) {
            yaml_syntax_explain(&parser, text, err);
            return false;
        }
        type = event.type;
        measure(&shape, &event);
        if (!check_shape(&shape, err))
            return error_wrap(err, "line %zu", event.start_mark.line + 1);
    }
    return true;
}
