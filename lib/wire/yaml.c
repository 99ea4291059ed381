#include "wire/yaml.h"

#include <string.h>

#include "base/table.h"
#include "wire/binder.h"
#include "wire/yaml_mend.h"
#include "wire/yaml_syntax.h"

enum { VALUE_LIMIT = 2000000, TEXT_LIMIT = 64 << 20, ROOT = 1 };

struct yaml_walk {
    yaml_document_t document;
    struct binder binder;
    struct arena *arena;
    size_t input_bytes, values, text_bytes;
    bool ended; /* no further document is wanted */
    struct error *err;
};

struct seen_key {
    struct entry entry;
};

/* A mapping that is being bound, with all that is merged into it. */
struct members {
    const struct place *place;
    struct table seen;
};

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

static const yaml_node_t *node_at(struct yaml_walk *walk, int index)
{
    return yaml_document_get_node(&walk->document, index);
}

/* With no file, an error names only the line. */
static bool fail_at(const struct yaml_walk *walk, const struct place *place)
{
    if (!place->file)
        return error_wrap(walk->err, "line %zu", place->line);
    place_prefix(place, walk->err);
    return false;
}

static bool refuse(const struct yaml_walk *walk, const struct place *place, const char *why)
{
    error_format(walk->err, ERROR_INVALID, "%s", why);
    return fail_at(walk, place);
}

static struct place place_within(const struct place *parent, const yaml_node_t *node)
{
    return (struct place){parent->file, node->start_mark.line + 1, .parent = parent};
}

static const struct place *keep_place(const struct yaml_walk *walk, struct place place)
{
    return memcpy(arena_alloc(walk->arena, sizeof place), &place, sizeof place);
}

/* Fetches a node, and charges it to the limits on what aliases may expand to. */
static MUST_USE bool visit(struct yaml_walk *walk, int index, const struct place *place,
                           const yaml_node_t **node)
{
    *node = node_at(walk, index);
    walk->text_bytes += text_of(*node).length;
    if (++walk->values <= VALUE_LIMIT + walk->input_bytes &&
        walk->text_bytes <= TEXT_LIMIT + walk->input_bytes)
        return true;
    error_format(walk->err, ERROR_INVALID, "aliases expand to more than %d values or %d MiB",
                 VALUE_LIMIT, TEXT_LIMIT >> 20);
    return fail_at(walk, place);
}

static MUST_USE bool bind_node(struct yaml_walk *walk, int index, struct place place);
static MUST_USE bool bind_pairs(struct yaml_walk *walk, const yaml_node_t *mapping,
                                struct members *members, int depth);

/* What a merge key names: a mapping, or a list of them in which the first wins. */
static MUST_USE bool bind_merged(struct yaml_walk *walk, int index, struct members *members,
                                 int depth)
{
    const yaml_node_t *node;

    if (!visit(walk, index, members->place, &node))
        return false;
    if (depth > YAML_DEPTH_LIMIT || node->type == YAML_SCALAR_NODE)
        return refuse(walk, members->place, "<< must name a mapping that does not contain it");
    if (node->type == YAML_MAPPING_NODE)
        return bind_pairs(walk, node, members, depth + 1);
    for (const int *item = node->data.sequence.items.start; item < node->data.sequence.items.top;
         item++) {
        if (!bind_merged(walk, *item, members, depth + 1))
            return false;
    }
    return true;
}

static MUST_USE bool bind_member(struct yaml_walk *walk, const yaml_node_t *key, int value,
                                 const struct place *parent)
{
    struct place place = place_within(parent, key);
    bool kept = binder_keeps_keys(&walk->binder);

    if (!kept)
        binder_key(&walk->binder, text_of(key), false);
    if (!binder_wants_value(&walk->binder))
        return true;
    place.key = arena_copy(walk->arena, text_of(key));
    if (kept)
        binder_key(&walk->binder, place_text(walk->arena, &place, place.key), true);
    return bind_node(walk, value, place);
}

/* A key is bound once. Going backwards lets the last of a repeated key win, as it does in kubectl,
 * and a mapping's own keys go before those that are merged in. */
