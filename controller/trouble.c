#include "controller/trouble.h"

#include "base/buffer.h"
#include "controller/log.h"

#define REPEAT_AFTER (30 * SECOND)
#define OVER_AFTER (5 * MINUTE) /* longer than any backoff */

struct logged {
    millis quiet_until;
    struct entry entry;
};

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

    buffer_printf(&key, "%s %s %d %d", verb, resource, denied, err->kind);

    struct logged *logged = TABLE_FIND(&troubles->logged, struct logged, buffer_span(&key));

    if (!logged)
        logged = TABLE_ADD(&troubles->logged, struct logged, buffer_span(&key));

    bool due = now >= logged->quiet_until;

    if (due)
        log_warning("request failed", "error", trouble_describe(verb, resource, err).text);
    if (due || denied)
        logged->quiet_until = now + (denied ? OVER_AFTER : REPEAT_AFTER);
}

void troubles_free(struct troubles *troubles)
{
    TABLE_EACH (struct logged, logged, &troubles->logged)
        TABLE_REMOVE(&troubles->logged, logged);
    table_free(&troubles->logged);
}
