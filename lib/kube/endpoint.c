#include "kube/endpoint.h"

#include <arpa/inet.h>

#include "base/alloc.h"
#include "base/quote.h"

static void url_free(CURLU **url)
{
    curl_url_cleanup(*url);
}

/* Appends a part of the URL to `out`, which may be NULL. False if the URL has no such part. */
static bool get_part(CURLU *url, CURLUPart part, struct buffer *out)
{
    char *text = NULL;
    bool present = curl_url_get(url, part, &text, CURLU_DEFAULT_PORT) == CURLUE_OK;

    if (present && out)
        buffer_add_text(out, text);
    curl_free(text);
    return present;
}

static MUST_USE bool read_server(struct endpoint *endpoint, CURLU *url, struct error *err)
{
    struct span server = span_of(endpoint->config->server);

    buffer_printf(&endpoint->server, "%s%.*s", span_contains(server, "://") ? "" : "https://",
                  SPAN_ARGS(server));
    server = buffer_span(&endpoint->server);
    endpoint->tls = span_starts_with(server, "https://");
    if ((endpoint->tls || span_starts_with(server, "http://")) &&
        curl_url_set(url, CURLUPART_URL, server.data, 0) == CURLUE_OK &&
        !get_part(url, CURLUPART_USER, NULL) && !get_part(url, CURLUPART_QUERY, NULL) &&
        !get_part(url, CURLUPART_FRAGMENT, NULL))
        return true;
    return error_set(err, ERROR_INVALID, "the server %s is not usable; write https://HOST:PORT",
                     span_contains(server, "@") ? "with a user in its URL" : QUOTED(server));
}

/* Implements tls-server-name. libcurl verifies a certificate only against the host in the URL, so
 * we put that name in the URL and route the connection to the real address. */
static MUST_USE bool use_server_name(struct endpoint *endpoint, CURLU *url, struct error *err)
{
    const char *name = endpoint->config->tls_server_name;
    SCOPED(buffer_free) struct buffer text = {0};

    if (!name || !endpoint->tls)
        return true;
    get_part(url, CURLUPART_HOST, &endpoint->host_header);
    buffer_add_byte(&endpoint->host_header, ':');
    get_part(url, CURLUPART_PORT, &endpoint->host_header);
    buffer_printf(&text, "::%s", buffer_text(&endpoint->host_header));
    endpoint->route = must(curl_slist_append(NULL, buffer_text(&text)));

    buffer_clear(&text);
    buffer_printf(&text, span_contains(span_of(name), ":") ? "[%s]" : "%s", name);
    return curl_url_set(url, CURLUPART_HOST, buffer_text(&text), 0) == CURLUE_OK ||
           error_set(err, ERROR_INVALID,
                     "tls-server-name %s is not a host name; give the name alone",
                     QUOTED(span_of(name)));
}

/* Without proxy-url, libcurl follows the environment as kubectl does, except for loopback. */
static MUST_USE bool read_proxy(struct endpoint *endpoint, CURLU *url, struct error *err)
{
    struct span proxy = span_of(endpoint->config->proxy_url);
    SCOPED(buffer_free) struct buffer host = {0};
    struct in_addr address;

    get_part(url, CURLUPART_HOST, &host);
    endpoint->direct = span_is(buffer_span(&host), "localhost") ||
                       span_is(buffer_span(&host), "[::1]") ||
                       (inet_pton(AF_INET, buffer_text(&host), &address) == 1 &&
                        ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET);

    /* With socks5h the proxy resolves the server's name, as it does for kubectl. The URL may
     * contain a password, so keep it out of errors. */
    if (span_take_prefix(&proxy, "socks5://"))
        buffer_add_text(&endpoint->proxy, "socks5h://");
    else if (proxy.length > 0 && !span_starts_with(proxy, "http://") &&
             !span_starts_with(proxy, "https://"))
        return error_set(err, ERROR_INVALID,
                         "proxy-url must start with http://, https:// or socks5://");
    buffer_add(&endpoint->proxy, proxy);

    SCOPED(url_free) CURLU *parsed = must(curl_url());

    return proxy.length == 0 ||
           curl_url_set(parsed, CURLUPART_URL, buffer_text(&endpoint->proxy),
                        CURLU_NON_SUPPORT_SCHEME) == CURLUE_OK ||
           error_set(err, ERROR_INVALID,
                     "proxy-url is not a URL; percent-encode any / or @ in its password");
}

bool endpoint_open(struct endpoint *endpoint, const struct kubeconfig *config, struct error *err)
{
    SCOPED(url_free) CURLU *url = must(curl_url());
    struct buffer *base = &endpoint->base_url;

    endpoint->config = config;
    if (!read_server(endpoint, url, err) || !read_proxy(endpoint, url, err) ||
        !use_server_name(endpoint, url, err))
        return false;
    get_part(url, CURLUPART_URL, base);
    while (base->length > 0 && base->data[base->length - 1] == '/')
        base->data[--base->length] = '\0';
    return true;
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

static void apply_tls(const struct endpoint *endpoint, const struct credentials *credentials,
                      CURL *easy)
{
    curl_easy_setopt(easy, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
    set_pem(easy, CURLOPT_CAINFO_BLOB, &credentials->authority);
    set_pem(easy, CURLOPT_SSLCERT_BLOB, &credentials->certificate);
    set_pem(easy, CURLOPT_SSLKEY_BLOB, &credentials->key);

    /* Trust only the cluster's certificate authority, and not the system's as well. */
    if (credentials->authority.length > 0) {
        curl_easy_setopt(easy, CURLOPT_CAINFO, NULL);
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    }
    if (endpoint->config->insecure) {
        curl_easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, 0L);
        curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, 0L);
    }
}

static void apply_route(const struct endpoint *endpoint, CURL *easy, struct curl_slist **headers)
{
    curl_easy_setopt(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    if (endpoint->proxy.length > 0 || endpoint->direct) {
        curl_easy_setopt(easy, CURLOPT_PROXY, buffer_text(&endpoint->proxy));
        curl_easy_setopt(easy, CURLOPT_NOPROXY, "");
    }
    if (endpoint->route) {
        curl_easy_setopt(easy, CURLOPT_CONNECT_TO, endpoint->route);
        headers_add(headers, "Host", buffer_text(&endpoint->host_header));
    }
}

void endpoint_apply(const struct endpoint *endpoint, const struct credentials *credentials,
                    CURL *easy, const char *path, struct curl_slist **headers)
{
    SCOPED(buffer_free) struct buffer text = {0};

    buffer_printf(&text, "%s%s", buffer_text(&endpoint->base_url), path);
    curl_easy_setopt(easy, CURLOPT_URL, buffer_text(&text));
    apply_route(endpoint, easy, headers);
    ARRAY_EACH (const struct pair, header, endpoint->config->impersonation)
        headers_add(headers, header->key.data, header->value.data);

    /* Plain HTTP is for `kubectl proxy`. Like kubectl, we send no credentials over it. */
    if (!endpoint->tls)
        return;
    apply_tls(endpoint, credentials, easy);
    if (credentials->token.length > 0) {
        buffer_clear(&text);
        buffer_printf(&text, "Bearer %s", buffer_text(&credentials->token));
        headers_add(headers, "Authorization", buffer_text(&text));
    }
}

void endpoint_free(struct endpoint *endpoint)
{
    buffer_free(&endpoint->server);
    buffer_free(&endpoint->base_url);
    buffer_free(&endpoint->proxy);
    buffer_free(&endpoint->host_header);
    curl_slist_free_all(endpoint->route);
}
