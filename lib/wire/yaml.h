/* Reads YAML as kubectl does: JSON too, anchors and merge keys, CRLF, and UTF-8 or UTF-16 with a
 * byte order mark. All text is copied to the arena. An error names the line, and quotes no value
 * that could be a secret.
 *
 * Limits: 200 levels of nesting; 5 million values and 20,000 anchors and aliases in a document; and
 * aliases may expand to 2 million values or 64 MiB of text, plus one for each byte of the input. */
#pragma once

#include "wire/field.h"
#include "wire/place.h"

/* Fills the zeroed `target` from the first document that is not empty. */
MUST_USE bool yaml_read(struct span text, const struct field *fields, void *target,
                        struct arena *arena, struct error *err);

/* A document, or an item of a list in one. Valid during the visit; its place lasts as long as the
 * arena. */
struct yaml_value {
    struct yaml_walk *walk;
    int index;
    const struct place *place;
};

typedef bool yaml_visitor(const struct yaml_value *value, void *context, struct error *err);

/* Visits each document that is not empty, until a visit fails. Errors begin with `file`, which must
 * outlive the arena's content. */
MUST_USE bool yaml_each_document(struct span text, const char *file, struct arena *arena,
                                 yaml_visitor *visitor, void *context, struct error *err);

/* Visits each item that is not null of the list under the value's own `key`, if there is one. */
MUST_USE bool yaml_each_item(const struct yaml_value *value, const char *key, yaml_visitor *visitor,
                             void *context, struct error *err);

/* Fills `target` from what lies under `path`, which is keys up to a NULL, or NULL for the value
 * itself. place_of knows each text and each key of a map; a null leaves a span's data NULL. */
MUST_USE bool yaml_bind(const struct yaml_value *value, const char *const *path,
                        const struct field *fields, void *target, struct error *err);

/* Whether there is a list under `key` at any depth. Aliases are not followed. */
bool yaml_holds_list(const struct yaml_value *value, const char *key);
