#include "wire/yaml_tree.h"

#include <yajl/yajl_parse.h>

#include "base/alloc.h"

struct json_reader {
    yajl_handle parser;
    struct span text;
    size_t offset, line; /* the newlines before `offset` have been counted */
    struct yaml_tree *tree;
};

struct yaml_node *yaml_tree_add(struct yaml_tree *tree, struct yaml_node node)
{
    if (++tree->count > YAML_NODE_LIMIT)
        return NULL;

    struct yaml_node *added = arena_alloc(&tree->arena, sizeof node);

    *added = node;
    added->parent = tree->open;
    if (tree->open)
        *(void **)array_push(&tree->open->children, &tree->arena, sizeof(void *)) = added;
    else
        tree->root = added;
    if (node.type == YAML_SCALAR) {
        added->text = arena_copy(&tree->arena, node.text);
    } else if (node.type != YAML_ALIAS) {
        added->children = (struct array){0};
        tree->open = added;
    }
    return added;
}

static size_t current_line(struct json_reader *reader)
{
    while (reader->offset < yajl_get_bytes_consumed(reader->parser))
        reader->line += reader->text.data[reader->offset++] == '\n';
    return reader->line;
}

static int add(struct json_reader *reader, enum yaml_type type, bool quoted, struct span text)
{
    struct yaml_node node = {type, quoted, current_line(reader), .text = text};

    return yaml_tree_add(reader->tree, node) != NULL;
}

static int on_null(void *reader)
{
    return add(reader, YAML_SCALAR, false, SPAN("null"));
}

static int on_boolean(void *reader, int value)
{
    return add(reader, YAML_SCALAR, false, value ? SPAN("true") : SPAN("false"));
}

static int on_number(void *reader, const char *text, size_t length)
{
    return add(reader, YAML_SCALAR, false, (struct span){text, length});
}

static int on_string(void *reader, const unsigned char *text, size_t length)
{
    return add(reader, YAML_SCALAR, true, (struct span){(const char *)text, length});
}

static int on_object(void *reader)
{
    return add(reader, YAML_MAPPING, false, (struct span){0});
}

static int on_array(void *reader)
{
    return add(reader, YAML_LIST, false, (struct span){0});
}

static int on_close(void *reader)
{
    struct yaml_tree *tree = ((struct json_reader *)reader)->tree;

    tree->open = tree->open->parent;
    return true;
}

/* jq prints such a line for each input that its filter does not match. */
static bool is_null_line(const struct json_reader *reader)
{
    struct span after = reader->text;
    struct span value = span_trim(span_take(&after, yajl_get_bytes_consumed(reader->parser)));

    return span_is(value, "null") &&
           (span_starts_with(after, "\n") || span_starts_with(after, "\r"));
}

bool yaml_tree_take_json(struct span *rest, size_t *line, struct yaml_tree *tree)
{
    static const yajl_callbacks callbacks = {on_null,   on_boolean, NULL,      NULL,
                                             on_number, on_string,  on_object, on_string,
                                             on_close,  on_array,   on_close};
    struct json_reader reader = {.text = *rest, .line = *line, .tree = tree};

    reader.parser = must(yajl_alloc(&callbacks, NULL, &reader));
    yajl_config(reader.parser, yajl_allow_trailing_garbage, 1);
    yajl_config(reader.parser, yajl_dont_validate_strings, 1); /* nor does kubectl */

    bool taken = yajl_parse(reader.parser, (const unsigned char *)rest->data, rest->length) ==
                     yajl_status_ok &&
                 tree->root && !tree->open &&
                 (tree->root->type != YAML_SCALAR || is_null_line(&reader));

    if (taken) {
        *line = current_line(&reader);
        span_take(rest, reader.offset);
    }
    yajl_free(reader.parser);
    return taken;
}