static bool bind_pairs(struct yaml_walk *walk, const yaml_node_t *mapping, struct members *members,
                       int depth)
{
    int merged = 0;

    for (const yaml_node_pair_t *pair = mapping->data.mapping.pairs.top;
         pair > mapping->data.mapping.pairs.start;) {
        const yaml_node_t *key;

        if (!visit(walk, (--pair)->key, members->place, &key))
            return false;
        if (is_plain(key, "<<")) {
            merged = merged != 0 ? merged : pair->value;
        } else if (!TABLE_FIND(&members->seen, struct seen_key, text_of(key))) {
            TABLE_ADD(&members->seen, struct seen_key, text_of(key));
            if (!bind_member(walk, key, pair->value, members->place))
                return false;
        }
    }
    return merged == 0 || bind_merged(walk, merged, members, depth);
}

static MUST_USE bool bind_mapping(struct yaml_walk *walk, const yaml_node_t *mapping,
                                  const struct place *place)
{
    struct members members = {.place = place};
    bool bound = bind_pairs(walk, mapping, &members, 0);

    TABLE_EACH (struct seen_key, key, &members.seen)
        TABLE_REMOVE(&members.seen, key);
    table_free(&members.seen);
    return bound;
}

static struct place place_of_item(struct yaml_walk *walk, const yaml_node_t *sequence,
                                  const int *item, const struct place *parent)
{
    struct place place = place_within(parent, node_at(walk, *item));

    place.index = (size_t)(item - sequence->data.sequence.items.start);
    return place;
}

static MUST_USE bool bind_sequence(struct yaml_walk *walk, const yaml_node_t *sequence,
                                   const struct place *place)
{
    for (const int *item = sequence->data.sequence.items.start;
         item < sequence->data.sequence.items.top; item++) {
        if (!bind_node(walk, *item, place_of_item(walk, sequence, item, place)))
            return false;
    }
    return true;
}

static MUST_USE bool bind_scalar(struct yaml_walk *walk, const yaml_node_t *node,
                                 struct place place)
{
    place.line = node->start_mark.line + 1;
    place.quoted = node->data.scalar.style != YAML_PLAIN_SCALAR_STYLE;
    return is_null(node) ||
           binder_scalar(&walk->binder, place_text(walk->arena, &place, text_of(node)), true,
                         walk->err) ||
           fail_at(walk, &place);
}

/* "{{ x }}" is valid YAML: a mapping whose key is a mapping. */
static bool is_template(struct yaml_walk *walk, const yaml_node_t *node)
{
    return node->type == YAML_MAPPING_NODE &&
           node->data.mapping.pairs.start < node->data.mapping.pairs.top &&
           node_at(walk, node->data.mapping.pairs.start->key)->type == YAML_MAPPING_NODE;
}

/* Only values that the table wants are entered, so even a cycle ends at the table's depth. */
static bool bind_node(struct yaml_walk *walk, int index, struct place place)
{
    const yaml_node_t *node;

    if (!visit(walk, index, &place, &node))
        return false;
    if (node->type == YAML_SCALAR_NODE)
        return bind_scalar(walk, node, place);
    if (is_template(walk, node))
        return refuse(walk, &place, RENDER_FIRST);

    bool is_list = node->type == YAML_SEQUENCE_NODE;

    if (!binder_open(&walk->binder, is_list, walk->err))
        return fail_at(walk, &place);
    if (!(is_list ? bind_sequence : bind_mapping)(walk, node, keep_place(walk, place)))
        return false;
    binder_close(&walk->binder);
    return true;
}

/* A table that leads along the path to `fields`. */
static const struct field *table_along(const char *const *path, const struct field *fields,
                                       struct arena *arena)
{
    if (!path || !*path)
        return fields;

    struct field *table = arena_alloc(arena, 2 * sizeof *table);

    *table = (struct field){*path, strlen(*path), .kind = KIND_OBJECT,
                            .fields = table_along(path + 1, fields, arena)};
    return table;
}

bool yaml_bind(const struct yaml_value *value, const char *const *path, const struct field *fields,
               void *target, struct error *err)
{
    SCOPED(arena_free) struct arena tables = {0};
    struct yaml_walk *walk = value->walk;

    walk->err = err;
    binder_init(&walk->binder, table_along(path, fields, &tables), target, walk->arena);
    return bind_node(walk, value->index, *value->place);
}

