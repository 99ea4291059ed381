/* The requests behind a hold or a release. */
#include "controller/leadership.h"
#include "controller/log.h"
#include "controller/pod_patch.h"
#include "controller/task.h"

/* How long one read of the Namespace vouches for releases, and how long it may take. A batch that
 * lasts longer reads again, so a frozen watch cannot hide an undone slip for more than this. */
#define CONFIRMATION_LIFE SECOND
#define CONFIRMATION_TIMEOUT (5 * SECOND)

static void log_write_of(const struct task *task, const char *message)
{
    log_info(message, "namespace", task->pod->namespace->name, "pod", task->pod->name, "reason",
             task->sent.action == ACTION_RELEASE ? reason_text(task->sent.reason) : NULL);
}

enum operation task_operation(const struct task *task)
{
    if (task->sent.action == ACTION_HOLD)
        return OPERATION_HOLD;
    return task->sent.action == ACTION_RELEASE ? OPERATION_RELEASE : OPERATION_TIDY;
}

static void count_write(const struct task *task)
{
    struct controller *controller = task->tenant->controller;
    struct counters *counters = &controller->counters;

    counters->writes[task_operation(task)]++;
    if (task->sent.action == ACTION_HOLD)
        histogram_add(task->sent_for_new ? &counters->hold_new : &counters->hold_existing,
                      controller->clock->now - task->sent_since);
}

static void on_patched(struct call *call, const struct reply *reply)
{
    static const char *const messages[] = {
        [ACTION_HOLD] = "held",
        [ACTION_RELEASE] = "released",
        [ACTION_TIDY] = "corrected the marker",
    };
    struct task *task = OWNER_OF(call, struct task, call);
    uint64_t resource_version;
    struct error err;

    if (!pod_patch_read(reply, &task->sent, &resource_version, &err)) {
        task_failed(task, "patch", "pods", &err, reply->retry_after);
        return;
    }
    trouble_note_success(&task->tenant->controller->troubles, "patch", "pods");
    count_write(task);
    log_write_of(task, messages[task->sent.action]);
    pace_written(&task->pace, task->tenant->controller->clock, resource_version);
    task_done(task);
}

static void send_patch(struct task *task)
{
    const struct pod *pod = task->pod;

    task->call.on_reply = on_patched;
    pod_patch_send(task->tenant->controller->client, &task->call, pod->namespace->name, pod->name,
                   &pod->facts, &pod->verdict);
}

/* Whether the server has lately said, after this release fell due, that the Namespace is exactly
 * the one that the verdict was made from. */
static bool is_confirmed(const struct task *task)
{
    const struct tenant *tenant = task->tenant;
    const struct confirmation *confirmation = &tenant->confirmation;

    return confirmation->resource_version == tenant->namespace->resource_version &&
           confirmation->asked >= task->ripe &&
           confirmation->answered - confirmation->asked <= CONFIRMATION_TIMEOUT &&
           tenant->controller->clock->now <= confirmation->answered + CONFIRMATION_LIFE;
}

static bool rests_on_node(const struct pod *pod)
{
    return pod->verdict.reason == REASON_NODE_NOT_SELECTED && pod->node;
}

static void remember_verdict(struct task *task)
{
    task->sent = task->pod->verdict;
    task->sent_version = task->pod->facts.resource_version;
    task->sent_since = task->since;
    task->sent_for_new = task->is_new;
}

/* Reads an object's metadata, consistently. */
static void ask(struct task *task, const char *resource, const char *name,
                void (*on_reply)(struct call *, const struct reply *))
{
    const struct client *client = task->tenant->controller->client;
    SCOPED(buffer_free) struct buffer path = {0};

    buffer_printf(&path, "/api/v1/%s/%s", resource, name);
    task->asked = client->clock->now;
    task->call.on_reply = on_reply;
    client_send(client, &task->call,
                &(struct request){"GET", buffer_text(&path), ACCEPT_METADATA,
                                  .idle_timeout = CONFIRMATION_TIMEOUT});
}

/* The resourceVersion in a reply to `ask`; 0 if there is no such object. Fails the task if need be.
 */
static MUST_USE bool read_version(struct task *task, const char *resource,
                                  const struct reply *reply, uint64_t *resource_version)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct meta meta = {0};
    struct error err;

    if (!reply_read(reply, meta_only_fields, &meta, &arena, &err) && err.kind != ERROR_MISSING) {
        task_failed(task, "get", resource, &err, reply->retry_after);
        return false;
    }
    *resource_version = resource_version_of(meta.resource_version);
    return true;
}

/* Whether the release that a read was made for is still the thing to do. If not, ends the write. */
static bool still_stands(struct task *task)
{
    const struct pod *pod = task->pod;

    if (task->action == ACTION_RELEASE && pod->verdict.reason == task->sent.reason &&
        task_is_due(task) && task->asked >= task->ripe &&
        leadership_is_ours(task->tenant->controller) &&
        (!rests_on_node(pod) || pod->facts.resource_version == task->sent_version))
        return true;
    task_done(task);
    return false;
}

static void wait_for_watch(struct task *task, const char *resource)
{
    struct error err;

    error_format(&err, ERROR_TRANSIENT,
                 "the watch of %s is behind or the server is slow, so releases wait", resource);
    task_failed(task, "follow", resource, &err, 0);
}

static void on_namespace(struct call *call, const struct reply *reply)
{
    struct task *task = OWNER_OF(call, struct task, call);
    struct tenant *tenant = task->tenant;
    uint64_t resource_version;

    if (!read_version(task, "namespaces", reply, &resource_version))
        return;
    if (task->asked >= tenant->confirmation.asked)
        tenant->confirmation =
            (struct confirmation){resource_version, task->asked, tenant->controller->clock->now};
    if (!still_stands(task))
        return;
    if (!is_confirmed(task)) {
        wait_for_watch(task, "namespaces");
        return;
    }
    remember_verdict(task);
    send_patch(task);
}

static void confirm_and_release(struct task *task)
{
    if (is_confirmed(task))
        send_patch(task);
    else
        ask(task, "namespaces", task->pod->namespace->name, on_namespace);
}

static void on_node(struct call *call, const struct reply *reply)
{
    struct task *task = OWNER_OF(call, struct task, call);
    uint64_t resource_version;

    if (!read_version(task, "nodes", reply, &resource_version) || !still_stands(task))
        return;
    if (resource_version != task->pod->node->resource_version ||
        task->tenant->controller->clock->now > task->asked + CONFIRMATION_TIMEOUT)
        wait_for_watch(task, "nodes");
    else
        confirm_and_release(task);
}

bool task_write(struct job *job)
{
    static const char *const intentions[] = {
        [ACTION_HOLD] = "would hold",
        [ACTION_RELEASE] = "would release",
        [ACTION_TIDY] = "would correct the marker",
    };
    struct task *task = OWNER_OF(job, struct task, job);

    remember_verdict(task);
    if (task->tenant->controller->options->dry_run) {
        log_write_of(task, intentions[task->action]);
        task->parked = true;
        task_done(task);
        return false;
    }
    if (task->action != ACTION_RELEASE)
        send_patch(task);
    else if (rests_on_node(task->pod))
        ask(task, "nodes", task->pod->node->name, on_node);
    else
        confirm_and_release(task);
    return true;
}
