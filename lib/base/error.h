/* A function that can fail returns a bool, which the caller must check. On failure it fills in the
 * caller's error and leaves its other outputs unchanged. The error's kind tells the caller what to
 * do, and its text is for people. */
#pragma once

#include <stdbool.h>

#include "base/macros.h"

enum error_kind {
    ERROR_NONE,
    ERROR_INVALID,   /* the input is wrong, and trying again will not help */
    ERROR_TRANSIENT, /* try again later */
    ERROR_STALE,     /* our copy is out of date: read it again, then decide again */
    ERROR_MISSING,   /* there is no such thing */
    ERROR_REFUSED,   /* the other side understood, and said no */
    ERROR_UNTRUSTED, /* the other side is not who it should be */
};

struct error {
    enum error_kind kind;
    char text[768];
};

/* Both evaluate to false, so that failing takes one statement: `return error_set(...)`. They are
 * macros so that static analysers, which do not look into variadic functions, can see the false. */
#define error_set(...) (error_format(__VA_ARGS__), false)
#define error_wrap(...) (error_prefix(__VA_ARGS__), false)

void error_format(struct error *err, enum error_kind kind, const char *format, ...) PRINTF(3);

/* Puts "context: " before the text. Callers use it as they pass an error up. */
void error_prefix(struct error *err, const char *format, ...) PRINTF(2);

/* Adds to the end of the text, usually to suggest a fix. */
void error_append(struct error *err, const char *format, ...) PRINTF(2);
