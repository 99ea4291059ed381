/* A Lease, in the form that client-go's leader election reads and writes. */
#pragma once

#include "base/buffer.h"
#include "wire/meta.h"

struct lease {
    struct meta meta;
    struct span holder; /* empty if there is none */
    int64_t seconds, transitions;
    struct moment acquired;
};

extern const struct field lease_fields[];

/* The body of a PUT, which creates the Lease if it has no resourceVersion and else replaces it. */
void lease_write(struct buffer *out, const struct lease *lease, millis renewed);
