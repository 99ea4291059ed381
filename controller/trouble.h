/* Logs the failures that are about the server or our rights, and not about one object. They hit
 * every request alike, so each is logged once and not once per request. */
#pragma once

#include "base/error.h"
#include "base/table.h"
#include "base/time.h"

/* A zeroed one has logged nothing. */
struct troubles {
    struct table logged;
};

/* Whether the error is of that kind. */
bool trouble_is_general(const struct error *err);

/* The error with what was being done, and the permission to grant if one is missing. */
struct error trouble_describe(const char *verb, const char *resource, const struct error *err);

/* A missing permission is logged once for as long as it lasts; anything else twice a minute. */
void trouble_report(struct troubles *troubles, millis now, const char *verb, const char *resource,
                    const struct error *err);

void troubles_free(struct troubles *troubles);
