#include <string.h>

#include "fuzz.h"
#include "manifests/estimate.h"

void fuzz(struct span input)
{
    SCOPED(manifests_free) struct manifests manifests = {.namespace = "default"};
    SCOPED(estimate_free) struct estimate before = {0};
    SCOPED(estimate_free) struct estimate after = {0};
    SCOPED(buffer_free) struct buffer out = {0};
    struct error err = {0};

    if (!manifests_add(&manifests, "file", input, &err) ||
        !estimate_make(&before, &manifests, &(struct cluster_rules){28, false, false}, &err) ||
        !estimate_make(&after, &manifests, &(struct cluster_rules){34, true, true}, &err)) {
        assert(err.kind == ERROR_INVALID && span_starts_with(span_of(err.text), "file: "));
        assert(!strchr(err.text, '\n'));
        return;
    }
    assert(before.workloads.count == after.workloads.count);
    estimate_write_tables(&out, NULL, &after);
    estimate_write_tables(&out, &before, &after);
    estimate_write_json(&(struct writer){.out = &out}, &before, &after);
}
