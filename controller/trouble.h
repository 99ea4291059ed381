/* Logs the failures that are about the server or our rights, and not about one object. They hit
 * every request alike, so each is logged once and not once per request. */
#pragma once

#include "base/error.h"
#include "base/table.h"
#include "base/time.h"

/* A zeroed one has logged nothing. */
struct troubles {
    struct table logged;
    bool impatient; /* log a denial at once: the run will not last to see whether it passes */
};

/* Whether the error is of that kind. */
bool trouble_is_general(const struct error *err);

/* The error with what was being done, and the permission to grant if one is missing. */
struct error trouble_describe(const char *verb, const char *resource, const struct error *err);

/* A missing permission is logged once for as long as it lasts; anything else twice a minute. */
void trouble_report(struct troubles *troubles, millis now, const char *verb, const char *resource,
                    const struct error *err);

/* The permission is there now, so its next absence is news. */
void trouble_note_success(struct troubles *troubles, const char *verb, const char *resource);

void troubles_free(struct troubles *troubles);
