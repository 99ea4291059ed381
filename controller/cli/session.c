#include "cli/session.h"

#include "cli/command.h"
#include "controller/trouble.h"
#include "kube/server_version.h"

enum { ATTEMPTS = 3 };

const struct flag connection_flags[] = {
    {"kubeconfig", "FILE", read_text, offsetof(struct connection_options, kubeconfig),
     "Default: $KUBECONFIG, then ~/.kube/config, then the pod's service account", 0},
    {"context", "NAME", read_text, offsetof(struct connection_options, context),
     "The kubeconfig's context (default: the current)", 0},
    {0},
};

bool session_open(struct session *session, const struct connection_options *options,
                  enum wire_format format, struct error *err)
{
    *session = (struct session){.client = {&session->loop.clock, &session->http.transport, format}};
    loop_init(&session->loop);
    http_init(&session->http, &session->loop, &session->endpoint, &session->auth, USER_AGENT);
    return kubeconfig_load(&session->config, options->kubeconfig, options->context, err) &&
           endpoint_open(&session->endpoint, &session->config, err) &&
           auth_open(&session->auth, &session->config, &session->loop, err);
}

bool session_namespace(const struct session *session, const char **namespace, struct error *err)
{
    const struct kubeconfig *config = &session->config;
    const char *usual = config->namespace ? config->namespace : config->own_namespace;

    return *namespace || read_namespace(usual ? usual : "default", namespace, err) ||
           error_wrap(err, "the context's namespace is not valid");
}

void session_close(struct session *session)
{
    http_free(&session->http);
    auth_free(&session->auth);
    loop_free(&session->loop);
    endpoint_free(&session->endpoint);
    kubeconfig_free(&session->config);
}

/* One thing that is waited for. */
struct errand {
    struct session *session;
    const struct listing *listing;
    struct server_version_poll poll;
    struct reflector reflector;
    struct progress progress;
    struct error err;
};

static void note_failure(struct errand *errand, unsigned failures, const struct error *err)
{
    if (failures < ATTEMPTS && (err->kind == ERROR_TRANSIENT || err->kind == ERROR_STALE))
        return;
    errand->err = *err;
    loop_stop(&errand->session->loop);
}

static MUST_USE bool await(struct errand *errand, struct error *err)
{
    loop_run(&errand->session->loop);
    *err = errand->err;
    return err->kind == ERROR_NONE;
}

static void on_version(struct server_version_poll *poll)
{
    loop_stop(&OWNER_OF(poll, struct errand, poll)->session->loop);
}

static void on_version_error(struct server_version_poll *poll, const struct error *err)
{
    note_failure(OWNER_OF(poll, struct errand, poll), poll->failures, err);
}

bool session_version(struct session *session, unsigned *minor, struct error *err)
{
    struct errand errand = {
        session,
        .poll = {.client = &session->client, .changed = on_version, .on_error = on_version_error}};

    server_version_poll_now(&errand.poll);

    bool answered = await(&errand, err);

    server_version_poll_stop(&errand.poll);
    *minor = errand.poll.minor;
    return answered;
}

static void on_listing(struct reflector *reflector)
{
    const struct listing *listing = ((struct errand *)reflector->owner)->listing;

    listing->begin(listing->context);
}

static bool on_item(struct reflector *reflector, const void *body, struct error *err)
{
    struct errand *errand = reflector->owner;

    progress_count(&errand->progress, errand->session->loop.clock.now);
    return errand->listing->put(errand->listing->context, body, err);
}

static void on_listed(struct reflector *reflector)
{
    reflector_stop(reflector);
    loop_stop(&((struct errand *)reflector->owner)->session->loop);
}

static void on_list_error(struct reflector *reflector, const char *verb, const struct error *err)
{
    struct error described = trouble_describe(verb, reflector->kind->resource, err);

    if (span_is(span_of(verb), "read"))
        notice("%s; it is left out", described.text);
    else
        note_failure(reflector->owner, reflector->failures, &described);
}

bool session_list(struct session *session, const struct listing *listing, struct error *err)
{
    const struct reflector_kind kind = {
        listing->resource,     listing->field_selector, listing->fields, listing->body_size,
        .listing = on_listing, .listed = on_listed,     .put = on_item,  .on_error = on_list_error,
    };
    struct errand errand = {session, listing,
                            .reflector = {.kind = &kind,
                                          .client = &session->client,
                                          .namespace = listing->namespace,
                                          .owner = &errand}};

    errand.progress = progress_begin(listing->resource, session->loop.clock.now);
    reflector_start(&errand.reflector);

    bool listed = await(&errand, err);

    reflector_free(&errand.reflector);
    progress_end(&errand.progress);
    return listed;
}
