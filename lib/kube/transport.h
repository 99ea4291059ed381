/* Requests to the API server, apart from how they travel. http.h is the real way. */
#pragma once

#include "kube/clock.h"
#include "wire/format.h"

/* The transport copies all of this. */
struct request {
    const char *method, *path, *accept;
    const char *content_type; /* NULL when there is no body */
    struct span body;
    millis idle_timeout; /* the longest silence; nothing else detects a frozen server */
    bool bulk; /* the reply may be long, and a moment's delay in reading it does no harm */
};

struct reply {
    struct error error; /* ERROR_NONE for a success */
    int status;         /* 0 if the server did not answer */
    millis retry_after; /* what the server asked for, or 0 */
    enum wire_format format;
    struct span body; /* empty if it was streamed */
};

/* One request at a time. Embed a zeroed one, and set the callbacks. */
struct call {
    /* Optional, both or neither: streams the body of a success. These must not send. */
    void (*on_start)(struct call *call, enum wire_format format);
    bool (*on_bytes)(struct call *call, struct span bytes, struct error *err);

    /* Once for each request that is not cancelled, and never from inside `send`. */
    void (*on_reply)(struct call *call, const struct reply *reply);

    void *exchange; /* the transport's; NULL while no request is under way */
};

struct transport {
    void (*send)(struct transport *transport, struct call *call, const struct request *request);

    /* Safe at any time, also for an idle call. The server may still carry the request out. */
    void (*cancel)(struct transport *transport, struct call *call);

    /* Breaks off every request that is not a GET. Each gets its reply, with ERROR_STALE. */
    void (*drop_writes)(struct transport *transport);
};

/* What each part that talks to the server is given. */
struct client {
    struct clock *clock;
    struct transport *transport;
    enum wire_format format;
};

/* For a request that the server answers at once. Admission webhooks may take 30 seconds. */
#define REQUEST_TIMEOUT (35 * SECOND)

void client_send(const struct client *client, struct call *call, const struct request *request);
void client_cancel(const struct client *client, struct call *call);
void client_drop_writes(const struct client *client);

/* Makes sense of an HTTP response: sets the reply's status, format, body and error. */
void reply_interpret(struct reply *reply, int status, struct span content_type, struct span body);

/* The error that a Status stands for, such as the one in a watch's ERROR event. */
struct api_status;
void api_status_interpret(const struct api_status *failure, struct error *err);

/* Decodes the body of a successful reply, or else passes its error on. */
MUST_USE bool reply_read(const struct reply *reply, const struct field *fields, void *target,
                         struct arena *arena, struct error *err);
