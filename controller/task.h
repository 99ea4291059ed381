/* The work on one pod. Only a pod that needs a write has a task, so settled pods cost no more than
 * their record. For holds.c and hold_write.c. */
#pragma once

#include "controller/pace.h"
#include "controller/state.h"

struct task {
    struct tenant *tenant;
    struct pod *pod;
    enum action action; /* what the state below is about */
    bool is_new;        /* the pod was created while we watched, and has not been held yet */
    bool parked;        /* --dry-run has logged the write, or --once has given up on it */

    millis since;      /* when the action became this */
    millis ripe;       /* when a release may go */
    millis ripe_wall;  /* the same, for the status */
    unsigned strips;   /* how often the hold has been taken off lately */
    millis strips_end; /* when that is forgotten */
    struct pace pace;

    struct job job;
    struct timer timer;
    struct call call;
    struct verdict sent; /* of the last patch */
    uint64_t sent_version;
    millis sent_since; /* `since` and `is_new` as they were: the echo can overtake the reply */
    bool sent_for_new;
    millis asked; /* when the Node or the Namespace was asked for */

    struct link listed, releasing, failing;
};

/* What the last patch was, for the counters. */
enum operation task_operation(const struct task *task);

/* The job's `start`: confirms if need be, then patches. */
bool task_write(struct job *job);

/* The write has ended, one way or another. May free the task. */
void task_done(struct task *task);

/* The same after an error. `verb` and `resource` name the request. */
void task_failed(struct task *task, const char *verb, const char *resource, const struct error *err,
                 millis retry_after);

/* Whether the pod's verdict may be carried out now. */
bool task_is_due(const struct task *task);
