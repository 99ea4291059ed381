#include "controller/holds.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "controller/log.h"
#include "controller/status.h"
#include "controller/task.h"

#define STRIP_DELAY (SECOND / 2)
#define STRIP_DELAY_LIMIT MINUTE
#define STRIP_MEMORY (2 * MINUTE)

static struct controller *controller_of(const struct task *task)
{
    return task->tenant->controller;
}

/* Puts the task on a list that the status shows, or takes it off. */
static void show(struct task *task, struct list *list, struct link *link, bool shown)
{
    if (shown == (link->list != NULL))
        return;
    if (shown)
        list_append(list, link);
    else
        list_remove(link);
    status_touch(task->tenant);
}

static void task_free(struct task *task)
{
    struct controller *controller = controller_of(task);

    client_cancel(controller->client, &task->call);
    workqueue_remove(&controller->queue, &task->job);
    timer_set(controller->clock, &task->timer, NEVER);
    list_remove(&task->listed);
    show(task, NULL, &task->releasing, false);
    show(task, NULL, &task->failing, false);
    pace_reset(&task->pace);
    task->pod->owner = NULL;
    free(task);
}

/* At the start, such a pod's node is about to be listed. A hold on a guess would only be released
 * again, after every restart. */
static bool awaits_its_node(const struct pod *pod)
{
    return pod->namespace->policy.nodes && pod->node && !pod->node->known;
}

static millis due_time(const struct task *task)
{
    millis due = pace_due(&task->pace, task->pod->facts.resource_version);

    if (task->action == ACTION_KEEP || task->parked)
        return NEVER;
    if (task->action == ACTION_RELEASE)
        return controller_of(task)->synced ? MAX(due, task->ripe) : NEVER;
    return controller_of(task)->synced || !awaits_its_node(task->pod) ? due : NEVER;
}

bool task_is_due(const struct task *task)
{
    return due_time(task) <= controller_of(task)->clock->now;
}

static enum priority priority_of(const struct task *task)
{
    if (task->action != ACTION_HOLD)
        return PRIORITY_LOW;
    return task->is_new ? PRIORITY_URGENT : PRIORITY_NORMAL;
}

/* Queues the task, sets its timer or frees it, as its state requires. */
static void plan(struct task *task)
{
    struct controller *controller = controller_of(task);
    struct tenant *tenant = task->tenant;
    millis now = controller->clock->now;
    bool open = task->action != ACTION_KEEP && !task->parked;

    /* A hold that runs out by the clock does not wait. But an edit that has moved the limit into
     * the past may be a slip like any other: 4m for 4h. Which it was is known once synced. */
    if (controller->synced && task->pod->verdict.ran_out && !task->pod->expired_by_edit)
        task->ripe = MIN(task->ripe, now);

    show(task, &tenant->releasing, &task->releasing,
         task->action == ACTION_RELEASE && task->ripe > now);
    show(task, &tenant->failing, &task->failing, task->pace.failure);
    list_append(open || task->job.running ? &controller->open_tasks : &controller->closed_tasks,
                &task->listed);
    if (task->job.running)
        return;

    /* A task stays for the echo of its last write: that may undo what now looks settled. */
    millis end = MAX(task->strips_end, pace_due(&task->pace, task->pod->facts.resource_version));

    if (task->action == ACTION_KEEP && end <= now) {
        task_free(task);
        return;
    }
    timer_set(controller->clock, &task->timer,
              task->action == ACTION_KEEP ? end
              : task->releasing.list      ? task->ripe
                                          : NEVER);
    workqueue_schedule(&controller->queue, &task->job, priority_of(task), due_time(task));
}

static void on_timer(struct timer *timer)
{
    plan(OWNER_OF(timer, struct task, timer));
}

static struct task *task_new(struct controller *controller, struct pod *pod)
{
    struct task *task = must_alloc(sizeof *task);

    task->tenant = tenant_of(controller, pod->namespace);
    task->pod = pod;
    task->job = (struct job){.lane = &task->tenant->lane, .start = task_write};
    task->timer.fire = on_timer;
    pod->owner = task;
    return task;
}

static void give_up(struct task *task)
{
    task->parked = true;
    controller_of(task)->given_up++;
}

