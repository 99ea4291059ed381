#include "controller/trouble.h"

#include "base/buffer.h"
#include "controller/log.h"

#define REPEAT_AFTER (30 * SECOND)
#define OVER_AFTER DAY /* without a denial, if no success is noted sooner */

/* A server that is starting denies everything for a moment, until it has read its roles. */
#define DENIAL_DOUBT (3 * SECOND)
#define NEW_SPELL_AFTER (10 * SECOND)

struct logged {
    millis first, last; /* of this spell of failures */
    millis logged_at, quiet_until;
    struct entry entry;
};

static struct span key_of(struct buffer *key, const char *verb, const char *resource, bool denied,
                          enum error_kind kind)
{
    buffer_printf(key, "%s %s %d %d", verb, resource, denied, kind);
    return buffer_span(key);
}

/* The verb that RBAC's denial names, or nothing if the error is another. Only the message tells a
 * denial from a quota or a webhook: `User "u" cannot create resource "configmaps" in API group`.
 * It need not be the request's own verb, since an apply that creates needs `create` as well. */
static struct span denied_verb(const struct error *err)
{
    struct span rest = span_of(err->text);

    if (err->kind != ERROR_REFUSED)
        return (struct span){0};
    for (; rest.length > 0; span_take(&rest, 1)) {
        if (span_take_prefix(&rest, "\" cannot ")) {
            struct span verb = span_take_while(&rest, is_letter);

            return span_starts_with(rest, " resource \"") ? verb : (struct span){0};
        }
    }
    return (struct span){0};
}

bool trouble_is_general(const struct error *err)
{
    return err->kind == ERROR_TRANSIENT || err->kind == ERROR_UNTRUSTED ||
           denied_verb(err).length > 0;
}

struct error trouble_describe(const char *verb, const char *resource, const struct error *err)
{
    struct error described = *err;
    struct span denied = denied_verb(err);

    if (denied.length > 0)
        error_prefix(&described, "a permission is missing; grant \"%.*s\" on \"%s\"",
                     SPAN_ARGS(denied), resource);
    else
        error_prefix(&described, "cannot %s %s", verb, resource);
    return described;
}

void trouble_report(struct troubles *troubles, millis now, const char *verb, const char *resource,
                    const struct error *err)
{
    SCOPED(buffer_free) struct buffer key = {0};
    bool denied = denied_verb(err).length > 0;
    struct logged *logged = TABLE_FIND(&troubles->logged, struct logged,
                                       key_of(&key, verb, resource, denied, err->kind));

    if (!logged)
        logged = TABLE_ADD(&troubles->logged, struct logged, buffer_span(&key));
    if (logged->last == 0 || now - logged->last > NEW_SPELL_AFTER)
        logged->first = now;
    logged->last = now;

    if (now < logged->quiet_until) {
        if (logged->quiet_until > logged->logged_at + REPEAT_AFTER)
            logged->quiet_until = now + OVER_AFTER;
    } else if (!denied || troubles->impatient || now - logged->first >= DENIAL_DOUBT) {
        log_warning("request failed", "error", trouble_describe(verb, resource, err).text);
        logged->logged_at = now;
        logged->quiet_until = now + (denied ? OVER_AFTER : REPEAT_AFTER);
    }
}

void trouble_note_success(struct troubles *troubles, const char *verb, const char *resource)
{
    SCOPED(buffer_free) struct buffer key = {0};

    if (troubles->logged.count == 0)
        return;

    struct logged *logged = TABLE_FIND(&troubles->logged, struct logged,
                                       key_of(&key, verb, resource, true, ERROR_REFUSED));

    if (logged)
        logged->quiet_until = MIN(logged->quiet_until, logged->logged_at + REPEAT_AFTER);
}

void troubles_free(struct troubles *troubles)
{
    TABLE_EACH (struct logged, logged, &troubles->logged)
        TABLE_REMOVE(&troubles->logged, logged);
    table_free(&troubles->logged);
}
