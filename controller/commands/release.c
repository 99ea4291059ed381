/* holdfast release */
#include <stdio.h>

#include "cli/batch.h"
#include "cli/published.h"
#include "commands/commands.h"
#include "kube/api_error.h"
#include "objects/pod.h"
#include "reconcile/pod_patch.h"

/* If a pod changes before its patch arrives, the pods are listed again, this many times at most. */
enum { ROUNDS = 5 };

struct options {
    const char *namespace;
    bool everywhere, dry_run;
    key_set autoscalers;
    struct connection_options connection;
};

#define AT(member) offsetof(struct options, member)

static const struct flag flags[] = {
    {"namespace", "NS", read_namespace, AT(namespace), "The namespace to release", 'n'},
    {"all-namespaces", NULL, read_switch, AT(everywhere), "Release every namespace", 'A'},
    {"autoscaler", "LIST", read_autoscalers, AT(autoscalers),
     "Take off only these autoscalers' keys, and keep the ConfigMaps", 0},
    {"dry-run", NULL, read_switch, AT(dry_run), "List what would be done, and do nothing", 0},
    {0},
};

const struct usage release_usage = {
    "release",
    "Takes off every hold, from finished pods too, and deletes the status ConfigMaps. Values that "
    "pods' owners wrote stay. Stop the controller first, or it will put the holds back.",
    "Examples:\n"
    "  holdfast release -A --dry-run\n"
    "  holdfast release -A --autoscaler=descheduler  After disabling that one",
    {{flags, 0}, {connection_flags, AT(connection)}},
};

/* A pod to release, or a ConfigMap to delete. */
struct target {
    struct object_ref object;
    struct pod_facts facts;
    struct verdict verdict;
};

struct release {
    const struct options *options;
    struct arena arena;
    struct array targets; /* of struct target */
    bool is_last_round, must_repeat;
    size_t failures;
};

static void report(struct release *release, const struct target *target, const struct error *err)
{
    const struct object_ref *object = &target->object;
    bool is_pod = object->resource == &pod_resource;
    const char *kind = is_pod ? "pod" : "configmap";

    release->failures += err != NULL;
    if (err)
        notice("%s %s/%s: %s", kind, object->namespace, object->name,
               api_error_describe(is_pod ? "patch" : "delete", object->resource->name, err).text);
    else
        printf("%s %s/%s %s%s\n", kind, object->namespace, object->name,
               is_pod ? "released" : "deleted", release->options->dry_run ? " (dry run)" : "");
}

static void begin_round(void *context)
{
    ((struct release *)context)->targets.count = 0;
}

static bool consider_pod(void *context, const void *body, struct error *err)
{
    const struct meta *meta = body;
    struct release *release = context;
    key_set chosen = release->options->autoscalers;
    struct target target = {.verdict = {.action = ACTION_RELEASE, .reason = REASON_POLICY_OFF}};

    if (!pod_facts_of(meta, &target.facts, err))
        return false;

    key_set held = held_keys(&target.facts.annotations);

    if (chosen != 0 ? (held & chosen) == 0 : !target.facts.annotations.has_marker)
        return true;
    target.verdict.keys = chosen != 0 ? held & (key_set)~chosen : 0;
    target.object =
        (struct object_ref){&pod_resource, arena_copy(&release->arena, meta->namespace).data,
                            arena_copy(&release->arena, meta->name).data};
    ARRAY_ADD(struct target, &release->targets, &release->arena) = target;
    return true;
}

static void send_write(void *context, size_t index, const struct client *client, struct call *call)
{
    const struct release *release = context;
    const struct target *target = &ARRAY_AT(struct target, release->targets, index);
    SCOPED(buffer_free) struct buffer body = {0};
    struct request request = {"DELETE", target->object, .accept = JSON_TYPE};

    if (target->object.resource == &pod_resource)
        request = pod_patch_request(&body, target->object.namespace, target->object.name,
                                    &target->facts, &target->verdict);
    client_send(client, call, &request);
}

