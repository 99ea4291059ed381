/* Follows one collection by list and watch, and reports each object as its bytes arrive. It keeps
 * none of them. It never gives up: after any failure it backs off, then resumes or lists again. */
#pragma once

#include "kube/transport.h"
#include "wire/meta.h"
#include "wire/stream.h"

struct reflector;

/* The callbacks may run inside libcurl's, so they must not send. */
struct reflector_kind {
    const char *resource;       /* "namespaces" */
    const char *field_selector; /* encoded for a URL; may be NULL */
    const struct field *fields; /* of a struct that begins with struct meta */
    size_t body_size;

    /* A list is `listing`, a `put` for all that exists, then `listed`, unless it is abandoned. */
    void (*listing)(struct reflector *reflector);
    void (*listed)(struct reflector *reflector);
    bool (*put)(struct reflector *reflector, const void *body, struct error *err);
    void (*drop)(struct reflector *reflector, const struct meta *meta);

    /* `verb` is "list" or "watch"; or "read", when one object was passed over. */
    void (*on_error)(struct reflector *reflector, const char *verb, const struct error *err);
};

enum reflector_step {
    STEP_LIST,  /* a list, or a page of one */
    STEP_WATCH, /* from `version` on */
    STEP_PROBE, /* has the server reached `version`? If not, a watch would be silent for ever */
};

struct reflector {
    /* Set these in a zeroed reflector, then start it. */
    const struct reflector_kind *kind;
    const struct client *client;
    const char *namespace; /* NULL for all */
    bool from_cache; /* a list may lag as a watch may, though never behind what we have seen */
    void *owner;

    /* Others may read these. */
    bool synced;       /* a list has been completed */
    bool healthy;      /* changes are arriving, as far as anyone can tell */
    unsigned failures; /* in a row */
    int64_t lists;     /* that have been begun */
    millis heard_at;   /* when a list or a watch last showed life */

    enum reflector_step step;
    uint64_t resource_version;
    struct buffer next_page;
    uint64_t page_resource_version;
    bool cache_unfit;    /* until a list is whole */
    bool cache_too_slow; /* for good */
    bool heard;          /* this watch has brought an event or a bookmark */
    unsigned relists;    /* in quick succession */
    millis sent, list_active;
    struct call call;
    struct timer timer;
    struct stream stream;
    struct arena arena;
};

void reflector_start(struct reflector *reflector);

/* Drops the request under way, and lists again. */
void reflector_relist(struct reflector *reflector);

/* Sends nothing more. Safe from inside its callbacks. */
void reflector_stop(struct reflector *reflector);

/* Accepts one that was never started. */
void reflector_free(struct reflector *reflector);
