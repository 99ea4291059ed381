#include "policy/user_input.h"

#include <string.h>

#include "base/buffer.h"

static const char *const wrappers[] = {
    "\"", "'", "`", "\\\"", "\u2018", "\u2019", "\u201c", "\u201d", "\u00a0" /* no-break space */,
};

static bool take_suffix(struct span *text, const char *suffix)
{
    size_t length = strlen(suffix);

    if (text->length < length || memcmp(text->data + text->length - length, suffix, length) != 0)
        return false;
    text->length -= length;
    return true;
}

struct span input_trim(struct span value)
{
    for (size_t before = SIZE_MAX; value.length < before;) {
        before = value.length;
        value = span_trim(value);

        /* Try the list backwards, so that an escaped quote is removed together with its
         * backslash. */
        for (size_t i = COUNT_OF(wrappers); i-- > 0;) {
            if (span_take_prefix(&value, wrappers[i]) || take_suffix(&value, wrappers[i]))
                break;
        }
    }
    return value;
}

static bool is_one_of(struct span value, const char *a, const char *b, const char *c)
{
    value = input_trim(value);
    return span_is_any_case(value, a) || span_is_any_case(value, b) || span_is_any_case(value, c);
}

bool input_is_on(struct span value)
{
    return is_one_of(value, "true", "yes", "on");
}

bool input_is_off(struct span value)
{
    return is_one_of(value, "false", "no", "off");
}

bool input_duration(struct span value, millis *duration)
{
    SCOPED(buffer_free) struct buffer lower = {0};
    millis parsed;

    value = input_trim(value);
    for (size_t i = 0; i < value.length; i++)
        buffer_add_byte(&lower, to_lower(value.data[i]));
    if (!duration_parse_with_days(buffer_span(&lower), &parsed) || parsed <= 0)
        return false;
    *duration = parsed;
    return true;
}

bool input_selector(struct span value, struct holdfast_selector **selector, struct error *err)
{
    if (value.length > SELECTOR_LIMIT)
        return error_set(err, ERROR_INVALID, "it is longer than %d bytes", SELECTOR_LIMIT);
    value = input_trim(value);

    struct holdfast_selector *parsed =
        holdfast_selector_parse(value.data, value.length, err->text, sizeof err->text);

    err->kind = ERROR_INVALID;
    if (!parsed)
        return false;
    if (holdfast_selector_is_empty(parsed)) {
        holdfast_selector_free(parsed);
        return error_set(err, ERROR_INVALID, "it can never match");
    }
    *selector = parsed;
    return true;
}
