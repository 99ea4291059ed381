/* Asks the server for its version, and again now and then, since clusters get upgraded. */
#pragma once

#include "kube/transport.h"

struct version_poll {
    /* Set these in a zeroed poll, then call version_poll_now. */
    const struct client *client;
    void (*changed)(struct version_poll *poll); /* for the first answer too */
    void (*trouble)(struct version_poll *poll, const struct error *err);

    unsigned minor;    /* of Kubernetes 1.x; 0 until it is known */
    unsigned failures; /* in a row */
    struct call call;
    struct timer timer;
};

void version_poll_now(struct version_poll *poll);
void version_poll_stop(struct version_poll *poll);
