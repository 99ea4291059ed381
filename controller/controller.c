#include "controller/controller.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "controller/holds.h"
#include "controller/leadership.h"
#include "controller/log.h"
#include "controller/node_source.h"
#include "controller/sources.h"
#include "controller/status.h"

#define REVIEW_INTERVAL (SECOND / 50)

struct tenant *tenant_of(struct controller *controller, struct namespace_record *record)
{
    if (!record->owner) {
        struct tenant *tenant = must_alloc(sizeof *tenant);

        tenant->controller = controller;
        tenant->namespace = record;
        status_open_tenant(tenant);
        record->owner = tenant;
    }
    return record->owner;
}

static struct controller *controller_of(struct ledger_observer *observer)
{
    return OWNER_OF(observer, struct controller, observer);
}

static void on_pod_decided(struct ledger_observer *observer, struct pod *pod,
                           const struct pod_annotations *before)
{
    holds_review(controller_of(observer), pod, before);
}

static void on_pod_closing(struct ledger_observer *observer UNUSED, struct pod *pod)
{
    holds_forget(pod);
}

static void on_namespace_changed(struct ledger_observer *observer, struct namespace_record *record)
{
    status_touch(tenant_of(controller_of(observer), record));
}

static void on_namespace_closing(struct ledger_observer *observer UNUSED,
                                 struct namespace_record *record)
{
    struct tenant *tenant = record->owner;

    if (tenant)
        status_close_tenant(tenant);
    free(tenant);
}

/* Timers run on the steady clock and the ledger on the wall clock. Looking at least once a second
 * bounds how late a change can be when the wall clock jumps. */
void controller_keep_time(struct controller *controller)
{
    struct clock *clock = controller->clock;

    ledger_advance(&controller->ledger, clock->wall);
    timer_set(clock, &controller->tick,
              clock->now + MIN(ledger_next_change(&controller->ledger) - clock->wall, SECOND));
}

static void on_tick(struct timer *timer)
{
    struct controller *controller = OWNER_OF(timer, struct controller, tick);

    node_source_review(controller);
    controller_keep_time(controller);
}

void controller_finish(struct controller *controller, const struct error *err)
{
    if (controller->stage == STAGE_OVER)
        return;
    controller->stage = STAGE_OVER;
    if (err)
        controller->outcome = *err;
    leadership_end(controller);
}

bool controller_is_synced(const struct controller *controller)
{
    return controller->synced;
}

void controller_stop(struct controller *controller)
{
    struct error err = {ERROR_TRANSIENT, "stopped before it had converged"};

    controller_finish(controller, controller->options->once ? &err : NULL);
}

/* --once has nobody to wait for a recovery, and says one line at the end rather than warn first. */
void controller_report(struct controller *controller, const char *verb, const char *resource,
                       unsigned failures, const struct error *err)
{
    struct error described = trouble_describe(verb, resource, err);

    if (!controller->options->once)
        trouble_report(&controller->troubles, controller->clock->now, verb, resource, err);
    else if (failures >= ONCE_ATTEMPTS)
        controller_finish(controller, &described);
}

static bool is_stage_done(const struct controller *controller)
{
    if (!leadership_is_ours(controller))
        return false;
    if (controller->stage == STAGE_HOLDS)
        return controller->open_tasks.count == 0;
    if (controller->stage == STAGE_STATUSES)
        return status_tenants_are_settled(controller);
    return publisher_is_settled(&controller->cluster);
}

static void review_once(struct timer *timer)
{
    struct controller *controller = OWNER_OF(timer, struct controller, review);
    struct error err;

    while (controller->stage < STAGE_CLUSTER && is_stage_done(controller)) {
        controller->stage++;
        status_touch_all(controller);
    }
    if (controller->stage != STAGE_CLUSTER || !is_stage_done(controller)) {
        timer_set(controller->clock, timer, controller->clock->now + REVIEW_INTERVAL);
    } else if (controller->given_up == 0) {
        controller_finish(controller, NULL);
    } else {
        error_format(&err, ERROR_REFUSED, "%u %s failed; the log above says why",
                     controller->given_up, controller->given_up == 1 ? "write" : "writes");
        controller_finish(controller, &err);
    }
}

void controller_on_synced(struct controller *controller)
{
    controller->synced = true;
    log_info("synced");
    leadership_start(controller);
    status_recall_edits(controller);
    holds_plan_all(controller);
    status_touch_all(controller);
    if (controller->options->once)
        timer_set(controller->clock, &controller->review, 0);
}

struct controller *controller_start(const struct controller_options *options,
                                    const struct client *client)
{
    struct controller *controller = must_alloc(sizeof *controller);

    *controller = (struct controller){
        .options = options,
        .client = client,
        .clock = client->clock,
        .started = client->clock->now,
        .observer = {on_pod_decided, on_pod_closing, on_namespace_changed, on_namespace_closing},
        .troubles.impatient = options->once,
        .tick.fire = on_tick,
        .review.fire = review_once,
    };
    ledger_init(&controller->ledger, &options->settings, &controller->observer);
    workqueue_init(&controller->queue, client->clock, options->qps);
    leadership_init(controller);
    status_open_cluster(controller);
    controller_keep_time(controller);
    sources_start(controller);
    return controller;
}

void controller_free(struct controller *controller)
{
    leadership_free(controller);
    sources_free(controller);
    ledger_free(&controller->ledger);
    publisher_free(&controller->cluster);
    workqueue_free(&controller->queue);
    timer_set(controller->clock, &controller->tick, NEVER);
    timer_set(controller->clock, &controller->review, NEVER);
    troubles_free(&controller->troubles);
    free(controller);
}
