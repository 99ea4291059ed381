#include "kube/api_error.h"

#include "base/span.h"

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

bool api_error_is_conflict(const struct error *err)
{
    return err->kind == ERROR_STALE || err->kind == ERROR_MISSING;
}

bool api_error_is_throttling(const struct reply *reply)
{
    return reply->status == 429 && !span_contains(span_of(reply->error.text), "admission webhook");
}

bool api_error_is_denial(const struct error *err)
{
    return denied_verb(err).length > 0;
}

bool api_error_is_general(const struct error *err)
{
    return err->kind == ERROR_TRANSIENT || err->kind == ERROR_UNTRUSTED || api_error_is_denial(err);
}

struct error api_error_describe(const char *verb, const char *resource, const struct error *err)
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
