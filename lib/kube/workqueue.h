/* Decides which write goes next, and when.
 *
 * A higher priority goes first, but a lower one gets every twentieth turn, so nothing starves.
 * Within a priority the lanes take turns. A lane never takes more of the slots than it leaves free,
 * so lanes whose writes hang do not hold up the others. Slots come into use one by one. */
#pragma once

#include "base/list.h"
#include "kube/clock.h"

enum priority { PRIORITY_URGENT, PRIORITY_NORMAL, PRIORITY_LOW, PRIORITY_COUNT };

/* A zeroed lane is ready for use. */
struct lane {
    struct shelf {
        struct list jobs;
        struct link turn;
    } shelves[PRIORITY_COUNT];
    unsigned running, unhurried; /* the second are those of them that are not urgent */
};

/* A job is a key, not a plan: `start` decides from the state of that moment. Embed a zeroed one. */
struct job {
    struct lane *lane;
    bool (*start)(struct job *job); /* false if there was nothing to do after all */
    struct link link;
    bool running;
    enum priority priority;
    struct heap_handle delayed;
};

struct workqueue {
    struct clock *clock;
    struct timer timer;
    millis wake_at, open_until;
    struct heap delayed; /* jobs whose time has not come */
    struct list turns[PRIORITY_COUNT];
    unsigned passed_over[PRIORITY_COUNT];
    unsigned running, warm;  /* the second is how many have run at once lately */
    millis warmed, all_used; /* when that last grew, and was last reached */
    double rate, tokens; /* in jobs a second, with 0 for no limit; and jobs that may start now */
    millis refilled;
};

void workqueue_init(struct workqueue *queue, struct clock *clock, double rate);

/* No job starts from that time on. A new queue is open until NEVER. */
void workqueue_open_until(struct workqueue *queue, millis until);

/* Has the job start in its turn, from `due` on; NEVER takes it out. A job that already waits at
 * this priority keeps its place. One that is running is left alone: schedule it again when it ends.
 */
void workqueue_schedule(struct workqueue *queue, struct job *job, enum priority priority,
                        millis due);

/* Takes a job out, whether it waits, runs or neither. A job that started ends with this. */
void workqueue_remove(struct workqueue *queue, struct job *job);

void workqueue_free(struct workqueue *queue);
