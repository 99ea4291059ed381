#include "kube/kubeconfig_item.h"

#include <openssl/evp.h>
#include <string.h>

#include "base/quote.h"

#define EXEC_GROUP "client.authentication.k8s.io"

static const char *text_or_null(struct arena *arena, struct span text)
{
    return text.length > 0 ? arena_copy(arena, text).data : NULL;
}

/* A relative path is relative to the folder of the kubeconfig that contains it. */
static const char *resolve_path(struct arena *arena, const struct item *item, struct span path)
{
    SCOPED(buffer_free) struct buffer whole = {0};
    const char *slash = strrchr(item->file, '/');

    if (path.length == 0 || path.data[0] == '/' || !slash)
        return text_or_null(arena, path);
    buffer_add(&whole, (struct span){item->file, (size_t)(slash + 1 - item->file)});
    buffer_add(&whole, path);
    return arena_copy(arena, buffer_span(&whole)).data;
}

static MUST_USE bool decode_base64(struct arena *arena, struct span text, struct span *bytes)
{
    SCOPED(buffer_free) struct buffer digits = {0};

    for (; text.length > 0; span_take_while(&text, is_space))
        buffer_add(&digits, span_take_while(&text, is_not_space));

    unsigned char *out = arena_alloc(arena, digits.length + 1);
    int length =
        EVP_DecodeBlock(out, (const unsigned char *)buffer_text(&digits), (int)digits.length);

    /* PEM contains no NUL, so the first NUL is where base64's padding starts. */
    *bytes = span_of((const char *)out);
    return length >= 0;
}

static MUST_USE bool resolve_pem(struct arena *arena, const struct item *item, const char *key,
                                 struct secret_fields fields, struct secret_source *source,
                                 struct error *err)
{
    if (fields.data.length == 0) {
        source->path = resolve_path(arena, item, fields.path);
        return true;
    }
    return decode_base64(arena, fields.data, &source->data) ||
           error_set(err, ERROR_INVALID,
                     "%s-data of %s is not base64; copy it with `kubectl config view --raw`", key,
                     QUOTED(item->name));
}

bool resolve_cluster(const struct item *cluster, struct kubeconfig *config, struct error *err)
{
    if (cluster->server.length == 0)
        return error_set(err, ERROR_INVALID, "cluster %s has no server; add its URL",
                         QUOTED(cluster->name));
    if (cluster->insecure && cluster->authority.data.length + cluster->authority.path.length > 0)
        return error_set(err, ERROR_INVALID,
                         "cluster %s has both a certificate authority and "
                         "insecure-skip-tls-verify; remove one",
                         QUOTED(cluster->name));
    config->server = arena_copy(&config->arena, span_trim(cluster->server)).data;
    config->tls_server_name = text_or_null(&config->arena, span_trim(cluster->tls_server_name));
    config->proxy_url = text_or_null(&config->arena, span_trim(cluster->proxy_url));
    config->insecure = cluster->insecure;
    return resolve_pem(&config->arena, cluster, "certificate-authority", cluster->authority,
                       &config->authority, err);
}

static MUST_USE bool resolve_exec(const struct item *user, struct kubeconfig *config,
                                  struct error *err)
{
    const struct exec_fields *exec = &user->exec;
    struct arena *arena = &config->arena;
    const char *fault = NULL;

    if (exec->command.length == 0)
        fault = "has no command; add it";
    else if (!span_is(exec->api_version, EXEC_GROUP "/v1") &&
             !span_is(exec->api_version, EXEC_GROUP "/v1beta1"))
        fault = "has an apiVersion that is not supported; use " EXEC_GROUP "/v1 or v1beta1";
    else if (span_is(exec->interactive_mode, "Always"))
        fault = "needs a terminal, and holdfast gives it none; use interactiveMode: IfAvailable";
    if (fault)
        return error_set(err, ERROR_INVALID, "the exec plugin of user %s %s", QUOTED(user->name),
                         fault);

    config->exec = (struct exec_config){
        /* A bare name is looked up in $PATH. */
        .command = span_contains(exec->command, "/") ? resolve_path(arena, user, exec->command)
                                                     : text_or_null(arena, exec->command),
        .api_version = text_or_null(arena, exec->api_version),
        .install_hint = text_or_null(arena, span_trim(exec->install_hint)),
        .arguments = exec->arguments,
        .variables = exec->variables,
        .wants_cluster = exec->wants_cluster,
    };
    return true;
}

static bool is_header_byte(char c)
{
    return (unsigned char)c >= ' ' && c != '\x7f';
}

static MUST_USE bool impersonate(struct kubeconfig *config, const char *header, struct span value,
                                 struct error *err)
{
    struct span rest = value;

    span_take_while(&rest, is_header_byte);
    if (rest.length > 0)
        return error_set(err, ERROR_INVALID,
                         "%s cannot be impersonated; remove the control character", QUOTED(value));
    if (value.length > 0)
        *(struct pair *)array_push(&config->impersonation, &config->arena, sizeof(struct pair)) =
            (struct pair){span_of(header), arena_copy(&config->arena, value)};
    return true;
}

static MUST_USE bool resolve_impersonation(const struct item *user, struct kubeconfig *config,
                                           struct error *err)
{
    ARRAY_EACH (const struct span, group, user->as_groups) {
        if (!impersonate(config, "Impersonate-Group", *group, err))
            return false;
    }
    return impersonate(config, "Impersonate-User", user->as_user, err) &&
           impersonate(config, "Impersonate-Uid", user->as_uid, err);
}

static bool is_given(struct secret_fields fields)
{
    return fields.data.length + fields.path.length > 0;
}

bool resolve_user(const struct item *user, struct kubeconfig *config, struct error *err)
{
    if (user->provider.present || user->password.length > 0)
        return error_set(
            err, ERROR_INVALID,
            "user %s has %s, which is not supported; use a token, a certificate or an exec plugin",
            QUOTED(user->name), user->provider.present ? "an auth-provider" : "a password");

    /* As in kubectl, an explicit token or certificate takes precedence over a plugin. */
    if (user->exec.present && !is_given(user->token) && !is_given(user->certificate) &&
        !resolve_exec(user, config, err))
        return false;
    config->token.data = user->token.data;
    config->token.path = resolve_path(&config->arena, user, user->token.path);
    return resolve_pem(&config->arena, user, "client-certificate", user->certificate,
                       &config->certificate, err) &&
           resolve_pem(&config->arena, user, "client-key", user->key, &config->key, err) &&
           resolve_impersonation(user, config, err);
}

void resolve_context(const struct item *context, struct kubeconfig *config)
{
    config->namespace = text_or_null(&config->arena, context->namespace);
}
