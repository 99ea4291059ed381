#include "kube/endpoint.h"

#include "base/alloc.h"
#include "base/quote.h"

static bool has_part(CURLU *url, CURLUPart part)
{
    char *text = NULL;
    bool present = curl_url_get(url, part, &text, 0) == CURLUE_OK;

    curl_free(text);
    return present;
}

static MUST_USE bool read_server(struct endpoint *endpoint, struct error *err)
{
    struct span server = span_of(endpoint->config->server);
    CURLU *url = must(curl_url());

    while (server.length > 0 && server.data[server.length - 1] == '/')
        server.length--;
    buffer_printf(&endpoint->base_url, "%s%.*s", span_contains(server, "://") ? "" : "https://",
                  SPAN_ARGS(server));
    server = buffer_span(&endpoint->base_url);
    endpoint->tls = span_starts_with(server, "https://");

    bool valid = (endpoint->tls || span_starts_with(server, "http://")) &&
                 curl_url_set(url, CURLUPART_URL, server.data, 0) == CURLUE_OK &&
                 !has_part(url, CURLUPART_USER) && !has_part(url, CURLUPART_QUERY) &&
                 !has_part(url, CURLUPART_FRAGMENT);

    curl_url_cleanup(url);
    return valid ||
           error_set(err, ERROR_INVALID, "the server %s is not usable; write https://HOST:PORT",
                     span_contains(server, "@") ? "with a user in its URL" : QUOTED(server));
}

bool endpoint_open(struct endpoint *endpoint, const struct kubeconfig *config, struct error *err)
{
    endpoint->config = config;
    return read_server(endpoint, err) && credentials_load(&endpoint->credentials, config, err);
}

void headers_add(struct curl_slist **headers, const char *name, const char *value)
{
    SCOPED(buffer_free) struct buffer line = {0};

    buffer_printf(&line, "%s: %s", name, value);
    *headers = must(curl_slist_append(*headers, buffer_text(&line)));
}

static void set_pem(CURL *easy, CURLoption option, const struct buffer *pem)
{
    struct curl_blob blob = {pem->data, pem->length, CURL_BLOB_COPY};

    if (pem->length > 0)
        curl_easy_setopt(easy, option, &blob);
}

static void apply_tls(const struct endpoint *endpoint, CURL *easy)
{
    const struct credentials *credentials = &endpoint->credentials;

    curl_easy_setopt(easy, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
    set_pem(easy, CURLOPT_CAINFO_BLOB, &credentials->authority);
    set_pem(easy, CURLOPT_SSLCERT_BLOB, &credentials->certificate);
    set_pem(easy, CURLOPT_SSLKEY_BLOB, &credentials->key);

    /* Otherwise the system's authorities would be trusted beside the cluster's. */
    if (credentials->authority.length > 0) {
        curl_easy_setopt(easy, CURLOPT_CAINFO, NULL);
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    }
    if (endpoint->config->insecure) {
        curl_easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, 0L);
        curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, 0L);
    }
}

void endpoint_apply(const struct endpoint *endpoint, CURL *easy, const char *path,
                    struct curl_slist **headers)
{
    SCOPED(buffer_free) struct buffer text = {0};

    buffer_printf(&text, "%s%s", buffer_text(&endpoint->base_url), path);
    curl_easy_setopt(easy, CURLOPT_URL, buffer_text(&text));

    /* Plain HTTP is for `kubectl proxy`. Like kubectl, we send no credentials over it. */
    if (!endpoint->tls)
        return;
    apply_tls(endpoint, easy);
    if (endpoint->credentials.token.length > 0) {
        buffer_clear(&text);
        buffer_printf(&text, "Bearer %s", buffer_text(&endpoint->credentials.token));
        headers_add(headers, "Authorization", buffer_text(&text));
    }
}

void endpoint_free(struct endpoint *endpoint)
{
    buffer_free(&endpoint->base_url);
    credentials_free(&endpoint->credentials);
}
