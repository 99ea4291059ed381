#include "controller/publisher.h"

#include "controller/log.h"
#include "controller/sources.h"

#define HEARTBEAT_INTERVAL MINUTE
#define LOOK_INTERVAL (SECOND / 20) /* between renderings that find nothing to write */

static millis due_time(const struct publisher *publisher)
{
    if (publisher->parked)
        return NEVER;

    millis wanted = MIN(publisher->dirty ? publisher->quiet_until : NEVER, publisher->next_beat);
    millis allowed = pace_due(&publisher->pace, publisher->stored.resource_version);

    return MAX(MAX(wanted, allowed), publisher->kind->ready_at(publisher));
}

static void plan(struct publisher *publisher)
{
    workqueue_schedule(&publisher->controller->queue, &publisher->job, PRIORITY_LOW,
                       due_time(publisher));
}

/* The cluster's ConfigMap names the namespaces whose own cannot be written. */
static void on_failure_changed(struct publisher *publisher)
{
    if (publisher != &publisher->controller->cluster)
        publisher_touch(&publisher->controller->cluster);
}

static void log_failure(const struct publisher *publisher)
{
    log_warning("cannot write the status", "namespace", publisher->namespace, "configmap",
                publisher->kind->name, "error", publisher->pace.failure);
}

static void on_failed(struct publisher *publisher, const char *verb, const struct error *err,
                      millis retry_after)
{
    struct controller *controller = publisher->controller;
    bool is_news =
        pace_failed(&publisher->pace, controller->clock, publisher->sent_version, err, retry_after);

    count_failure(&controller->counters, OPERATION_STATUS, err);
    if (trouble_is_general(err))
        trouble_report(&controller->troubles, controller->clock->now, verb, "configmaps", err);
    else if (is_news)
        log_failure(publisher);
    if (is_news)
        on_failure_changed(publisher);
    if (controller->options->once && pace_attempts(&publisher->pace) >= ONCE_ATTEMPTS) {
        pace_set_failure(&publisher->pace, err->text);
        publisher->parked = true;
        controller->given_up++;
    }
}

static void end_write(struct publisher *publisher)
{
    workqueue_remove(&publisher->controller->queue, &publisher->job);
    plan(publisher);
}

static void on_applied(struct call *call, const struct reply *reply)
{
    struct publisher *publisher = OWNER_OF(call, struct publisher, call);
    struct controller *controller = publisher->controller;
    SCOPED(arena_free) struct arena arena = {0};
    struct meta meta = {0};
    struct error err;

    if (reply_read(reply, meta_only_fields, &meta, &arena, &err)) {
        pace_written(&publisher->pace, controller->clock,
                     resource_version_of(meta.resource_version));
        trouble_note_success(&controller->troubles, "patch", "configmaps");
        controller->counters.writes[OPERATION_STATUS]++;
        if (pace_reset(&publisher->pace))
            on_failure_changed(publisher);
        publisher->quiet_until =
            controller->clock->now + MAX(controller->options->status_interval, LOOK_INTERVAL);
        publisher->next_beat =
            publisher->kind->has_heartbeat ? controller->clock->now + HEARTBEAT_INTERVAL : NEVER;
        publisher->parked = controller->options->once;
    } else {
        if (err.kind == ERROR_MISSING && publisher == &controller->cluster) {
            err.kind = ERROR_REFUSED;
            error_append(&err, SYSTEM_NAMESPACE_ADVICE);
        }
        on_failed(publisher, "patch", &err, reply->retry_after);
    }
    end_write(publisher);
}

static void on_deleted(struct call *call, const struct reply *reply)
{
    struct publisher *publisher = OWNER_OF(call, struct publisher, call);

    if (reply->error.kind != ERROR_NONE)
        on_failed(publisher, "delete", &reply->error, reply->retry_after);
    else if (publisher->stored.resource_version == publisher->sent_version)
        pace_written(&publisher->pace, publisher->controller->clock, publisher->sent_version + 1);
    end_write(publisher);
}

/* An immutable ConfigMap can only be replaced. Leaving it would leave `safe-to-disrupt` frozen. */
static void send_write(struct publisher *publisher, const struct status_data *data)
{
    bool replace = publisher->stored.immutable;
    SCOPED(buffer_free) struct buffer path = {0};
    SCOPED(buffer_free) struct buffer body = {0};

    buffer_printf(&path, "/api/v1/namespaces/%s/configmaps/%s%s", publisher->namespace,
                  publisher->kind->name, replace ? "" : APPLY_QUERY);
    if (replace)
        configmap_write_delete(&body, &publisher->stored);
    else
        configmap_write_apply(&body, publisher->namespace, publisher->kind->name,
                              &publisher->stored, data);
    publisher->sent_version = publisher->stored.resource_version;
    publisher->call.on_reply = replace ? on_deleted : on_applied;
    client_send(publisher->controller->client, &publisher->call,
                &(struct request){replace ? "DELETE" : "PATCH", buffer_text(&path),
                                  replace ? JSON_TYPE : ACCEPT_METADATA,
                                  replace ? JSON_TYPE : APPLY_CONTENT_TYPE, buffer_span(&body),
                                  .idle_timeout = REQUEST_TIMEOUT});
}

