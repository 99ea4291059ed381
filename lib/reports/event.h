/* The Events that holdfast records on a namespace: their messages, and the objects to create. */
#pragma once

#include "reports/report.h"

extern const struct api_resource event_resource;

enum topic {
    TOPIC_POLICY,
    TOPIC_RELEASING,
    TOPIC_FAILING,
    TOPIC_INEFFECTIVE,
    TOPIC_CONTESTED,
    TOPIC_COUNT
};

struct event {
    const char *reason;
    bool warning;
    struct buffer message;
};

/* The Event for a topic, as things stand now. One Event covers all of the namespace's pods. */
struct event event_describe(enum topic topic, const struct namespace_report *report);

/* The Event is kept in the namespace itself, where its users can read it. */
void event_write(struct buffer *out, const struct event *event, const char *namespace, millis now);

void event_free(struct event *event);
