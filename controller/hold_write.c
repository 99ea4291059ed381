/* The requests behind a hold or a release. */
#include "controller/leadership.h"
#include "controller/log.h"
#include "controller/task.h"
#include "model/patch.h"

/* How long one read of the Namespace vouches for releases, and how long it may take. A batch that
 * lasts longer reads again, so a frozen watch cannot hide an undone slip for more than this. */
#define CONFIRMATION_LIFE SECOND
#define CONFIRMATION_PATIENCE (5 * SECOND)

static void log_write_of(const struct task *task, const char *message)
{
    log_info(message, "namespace", task->pod->account->name, "pod", task->pod->name, "reason",
             task->sent.action == ACTION_RELEASE ? reason_text(task->sent.reason) : NULL);
}

/* A mutating webhook can accept a patch and undo it in the same breath. */
static MUST_USE bool check_stored(const struct task *task, const struct meta *meta,
                                  struct error *err)
{
    struct marks marks = marks_read(meta->annotations.items, meta->annotations.count);

    if (marks.listed == task->sent.keys && marks_held(&marks) == task->sent.keys &&
        !marks.odd_marker)
        return true;
    return error_set(err, ERROR_REFUSED,
                     "the server accepted the patch and did not store it; an admission webhook or "
                     "policy undoes it");
}

static void on_patched(struct call *call, const struct reply *reply)
{
    static const char *const messages[] = {
        [ACTION_HOLD] = "held",
        [ACTION_RELEASE] = "released",
        [ACTION_TIDY] = "corrected the marker",
    };
    struct task *task = OWNER_OF(call, struct task, call);
    SCOPED(arena_free) struct arena arena = {0};
    struct meta meta = {0};
    struct error err;

    if (!reply_read(reply, meta_only_fields, &meta, &arena, &err) ||
        !check_stored(task, &meta, &err)) {
        task_failed(task, "patch", "pods", &err, reply->retry_after);
        return;
    }
    trouble_note_success(&task->tenant->controller->troubles, "patch", "pods");
    log_write_of(task, messages[task->sent.action]);
    pace_written(&task->pace, task->tenant->controller->clock, version_of(meta.version));
    task_done(task);
}

static void send_patch(struct task *task)
{
    const struct pod *pod = task->pod;
    SCOPED(buffer_free) struct buffer path = {0};
    SCOPED(buffer_free) struct buffer body = {0};

    buffer_printf(&path, "/api/v1/namespaces/%s/pods/%s?fieldManager=holdfast", pod->account->name,
                  pod->name);
    patch_write(&body, &pod->facts, &pod->verdict);
    task->call.on_reply = on_patched;
    client_send(task->tenant->controller->client, &task->call,
                &(struct request){"PATCH", buffer_text(&path), ACCEPT_METADATA, PATCH_CONTENT_TYPE,
                                  buffer_span(&body), PATIENCE});
}

/* Whether the server has lately said, after this release fell due, that the Namespace is exactly
 * the one that the verdict was made from. */
static bool is_confirmed(const struct task *task)
{
    const struct tenant *tenant = task->tenant;
    const struct confirmation *confirmation = &tenant->confirmation;

    return confirmation->version == tenant->account->version && confirmation->asked >= task->ripe &&
           confirmation->answered - confirmation->asked <= CONFIRMATION_PATIENCE &&
           tenant->controller->clock->now <= confirmation->answered + CONFIRMATION_LIFE;
}

static void remember_verdict(struct task *task)
{
    task->sent = task->pod->verdict;
    task->sent_version = task->pod->facts.version;
}

static void on_namespace(struct call *call, const struct reply *reply)
{
    struct task *task = OWNER_OF(call, struct task, call);
    struct tenant *tenant = task->tenant;
    SCOPED(arena_free) struct arena arena = {0};
    struct meta meta = {0};
    struct error err;

    if (!reply_read(reply, meta_only_fields, &meta, &arena, &err)) {
        task_failed(task, "get", "namespaces", &err, reply->retry_after);
        return;
    }
    if (task->asked >= tenant->confirmation.asked)
        tenant->confirmation = (struct confirmation){version_of(meta.version), task->asked,
                                                     tenant->controller->clock->now};
    if (task->action != ACTION_RELEASE || !task_is_due(task) || task->asked < task->ripe ||
        !leadership_is_ours(tenant->controller)) {
        task_done(task);
    } else if (is_confirmed(task)) {
        remember_verdict(task);
        send_patch(task);
    } else {
        error_format(&err, ERROR_TRANSIENT, "the watch of namespaces is behind, so releases wait");
        task_failed(task, "follow", "namespaces", &err, 0);
    }
}

static void ask_for_namespace(struct task *task)
{
    const struct client *client = task->tenant->controller->client;
    SCOPED(buffer_free) struct buffer path = {0};

    buffer_printf(&path, "/api/v1/namespaces/%s", task->pod->account->name);
    task->asked = client->clock->now;
    task->call.on_reply = on_namespace;
    client_send(client, &task->call,
                &(struct request){"GET", buffer_text(&path), wire_accept(client->format),
                                  .patience = CONFIRMATION_PATIENCE});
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
    if (task->action == ACTION_RELEASE && !is_confirmed(task))
        ask_for_namespace(task);
    else
        send_patch(task);
    return true;
}
