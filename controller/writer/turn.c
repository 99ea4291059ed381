#include "writer/turn.h"

#include <limits.h>
#include <stdlib.h>

#include "kube/api_error.h"
#include "log/log.h"

static bool sent(const struct key *key, const char *method)
{
    return span_is(span_of(key->method), method);
}

/* What RBAC calls the last request. */
static const char *verb_of(const struct key *key)
{
    static const char *const verbs[][2] = {
        {"GET", "get"}, {"POST", "create"}, {"DELETE", "delete"}};

    for (size_t i = 0; i < COUNT_OF(verbs); i++) {
        if (sent(key, verbs[i][0]))
            return verbs[i][1];
    }
    return "patch";
}

static void log_write_of(const struct key *key, const char *message)
{
    struct subject subject = key->type->subject(key);

    if (message)
        log_info(message, "namespace", subject.namespace, subject.kind, subject.name, "reason",
                 subject.reason);
}

bool turn_set_problem(struct key *key, const char *problem)
{
    if (span_is(span_of(key->problem), problem))
        return false;
    free(key->problem);
    key->problem = problem ? span_copy(span_of(problem)) : NULL;
    if (key->type->problem_changed)
        key->type->problem_changed(key);
    return true;
}

void turn_report_problem(struct key *key, const struct operation *operation, const char *problem)
{
    struct subject subject = key->type->subject(key);

    if (turn_set_problem(key, problem) && problem)
        log_warning(operation->failed, "namespace", subject.namespace, subject.kind, subject.name,
                    "action", operation->action, "error", problem);
}

bool turn_gives_up(struct key *key, unsigned attempts)
{
    unsigned limit = key->writer->errors->max_attempts;

    if (limit == 0 || attempts < limit)
        return false;
    key->writer->given_up++;
    return true;
}

bool turn_send(struct key *key, enum outcome *outcome)
{
    SCOPED(buffer_free) struct buffer body = {0};
    struct result result = key->type->reconcile(key, &body);

    *outcome = OUTCOME_NONE;
    if (result.kind != RESULT_SEND) {
        key->wanted_at = result.kind == RESULT_REQUEUE ? result.requeue_at : NEVER;
        backoff_forget_failures(&key->backoff);
        turn_report_problem(key, result.operation, result.problem);
        if (result.kind == RESULT_GIVE_UP && turn_gives_up(key, UINT_MAX))
            *outcome = OUTCOME_SKIPPED;
        return false;
    }
    if (key->writer->dry_run) {
        log_write_of(key, result.operation->intended);
        *outcome = OUTCOME_SKIPPED;
        return false;
    }
    key->superseded = false;
    key->method = result.request.method;
    key->resource =
        result.request.object.resource ? result.request.object.resource->name : result.request.path;
    key->operation = result.operation;
    key->based_on = *key->resource_version;
    if (!result.request.accept)
        result.request.accept = ACCEPT_METADATA;
    workqueue_set_reading(&key->writer->queue, &key->job, sent(key, "GET"));
    client_send(key->writer->client, &key->call, &result.request);
    return true;
}

static enum outcome on_failure(struct key *key, const struct error *err, const struct reply *reply)
{
    struct api_writer *writer = key->writer;
    unsigned refusals_allowed = key->type->refusals_allowed;

    counter_of(&writer->counters, key->operation->name)->errors += !api_error_is_conflict(err);

    /* What went wrong with a write that is no longer wanted must not delay the one that is. */
    if (key->superseded)
        return OUTCOME_NONE;

    bool is_problem = backoff_note_failure(&key->backoff, writer->client->clock, key->based_on, err,
                                           reply->retry_after);
    bool gives_up = turn_gives_up(key, backoff_attempts(&key->backoff)) ||
                    (refusals_allowed > 0 && key->backoff.refusals >= refusals_allowed);

    if (key->outage_is_no_problem && reply->error.kind == ERROR_TRANSIENT)
        is_problem = false;
    if (api_error_is_general(err) || (is_problem && !key->operation->failed))
        error_log_add(writer->errors, verb_of(key), key->resource, err);
    else if (is_problem)
        turn_report_problem(key, key->operation, err->text);
    if (is_problem || gives_up)
        turn_set_problem(key, err->text);
    return gives_up ? OUTCOME_SKIPPED : OUTCOME_NONE;
}

static void on_stored(struct key *key, uint64_t resource_version)
{
    struct api_writer *writer = key->writer;

    /* The reply to a deletion has no resourceVersion, and the watch may have shown it already. */
    if (sent(key, "DELETE") && *key->resource_version == key->based_on)
        resource_version = key->based_on + 1;
    if (!key->superseded) {
        backoff_forget_failures(&key->backoff);
        turn_set_problem(key, NULL);
    }
    backoff_await_echo(&key->backoff, writer->client->clock, resource_version);
    error_log_note_success(writer->errors, verb_of(key), key->resource);
    counter_of(&writer->counters, key->operation->name)->writes +=
        resource_version != 0 && !sent(key, "DELETE");
    log_write_of(key, key->operation->stored);
}

bool turn_read_reply(struct key *key, const struct reply *reply, enum outcome *outcome)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct meta meta = {0};
    struct error err;

    if (reply_read(reply, meta_only_fields, &meta, &arena, &err))
        err.kind = ERROR_NONE;

    /* A create that conflicts is our own request, sent twice; or its namespace is being deleted. */
    if (sent(key, "POST") && reply->status != 0 && api_error_is_conflict(&err))
        err.kind = ERROR_NONE;
    key->reply = reply;
    if (key->type->check_reply)
        key->type->check_reply(key, &meta, &err);
    key->reply = NULL;

    if (api_error_is_throttling(reply))
        workqueue_throttle(&key->writer->queue, reply->retry_after);

    *outcome = OUTCOME_NONE;
    if (err.kind != ERROR_NONE) {
        *outcome = on_failure(key, &err, reply);
    } else if (!sent(key, "GET")) {
        on_stored(key, resource_version_of(meta.resource_version));
        *outcome = OUTCOME_STORED;
    }
    return err.kind == ERROR_NONE && sent(key, "GET");
}