/* How long the stored heartbeat is still fresh. One from the future is as wrong as an old one. */
static millis beat_remaining(const struct publisher *publisher)
{
    millis age = publisher->controller->clock->wall - publisher->stored.heartbeat.at;

    if (!publisher->kind->has_heartbeat)
        return NEVER;
    return publisher->stored.heartbeat.set && age > -HEARTBEAT_INTERVAL ? HEARTBEAT_INTERVAL - age
                                                                        : 0;
}

/* Renders the report, and says whether it needs writing. It is first rendered with the stored
 * `updated`, so that the time alone is never a change, not even after a restart. */
static bool render_if_changed(const struct publisher *publisher, struct status_data *data)
{
    const struct stored_status *stored = &publisher->stored;
    millis wall = publisher->controller->clock->wall;
    bool plausible = stored->updated.set && stored->updated.at < wall + HOUR;

    if (plausible)
        publisher->kind->render(publisher, data, stored->updated.at);
    if (!plausible || !stored_status_matches(stored, data)) {
        status_data_free(data);
        publisher->kind->render(publisher, data, wall);
    } else if (beat_remaining(publisher) > 0) {
        return false;
    }
    if (publisher->kind->has_heartbeat)
        buffer_add_text(&data->values[KEY_HEARTBEAT], time_format(wall).text);
    return true;
}

/* Nothing is to be written until the next touch, or until `beat` from now. */
static bool rest(struct publisher *publisher, millis quiet, millis beat)
{
    millis now = publisher->controller->clock->now;

    publisher->dirty = false;
    publisher->quiet_until = now + quiet;
    publisher->next_beat = beat == NEVER ? NEVER : now + beat;
    plan(publisher);
    return false;
}

/* No write can help until someone changes the ConfigMap. */
static bool stand_back(struct publisher *publisher, const char *why)
{
    if (pace_set_failure(&publisher->pace, why)) {
        log_failure(publisher);
        on_failure_changed(publisher);
    }
    return rest(publisher, 0, NEVER);
}

static bool start_write(struct job *job)
{
    struct publisher *publisher = OWNER_OF(job, struct publisher, job);
    const struct controller_options *options = publisher->controller->options;
    SCOPED(status_data_free) struct status_data data = {0};

    if (due_time(publisher) > publisher->controller->clock->now) {
        plan(publisher);
        return false;
    }
    if (publisher->stored.resource_version != 0 && !publisher->stored.ours)
        return stand_back(
            publisher,
            "a ConfigMap of this name is someone else's; delete it, or label it " MANAGED_BY_KEY
            "=" MANAGED_BY_VALUE);
    if (!render_if_changed(publisher, &data)) {
        if (pace_reset(&publisher->pace))
            on_failure_changed(publisher);
        return rest(publisher, LOOK_INTERVAL, beat_remaining(publisher));
    }
    if (publisher->stored.immutable && publisher->stored.terminating) {
        publisher->controller->given_up += options->once;
        publisher->parked = options->once;
        return stand_back(
            publisher,
            "it is immutable, and a finalizer keeps it from being replaced; remove the finalizer");
    }
    if (options->dry_run) {
        log_info("would write the status", "namespace", publisher->namespace, "configmap",
                 publisher->kind->name);
        publisher->parked = options->once;
        return rest(publisher, options->status_interval, NEVER);
    }
    publisher->dirty = true; /* until the watch shows that it is stored */
    send_write(publisher, &data);
    return true;
}

void publisher_init(struct publisher *publisher, const struct publisher_kind *kind,
                    struct controller *controller, const char *namespace)
{
    *publisher = (struct publisher){
        .kind = kind,
        .controller = controller,
        .namespace = namespace,
        .next_beat = NEVER,
        .job = {.lane = &publisher->lane, .start = start_write},
    };
}

void publisher_touch(struct publisher *publisher)
{
    if (!publisher->dirty)
        publisher->dirty_since = publisher->controller->clock->now;
    publisher->dirty = true;
    plan(publisher);
}

void publisher_observe(struct publisher *publisher, const struct configmap_body *body)
{
    publisher->stored = body ? stored_status_of(body) : (struct stored_status){0};
    publisher->listed = body;
    if (!body)
        publisher->pace.awaited = 0; /* no version is coming for what is gone */
    publisher_touch(publisher);
}

bool publisher_is_settled(const struct publisher *publisher)
{
    return !publisher->job.running &&
           (publisher->parked || !publisher->dirty || due_time(publisher) == NEVER);
}

void publisher_free(struct publisher *publisher)
{
    struct controller *controller = publisher->controller;

    client_cancel(controller->client, &publisher->call);
    workqueue_remove(&controller->queue, &publisher->job);

    pace_reset(&publisher->pace);
}
