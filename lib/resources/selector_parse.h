/* The requirements of a selector as they were typed, for writing it in another form. */
#pragma once

#include <holdfast/selector.h>

#include "base/arena.h"
#include "base/error.h"

struct typed_requirement {
    const char *key;
    enum holdfast_operator op;
    struct array values; /* of const char * */
};

/* Reads the syntax of holdfast_selector_parse into an array of struct typed_requirement. */
MUST_USE bool selector_split(struct span text, struct array *requirements, struct arena *arena,
                             struct error *err);

/* Whether Kubernetes accepts the text in that part of a label. */
bool is_label_key(struct span key);
bool is_label_value(struct span value);
