/* Where the API server is and how to prove who we are, as options of a libcurl handle. */
#pragma once

#include <curl/curl.h>

#include "kube/credentials.h"

struct endpoint {
    const struct kubeconfig *config;
    struct buffer server;   /* for people */
    struct buffer base_url; /* for libcurl; without a slash at its end */
    bool tls;
    struct buffer proxy;
    bool direct; /* no proxy, whatever the environment says */

    /* With tls-server-name, the URL has that name, and these lead back to the real address. */
    struct curl_slist *route;
    struct buffer host_header;
};

/* `config` must outlive the endpoint. Free the zeroed `endpoint` afterwards, whatever the result.
 */
MUST_USE bool endpoint_open(struct endpoint *endpoint, const struct kubeconfig *config,
                            struct error *err);

/* Points the handle at `path`, and adds the headers that authenticate it. */
void endpoint_apply(const struct endpoint *endpoint, const struct credentials *credentials,
                    CURL *easy, const char *path, struct curl_slist **headers);

void endpoint_free(struct endpoint *endpoint);

void headers_add(struct curl_slist **headers, const char *name, const char *value);
