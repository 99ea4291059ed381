#include "kube/election.h"

#define LEASE_DURATION (15 * SECOND)
#define RENEW_DEADLINE (10 * SECOND)
#define RENEW_INTERVAL (2 * SECOND)
#define POLL_INTERVAL SECOND
#define LEASE_TIMEOUT (4 * SECOND) /* leaves time for a second try on a fresh connection */

static struct clock *clock_of(const struct election *election)
{
    return election->client->clock;
}

static bool is_holder(const struct election *election)
{
    return span_is(election->lease.holder, election->identity);
}

static void set_lead(struct election *election, millis until)
{
    election->leads_until = until;
    timer_set(clock_of(election), &election->deadline, until != 0 ? until : NEVER);
    election->changed(election);
}

static void send_request(struct election *election, struct span body,
                         void (*on_reply)(struct call *, const struct reply *))
{
    election->is_current = false;
    election->sent = clock_of(election)->now;
    election->call.on_reply = on_reply;
    client_send(election->client, &election->call,
                &(struct request){body.data ? "PUT" : "GET",
                                  {&lease_resource, election->namespace, election->name},
                                  .content_type = body.data ? JSON_TYPE : NULL,
                                  .body = body,
                                  .accept = JSON_TYPE,
                                  .idle_timeout = LEASE_TIMEOUT});
}

/* Keeps the Lease in a reply. */
static MUST_USE bool observe(struct election *election, const struct reply *reply,
                             struct error *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct lease lease = {0};

    *err = reply->error;
    if (err->kind != ERROR_NONE)
        return false;
    if (!lease_read(&lease, reply->body, &arena, err)) {
        err->kind = ERROR_TRANSIENT;
        return error_wrap(err, "cannot read the reply");
    }
    if (!span_equal(lease.meta.resource_version, election->lease.meta.resource_version))
        election->seen_changing = clock_of(election)->now;

    struct arena old = election->arena;

    election->arena = arena;
    arena = old;
    election->lease = lease;
    election->is_current = true;
    return true;
}

static void go_on(struct election *election, millis delay)
{
    timer_set(clock_of(election), &election->next, election->sent + delay);
}

/* The leader does not wait as long as a 429 asks, since the Lease would run out meanwhile. */
static void fail(struct election *election, const char *verb, const struct error *err,
                 const struct reply *reply)
{
    struct clock *clock = clock_of(election);
    millis retry_after = election->leads_until != 0 ? 0 : reply->retry_after;

    timer_set(clock, &election->next,
              MAX(election->sent + POLL_INTERVAL, clock->now + retry_after));
    if (err->kind == ERROR_STALE)
        return;
    election->failures++;
    election->on_error(election, verb, err, reply);
}

static void stand_by(struct election *election)
{
    election->may_hold = election->stepping_down = false;
    go_on(election, POLL_INTERVAL);
    set_lead(election, 0);
}

static void on_written(struct call *call, const struct reply *reply)
{
    struct election *election = OWNER_OF(call, struct election, call);
    millis until = election->sent + RENEW_DEADLINE;
    struct error err;

    if (!observe(election, reply, &err)) {
        /* The loser of a race to create the Lease gets a 422. */
        if (reply->status == 422 && election->lease.meta.resource_version.length == 0)
            err.kind = ERROR_STALE;
        fail(election, "update", &err, reply);
        if (election->stepping_down && err.kind == ERROR_STALE)
            go_on(election, 0);
    } else if (election->stepping_down) {
        stand_by(election);
    } else {
        election->failures = 0;
        election->renews_at = election->sent + RENEW_INTERVAL;
        go_on(election, RENEW_INTERVAL);
        set_lead(election, until > clock_of(election)->now ? until : 0);
    }
}

static void write_lease(struct election *election)
{
    SCOPED(buffer_free) struct buffer body = {0};
    struct lease lease = election->lease;

    if (!is_holder(election)) {
        lease.transitions =
            lease.meta.resource_version.length > 0 ? MIN(lease.transitions, INT32_MAX - 1) + 1 : 0;
        lease.acquired.set = false;
    }
    lease.meta.name = span_of(election->name);
    lease.holder = election->stepping_down ? SPAN("") : span_of(election->identity);
    lease.seconds = election->stepping_down ? 1 : LEASE_DURATION / SECOND;
    lease_write(&body, &lease, clock_of(election)->wall);
    election->may_hold = true;
    election->free_since = NEVER;
    timer_set(clock_of(election), &election->next, NEVER);
    send_request(election, buffer_span(&body), on_written);
}

static bool is_free(const struct election *election)
{
    millis duration = MIN(MAX(election->lease.seconds, 0), INT32_MAX) * SECOND;

    /* Only what was still true when we asked counts, in case we slept before reading the reply. */
    return election->lease.holder.length == 0 ||
           election->sent >= election->seen_changing + duration;
}

static void on_read(struct call *call, const struct reply *reply)
{
    struct election *election = OWNER_OF(call, struct election, call);
    millis now = clock_of(election)->now;
    struct error err;

    /* A Lease that was deleted still binds us: its holder may not know yet. */
    if (reply->error.kind == ERROR_MISSING) {
        election->lease.meta.resource_version = (struct span){0};
    } else if (!observe(election, reply, &err)) {
        fail(election, "get", &err, reply);
        return;
    }

    if (is_holder(election)) {
        write_lease(election);
        return;
    }
    stand_by(election);
    if (!is_free(election)) {
        election->free_since = NEVER;
        election->failures = 0;
        return;
    }
    election->free_since = MIN(election->free_since, now);
    if (election->may_take(election, now - election->free_since))
        write_lease(election);
}

static void step(struct timer *timer)
{
    struct election *election = OWNER_OF(timer, struct election, next);

    if (election->is_current && is_holder(election))
        write_lease(election);
    else
        send_request(election, (struct span){0}, on_read);
}

static void on_deadline(struct timer *timer)
{
    set_lead(OWNER_OF(timer, struct election, deadline), 0);
}

void election_start(struct election *election)
{
    election->free_since = NEVER;
    election->next.fire = step;
    election->deadline.fire = on_deadline;
    election_poll(election);
}

void election_step_down(struct election *election)
{
    if (!election->may_hold || election->stepping_down)
        return;
    client_cancel(election->client, &election->call);
    election->stepping_down = true;
    set_lead(election, 0);
    election_poll(election);
}

void election_poll(struct election *election)
{
    if (election->next.fire && !election->call.exchange && election->leads_until == 0)
        timer_set(clock_of(election), &election->next, 0);
}

void election_free(struct election *election)
{
    client_cancel(election->client, &election->call);
    timer_set(clock_of(election), &election->next, NEVER);
    timer_set(clock_of(election), &election->deadline, NEVER);
    arena_free(&election->arena);
}
