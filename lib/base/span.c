#include "base/span.h"

#include <string.h>

#include "base/alloc.h"

char *span_copy(struct span span)
{
    char *copy = must_alloc(span.length + 1);

    if (span.length > 0)
        memcpy(copy, span.data, span.length);
    return copy;
}

int span_compare(struct span a, struct span b)
{
    size_t shared = MIN(a.length, b.length);
    int order = shared > 0 ? memcmp(a.data, b.data, shared) : 0;

    return order != 0 ? order : (a.length > b.length) - (a.length < b.length);
}

int span_compare_items(const void *a, const void *b)
{
    return span_compare(*(const struct span *)a, *(const struct span *)b);
}

bool span_equal_any_case(struct span a, struct span b)
{
    if (a.length != b.length)
        return false;
    for (size_t i = 0; i < a.length; i++) {
        if (to_lower(a.data[i]) != to_lower(b.data[i]))
            return false;
    }
    return true;
}

bool span_is_any_case(struct span span, const char *text)
{
    return span_equal_any_case(span, span_of(text));
}

bool span_starts_with(struct span span, const char *prefix)
{
    return span_take_prefix(&span, prefix);
}

bool span_contains(struct span span, const char *text)
{
    return span.length > 0 && memmem(span.data, span.length, text, strlen(text));
}

struct span span_trim(struct span span)
{
    span_take_while(&span, is_space);
    while (span.length > 0 && is_space(span.data[span.length - 1]))
        span.length--;
    return span;
}

struct span span_take_while(struct span *rest, bool (*test)(char))
{
    size_t length = 0;

    while (length < rest->length && test(rest->data[length]))
        length++;
    return span_take(rest, length);
}

bool span_take_piece(struct span *rest, char separator, struct span *piece)
{
    if (!rest->data)
        return false;

    const char *found = memchr(rest->data, separator, rest->length);

    if (found) {
        *piece = span_take(rest, (size_t)(found - rest->data));
        span_take(rest, 1);
    } else {
        *piece = *rest;
        *rest = (struct span){0};
    }
    return true;
}

bool span_to_integer(struct span span, int64_t *value)
{
    int64_t sum = 0;

    for (size_t i = 0; i < span.length; i++) {
        if (!is_digit(span.data[i]) || __builtin_mul_overflow(sum, 10, &sum) ||
            __builtin_add_overflow(sum, span.data[i] - '0', &sum))
            return false;
    }
    if (span.length == 0)
        return false;
    *value = sum;
    return true;
}

bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

bool is_letter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

bool is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

bool is_not_space(char c)
{
    return !is_space(c);
}

char to_lower(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}
