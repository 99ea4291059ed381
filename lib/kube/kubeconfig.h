/* Finds the cluster and the credentials as kubectl does. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* A credential or certificate: either inline data, or a file that may be rotated. */
struct secret_source {
    struct span data;
    const char *path; /* NULL if there is no file */
};

struct exec_config {
    const char *command; /* NULL if there is no plugin */
    const char *api_version, *install_hint;
    struct array arguments; /* of struct span */
    struct array variables; /* of struct pair */
    bool wants_cluster;
};

/* Strings that are not set are NULL. */
struct kubeconfig {
    struct arena arena;
    const char *server, *tls_server_name, *proxy_url;
    const char *namespace;     /* the context's namespace */
    const char *own_namespace; /* the namespace of the pod that we run in */
    bool insecure;
    struct secret_source authority, certificate, key, token;
    struct exec_config exec;
    struct array impersonation; /* of struct pair: headers */
};

/* Uses the first of: `path`, the files in $KUBECONFIG, ~/.kube/config, and the pod's service
 * account. `path` and `context` may be NULL. An error names the cause and the fix. `config` must be
 * zeroed, and must be freed even if this fails. */
MUST_USE bool kubeconfig_load(struct kubeconfig *config, const char *path, const char *context,
                              struct error *err);

void kubeconfig_free(struct kubeconfig *config);
