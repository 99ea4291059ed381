/* holdfast release */
#include <stdio.h>

#include "cli/batch.h"
#include "cli/heartbeat.h"
#include "commands/commands.h"
#include "commands/release_nodes.h"
#include "kube/api_error.h"
#include "objects/pod.h"
#include "reconcile/pod_patch.h"
#include "wire/writer.h"

/* If a pod changes before its patch arrives, the pods are listed again, this many times at most. */
enum { ROUNDS = 5 };

struct options {
    const char *namespace, *system_namespace;
    bool everywhere, dry_run;
    key_set autoscalers;
    struct connection_options connection;
};

#define AT(member) offsetof(struct options, member)

static const struct flag flags[] = {
    {"namespace", "NS", read_namespace, AT(namespace), "The namespace to release", 'n'},
    {"all-namespaces", NULL, read_switch, AT(everywhere), "Release every namespace", 'A'},
    {"autoscaler", "LIST", read_autoscalers, AT(autoscalers),
     "Take off only these autoscalers' keys, and keep the ConfigMaps and the taints", 0},
    {"dry-run", NULL, read_switch, AT(dry_run), "List what would be done, and do nothing", 0},
    {0},
};

const struct usage release_usage = {
    "release",
    "Takes off every hold, from finished pods too, and deletes the status ConfigMaps. Values that "
    "pods' owners wrote stay. With -A it also reopens every retiring node. Stop the controller "
    "first, or it will put the holds back.",
    "Examples:\n"
    "  holdfast release -A --dry-run\n"
    "  holdfast release -A --autoscaler=descheduler  After disabling that one",
    {{flags, 0},
     {system_namespace_flags, AT(system_namespace)},
     {connection_flags, AT(connection)}},
};

/* A pod to release, or a ConfigMap to delete. */
struct target {
    struct object_ref object;
    struct span uid; /* of a ConfigMap */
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

/* A ConfigMap that someone has put in the place of ours has another UID, and stays. */
static struct request delete_request(struct buffer *body, const struct target *target)
{
    struct writer writer = {.out = body};

    write_object(&writer, NULL);
    write_object(&writer, "preconditions");
    write_span(&writer, "uid", target->uid);
    write_object_end(&writer);
    write_object_end(&writer);
    return (struct request){"DELETE", target->object, .accept = JSON_TYPE,
                            .content_type = JSON_TYPE, .body = buffer_span(body)};
}

static void send_write(void *context, size_t index, const struct client *client, struct call *call)
{
    const struct release *release = context;
    const struct target *target = &ARRAY_AT(struct target, release->targets, index);
    SCOPED(buffer_free) struct buffer body = {0};
    struct request request =
        target->object.resource == &pod_resource
            ? pod_patch_request(&body, target->object.namespace, target->object.name,
                                &target->facts, &target->verdict)
            : delete_request(&body, target);

    client_send(client, call, &request);
}

static void on_deleted(struct release *release, const struct target *target,
                       const struct error *err)
{
    if (err->kind == ERROR_STALE)
        notice("configmap %s/%s was replaced meanwhile, and the new one stays",
               target->object.namespace, target->object.name);
    else
        report(release, target, err->kind == ERROR_NONE || err->kind == ERROR_MISSING ? NULL : err);
}

static void on_reply(void *context, size_t index, const struct reply *reply)
{
    struct release *release = context;
    const struct target *target = &ARRAY_AT(struct target, release->targets, index);
    SCOPED(arena_free) struct arena arena = {0};
    struct error err = reply->error;
    struct meta meta = {0};

    if (target->object.resource != &pod_resource)
        on_deleted(release, target, &err);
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
            (struct target){.object = {&configmap_resource, configmap->namespace.data, name},
                            .uid = configmap->uid};
    write_targets(release, session);
    return true;
}

static void warn_of_heartbeat(const struct published *cluster)
{
    notice("warning: a controller's last heartbeat in %s was at %s; if it still runs, it will put "
           "back the holds that it wants",
           cluster->namespace.data, time_format(cluster->stored.heartbeat.at).text);
}

/* A forged heartbeat costs only a warning, so here those of all namespaces count. */
static void warn_of_controllers(struct release *release, struct session *session)
{
    struct heartbeat heartbeat =
        heartbeat_find(session, release->options->system_namespace, &release->arena);

    if (heartbeat.freshness == FRESH)
        warn_of_heartbeat(heartbeat.cluster);
    ARRAY_EACH (const struct published, cluster, heartbeat.elsewhere)
        warn_of_heartbeat(cluster);
}

static MUST_USE bool release_all(struct release *release, struct error *err)
{
    const struct options *options = release->options;
    SCOPED(snapshot_close) struct snapshot snapshot;
    struct session *session = &snapshot.session;

    if (!snapshot_connect(&snapshot, &options->connection, err))
        return false;
    warn_of_controllers(release, session);
    if (!release_pods(release, session, err))
        return false;
    if (options->autoscalers != 0)
        return true;
    if (options->everywhere)
        release->failures += release_nodes(&snapshot, options->dry_run);
    return delete_configmaps(release, session, STATUS_NAME, err) &&
           (!options->everywhere || delete_configmaps(release, session, CLUSTER_NAME, err));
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
