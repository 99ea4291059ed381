/* holdfast run */
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <unistd.h>

#include "controller/cli/command.h"
#include "controller/cli/flags.h"
#include "controller/controller.h"
#include "controller/log.h"
#include "core/typed.h"
#include "kube/http.h"

#define USER_AGENT "holdfast/" HOLDFAST_VERSION

struct options {
    const char *kubeconfig, *context;
    struct selector_flag namespaces;
    int wire, log_format;
    bool leader_elect;
    struct controller_options controller;
};

struct run {
    struct loop loop;
    struct controller *controller;
    int status;
};

static bool read_wire(const char *text, void *target, struct error *err)
{
    static const char *const names[] = {[WIRE_PROTOBUF] = "protobuf", [WIRE_JSON] = "json"};

    return read_choice(span_of(text), names, COUNT_OF(names), target, err);
}

static bool read_log_format(const char *text, void *target, struct error *err)
{
    static const char *const names[] = {[LOG_TEXT] = "text", [LOG_JSON] = "json"};

    return read_choice(span_of(text), names, COUNT_OF(names), target, err);
}

static bool read_autoscalers(const char *text, void *target, struct error *err)
{
    const char *names[AUTOSCALER_COUNT];
    key_set chosen = 0;
    int index;

    for (int i = 0; i < AUTOSCALER_COUNT; i++)
        names[i] = autoscalers[i].name;
    for (struct span rest = span_of(text), name; span_take_piece(&rest, ',', &name);) {
        if (!read_choice(name, names, AUTOSCALER_COUNT, &index, err))
            return false;
        chosen |= KEY_OF(index);
    }
    *(key_set *)target |= chosen;
    return true;
}

static bool read_max_hold(const char *text, void *target, struct error *err)
{
    return typed_duration(span_of(text), target) ||
           error_set(err, ERROR_INVALID,
                     "use a duration above zero such as 12h or 7d, or leave the flag out");
}

#define AT(member) offsetof(struct options, member)

static const struct flag flags[] = {
    {"kubeconfig", "FILE", read_text, AT(kubeconfig),
     "Default: $KUBECONFIG, then ~/.kube/config, then the pod's service account"},
    {"context", "NAME", read_text, AT(context), "The kubeconfig's context (default: the current)"},
    {"autoscaler", "LIST", read_autoscalers, AT(controller.settings.autoscalers),
     "Whose annotations to write: karpenter (the default), cluster-autoscaler, descheduler"},
    {"max-hold", "DURATION", read_max_hold, AT(controller.settings.max_hold),
     "No hold outlasts this much of a pod's age (default: none)"},
    {"namespaces", "SELECTOR", read_selector, AT(namespaces),
     "Manage only the namespaces with these labels (default: all)"},
    {"system-namespace", "NS", read_namespace, AT(controller.system_namespace),
     "Home of the Lease and of holdfast-cluster (default: the pod's own, else the context's)"},
    {"status-interval", "DURATION", read_duration, AT(controller.status_interval),
     "Least time between two writes of one ConfigMap (default: 5s)"},
    {"release-delay", "DURATION", read_duration, AT(controller.release_delay),
     "How long a hold must stay unwanted before it is released (default: 1m)"},
    {"qps", "N", read_rate, AT(controller.qps), "Writes a second; 0 is no limit (default: 200)"},
    {"leader-elect", NULL, read_switch, AT(leader_elect),
     "Elect one writer among replicas, through the Lease \"holdfast\""},
    {"wire", "FORMAT", read_wire, AT(wire), "protobuf (the default) or json"},
    {"log-format", "FORMAT", read_log_format, AT(log_format), "text (the default) or json"},
    {"once", NULL, read_switch, AT(controller.once),
     "Converge with no release delay, then exit; 1 if a write failed"},
    {"dry-run", NULL, read_switch, AT(controller.dry_run), "Log every write, and send none"},
    {0},
};

static const struct usage usage = {
    "run",
    "Holds the pods of each namespace that is annotated karpenter.sh/do-not-disrupt=true, and "
    "keeps "
    "the holdfast-status ConfigMaps up to date.",
    "Examples:\n"
    "  holdfast run --once --dry-run      See what it would do\n"
    "  holdfast run --namespaces team=ci  Manage the namespaces with this label",
    flags,
};

