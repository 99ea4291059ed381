/* Fills a struct by its field table from the events of a text format. JSON and YAML share it. */
#pragma once

#include "base/error.h"
#include "wire/field.h"

enum { BINDER_DEPTH = 24 }; /* of the field tables; what they skip may nest without limit */

struct binder {
    struct binder_level {
        const struct field *field; /* what opened this level */
        void *target;
        bool is_object; /* its keys name fields; otherwise it is the field's list or map */
    } levels[BINDER_DEPTH];
    size_t depth, skipping;
    const struct field *next; /* what the coming value is for; NULL to skip it */
    struct field root;
    struct arena *arena;
};

void binder_init(struct binder *binder, const struct field *fields, void *target,
                 struct arena *arena);

/* Whether the coming value is used. A reader that can may leave out one that is not. */
bool binder_wants_value(const struct binder *binder);

/* Whether the coming key is stored, as a map's is, or only names a field. */
bool binder_keeps_keys(const struct binder *binder);

/* Text that `lasts` outlives the target; other text is copied if it is kept. */
void binder_key(struct binder *binder, struct span key, bool lasts);
MUST_USE bool binder_scalar(struct binder *binder, struct span text, bool lasts, struct error *err);

MUST_USE bool binder_open(struct binder *binder, bool is_list, struct error *err);
void binder_close(struct binder *binder);
