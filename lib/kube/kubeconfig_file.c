#include "kube/kubeconfig_file.h"

#include <openssl/evp.h>
#include <string.h>

#include "base/quote.h"
#include "wire/json.h"
#include "wire/yaml.h"

enum section { CLUSTERS, USERS, CONTEXTS, SECTION_COUNT };

enum { NAMES_SUGGESTED = 5 };

struct secret_fields {
    struct span data, path;
};

struct presence {
    bool present;
};

/* An item of any of the three sections. */
struct item {
    struct span name;
    const char *file;

    struct span server;
    struct secret_fields authority;
    bool insecure;

    struct secret_fields certificate, key, token;
    struct span password;
    struct presence exec, provider;

    struct span cluster, user, namespace;
};

struct file {
    struct span current_context;
    struct array sections[SECTION_COUNT]; /* of struct item */
};

static const struct field no_fields[] = {{0}};

static const struct field cluster_fields[] = {
    FIELD_TEXT("server", 0, struct item, server),
    FIELD_TEXT("certificate-authority", 0, struct item, authority.path),
    FIELD_TEXT("certificate-authority-data", 0, struct item, authority.data),
    FIELD_FLAG("insecure-skip-tls-verify", 0, struct item, insecure),
    {0},
};

static const struct field user_fields[] = {
    FIELD_TEXT("client-certificate", 0, struct item, certificate.path),
    FIELD_TEXT("client-certificate-data", 0, struct item, certificate.data),
    FIELD_TEXT("client-key", 0, struct item, key.path),
    FIELD_TEXT("client-key-data", 0, struct item, key.data),
    FIELD_TEXT("token", 0, struct item, token.data),
    FIELD_TEXT("tokenFile", 0, struct item, token.path),
    FIELD_TEXT("password", 0, struct item, password),
    FIELD_OPTIONAL("exec", 0, struct item, exec, no_fields),
    FIELD_OPTIONAL("auth-provider", 0, struct item, provider, no_fields),
    {0},
};

static const struct field context_fields[] = {
    FIELD_TEXT("cluster", 0, struct item, cluster),
    FIELD_TEXT("user", 0, struct item, user),
    FIELD_TEXT("namespace", 0, struct item, namespace),
    {0},
};

#define NAMED(key, fields)                                                     \
    {                                                                          \
        FIELD_TEXT("name", 0, struct item, name), FIELD_GROUP(key, 0, fields), \
        {                                                                      \
            0                                                                  \
        }                                                                      \
    }

static const struct field named_cluster_fields[] = NAMED("cluster", cluster_fields);
static const struct field named_user_fields[] = NAMED("user", user_fields);
static const struct field named_context_fields[] = NAMED("context", context_fields);

static const struct field file_fields[] = {
    FIELD_TEXT("current-context", 0, struct file, current_context),
    FIELD_LIST("clusters", 0, struct file, sections[CLUSTERS], struct item, named_cluster_fields),
    FIELD_LIST("users", 0, struct file, sections[USERS], struct item, named_user_fields),
    FIELD_LIST("contexts", 0, struct file, sections[CONTEXTS], struct item, named_context_fields),
    {0},
};

/* YAML reads nearly all JSON, and has the better errors, but knows no surrogate pairs. */
static MUST_USE bool read_file(struct span text, struct file *file, struct arena *arena,
                               struct error *err)
{
    if (span_starts_with(span_trim(text), "{") &&
        json_read(arena_copy(arena, text), file_fields, file, arena, err))
        return true;
    *file = (struct file){0};
    return yaml_read(text, file_fields, file, arena, err);
}

bool kubeconfig_add(struct kubeconfig_files *files, const char *path, struct span text,
                    struct arena *arena, struct error *err)
{
    const char *kept_path = arena_copy(arena, span_of(path)).data;
    struct file file = {0};

    if (!read_file(text, &file, arena, err)) {
        error_append(err, "; correct the file, or name another with --kubeconfig");
        return error_wrap(err, "kubeconfig %s", QUOTED(span_of(path)));
    }
    for (int section = 0; section < SECTION_COUNT; section++) {
        ARRAY_EACH (struct item, item, file.sections[section])
            item->file = kept_path;
    }
    *(struct file *)array_push(&files->files, arena, sizeof file) = file;
    return true;
}

