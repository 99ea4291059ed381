/* Fills a struct from a YAML value by its field table. */
#pragma once

#include "wire/field.h"
#include "wire/yaml_value.h"

/* Fills `target` from what lies under `path`, which is keys joined by dots, or "" for the value
 * itself. Each text, and each key of a map, can be passed to place_of. A null value leaves a span's
 * data NULL. */
MUST_USE bool yaml_bind(const struct yaml_value *value, const char *path,
                        const struct field *fields, void *target, struct error *err);

/* The same for the value itself, except that a key which the table does not have is an error. */
MUST_USE bool yaml_bind_strictly(const struct yaml_value *value, const struct field *fields,
                                 void *target, struct error *err);
