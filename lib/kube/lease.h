/* A Lease, in the form that client-go's leader election reads and writes. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "wire/meta.h"

struct lease {
    struct meta meta;
    struct span raw_meta; /* as JSON, to be written back whole: others may label the Lease */
    struct span holder;   /* empty if there is none */
    int64_t seconds, transitions;
    struct moment acquired;
};

/* Fills the zeroed `lease` from JSON, and keeps all of it in the arena. */
MUST_USE bool lease_read(struct lease *lease, struct span json, struct arena *arena,
                         struct error *err);

/* The body of a PUT, which creates the Lease if it has no resourceVersion and else replaces it. */
void lease_write(struct buffer *out, const struct lease *lease, millis renewed);
