#include "kube/loop.h"

#include <time.h>
#include <unistd.h>

#include "base/alloc.h"

static millis read_system_clock(clockid_t id)
{
    struct timespec time;

    clock_gettime(id, &time);
    return time.tv_sec * SECOND + time.tv_nsec / 1000000;
}

/* CLOCK_BOOTTIME keeps counting while the machine is suspended, so a Lease still expires. */
static void read_time(struct loop *loop)
{
    loop->clock.now = read_system_clock(CLOCK_BOOTTIME);
    loop->clock.wall = read_system_clock(CLOCK_REALTIME);
}

/* Timers run before sockets. A process that was frozen must learn that its Lease has expired before
 * libcurl sends any pending write. */
static void after_sleep(struct ev_loop *ev UNUSED, ev_check *watcher, int events UNUSED)
{
    struct loop *loop = watcher->data;

    read_time(loop);
    clock_run(&loop->clock);
}

static void before_sleep(struct ev_loop *ev, ev_prepare *watcher, int events UNUSED)
{
    struct loop *loop = watcher->data;

    read_time(loop);
    clock_run(&loop->clock);

    millis delay = MIN(clock_next(&loop->clock) - loop->clock.now, MINUTE);

    ev_now_update(ev);
    loop->alarm.repeat = (double)delay / SECOND;
    ev_timer_again(ev, &loop->alarm);
}

/* This only has to wake the loop. after_sleep runs the timers. */
static void on_alarm(struct ev_loop *ev UNUSED, ev_timer *watcher UNUSED, int events UNUSED)
{
}

void loop_init(struct loop *loop)
{
    *loop = (struct loop){.ev = must(ev_default_loop(EVFLAG_NOENV))};
    read_time(loop);
    loop->clock.random = (uint64_t)loop->clock.wall * (uint64_t)getpid();

    ev_check_init(&loop->after_sleep, after_sleep);
    ev_set_priority(&loop->after_sleep, EV_MAXPRI);
    ev_prepare_init(&loop->before_sleep, before_sleep);
    ev_init(&loop->alarm, on_alarm);
    loop->after_sleep.data = loop->before_sleep.data = loop;
    ev_check_start(loop->ev, &loop->after_sleep);
    ev_prepare_start(loop->ev, &loop->before_sleep);
}

void loop_run(struct loop *loop)
{
    ev_run(loop->ev, 0);
}

void loop_stop(struct loop *loop)
{
    ev_break(loop->ev, EVBREAK_ALL);
}

void loop_free(struct loop *loop)
{
    ev_loop_destroy(loop->ev);
    clock_free(&loop->clock);
}
