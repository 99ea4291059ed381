/* Reads TZif (RFC 9636), the format of the files in /usr/share/zoneinfo.
 *
 * libc can only switch zones through setenv("TZ"), which races with libcurl's resolver thread. The
 * libraries that open a zone by name cost too much resident memory for this one feature: 1.3 MiB
 * for GLib's GTimeZone, which also cannot tell when the offset next changes, and 5.3 MiB for ICU.
 */
#pragma once

#include "base/time.h"

/* A zone's UTC offsets between two instants. The first period starts at `from`, and each later one
 * has a different offset from the one before it. */
struct offset_table {
    millis from, until;
    struct offset_period {
        millis start, offset;
    } * periods; /* for free() */
    size_t count, capacity;
};

/* Fills an empty table whose `from` and `until` are set. Returns false, and leaves it empty, if
 * `file` is not TZif of version 2 or later, or has an offset that no zone can have. */
MUST_USE bool tzif_read(struct span file, struct offset_table *table);