static void log_failure(const struct task *task)
{
    log_warning("cannot write to the pod", "namespace", task->pod->namespace->name, "pod",
                task->pod->name, "action", action_name(task->action), "error", task->pace.failure);
    status_touch(task->tenant);
}

/* The first time may be a slip, and is repaired at once. If it keeps happening, another controller
 * is at work, and racing it would only load the server. */
static void note_strip(struct task *task)
{
    struct controller *controller = controller_of(task);
    struct clock *clock = controller->clock;

    task->strips = clock->now < task->strips_end ? task->strips + 1 : 1;
    task->strips_end = clock->now + STRIP_MEMORY;
    if (task->strips == 1)
        return;
    task->pace.not_before =
        clock->now + clock_backoff(clock, task->strips - 1, STRIP_DELAY, STRIP_DELAY_LIMIT);
    pace_set_failure(&task->pace, "something keeps removing the hold");
    log_failure(task);
    if (controller->options->once && task->strips >= ONCE_ATTEMPTS)
        give_up(task);
}

static void change_action(struct task *task)
{
    struct controller *controller = controller_of(task);
    millis delay = controller->options->release_delay;

    task->action = task->pod->verdict.action;
    task->parked = false;
    task->is_new &= task->action == ACTION_HOLD;
    task->since = controller->clock->now;
    task->ripe = task->since + delay;
    task->ripe_wall = controller->clock->wall + delay;
    pace_reset(&task->pace);
}

void holds_review(struct controller *controller, struct pod *pod,
                  const struct pod_annotations *before)
{
    struct task *task = pod->owner;

    if (!task && pod->verdict.action == ACTION_KEEP)
        return;
    if (!task) {
        task = task_new(controller, pod);
        task->is_new = !before && controller->sources[SOURCE_PODS].synced;
    }
    if (task->action != pod->verdict.action)
        change_action(task);
    if (task->action == ACTION_HOLD && task->sent.action != ACTION_RELEASE && before &&
        (held_keys(before) & ~pod->facts.annotations.present) != 0)
        note_strip(task);
    plan(task);
}

void holds_forget(struct pod *pod)
{
    if (pod->owner)
        task_free(pod->owner);
}

void holds_plan_all(struct controller *controller)
{
    struct link *link = controller->open_tasks.first;

    /* Planning moves a task to the end of the list, so the count says where to stop. */
    for (size_t left = controller->open_tasks.count; left > 0; left--) {
        struct task *task = OWNER_OF(link, struct task, listed);

        link = link->next;
        plan(task);
    }
}

void task_done(struct task *task)
{
    workqueue_remove(&controller_of(task)->queue, &task->job);
    plan(task);
}

void task_failed(struct task *task, const char *verb, const char *resource, const struct error *err,
                 millis retry_after)
{
    struct controller *controller = controller_of(task);

    count_failure(&controller->counters, task_operation(task), err);

    /* What went wrong with a write that is no longer wanted must not delay the one that is. */
    if (task->action == task->sent.action) {
        bool is_news =
            pace_failed(&task->pace, controller->clock, task->sent_version, err, retry_after);

        if (trouble_is_general(err))
            trouble_report(&controller->troubles, controller->clock->now, verb, resource, err);
        else if (is_news)
            log_failure(task);
        if (controller->options->once && pace_attempts(&task->pace) >= ONCE_ATTEMPTS) {
            pace_set_failure(&task->pace, err->text);
            give_up(task);
        }
    }
    task_done(task);
}

struct namespace_report holds_report(const struct tenant *tenant)
{
    struct namespace_report report = {
        .settings = &tenant->controller->options->settings,
        .namespace = tenant->namespace,
        .nodes_known = tenant->controller->ledger.nodes_known,
        .releasing = (int64_t)tenant->releasing.count,
    };

    if (tenant->releasing.first)
        report.release_at = OWNER_OF(tenant->releasing.first, struct task, releasing)->ripe_wall;
    LIST_EACH (link, tenant->failing) {
        const struct task *task = OWNER_OF(link, struct task, failing);

        failures_add(&report.failed, task->pod->name, task->pace.failure);
    }
    return report;
}
