/* A fallible function returns a bool that must be used, fills the caller's error, and changes its
 * outputs only on success. The kind tells the caller what to do; the text is for people. */
#pragma once

#include <stdbool.h>

#include "base/macros.h"

enum error_kind {
    ERROR_NONE,
    ERROR_INVALID,   /* the input is wrong, and trying again will not help */
    ERROR_TRANSIENT, /* try again later */
    ERROR_STALE,     /* our view is out of date: look again, then decide again */
    ERROR_MISSING,   /* there is no such thing */
    ERROR_REFUSED,   /* the other side understood, and said no */
    ERROR_UNTRUSTED, /* the other side is not who it should be */
};

struct error {
    enum error_kind kind;
    char text[768];
};

/* Both return false, so that a failure is one statement: `return error_set(...)`. The macros show
 * that result to static analysers, which do not look into variadic functions. */
#define error_set(...) (error_format(__VA_ARGS__), false)
#define error_wrap(...) (error_prefix(__VA_ARGS__), false)

void error_format(struct error *err, enum error_kind kind, const char *format, ...) PRINTF(3);

/* Puts "context: " before the text, as the error goes up. */
void error_prefix(struct error *err, const char *format, ...) PRINTF(2);

/* Adds to the end of the text, typically the fix. */
void error_append(struct error *err, const char *format, ...) PRINTF(2);
