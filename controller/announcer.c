#include "controller/announcer.h"

#include "base/hash.h"
#include "controller/holds.h"
#include "controller/log.h"
#include "controller/status.h"

/* Pods come and go, and each could raise the same point afresh. */
#define REPEAT_AFTER (10 * MINUTE)

/* Between Events about a policy that is edited again and again. */
#define POLICY_INTERVAL SECOND

/* An Event is a courtesy, and not worth insisting on. An outage is waited out. */
enum { REFUSALS_ALLOWED = 6 };

static struct event_state news_of(const struct tenant *tenant)
{
    const struct policy *policy = &tenant->namespace->policy;

    return (struct event_state){
        .state = policy_state(policy),
        .fault = policy->invalid ? hash_bytes(buffer_span(&policy->message)) : 0,
        .releasing = tenant->releasing.count > 0,
        .failing = tenant->failing.count > 0,
        .ineffective = tenant->namespace->totals.counts[COUNT_INEFFECTIVE] > 0,
    };
}

/* The topic to speak on first, and when; NEVER if there is no news. */
static millis next_topic(const struct tenant *tenant, enum topic *topic)
{
    const struct announcer *announcer = &tenant->announcer;
    const struct event_state now = news_of(tenant), *old = &announcer->announced;
    const bool is_news[TOPIC_COUNT] = {
        [TOPIC_POLICY] = now.state != old->state || now.fault != old->fault,
        [TOPIC_RELEASING] = now.releasing && !old->releasing,
        [TOPIC_FAILING] = now.failing && !old->failing,
        [TOPIC_INEFFECTIVE] = now.ineffective && !old->ineffective,
    };
    millis due = NEVER;

    for (enum topic each = 0; each < TOPIC_COUNT && status_is_live(tenant); each++) {
        if (is_news[each] && announcer->quiet_until[each] < due) {
            due = announcer->quiet_until[each];
            *topic = each;
        }
        if (is_news[TOPIC_POLICY])
            break; /* the cause is told before its effects */
    }
    return MAX(due, announcer->pace.not_before);
}

/* Takes what the stored status shows as just said, by an earlier run or by another replica. */
static void recall(struct announcer *announcer, const struct event_state *stored, millis now)
{
    announcer->announced = *stored;
    announcer->quiet_until[TOPIC_FAILING] = stored->failing ? now + REPEAT_AFTER : 0;
    announcer->quiet_until[TOPIC_INEFFECTIVE] = stored->ineffective ? now + REPEAT_AFTER : 0;
}

void announcer_touch(struct tenant *tenant)
{
    struct announcer *announcer = &tenant->announcer;
    struct controller *controller = tenant->controller;
    struct event_state *announced = &announcer->announced;
    enum topic topic;

    if (!announcer->started)
        recall(announcer, &tenant->status.stored.event_state, controller->clock->now);
    else if (announcer->fingerprint != tenant->namespace->fingerprint)
        announcer->quiet_until[TOPIC_RELEASING] = 0; /* a release for a new reason is no repeat */
    announcer->started = status_is_live(tenant);
    announcer->fingerprint = tenant->namespace->fingerprint;

    /* What has ended is news again if it comes back. A hold that is still to be tried may fail. */
    announced->releasing &= tenant->releasing.count > 0;
    announced->failing &=
        tenant->failing.count > 0 || tenant->namespace->totals.counts[COUNT_TO_HOLD] > 0;
    announced->ineffective &= tenant->namespace->totals.counts[COUNT_INEFFECTIVE] > 0;

    workqueue_schedule(&controller->queue, &announcer->job, PRIORITY_LOW,
                       next_topic(tenant, &topic));
}

