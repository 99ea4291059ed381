/* Finds the cluster and the credentials as kubectl does. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* A credential or certificate, given in place or as a file that may be replaced. */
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

/* Texts that are not set are NULL. */
struct kubeconfig {
    struct arena arena;
    const char *server, *tls_server_name, *proxy_url;
    const char *namespace;     /* the context's */
    const char *own_namespace; /* of the pod that we run in */
    bool insecure;
    struct secret_source authority, certificate, key, token;
    struct exec_config exec;
    struct array impersonation; /* of struct pair: headers */
};

/* Takes `path`, else the files in $KUBECONFIG, else ~/.kube/config, else the pod's own service
 * account. `path` and `context` may be NULL. The error names the cause and the fix.
 * Free the zeroed `config` afterwards, whatever the result. */
MUST_USE bool kubeconfig_load(struct kubeconfig *config, const char *path, const char *context,
                              struct error *err);

void kubeconfig_free(struct kubeconfig *config);
