#include "wire/yaml.h"

#include <yaml.h>

#include "base/alloc.h"
#include "base/table.h"
#include "wire/binder.h"

enum { DEPTH_LIMIT = 200, VALUE_LIMIT = 2000000, TEXT_LIMIT = 64 << 20 };

struct walk {
    yaml_document_t document;
    struct binder binder;
    size_t values, text_bytes;
    struct error *err;
};

struct seen_key {
    struct entry entry;
};

static void parser_open(yaml_parser_t *parser, struct span text)
{
    must(yaml_parser_initialize(parser) ? parser : NULL);
    yaml_parser_set_input_string(parser, (const unsigned char *)(text.data ? text.data : ""),
                                 text.length);
}

static bool syntax_error(const yaml_parser_t *parser, struct error *err)
{
    const char *problem = parser->problem ? parser->problem : "malformed YAML";

    if (parser->error == YAML_READER_ERROR)
        return error_set(err, ERROR_INVALID, "byte %zu: %s", parser->problem_offset, problem);
    return error_set(err, ERROR_INVALID, "line %zu: %s", parser->problem_mark.line + 1, problem);
}

/* libyaml takes quadratic time over deep nesting, so that is refused before a document is built. */
static MUST_USE bool check_depth(struct span text, struct error *err)
{
    SCOPED(yaml_parser_delete) yaml_parser_t parser;
    int depth = 0;

    parser_open(&parser, text);
    for (yaml_event_type_t type = YAML_NO_EVENT; type != YAML_STREAM_END_EVENT;) {
        SCOPED(yaml_event_delete) yaml_event_t event;

        if (!yaml_parser_parse(&parser, &event))
            return syntax_error(&parser, err);
        type = event.type;
        depth += type == YAML_MAPPING_START_EVENT || type == YAML_SEQUENCE_START_EVENT;
        depth -= type == YAML_MAPPING_END_EVENT || type == YAML_SEQUENCE_END_EVENT;
        if (depth > DEPTH_LIMIT)
            return error_set(err, ERROR_INVALID, "line %zu: nested deeper than %d levels",
                             event.start_mark.line + 1, DEPTH_LIMIT);
    }
    return true;
}

static struct span text_of(const yaml_node_t *node)
{
    if (node->type != YAML_SCALAR_NODE)
        return (struct span){0};
    return (struct span){(const char *)node->data.scalar.value, node->data.scalar.length};
}

static bool is_plain(const yaml_node_t *node, const char *text)
{
    return node->type == YAML_SCALAR_NODE && node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
           span_is_any_case(text_of(node), text);
}

static bool is_null(const yaml_node_t *node)
{
    return is_plain(node, "") || is_plain(node, "~") || is_plain(node, "null");
}

static bool at_line(const struct walk *walk, const yaml_node_t *node)
{
    return error_wrap(walk->err, "line %zu", node->start_mark.line + 1);
}

/* Fetches a node, and charges it to the limits on what aliases may expand to. */
static MUST_USE bool visit(struct walk *walk, int index, const yaml_node_t **node)
{
    *node = yaml_document_get_node(&walk->document, index);
    walk->text_bytes += text_of(*node).length;
    if (++walk->values <= VALUE_LIMIT && walk->text_bytes <= TEXT_LIMIT)
        return true;
    error_format(walk->err, ERROR_INVALID, "aliases expand to more than %d values or %d MiB",
                 VALUE_LIMIT, TEXT_LIMIT >> 20);
    return at_line(walk, *node);
}

static MUST_USE bool bind_node(struct walk *walk, int index);
static MUST_USE bool bind_pairs(struct walk *walk, const yaml_node_t *mapping, struct table *seen,
                                int depth);

/* What a merge key names: a mapping, or a list of them in which the first wins. */
static MUST_USE bool bind_merged(struct walk *walk, int index, struct table *seen, int depth)
{
    const yaml_node_t *node;

    if (!visit(walk, index, &node))
        return false;
    if (depth > DEPTH_LIMIT || node->type == YAML_SCALAR_NODE) {
        error_format(walk->err, ERROR_INVALID, "<< must name a mapping that does not contain it");
        return at_line(walk, node);
    }
    if (node->type == YAML_MAPPING_NODE)
        return bind_pairs(walk, node, seen, depth + 1);
    for (const int *item = node->data.sequence.items.start; item < node->data.sequence.items.top;
         item++) {
        if (!bind_merged(walk, *item, seen, depth + 1))
            return false;
    }
    return true;
}

/* A key is bound once. Going backwards lets the last of a repeated key win, as it does in kubectl,
 * and a mapping's own keys go before those that are merged in. */
static bool bind_pairs(struct walk *walk, const yaml_node_t *mapping, struct table *seen, int depth)
{
    int merged = 0;

    for (const yaml_node_pair_t *pair = mapping->data.mapping.pairs.top;
         pair > mapping->data.mapping.pairs.start;) {
        const yaml_node_t *key;

        if (!visit(walk, (--pair)->key, &key))
            return false;
        if (is_plain(key, "<<")) {
            merged = merged != 0 ? merged : pair->value;
        } else if (!TABLE_FIND(seen, struct seen_key, text_of(key))) {
            TABLE_ADD(seen, struct seen_key, text_of(key));
            binder_key(&walk->binder, text_of(key), false);
            if (binder_wants_value(&walk->binder) && !bind_node(walk, pair->value))
                return false;
        }
    }
    return merged == 0 || bind_merged(walk, merged, seen, depth);
}

static MUST_USE bool bind_mapping(struct walk *walk, const yaml_node_t *mapping)
{
    struct table seen = {0};
    bool bound = bind_pairs(walk, mapping, &seen, 0);

    TABLE_EACH (struct seen_key, key, &seen)
        TABLE_REMOVE(&seen, key);
    table_free(&seen);
    return bound;
}

static MUST_USE bool bind_sequence(struct walk *walk, const yaml_node_t *sequence)
{
    for (const int *item = sequence->data.sequence.items.start;
         item < sequence->data.sequence.items.top; item++) {
        if (!bind_node(walk, *item))
            return false;
    }
    return true;
}

/* Only values that the table wants are entered, so even a cycle ends at the table's depth. */
static bool bind_node(struct walk *walk, int index)
{
    const yaml_node_t *node;

    if (!visit(walk, index, &node))
        return false;
    if (node->type == YAML_SCALAR_NODE)
        return is_null(node) || binder_scalar(&walk->binder, text_of(node), false, walk->err) ||
               at_line(walk, node);

    bool is_list = node->type == YAML_SEQUENCE_NODE;

    if (!binder_open(&walk->binder, is_list, walk->err))
        return at_line(walk, node);
    if (!(is_list ? bind_sequence : bind_mapping)(walk, node))
        return false;
    binder_close(&walk->binder);
    return true;
}

bool yaml_read(struct span text, const struct field *fields, void *target, struct arena *arena,
               struct error *err)
{
    SCOPED(yaml_parser_delete) yaml_parser_t parser;
    struct walk walk = {.err = err};

    parser_open(&parser, text);
    binder_init(&walk.binder, fields, target, arena);
    if (!check_depth(text, err))
        return false;
    for (;;) {
        if (!yaml_parser_load(&parser, &walk.document))
            return syntax_error(&parser, err);

        const yaml_node_t *root = yaml_document_get_root_node(&walk.document);
        bool last = !root || !is_null(root);
        bool bound = !root || bind_node(&walk, 1);

        yaml_document_delete(&walk.document);
        if (last)
            return bound;
    }
}