bool kubeconfig_is_empty(const struct kubeconfig_files *files)
{
    ARRAY_EACH (const struct file, file, files->files) {
        if (file->sections[CLUSTERS].count + file->sections[CONTEXTS].count > 0)
            return false;
    }
    return true;
}

static void suggest_names(const struct kubeconfig_files *files, enum section section,
                          struct error *err)
{
    size_t count = 0;

    ARRAY_EACH (const struct file, file, files->files) {
        ARRAY_EACH (const struct item, item, file->sections[section]) {
            if (count++ < NAMES_SUGGESTED)
                error_append(err, "%s%s", count == 1 ? "; use one of " : ", ", QUOTED(item->name));
        }
    }
    error_append(err, "%s", count == 0 ? "; add it" : count > NAMES_SUGGESTED ? ", ..." : "");
}

static MUST_USE bool find(const struct kubeconfig_files *files, enum section section,
                          struct span name, const struct item **found, struct error *err)
{
    static const char *const nouns[SECTION_COUNT] = {"cluster", "user", "context"};

    ARRAY_EACH (const struct file, file, files->files) {
        ARRAY_EACH (const struct item, item, file->sections[section]) {
            *found = item;
            if (span_equal(item->name, name))
                return true;
        }
    }
    error_format(err, ERROR_INVALID, "the kubeconfig has no %s %s", nouns[section], QUOTED(name));
    suggest_names(files, section, err);
    return false;
}

static MUST_USE bool find_context(const struct kubeconfig_files *files, const char *wanted,
                                  const struct item **context, struct error *err)
{
    struct span name = span_of(wanted);

    ARRAY_EACH (const struct file, file, files->files) {
        if (name.length == 0)
            name = file->current_context;
    }
    if (name.length > 0)
        return find(files, CONTEXTS, name, context, err);
    error_format(err, ERROR_INVALID,
                 "the kubeconfig has no current-context, so --context is needed");
    suggest_names(files, CONTEXTS, err);
    return false;
}

static const char *text_or_null(struct arena *arena, struct span text)
{
    return text.length > 0 ? arena_copy(arena, text).data : NULL;
}

/* A relative path starts from the folder of the file that gave it. */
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

    /* The content is PEM, so the only NULs in it are those that padding leaves. */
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

static MUST_USE bool resolve_cluster(const struct item *cluster, struct kubeconfig *config,
                                     struct error *err)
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
    config->insecure = cluster->insecure;
    return resolve_pem(&config->arena, cluster, "certificate-authority", cluster->authority,
                       &config->authority, err);
}

static MUST_USE bool resolve_user(const struct item *user, struct kubeconfig *config,
                                  struct error *err)
{
    const char *unsupported = user->provider.present      ? "an auth-provider"
                              : user->exec.present        ? "an exec plugin"
                              : user->password.length > 0 ? "a password"
                                                          : NULL;

    if (unsupported)
        return error_set(err, ERROR_INVALID,
                         "user %s has %s, which is not supported; use a token or a certificate",
                         QUOTED(user->name), unsupported);
    config->token.data = user->token.data;
    config->token.path = resolve_path(&config->arena, user, user->token.path);
    return resolve_pem(&config->arena, user, "client-certificate", user->certificate,
                       &config->certificate, err) &&
           resolve_pem(&config->arena, user, "client-key", user->key, &config->key, err);
}

bool kubeconfig_resolve(const struct kubeconfig_files *files, const char *context_name,
                        struct kubeconfig *config, struct error *err)
{
    const struct item *context, *cluster, *user;

    if (!find_context(files, context_name, &context, err) ||
        !find(files, CLUSTERS, context->cluster, &cluster, err) ||
        !resolve_cluster(cluster, config, err))
        return false;
    config->namespace = text_or_null(&config->arena, context->namespace);
    return context->user.length == 0 ||
           (find(files, USERS, context->user, &user, err) && resolve_user(user, config, err));
}