static void note_announced(struct tenant *tenant)
{
    struct announcer *announcer = &tenant->announcer;
    const struct controller *controller = tenant->controller;
    struct event_state *announced = &announcer->announced;
    enum topic topic = announcer->topic;

    announcer->quiet_until[topic] = controller->clock->now + REPEAT_AFTER;
    announced->releasing |= topic == TOPIC_RELEASING;
    announced->failing |= topic == TOPIC_FAILING;
    announced->ineffective |= topic == TOPIC_INEFFECTIVE;
    if (topic == TOPIC_POLICY) {
        announced->state = announcer->sent.state;
        announced->fault = announcer->sent.fault;
        announcer->quiet_until[topic] = controller->clock->now + POLICY_INTERVAL;
    }
    pace_reset(&announcer->pace);
}

static void on_reply(struct call *call, const struct reply *reply)
{
    struct tenant *tenant = OWNER_OF(call, struct tenant, announcer.call);
    struct controller *controller = tenant->controller;
    struct pace *pace = &tenant->announcer.pace;
    enum error_kind kind = reply->error.kind;
    bool once = controller->options->once;

    /* A conflict is our own request, sent twice. Otherwise the namespace is on its way out. */
    if (kind == ERROR_NONE ||
        (reply->status != 0 && (kind == ERROR_STALE || kind == ERROR_MISSING))) {
        trouble_note_success(&controller->troubles, "create", "events");
        controller->counters.writes[OPERATION_EVENT] += kind == ERROR_NONE;
        note_announced(tenant);
    } else if (kind != ERROR_STALE) {
        trouble_report(&controller->troubles, controller->clock->now, "create", "events",
                       &reply->error);
        count_failure(&controller->counters, OPERATION_EVENT, &reply->error);
        pace_failed(pace, controller->clock, 0, &reply->error, reply->retry_after);
        if (once ? pace_attempts(pace) >= ONCE_ATTEMPTS : pace->refusals >= REFUSALS_ALLOWED) {
            controller->given_up++;
            note_announced(tenant);
        }
    }
    workqueue_remove(&controller->queue, &tenant->announcer.job);
    announcer_touch(tenant);
}

static void send_event(struct tenant *tenant, const struct event *event)
{
    const struct client *client = tenant->controller->client;
    SCOPED(buffer_free) struct buffer path = {0};
    SCOPED(buffer_free) struct buffer body = {0};

    buffer_printf(&path, "/api/v1/namespaces/%s/events", tenant->namespace->name);
    event_write(&body, event, tenant->namespace->name, client->clock->wall);
    client_send(client, &tenant->announcer.call,
                &(struct request){"POST", buffer_text(&path), ACCEPT_METADATA, JSON_TYPE,
                                  buffer_span(&body), .idle_timeout = REQUEST_TIMEOUT});
}

static bool start_event(struct job *job)
{
    struct tenant *tenant = OWNER_OF(job, struct tenant, announcer.job);
    struct announcer *announcer = &tenant->announcer;

    if (next_topic(tenant, &announcer->topic) == NEVER)
        return false;

    struct namespace_report report = holds_report(tenant);
    SCOPED(event_free) struct event event = event_describe(announcer->topic, &report);

    announcer->sent = news_of(tenant);
    if (tenant->controller->options->dry_run) {
        log_info("would record an Event", "namespace", tenant->namespace->name, "reason",
                 event.reason);
        note_announced(tenant);
        announcer_touch(tenant);
        return false;
    }
    send_event(tenant, &event);
    return true;
}

void announcer_init(struct tenant *tenant)
{
    tenant->announcer = (struct announcer){
        .job = {.lane = &tenant->status.lane, .start = start_event},
        .call.on_reply = on_reply,
    };
}

bool announcer_is_settled(const struct tenant *tenant)
{
    enum topic topic;

    return !tenant->announcer.job.running &&
           (next_topic(tenant, &topic) == NEVER ||
            tenant->announcer.quiet_until[topic] > tenant->controller->clock->now);
}

void announcer_free(struct tenant *tenant)
{
    client_cancel(tenant->controller->client, &tenant->announcer.call);
    workqueue_remove(&tenant->controller->queue, &tenant->announcer.job);
    pace_reset(&tenant->announcer.pace);
}
