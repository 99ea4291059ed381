/* A view of bytes that someone else owns. It may contain NUL, and need not end in one. The `take`
 * functions use a span as a cursor: they return its first bytes and advance it, never past its
 * end. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/macros.h"

struct span {
    const char *data; /* may be NULL when length is 0 */
    size_t length;
};

struct pair {
    struct span key, value;
};

#define SPAN(literal) ((struct span){"" literal, sizeof(literal) - 1})

/* The two printf arguments of "%.*s". For text that is not trusted, see quote.h. */
#define SPAN_ARGS(span) (int)(span).length, ((span).data ? (span).data : "")

/* NULL gives the empty span. This function and the next are inline so that the compiler can compare
 * against a string literal without a call. */
static inline struct span span_of(const char *text)
{
    return (struct span){text, text ? strlen(text) : 0};
}

static inline bool span_equal(struct span a, struct span b)
{
    return a.length == b.length && (b.length == 0 || memcmp(a.data, b.data, b.length) == 0);
}

static inline bool span_is(struct span span, const char *text)
{
    return span_equal(span, span_of(text));
}

/* A copy that ends in NUL. The caller frees it. */
char *span_copy(struct span span);

int span_compare(struct span a, struct span b);
int span_compare_items(const void *a, const void *b); /* to sort items that begin with a span */
bool span_equal_any_case(struct span a, struct span b);
bool span_is_any_case(struct span span, const char *text);
bool span_starts_with(struct span span, const char *prefix);
bool span_contains(struct span span, const char *text);

/* Without the ASCII white space at both ends. */
struct span span_trim(struct span span);

/* Takes `length` bytes, or all that are left if those are fewer. */
static inline struct span span_take(struct span *rest, size_t length)
{
    struct span taken = {rest->data, MIN(length, rest->length)};

    if (taken.length > 0) {
        rest->data += taken.length;
        rest->length -= taken.length;
    }
    return taken;
}

/* Takes the longest run of bytes that pass `test`. */
struct span span_take_while(struct span *rest, bool (*test)(char));

/* Takes `prefix` if it comes next. */
static inline bool span_take_prefix(struct span *rest, const char *prefix)
{
    struct span after = *rest;

    if (!span_is(span_take(&after, strlen(prefix)), prefix))
        return false;
    *rest = after;
    return true;
}

/* Splits on `separator`, one piece per call, and returns false when none is left. "a,,b," has four
 * pieces, and "" has one. After the last piece `rest->data` is NULL, so a span whose data is NULL
 * has no pieces. */
bool span_take_piece(struct span *rest, char separator, struct span *piece);

/* Parses a number that is all decimal digits and at most INT64_MAX. */
MUST_USE bool span_to_integer(struct span span, int64_t *value);

/* ASCII classes that do not depend on the locale. */
bool is_digit(char c);
bool is_letter(char c);
bool is_space(char c);
bool is_not_space(char c);
char to_lower(char c);
