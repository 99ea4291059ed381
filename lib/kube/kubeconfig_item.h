/* One named entry of a kubeconfig, and what it means for the connection. */
#pragma once

#include "kube/kubeconfig.h"

struct secret_fields {
    struct span data, path;
};

struct presence {
    bool present;
};

struct exec_fields {
    bool present;
    struct span command, api_version, install_hint, interactive_mode;
    struct array arguments, variables;
    bool wants_cluster;
};

/* A cluster, a user or a context. */
struct item {
    struct span name;
    const char *file;

    struct span server, tls_server_name, proxy_url;
    struct secret_fields authority;
    bool insecure;

    struct secret_fields certificate, key, token;
    struct span password, as_user, as_uid;
    struct array as_groups;
    struct exec_fields exec;
    struct presence provider;

    struct span cluster, user, namespace;
};

/* Each fills its part of `config`, whose arena must be the one that holds the item. */
MUST_USE bool resolve_cluster(const struct item *cluster, struct kubeconfig *config,
                              struct error *err);
MUST_USE bool resolve_user(const struct item *user, struct kubeconfig *config, struct error *err);
void resolve_context(const struct item *context, struct kubeconfig *config);
