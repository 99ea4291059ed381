#include "metrics/listener.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/quote.h"
#include "controller/log.h"

bool listen_address_parse(const char *text, struct listen_address *address, struct error *err)
{
    const char *colon = strrchr(text, ':');
    struct span host = {text, colon ? (size_t)(colon - text) : 0};
    bool bracketed = host.length > 2 && text[0] == '[' && text[host.length - 1] == ']';
    int64_t port;

    if (bracketed)
        host = (struct span){text + 1, host.length - 2};
    if (!colon || !span_to_integer(span_of(colon + 1), &port) || port > UINT16_MAX ||
        host.length >= sizeof address->host || (!bracketed && span_contains(host, ":")))
        return error_set(err, ERROR_INVALID,
                         "use HOST:PORT, such as 127.0.0.1:8080, [::1]:8080, or :8080 for every "
                         "interface");
    snprintf(address->host, sizeof address->host, "%.*s", SPAN_ARGS(host));
    snprintf(address->port, sizeof address->port, "%d", (int)port);
    return true;
}

/* Returns -1, with errno set, on failure. */
static int listen_on(const struct addrinfo *choice)
{
    int fd = socket(choice->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    if (fd < 0)
        return -1;
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (choice->ai_family == AF_INET6)
        setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
    if (bind(fd, choice->ai_addr, choice->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0)
        return fd;

    int cause = errno;

    close(fd);
    errno = cause;
    return -1;
}

/* Of a name's addresses IPv4 goes first, which is where a client looks for "localhost". */
static MUST_USE bool open_host(const char *host, const char *port, int *fd, struct error *err)
{
    struct addrinfo hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM}, *choices;
    int failure = getaddrinfo(host, port, &hints, &choices);

    if (failure != 0)
        return error_set(err, ERROR_INVALID, "%s", gai_strerror(failure));

    const struct addrinfo *choice = choices;

    while (choice->ai_family != AF_INET && choice->ai_next)
        choice = choice->ai_next;
    *fd = listen_on(choice);
    if (*fd < 0)
        error_format(err, errno == EAFNOSUPPORT ? ERROR_MISSING : ERROR_INVALID, "%s",
                     strerror(errno));
    freeaddrinfo(choices);
    return *fd >= 0;
}

static void log_address(int fd)
{
    struct sockaddr_storage bound;
    socklen_t length = sizeof bound;
    struct listen_address address;

    if (getsockname(fd, (struct sockaddr *)&bound, &length) == 0 &&
        getnameinfo((struct sockaddr *)&bound, length, address.host, sizeof address.host,
                    address.port, sizeof address.port, NI_NUMERICHOST | NI_NUMERICSERV) == 0)
        log_info("listening", "host", address.host, "port", address.port);
}

bool listener_open(const struct listen_address *address, int *fd, struct error *err)
{
    bool anywhere = address->host[0] == '\0';

    /* "::" takes IPv4 too, unless the kernel has no IPv6 at all. */
    if (!open_host(anywhere ? "::" : address->host, address->port, fd, err) &&
        !(anywhere && err->kind == ERROR_MISSING && open_host("0.0.0.0", address->port, fd, err))) {
        error_append(err, "; give --listen another address");
        return error_wrap(err, "cannot listen on port %s of %s", address->port,
                          anywhere ? "every interface" : QUOTED(span_of(address->host)));
    }
    log_address(*fd);
    return true;
}
