#include "kube/workqueue.h"

enum { SLOTS = 32, SLOTS_PER_LANE = 8, PASSES_ALLOWED = 19 };

/* The first job of the first lane in turn that may start one. At most SLOTS lanes are skipped. */
static struct job *next_at(const struct workqueue *queue, int priority)
{
    LIST_EACH (turn, queue->turns[priority]) {
        struct job *job =
            OWNER_OF(OWNER_OF(turn, struct shelf, turn)->jobs.first, struct job, link);

        if (job->lane->running < MIN(SLOTS_PER_LANE, SLOTS - queue->running))
            return job;
    }
    return NULL;
}

static struct job *choose(struct workqueue *queue, int *priority)
{
    struct job *chosen = NULL;

    for (int i = 0; i < PRIORITY_COUNT && queue->running < SLOTS; i++) {
        struct job *job = next_at(queue, i);

        if (job && (!chosen || queue->passed_over[i] >= PASSES_ALLOWED)) {
            chosen = job;
            *priority = i;
        }
    }
    return chosen;
}

static void take_out(struct job *job)
{
    struct list *jobs = job->link.list;

    list_remove(&job->link);
    if (jobs && jobs->count == 0)
        list_remove(&OWNER_OF(jobs, struct shelf, jobs)->turn);
}

static void start(struct workqueue *queue, struct job *job, int priority)
{
    list_append(&queue->turns[priority], &job->lane->shelves[priority].turn);
    take_out(job);
    if (!job->start(job))
        return;

    job->running = true;
    job->lane->running++;
    queue->running++;
    queue->tokens -= 1;
    for (int i = 0; i < PRIORITY_COUNT; i++)
        queue->passed_over[i] = i == priority || queue->turns[i].count == 0
                                    ? 0
                                    : queue->passed_over[i] + (i > priority);
}

/* Unused tokens are kept for a tenth of a second, which is the largest burst. */
static void refill(struct workqueue *queue)
{
    double earned = queue->rate * (double)(queue->clock->now - queue->refilled) / SECOND;

    queue->tokens = MIN(queue->tokens + earned, MAX(queue->rate / 10, 1));
    queue->refilled = queue->clock->now;
}

static void drain(struct timer *timer)
{
    struct workqueue *queue = OWNER_OF(timer, struct workqueue, timer);
    int priority = 0;

    refill(queue);
    for (struct job *job; (job = choose(queue, &priority));) {
        if (queue->rate > 0 && queue->tokens < 1) {
            millis wait = (millis)((1 - queue->tokens) * SECOND / queue->rate) + 1;

            timer_set(queue->clock, timer, queue->clock->now + wait);
            return;
        }
        start(queue, job, priority);
    }
}

void workqueue_init(struct workqueue *queue, struct clock *clock, double rate)
{
    *queue =
        (struct workqueue){.clock = clock, .timer.fire = drain, .rate = rate, .tokens = rate + 1};
}

void workqueue_add(struct workqueue *queue, struct job *job, enum priority priority)
{
    struct shelf *shelf = &job->lane->shelves[priority];

    if (job->link.list == &shelf->jobs)
        return;
    take_out(job);
    list_append(&shelf->jobs, &job->link);
    if (!shelf->turn.list)
        list_append(&queue->turns[priority], &shelf->turn);
    timer_set(queue->clock, &queue->timer, queue->clock->now);
}

void workqueue_remove(struct workqueue *queue, struct job *job)
{
    take_out(job);
    if (!job->running)
        return;
    job->running = false;
    job->lane->running--;
    queue->running--;
    timer_set(queue->clock, &queue->timer, queue->clock->now);
}

void workqueue_free(struct workqueue *queue)
{
    timer_set(queue->clock, &queue->timer, NEVER);
}