/* NULL if the node is not a mapping that has this key of its own. */
static const yaml_node_t *member_of(struct yaml_walk *walk, const yaml_node_t *node,
                                    const char *key)
{
    const yaml_node_t *member = NULL;

    if (node->type != YAML_MAPPING_NODE)
        return NULL;
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top; pair++) {
        if (span_is(text_of(node_at(walk, pair->key)), key))
            member = node_at(walk, pair->value);
    }
    return member;
}

bool yaml_each_item(const struct yaml_value *value, const char *key, yaml_visitor *visitor,
                    void *context, struct error *err)
{
    struct yaml_walk *walk = value->walk;
    const yaml_node_t *list = member_of(walk, node_at(walk, value->index), key), *node;

    if (!list || is_null(list))
        return true;

    struct place own = place_within(value->place, list);

    own.key = arena_copy(walk->arena, span_of(key));
    walk->err = err;
    if (list->type != YAML_SEQUENCE_NODE)
        return refuse(walk, &own, "this must be a list");

    const struct place *place = keep_place(walk, own);

    for (const int *item = list->data.sequence.items.start; item < list->data.sequence.items.top;
         item++) {
        struct yaml_value inner = {walk, *item,
                                   keep_place(walk, place_of_item(walk, list, item, place))};

        if (!visit(walk, *item, place, &node) || !(is_null(node) || visitor(&inner, context, err)))
            return false;
    }
    return true;
}

/* libyaml numbers the nodes in the order of the text, so those within one come right after it. */
bool yaml_holds_list(const struct yaml_value *value, const char *key)
{
    size_t end = node_at(value->walk, value->index)->end_mark.index;
    const yaml_node_t *node;

    for (int index = value->index;
         (node = node_at(value->walk, index)) && node->start_mark.index < end; index++) {
        const yaml_node_t *member = member_of(value->walk, node, key);

        value->walk->values++;
        if (member && member->type == YAML_SEQUENCE_NODE)
            return true;
    }
    return false;
}

static MUST_USE bool visit_document(struct yaml_walk *walk, const char *file, yaml_visitor *visitor,
                                    void *context, struct error *err)
{
    const yaml_node_t *root = node_at(walk, ROOT);

    walk->ended = !root;
    if (!root || is_null(root))
        return true;

    struct place place = {.file = file, .line = root->start_mark.line + 1};

    return visitor(&(struct yaml_value){walk, ROOT, keep_place(walk, place)}, context, err);
}

static bool in_file(const char *file, struct error *err)
{
    return file && error_wrap(err, "%s", file);
}

bool yaml_each_document(struct span text, const char *file, struct arena *arena,
                        yaml_visitor *visitor, void *context, struct error *err)
{
    SCOPED(buffer_free) struct buffer mended = {0};
    SCOPED(yaml_parser_delete) yaml_parser_t parser;
    struct yaml_walk walk = {.arena = arena, .input_bytes = text.length};

    yaml_mend(text, &mended);
    text = buffer_span(&mended);
    yaml_syntax_open(&parser, text);
    if (!yaml_syntax_check(text, err))
        return in_file(file, err);
    while (!walk.ended) {
        if (!yaml_parser_load(&parser, &walk.document)) {
            yaml_syntax_explain(&parser, text, err);
            return in_file(file, err);
        }

        bool visited = visit_document(&walk, file, visitor, context, err);

        yaml_document_delete(&walk.document);
        if (!visited)
            return false;
    }
    return true;
}

struct wanted {
    const struct field *fields;
    void *target;
};

static bool bind_first(const struct yaml_value *value, void *context, struct error *err)
{
    const struct wanted *wanted = context;

    value->walk->ended = true;
    return yaml_bind(value, NULL, wanted->fields, wanted->target, err);
}

bool yaml_read(struct span text, const struct field *fields, void *target, struct arena *arena,
               struct error *err)
{
    return yaml_each_document(text, NULL, arena, bind_first, &(struct wanted){fields, target}, err);
}
