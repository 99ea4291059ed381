/* The Events that holdfast records: their messages, and the objects to create. */
#pragma once

#include "policy/pool.h"
#include "reports/report.h"

extern const struct api_resource event_resource;

enum topic {
    TOPIC_POLICY,
    TOPIC_RELEASING,
    TOPIC_FAILING,
    TOPIC_INEFFECTIVE,
    TOPIC_CONTESTED,
    TOPIC_DISRUPTED,
    TOPIC_COUNT
};

struct event {
    const char *reason;
    bool warning;
    struct buffer message;
};

/* The Event for a topic, as things stand now. One Event covers all of the namespace's pods. */
struct event event_describe(enum topic topic, const struct namespace_report *report);

/* What an Event is about. */
struct event_subject {
    const char *kind, *name;
    const char *namespace; /* NULL for a Node or a HoldPolicy, whose Events are in `default` */
    const char *uid;       /* may be NULL */
};

/* The Event about a node that has been closed or reopened. */
struct event event_describe_node(const struct retire_verdict *verdict);

/* The Event about a HoldPolicy that is invalid. */
struct event event_describe_invalid(const struct hold_policy *policy);

void event_write(struct buffer *out, const struct event *event, const struct event_subject *subject,
                 millis now);

void event_free(struct event *event);
