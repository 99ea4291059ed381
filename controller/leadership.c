#include "controller/leadership.h"

#include <stdlib.h>

#include "controller/log.h"
#include "controller/status.h"

#define LEASE_NAME "holdfast"

static struct controller *controller_of(struct election *election)
{
    return OWNER_OF(election, struct controller, election);
}

static void log_standby(struct controller *controller)
{
    struct span holder = controller->election.lease.holder;

    if (holder.length == 0 || span_is(holder, controller->options->identity) ||
        span_is(holder, controller->known_leader))
        return;
    free(controller->known_leader);
    controller->known_leader = span_copy(holder);
    log_info("standing by", "leader", controller->known_leader);
}

static void allow_writes(struct controller *controller, millis until)
{
    workqueue_open_until(&controller->queue, until);
    if (until == 0)
        client_drop_writes(controller->client);
}

static void on_changed(struct election *election)
{
    struct controller *controller = controller_of(election);
    bool led = controller->queue.open_until != 0, leads = election->leads_until != 0;

    allow_writes(controller, election->leads_until);
    if (leads)
        trouble_note_success(&controller->troubles, "update", "leases");
    if (leads && !led)
        log_info("leading", "identity", election->identity);
    else if (led && !leads && !election->resigning)
        log_warning("no longer leading", "identity", election->identity);
    if (leads != led)
        status_touch_all(controller);
    log_standby(controller);
}

static void on_error(struct election *election, const char *verb, const struct error *err)
{
    struct error advised = *err;

    controller_of(election)->counters.errors[OPERATION_LEASE]++;
    if (err->kind == ERROR_MISSING)
        error_append(&advised, SYSTEM_NAMESPACE_ADVICE);
    controller_report(controller_of(election), verb, "leases", election->failures, &advised);
}

static void on_resigned(struct election *election)
{
    const struct controller *controller = controller_of(election);
    const struct error *outcome = &controller->outcome;

    controller->options->finished(controller->options->context,
                                  outcome->kind != ERROR_NONE ? outcome : NULL);
}

void leadership_init(struct controller *controller)
{
    const struct controller_options *options = controller->options;

    controller->election = (struct election){
        .client = options->lease_client ? options->lease_client : controller->client,
        .namespace = options->system_namespace,
        .name = LEASE_NAME,
        .identity = options->identity,
        .changed = on_changed,
        .on_error = on_error,
        .resigned = on_resigned,
    };
    allow_writes(controller, options->lease_client ? 0 : NEVER);
}

void leadership_start(struct controller *controller)
{
    if (controller->options->lease_client && controller->stage != STAGE_OVER)
        election_start(&controller->election);
}

bool leadership_is_ours(const struct controller *controller)
{
    return controller->clock->now < controller->queue.open_until;
}

/* Without a Lease the election has nothing to give up, and ends at once. */
void leadership_end(struct controller *controller)
{
    election_resign(&controller->election);
}

void leadership_free(struct controller *controller)
{
    election_free(&controller->election);
    free(controller->known_leader);
}
