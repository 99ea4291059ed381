/* A Lease, in the form that client-go's leader election reads and writes. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "wire/meta.h"

extern const struct api_resource lease_resource;

struct lease {
    struct meta meta;
    struct span raw_meta; /* as JSON; written back unchanged, to keep others' labels */
    struct span holder;   /* empty if there is none */
    int64_t seconds, transitions;
    struct moment acquired;
};

/* Fills the zeroed `lease` from JSON, and keeps all of it in the arena. */
MUST_USE bool lease_read(struct lease *lease, struct span json, struct arena *arena,
                         struct error *err);

/* Writes the body of a PUT. It creates the Lease if there is no resourceVersion, and otherwise
 * replaces it. */
void lease_write(struct buffer *out, const struct lease *lease, millis renewed);
