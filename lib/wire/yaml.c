#include "wire/yaml.h"

#include <string.h>

#include "base/table.h"
#include "wire/binder.h"
#include "wire/yaml_parse.h"

enum { VALUE_LIMIT = 2000000, TEXT_LIMIT = 64 << 20 };

/* The reading of one file. */
struct yaml_walk {
    const char *file;
    yaml_visitor *visitor;
    void *context;
    struct binder binder;
    struct arena *arena;
    size_t input_bytes, values, text_bytes;
    bool stopped; /* by the visitor, and not by a syntax error */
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

static const struct yaml_node *child_of(const struct yaml_node *node, size_t index)
{
    const struct yaml_node *child = ((struct yaml_node **)node->children.items)[index];

    return child->type == YAML_ALIAS ? child->target : child;
}

static struct span text_of(const struct yaml_node *node)
{
    return node->type == YAML_SCALAR ? node->text : (struct span){0};
}

static bool is_plain(const struct yaml_node *node, const char *text)
{
    return node->type == YAML_SCALAR && !node->quoted && span_is_any_case(node->text, text);
}

static bool is_null(const struct yaml_node *node)
{
    return is_plain(node, "") || is_plain(node, "~") || is_plain(node, "null");
}

static struct place place_within(const struct place *parent, const struct yaml_node *node,
                                 size_t index)
{
    return (struct place){parent->file, node->line, .parent = parent, .index = index};
}

static const struct place *keep_place(const struct yaml_walk *walk, struct place place)
{
    return memcpy(arena_alloc(walk->arena, sizeof place), &place, sizeof place);
}

/* Counts a node against the limits on what aliases may expand to. */
static MUST_USE bool charge(struct yaml_walk *walk, const struct yaml_node *node,
                            const struct place *place)
{
    walk->text_bytes += text_of(node).length;
    if (++walk->values > VALUE_LIMIT + walk->input_bytes ||
        walk->text_bytes > TEXT_LIMIT + walk->input_bytes)
        return place_error(place, walk->err, "aliases expand to more than %d values or %d MiB",
                           VALUE_LIMIT, TEXT_LIMIT >> 20);
    return true;
}

static MUST_USE bool bind_node(struct yaml_walk *walk, const struct yaml_node *node,
                               struct place place);
static MUST_USE bool bind_pairs(struct yaml_walk *walk, const struct yaml_node *mapping,
                                struct members *members, int depth);

/* Binds the value of a merge key: a mapping, or a list of mappings in which the first wins. */
static MUST_USE bool bind_merged(struct yaml_walk *walk, const struct yaml_node *node,
                                 struct members *members, int depth)
{
    if (!charge(walk, node, members->place))
        return false;
    if (depth > YAML_DEPTH_LIMIT || node->type == YAML_SCALAR)
        return place_error(members->place, walk->err,
                           "<< must name a mapping that does not contain it");
    if (node->type == YAML_MAPPING)
        return bind_pairs(walk, node, members, depth + 1);
    for (size_t i = 0; i < node->children.count; i++) {
        if (!bind_merged(walk, child_of(node, i), members, depth + 1))
            return false;
    }
    return true;
}

static MUST_USE bool bind_member(struct yaml_walk *walk, const struct yaml_node *key,
                                 const struct yaml_node *value, const struct place *parent)
{
    struct place place = place_within(parent, key, 0);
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

/* Each key is bound only once. Going backwards lets the last of a repeated key win, as it does in
 * kubectl. A mapping's own keys win over those that are merged in. */
static bool bind_pairs(struct yaml_walk *walk, const struct yaml_node *mapping,
                       struct members *members, int depth)
{
    const struct yaml_node *merged = NULL;

    for (size_t i = mapping->children.count; i > 0; i -= 2) {
        const struct yaml_node *key = child_of(mapping, i - 2), *value = child_of(mapping, i - 1);

        if (!charge(walk, key, members->place))
            return false;
        if (is_plain(key, "<<")) {
            merged = merged ? merged : value;
        } else if (!TABLE_FIND(&members->seen, struct seen_key, text_of(key))) {
            TABLE_ADD(&members->seen, struct seen_key, text_of(key));
            if (!bind_member(walk, key, value, members->place))
                return false;
        }
    }
    return !merged || bind_merged(walk, merged, members, depth);
}

static MUST_USE bool bind_mapping(struct yaml_walk *walk, const struct yaml_node *mapping,
                                  const struct place *place)
{
    struct members members = {.place = place};
    bool bound = bind_pairs(walk, mapping, &members, 0);

    TABLE_EACH (struct seen_key, key, &members.seen)
        TABLE_REMOVE(&members.seen, key);
    table_free(&members.seen);
    return bound;
}

static MUST_USE bool bind_list(struct yaml_walk *walk, const struct yaml_node *list,
                               const struct place *place)
{
    for (size_t i = 0; i < list->children.count; i++) {
        if (!bind_node(walk, child_of(list, i), place_within(place, child_of(list, i), i)))
            return false;
    }
    return true;
}

/* "{{ x }}" is valid YAML: a mapping whose key is a mapping. */
static bool is_template(const struct yaml_node *node)
{
    return node->type == YAML_MAPPING && node->children.count > 0 &&
           child_of(node, 0)->type == YAML_MAPPING;
}

/* Only values that the field table wants are entered, so even a cycle ends at the table's depth. */
static bool bind_node(struct yaml_walk *walk, const struct yaml_node *node, struct place place)
{
    if (!charge(walk, node, &place))
        return false;
    if (node->type == YAML_SCALAR) {
        place.line = node->line;
        place.quoted = node->quoted;
        return is_null(node) ||
               binder_scalar(&walk->binder, place_text(walk->arena, &place, node->text), true,
                             walk->err) ||
               place_prefix(&place, walk->err);
    }
    if (is_template(node))
        return place_error(&place, walk->err, RENDER_FIRST);

    bool is_list = node->type == YAML_LIST;

    if (!binder_open(&walk->binder, is_list, walk->err))
        return place_prefix(&place, walk->err);
    if (!(is_list ? bind_list : bind_mapping)(walk, node, keep_place(walk, place)))
        return false;
    binder_close(&walk->binder);
    return true;
}

/* A field table that leads along the path to `fields`. */
static const struct field *table_along(struct span path, const struct field *fields,
                                       struct arena *arena)
{
    struct span key;

    if (path.length == 0 || !span_take_piece(&path, '.', &key))
        return fields;

    struct field *table = arena_alloc(arena, 2 * sizeof *table);

    *table = (struct field){arena_copy(arena, key).data, key.length, .kind = KIND_OBJECT,
                            .fields = table_along(path, fields, arena)};
    return table;
}

bool yaml_bind(const struct yaml_value *value, const char *path, const struct field *fields,
               void *target, struct error *err)
{
    SCOPED(arena_free) struct arena tables = {0};
    struct yaml_walk *walk = value->walk;

    walk->err = err;
    binder_init(&walk->binder, table_along(span_of(path), fields, &tables), target, walk->arena);
    return bind_node(walk, value->node, *value->place);
}

/* NULL if the node is not a mapping that has this key of its own. */
static const struct yaml_node *member_of(const struct yaml_node *node, const char *key)
{
    for (size_t i = node->type == YAML_MAPPING ? node->children.count : 0; i > 0; i -= 2) {
        if (span_is(text_of(child_of(node, i - 2)), key))
            return child_of(node, i - 1);
    }
    return NULL;
}

bool yaml_each_item(const struct yaml_value *value, const char *key, yaml_visitor *visitor,
                    void *context, struct error *err)
{
    struct yaml_walk *walk = value->walk;
    const struct yaml_node *list = member_of(value->node, key);

    if (!list || is_null(list))
        return true;

    struct place own = place_within(value->place, list, 0);

    own.key = arena_copy(walk->arena, span_of(key));
    walk->err = err;
    if (list->type != YAML_LIST)
        return place_error(&own, walk->err, "this must be a list");

    const struct place *place = keep_place(walk, own);

    for (size_t i = 0; i < list->children.count; i++) {
        const struct yaml_node *item = child_of(list, i);
        struct yaml_value inner = {walk, item, keep_place(walk, place_within(place, item, i))};

        if (!charge(walk, item, place) || !(is_null(item) || visitor(&inner, context, err)))
            return false;
    }
    return true;
}

static bool holds_list(struct yaml_walk *walk, const struct yaml_node *node, const char *key,
                       int depth)
{
    const struct yaml_node *member = member_of(node, key);

    walk->values++;
    if (node->type == YAML_SCALAR || node->type == YAML_ALIAS || depth > YAML_DEPTH_LIMIT)
        return false;
    for (size_t i = 0; i < node->children.count; i++) {
        if (holds_list(walk, ((struct yaml_node **)node->children.items)[i], key, depth + 1))
            return true;
    }
    return member && member->type == YAML_LIST;
}

bool yaml_holds_list(const struct yaml_value *value, const char *key)
{
    return holds_list(value->walk, value->node, key, 0);
}

static bool visit_document(const struct yaml_node *root, void *context)
{
    struct yaml_walk *walk = context;
    struct yaml_value value = {walk, root,
                               keep_place(walk, (struct place){walk->file, .line = root->line})};

    walk->stopped = !is_null(root) && !walk->visitor(&value, walk->context, walk->err);
    return !walk->stopped;
}

bool yaml_each_document(struct span text, const char *file, struct arena *arena,
                        yaml_visitor *visitor, void *context, struct error *err)
{
    struct yaml_walk walk = {
        file, visitor, context, .arena = arena, .input_bytes = text.length, .err = err};

    if (yaml_parse(text, visit_document, &walk, err))
        return true;
    return file && !walk.stopped && error_wrap(err, "%s", file);
}

struct wanted {
    const struct field *fields; /* NULL once they are filled */
    void *target;
};

static bool bind_first(const struct yaml_value *value, void *context, struct error *err)
{
    struct wanted *wanted = context;
    const struct field *fields = wanted->fields;

    wanted->fields = NULL;
    return !fields || yaml_bind(value, "", fields, wanted->target, err);
}

bool yaml_read(struct span text, const struct field *fields, void *target, struct arena *arena,
               struct error *err)
{
    return yaml_each_document(text, NULL, arena, bind_first, &(struct wanted){fields, target}, err);
}
