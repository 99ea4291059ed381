/* When each key gets its turn. turn.c has what happens in one. */
#include "writer/api_writer.h"

#include <stdlib.h>

#include "writer/turn.h"

static bool is_paused(const struct key *key)
{
    enum stage paused = key->writer->first_paused_stage;

    return paused != 0 && key->type->stage >= paused;
}

/* Puts the key in the work queue, or takes it out. */
static void schedule(struct key *key)
{
    struct api_writer *writer = key->writer;
    millis due = MAX(key->wanted_at, backoff_due(&key->backoff, *key->resource_version));

    if (key->job.running)
        return;
    if (key->wanted_at == NEVER)
        list_remove(&key->wanted);
    else
        list_append(&writer->wanted, &key->wanted);
    if (is_paused(key) || writer->queue.open_until == 0)
        due = NEVER;
    workqueue_schedule(&writer->queue, &key->job, key->priority, due);
}

static void schedule_all(struct api_writer *writer)
{
    /* Scheduling moves a key from the front of the list to its end. */
    for (size_t left = writer->wanted.count; left > 0; left--) {
        struct key *key = OWNER_OF(writer->wanted.first, struct key, wanted);

        list_append(&writer->wanted, &key->wanted);
        schedule(key);
    }
}

void api_writer_allow_until(struct api_writer *writer, millis until)
{
    bool was_closed = writer->queue.open_until == 0;

    workqueue_open_until(&writer->queue, until);
    if (until == 0)
        client_drop_writes(writer->client);
    if (was_closed != (until == 0))
        schedule_all(writer);
}

bool api_writer_is_allowed(const struct api_writer *writer)
{
    return writer->client->clock->now < writer->queue.open_until;
}

void api_writer_run_up_to(struct api_writer *writer, enum stage stage)
{
    writer->first_paused_stage = stage + 1;
    schedule_all(writer);
}

bool api_writer_has_work(const struct api_writer *writer, millis until)
{
    LIST_EACH (link, writer->wanted) {
        const struct key *key = OWNER_OF(link, struct key, wanted);

        if (key->job.running || (!is_paused(key) && key->wanted_at <= until))
            return true;
    }
    return false;
}

static void end_turn(struct key *key, enum outcome outcome)
{
    workqueue_remove(&key->writer->queue, &key->job);
    if (outcome == OUTCOME_SKIPPED)
        key->wanted_at = NEVER;
    schedule(key);
    key->type->turn_ended(key, outcome);
}

/* Returns whether a request is under way. */
static bool take_turn(struct job *job)
{
    struct key *key = OWNER_OF(job, struct key, job);
    enum outcome outcome;

    if (turn_send(key, &outcome))
        return true;
    end_turn(key, outcome);
    return false;
}

static void on_reply(struct call *call, const struct reply *reply)
{
    struct key *key = OWNER_OF(call, struct key, call);
    enum outcome outcome;

    if (turn_read_reply(key, reply, &outcome) && api_writer_is_allowed(key->writer) &&
        !is_paused(key) && key->wanted_at <= key->writer->client->clock->now)
        take_turn(&key->job);
    else
        end_turn(key, outcome);
}

void key_init(struct key *key, const struct key_type *type, struct api_writer *writer,
              struct lane *lane, const uint64_t *resource_version)
{
    static const uint64_t never_behind = UINT64_MAX;

    *key = (struct key){
        .type = type,
        .writer = writer,
        .resource_version = resource_version ? resource_version : &never_behind,
        .wanted_at = NEVER,
        .job = {.lane = lane, .start = take_turn},
        .call.on_reply = on_reply,
    };
}

void key_enqueue(struct key *key, enum priority priority, millis at)
{
    key->priority = priority;
    key->wanted_at = at;
    schedule(key);
}

void key_reset(struct key *key)
{
    key->superseded = key->job.running;
    backoff_forget_failures(&key->backoff);
    turn_set_problem(key, NULL);
}

bool key_note_undone(struct key *key, const struct operation *operation, const char *problem)
{
    if (!backoff_note_undone(&key->backoff, key->writer->client->clock))
        return true;
    turn_report_problem(key, operation, problem);
    return !turn_gives_up(key, key->backoff.undone);
}

void key_forget_echo(struct key *key)
{
    key->backoff.awaited = 0;
}

millis key_needed_until(const struct key *key)
{
    if (key->job.running)
        return NEVER;
    return MAX(key->backoff.forget_undone_at, backoff_due(&key->backoff, *key->resource_version));
}

void key_free(struct key *key)
{
    client_cancel(key->writer->client, &key->call);
    workqueue_remove(&key->writer->queue, &key->job);
    list_remove(&key->wanted);
    free(key->problem);
}
