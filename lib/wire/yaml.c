#include "wire/yaml.h"

#include "wire/yaml_parse.h"
#include "wire/yaml_walk.h"

struct reading {
    struct yaml_walk walk;
    const char *file;
    yaml_visitor *visitor;
    void *context;
    bool stopped; /* by the visitor, and not by a syntax error */
    struct error *err;
};

static bool visit_document(const struct yaml_node *root, void *context)
{
    struct reading *reading = context;
    struct yaml_walk *walk = &reading->walk;
    struct yaml_value value = {
        walk, root, yaml_walk_keep(walk, (struct place){reading->file, .line = root->line})};

    if (yaml_node_is_null(root))
        return true;
    reading->stopped = !reading->visitor(&value, reading->context, reading->err) ||
                       !yaml_walk_charge(walk, root, value.place, reading->err);
    return !reading->stopped;
}

bool yaml_take_documents(struct buffer *text, const char *file, struct arena *arena,
                         yaml_visitor *visitor, void *context, struct error *err)
{
    struct reading reading = {
        {arena, .input_bytes = text->length}, file, visitor, context, .err = err};

    if (yaml_parse(text, visit_document, &reading, err))
        return true;
    return file && !reading.stopped && error_wrap(err, "%s", file);
}

bool yaml_each_document(struct span text, const char *file, struct arena *arena,
                        yaml_visitor *visitor, void *context, struct error *err)
{
    SCOPED(buffer_free) struct buffer copy = {0};

    buffer_add(&copy, text);
    return yaml_take_documents(&copy, file, arena, visitor, context, err);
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
