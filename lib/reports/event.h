/* The Events that holdfast records on a namespace: their words, and their bodies. */
#pragma once

#include "reports/report.h"

extern const struct api_resource event_resource;

enum topic { TOPIC_POLICY, TOPIC_RELEASING, TOPIC_FAILING, TOPIC_INEFFECTIVE, TOPIC_COUNT };

struct event {
    const char *reason;
    bool warning;
    struct buffer message;
};

/* What there is to say on a topic now. An Event speaks for all of the namespace's pods. */
struct event event_describe(enum topic topic, const struct namespace_report *report);

/* The Event is kept in the namespace itself, where its tenants can read it. */
void event_write(struct buffer *out, const struct event *event, const char *namespace, millis now);

void event_free(struct event *event);