static void on_reply(void *context, size_t index, const struct reply *reply)
{
    struct release *release = context;
    const struct target *target = &ARRAY_AT(struct target, release->targets, index);
    SCOPED(arena_free) struct arena arena = {0};
    struct error err = reply->error;
    struct meta meta = {0};

    if (target->object.resource != &pod_resource)
        report(release, target, err.kind == ERROR_NONE || err.kind == ERROR_MISSING ? NULL : &err);
    else if (reply_read(reply, meta_only_fields, &meta, &arena, &err) &&
             pod_patch_check(&meta, &target->verdict, &err))
        report(release, target, NULL);
    else if (err.kind == ERROR_STALE && !release->is_last_round)
        release->must_repeat = true;
    else if (err.kind != ERROR_MISSING)
        report(release, target, &err);
}

static void write_targets(struct release *release, struct session *session)
{
    if (!release->options->dry_run) {
        batch_run(session, &(struct batch){release->targets.count, send_write, on_reply, release});
        return;
    }
    ARRAY_EACH (const struct target, target, release->targets)
        report(release, target, NULL);
}

static MUST_USE bool release_pods(struct release *release, struct session *session,
                                  struct error *err)
{
    static const struct collection pods = {&pod_resource,       NULL,        meta_only_fields,
                                           sizeof(struct meta), begin_round, .put = consider_pod};

    release->must_repeat = true;
    for (int round = 1; release->must_repeat; round++) {
        if (!session_list(session, &pods, release->options->namespace, release, err))
            return false;
        release->is_last_round = round == ROUNDS;
        release->must_repeat = false;
        release->failures = 0; /* a pod that failed is in this round again */
        write_targets(release, session);
    }
    return true;
}

static MUST_USE bool delete_configmaps(struct release *release, struct session *session,
                                       const char *name, struct error *err)
{
    struct array found;

    if (!published_find(session, name, release->options->namespace, &found, &release->arena, err))
        return false;
    release->targets.count = 0;
    ARRAY_EACH (const struct published, configmap, found)
        ARRAY_ADD(struct target, &release->targets, &release->arena) =
            (struct target){.object = {&configmap_resource, configmap->namespace.data, name}};
    write_targets(release, session);
    return true;
}

static void warn_of_controller(struct session *session, struct arena *arena)
{
    const struct published *cluster;
    struct error ignored;

    if (published_cluster(session, NULL, &cluster, arena, &ignored) &&
        heartbeat_is_fresh(cluster->stored.heartbeat, session->loop.clock.wall))
        notice("warning: a controller's last heartbeat was at %s; if it still runs, it will put "
               "back the holds that it wants",
               time_format(cluster->stored.heartbeat.at).text);
}

static MUST_USE bool release_all(struct release *release, struct error *err)
{
    const struct options *options = release->options;
    SCOPED(session_close) struct session session;

    if (!session_open(&session, &options->connection, WIRE_PROTOBUF, err))
        return false;
    warn_of_controller(&session, &release->arena);
    if (!release_pods(release, &session, err))
        return false;
    return options->autoscalers != 0 ||
           (delete_configmaps(release, &session, STATUS_NAME, err) &&
            (!options->everywhere || delete_configmaps(release, &session, CLUSTER_NAME, err)));
}

int command_release(int argc, char **argv)
{
    struct options options = {0};
    struct release release = {.options = &options};
    struct error err;
    int status;

    if (!flags_parse(&release_usage, argc, argv, &options, &status))
        return status;
    if (options.everywhere == (options.namespace != NULL))
        return fail(EXIT_USAGE, "say what to release: either -n NS or -A");

    bool released = release_all(&release, &err);

    arena_free(&release.arena);
    if (!released)
        return fail(EXIT_FAILED, "%s", err.text);
    if (release.failures > 0)
        return fail(EXIT_FAILED, "%zu could not be written; the lines above say why",
                    release.failures);
    return print_result(SPAN(""));
}
