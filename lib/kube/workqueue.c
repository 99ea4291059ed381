#include "kube/workqueue.h"

enum { SLOTS = 32, SLOTS_PER_LANE = 8, PASSES_ALLOWED = 19 };

#define PROMPT_ANSWER ((millis)15)
#define WARM_UP (SECOND / 50)
#define COOL_DOWN (30 * SECOND)

/* What is not urgent gets the slots that carry the full rate while the server answers promptly.
 * More would only queue in a busy server, in front of what is urgent. */
static bool has_slot(const struct workqueue *queue, const struct job *job)
{
    double needed = MAX(queue->rate * PROMPT_ANSWER / SECOND, 2);

    return job->lane->running < MIN(SLOTS_PER_LANE, SLOTS - queue->running) &&
           (job->priority == PRIORITY_URGENT || queue->rate == 0 || job->lane->unhurried < needed);
}

/* The first job of the first lane in turn that may start one. At most SLOTS lanes are skipped. */
static struct job *next_at(const struct workqueue *queue, int priority)
{
    LIST_EACH (turn, queue->turns[priority]) {
        struct job *job =
            OWNER_OF(OWNER_OF(turn, struct shelf, turn)->jobs.first, struct job, link);

        if (has_slot(queue, job))
            return job;
    }
    return NULL;
}

static struct job *choose(const struct workqueue *queue)
{
    struct job *chosen = NULL;

    for (int i = 0; i < PRIORITY_COUNT && queue->running < SLOTS; i++) {
        struct job *job = next_at(queue, i);

        if (job && (!chosen || queue->passed_over[i] >= PASSES_ALLOWED))
            chosen = job;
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

static void enqueue(struct workqueue *queue, struct job *job)
{
    struct shelf *shelf = &job->lane->shelves[job->priority];

    heap_set(&queue->delayed, &job->delayed, NEVER);
    if (job->link.list == &shelf->jobs)
        return;
    take_out(job);
    list_append(&shelf->jobs, &job->link);
    if (!shelf->turn.list)
        list_append(&queue->turns[job->priority], &shelf->turn);
}

/* Makes sure that the queue is looked at by then. */
static void wake(struct workqueue *queue, millis when)
{
    if (when < queue->wake_at) {
        queue->wake_at = when;
        timer_set(queue->clock, &queue->timer, when);
    }
}

static void start(struct workqueue *queue, struct job *job)
{
    int priority = (int)job->priority;

    list_append(&queue->turns[priority], &job->lane->shelves[priority].turn);
    take_out(job);
    if (!job->start(job))
        return;

    job->running = true;
    job->lane->running++;
    job->lane->unhurried += job->priority != PRIORITY_URGENT;
    queue->running++;
    queue->tokens -= 1;
    if (queue->running > queue->warm)
        queue->warmed = queue->clock->now;
    if (queue->running >= queue->warm) {
        queue->warm = queue->running;
        queue->all_used = queue->clock->now;
    }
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

/* A slot that has not been used lately needs a new connection, and the handshake costs both sides
 * more than ten writes do. So a job waits a moment for a warm slot before it takes another. */
static millis slot_ready_at(struct workqueue *queue)
{
    if (queue->clock->now - queue->all_used > COOL_DOWN)
        queue->warm = queue->running;
    return queue->running < queue->warm || queue->running == 0 ? 0 : queue->warmed + WARM_UP;
}

static millis token_ready_at(const struct workqueue *queue)
{
    if (queue->rate == 0 || queue->tokens >= 1)
        return 0;
    return queue->clock->now + (millis)((1 - queue->tokens) * SECOND / queue->rate) + 1;
}

static void drain(struct timer *timer)
{
    struct workqueue *queue = OWNER_OF(timer, struct workqueue, timer);

    queue->wake_at = NEVER;
    for (struct heap_handle *due; (due = heap_pop(&queue->delayed, queue->clock->now));)
        enqueue(queue, OWNER_OF(due, struct job, delayed));
    wake(queue, heap_next(&queue->delayed));

    refill(queue);
    for (struct job *job; queue->clock->now < queue->open_until && (job = choose(queue));) {
        millis for_slot = slot_ready_at(queue), ready = MAX(for_slot, token_ready_at(queue));

        if (ready > queue->clock->now) {
            wake(queue, ready);
            return;
        }
        start(queue, job);
    }
}

void workqueue_init(struct workqueue *queue, struct clock *clock, double rate)
{
    *queue = (struct workqueue){.clock = clock,
                                .timer.fire = drain,
                                .wake_at = NEVER,
                                .open_until = NEVER,
                                .rate = rate,
                                .tokens = rate + 1};
}

void workqueue_open_until(struct workqueue *queue, millis until)
{
    queue->open_until = until;
    wake(queue, queue->clock->now);
}

void workqueue_schedule(struct workqueue *queue, struct job *job, enum priority priority,
                        millis due)
{
    if (job->running)
        return;
    job->priority = priority;
    if (due <= queue->clock->now) {
        enqueue(queue, job);
    } else {
        take_out(job);
        heap_set(&queue->delayed, &job->delayed, due);
    }
    wake(queue, due);
}

void workqueue_remove(struct workqueue *queue, struct job *job)
{
    take_out(job);
    heap_set(&queue->delayed, &job->delayed, NEVER);
    if (!job->running)
        return;
    job->running = false;
    job->lane->running--;
    job->lane->unhurried -= job->priority != PRIORITY_URGENT;
    queue->running--;
    wake(queue, queue->clock->now);
}

void workqueue_free(struct workqueue *queue)
{
    timer_set(queue->clock, &queue->timer, NEVER);
    heap_free(&queue->delayed);
}