static void on_finished(void *context, const struct error *err)
{
    struct run *run = context;

    run->status = err ? fail(EXIT_FAILED, "%s", err->text) : EXIT_DONE;
    loop_stop(&run->loop);
}

static void on_signal(struct ev_loop *ev UNUSED, ev_signal *watcher, int events UNUSED)
{
    struct run *run = watcher->data;

    log_info("stopping", "signal", watcher->signum == SIGTERM ? "SIGTERM" : "SIGINT");
    controller_stop(run->controller);
}

/* Unique even among replicas on one host, and from one start to the next. */
static void make_identity(struct buffer *identity)
{
    char host[HOST_NAME_MAX + 1] = "";
    uint64_t random = 0;

    if (gethostname(host, sizeof host) != 0 || getentropy(&random, sizeof random) != 0)
        random = (uint64_t)getpid();
    buffer_printf(identity, "%s_%016" PRIx64, host, random);
}

static void run_controller(struct run *run, const struct options *options,
                           const struct endpoint *endpoint, struct auth *auth)
{
    SCOPED(buffer_free) struct buffer identity = {0};
    struct controller_options controller = options->controller;
    struct http http, lease_http;
    struct client client = {&run->loop.clock, &http.transport, (enum wire_format)options->wire};
    struct client lease_client = {&run->loop.clock, &lease_http.transport, WIRE_JSON};
    ev_signal signals[2];

    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        ev_signal_init(&signals[i], on_signal, i == 0 ? SIGTERM : SIGINT);
        signals[i].data = run;
        ev_signal_start(run->loop.ev, &signals[i]);
    }
    http_init(&http, &run->loop, endpoint, auth, USER_AGENT);
    http_init(&lease_http, &run->loop, endpoint, auth, USER_AGENT);
    make_identity(&identity);
    controller.identity = buffer_text(&identity);
    controller.lease_client = options->leader_elect && !controller.dry_run ? &lease_client : NULL;
    controller.finished = on_finished;
    controller.context = run;

    run->controller = controller_start(&controller, &client);
    loop_run(&run->loop);
    controller_free(run->controller);
    http_free(&lease_http);
    http_free(&http);
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        ev_signal_stop(run->loop.ev, &signals[i]);
}

static int run_on_loop(const struct options *options, const struct endpoint *endpoint)
{
    struct run run = {0};
    struct auth auth;
    struct error err;

    loop_init(&run.loop);
    if (auth_open(&auth, endpoint->config, &run.loop, &err))
        run_controller(&run, options, endpoint, &auth);
    else
        run.status = fail(EXIT_FAILED, "%s", err.text);
    auth_free(&auth);
    loop_free(&run.loop);
    return run.status;
}

static int connect_and_run(struct options *options)
{
    SCOPED(kubeconfig_free) struct kubeconfig config = {0};
    SCOPED(endpoint_free) struct endpoint endpoint = {0};
    struct controller_options *controller = &options->controller;
    struct error err;

    if (!kubeconfig_load(&config, options->kubeconfig, options->context, &err) ||
        !endpoint_open(&endpoint, &config, &err))
        return fail(EXIT_FAILED, "%s", err.text);

    const char *home = config.own_namespace ? config.own_namespace : config.namespace;

    if (!controller->system_namespace &&
        !read_namespace(home ? home : "default", &controller->system_namespace, &err))
        return fail(EXIT_FAILED, "the context's namespace is not valid: %s", err.text);

    controller->settings.scope = options->namespaces.parsed;
    controller->settings.scope_text = options->namespaces.text;
    if (controller->settings.autoscalers == 0)
        controller->settings.autoscalers = KEY_OF(KARPENTER);
    if (controller->once)
        controller->release_delay = 0;
    log_open(stderr, (enum log_format)options->log_format);
    return run_on_loop(options, &endpoint);
}

int command_run(int argc, char **argv)
{
    struct options options = {
        .namespaces.text = "",
        .controller = {.status_interval = 5 * SECOND, .release_delay = MINUTE, .qps = 200},
    };
    int status;

    if (flags_parse(&usage, argc, argv, &options, &status))
        status = connect_and_run(&options);
    holdfast_selector_free(options.namespaces.parsed);
    return status;
}
