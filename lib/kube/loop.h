/* The process's only event loop. It keeps a struct clock in step with the system's clocks. */
#pragma once

#include <ev.h>

#include "kube/clock.h"

struct loop {
    struct clock clock;
    struct ev_loop *ev;
    ev_check after_sleep;
    ev_prepare before_sleep;
    ev_timer alarm;
};

void loop_init(struct loop *loop);

/* Returns after loop_stop. */
void loop_run(struct loop *loop);
void loop_stop(struct loop *loop);

void loop_free(struct loop *loop);
