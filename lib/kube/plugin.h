/* Runs a kubeconfig's exec plugin, without blocking the loop. */
#pragma once

#include "base/buffer.h"
#include "kube/kubeconfig.h"
#include "kube/loop.h"

#define PLUGIN_TIMEOUT (30 * SECOND)

struct plugin {
    /* Set these in a zeroed plugin. `finished` gets the plugin's output, or else the error. */
    struct loop *loop;
    const struct kubeconfig *config;
    void (*finished)(struct plugin *plugin, struct span output, const struct error *err);

    pid_t process; /* 0 while it is not running */
    ev_child child;
    struct timer timeout;
    struct pipe_reader {
        ev_io io;
        struct buffer text;
    } output, errors;
};

/* `info` is the value of KUBERNETES_EXEC_INFO. `finished` is called only if this succeeds. */
MUST_USE bool plugin_start(struct plugin *plugin, const char *info, struct error *err);

/* Kills it if it is running. */
void plugin_stop(struct plugin *plugin);
