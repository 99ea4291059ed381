/* What a failed request says about its cause. */
#pragma once

#include "kube/transport.h"

/* Whether the request lost a race: the object has changed, or is gone. That is no fault. */
bool api_error_is_conflict(const struct error *err);

/* Whether the server asks us to slow down. A webhook can answer 429 too, but it does not speak for
 * the server, and must not slow the writes to other namespaces. */
bool api_error_is_throttling(const struct reply *reply);

/* Whether RBAC refused the request. */
bool api_error_is_denial(const struct error *err);

/* Whether the cause is the server, the connection or our permissions. Such an error hits all
 * requests alike, and says nothing about the object that this one was for. */
bool api_error_is_general(const struct error *err);

/* The error with what was being done, and with the permission to grant if one is missing. */
struct error api_error_describe(const char *verb, const char *resource, const struct error *err);
