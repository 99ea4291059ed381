#include "controller/status.h"

#include "controller/holds.h"
#include "controller/leadership.h"
#include "controller/sources.h"

/* A new pod is held within moments. Waiting for that saves a write, and the first status that
 * people see after annotating is the result and not the work in progress. */
#define HOLD_WAIT (SECOND / 4)

static const struct tenant *tenant_behind(const struct publisher *publisher)
{
    return OWNER_OF(publisher, const struct tenant, status);
}

static bool is_published(const struct namespace_record *record)
{
    return record->in_scope && !record->terminating;
}

static bool has_reached(const struct controller *controller, enum stage stage)
{
    return controller->synced && leadership_is_ours(controller) &&
           (!controller->options->once || controller->stage >= stage);
}

bool status_is_unpublished(const struct tenant *tenant)
{
    return is_published(tenant->namespace) && tenant->status.pace.failure;
}

bool status_is_live(const struct tenant *tenant)
{
    return has_reached(tenant->controller, STAGE_STATUSES) && is_published(tenant->namespace);
}

static millis tenant_ready_at(const struct publisher *publisher)
{
    const struct tenant *tenant = tenant_behind(publisher);

    if (!status_is_live(tenant))
        return NEVER;
    return tenant->namespace->totals.counts[COUNT_TO_HOLD] > 0 ? publisher->dirty_since + HOLD_WAIT
                                                               : 0;
}

static void render_tenant(const struct publisher *publisher, struct status_data *data,
                          millis updated)
{
    struct namespace_report report = holds_report(tenant_behind(publisher));

    report_namespace(data, &report, updated);
}

/* Each write renews the heartbeat, which vouches for every figure, so there is none while a watch
 * is down. */
static millis cluster_ready_at(const struct publisher *publisher)
{
    const struct controller *controller = publisher->controller;

    if (!has_reached(controller, STAGE_CLUSTER))
        return NEVER;
    if (!sources_are_healthy(controller))
        return controller->clock->now + SECOND;
    return controller->open_tasks.count > 0 ? publisher->dirty_since + HOLD_WAIT : 0;
}

static void render_cluster(const struct publisher *publisher, struct status_data *data,
                           millis updated)
{
    struct cluster_report report = {.ledger = &publisher->controller->ledger};

    TABLE_EACH (const struct namespace_record, record, &report.ledger->namespaces) {
        const struct tenant *tenant = record->owner;

        if (status_is_unpublished(tenant))
            failures_add(&report.unpublished, record->name, tenant->status.pace.failure);
    }
    report_cluster(data, &report, updated);
}

void status_open_tenant(struct tenant *tenant)
{
    static const struct publisher_kind kind = {STATUS_NAME, false, tenant_ready_at, render_tenant};

    publisher_init(&tenant->status, &kind, tenant->controller, tenant->namespace->name);
    announcer_init(tenant);
}

void status_close_tenant(struct tenant *tenant)
{
    announcer_free(tenant);
    publisher_free(&tenant->status);
}

void status_open_cluster(struct controller *controller)
{
    static const struct publisher_kind kind = {CLUSTER_NAME, true, cluster_ready_at,
                                               render_cluster};

    publisher_init(&controller->cluster, &kind, controller, controller->options->system_namespace);
}

static void touch_tenant(struct tenant *tenant)
{
    announcer_touch(tenant);
    publisher_touch(&tenant->status);
}

void status_touch(struct tenant *tenant)
{
    touch_tenant(tenant);
    publisher_touch(&tenant->controller->cluster);
}

/* The cluster's goes last, so that a fresh heartbeat does not vouch for figures from before. */
void status_touch_all(struct controller *controller)
{
    TABLE_EACH (struct namespace_record, record, &controller->ledger.namespaces)
        touch_tenant(tenant_of(controller, record));
    publisher_touch(&controller->cluster);
}

/* A stored ConfigMap keeps its account open, since it can come into view before its namespace. */
void status_observe(struct controller *controller, struct span namespace,
                    const struct configmap_body *body)
{
    struct namespace_record *record = ledger_retain(&controller->ledger, namespace);
    struct publisher *publisher = &tenant_of(controller, record)->status;
    bool was_stored = publisher->stored.resource_version != 0;

    publisher_observe(publisher, body);
    if (was_stored)
        ledger_release(&controller->ledger, record);
    if (!body)
        ledger_release(&controller->ledger, record);
}

void status_recall_edits(struct controller *controller)
{
    TABLE_EACH (struct namespace_record, record, &controller->ledger.namespaces) {
        if (stored_status_shows_edit(&tenant_of(controller, record)->status.stored, &record->policy,
                                     controller->clock->wall))
            ledger_note_edit(record);
    }
}

void status_begin_list(struct controller *controller)
{
    TABLE_EACH (struct namespace_record, record, &controller->ledger.namespaces)
        tenant_of(controller, record)->status.listed = false;
}

void status_sweep(struct controller *controller)
{
    TABLE_EACH (struct namespace_record, record, &controller->ledger.namespaces) {
        if (!tenant_of(controller, record)->status.listed)
            status_observe(controller, entry_key(&record->entry), NULL);
    }
}

bool status_tenants_are_settled(const struct controller *controller)
{
    TABLE_EACH (const struct namespace_record, record, &controller->ledger.namespaces) {
        const struct tenant *tenant = record->owner;

        if (tenant && !(publisher_is_settled(&tenant->status) && announcer_is_settled(tenant)))
            return false;
    }
    return true;
}
