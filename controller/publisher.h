/* Keeps one ConfigMap equal to a report: writes it when the content changes, no more often than the
 * status interval, and repairs it when someone edits or deletes it. */
#pragma once

#include "controller/pace.h"
#include "kube/workqueue.h"
#include "reports/configmap.h"

struct controller;
struct publisher;

struct publisher_kind {
    const char *name;
    bool has_heartbeat;

    /* The earliest time at which a write would make sense, or NEVER until the next touch. */
    millis (*ready_at)(const struct publisher *publisher);
    void (*render)(const struct publisher *publisher, struct status_data *data, millis updated);
};

struct publisher {
    const struct publisher_kind *kind;
    struct controller *controller;
    const char *namespace;

    struct stored_status stored;
    bool listed; /* seen since the list under way began */
    bool dirty;  /* the content may differ from what is stored */
    bool parked; /* --once has written it, or has given up */
    millis dirty_since, quiet_until, next_beat;
    struct pace pace;

    struct lane lane;
    struct job job;
    struct call call;
    uint64_t sent_version;
};

/* The arguments must outlive the publisher. */
void publisher_init(struct publisher *publisher, const struct publisher_kind *kind,
                    struct controller *controller, const char *namespace);

/* The report may have changed. Cheap: nothing is rendered until a write could go out. */
void publisher_touch(struct publisher *publisher);

/* What the watch says is stored; NULL if nothing is. */
void publisher_observe(struct publisher *publisher, const struct configmap_body *body);

/* Whether --once has nothing more to wait for. */
bool publisher_is_settled(const struct publisher *publisher);

void publisher_free(struct publisher *publisher);
