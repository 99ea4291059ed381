#include "base/zone.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/alloc.h"
#include "base/quote.h"

#define DRIFT_ALLOWED (100 * DAY)
#define COVERED_BEFORE (480 * DAY)
#define COVERED_AFTER (3660 * DAY)
#define PROBE_STEP (4 * DAY) /* no zone changes its offset and changes it back sooner */

/* Appends the folder's entry of that name. Only what a listing gives can be reached, so a name
 * cannot lead out of the database. */
static bool descend(struct buffer *path, struct span name)
{
    DIR *folder = opendir(buffer_text(path));
    bool found = false;

    for (const struct dirent *entry; folder && !found && (entry = readdir(folder));) {
        found = entry->d_name[0] != '.' && span_is_any_case(name, entry->d_name);
        if (found)
            buffer_printf(path, "/%s", entry->d_name);
    }
    if (folder)
        closedir(folder);
    return found;
}

/* libc takes anything else for UTC, and says nothing. */
static bool is_zone_file(const char *path)
{
    FILE *file = fopen(path, "re");
    char magic[4];

    if (!file)
        return false;

    size_t length = fread(magic, 1, sizeof magic, file);

    fclose(file);
    return span_is((struct span){magic, length}, "TZif");
}

bool zone_open(struct zone *zone, struct span name, struct error *err)
{
    const char *folder = getenv("TZDIR");
    SCOPED(buffer_free) struct buffer path = {0};
    bool found =
        !span_is_any_case(name, "localtime"); /* that one differs from machine to machine */

    if (span_is_any_case(name, "UTC")) {
        *zone = (struct zone){0};
        return true;
    }
    buffer_add_text(&path, folder && *folder ? folder : "/usr/share/zoneinfo");
    for (struct span rest = name, part; found && span_take_piece(&rest, '/', &part);)
        found = descend(&path, part);
    if (!found || !is_zone_file(buffer_text(&path)))
        return error_set(err, ERROR_INVALID, "%s is not a time zone in this system's tzdata",
                         QUOTED(name));
    *zone = (struct zone){.path = span_copy(buffer_span(&path))};
    return true;
}

static millis libc_offset(millis instant)
{
    time_t seconds = instant / SECOND;
    struct tm local = {0};

    localtime_r(&seconds, &local);
    return local.tm_gmtoff * SECOND;
}

/* The first second after `before`, and at most `after`, with another offset than `before` has. */
static millis find_change(millis before, millis after)
{
    millis offset = libc_offset(before);

    while (after - before > SECOND) {
        millis middle = before + (after - before) / (2 * SECOND) * SECOND;

        *(libc_offset(middle) == offset ? &before : &after) = middle;
    }
    return after;
}

static void add_period(struct zone *zone, millis start)
{
    zone->periods =
        must_grow(zone->periods, &zone->capacity, zone->count + 1, sizeof *zone->periods);
    zone->periods[zone->count++] = (struct zone_period){start, libc_offset(start)};
}

static void set_libc_zone(const char *name)
{
    if (name)
        setenv("TZ", name, 1);
    else
        unsetenv("TZ");
    tzset();
}

void zone_cover(struct zone *zone, millis now)
{
    if (!zone->path || (zone->count > 0 && llabs(now - zone->centre) < DRIFT_ALLOWED))
        return;

    const char *current = getenv("TZ");
    SCOPED(text_free) char *saved = current ? span_copy(span_of(current)) : NULL;

    set_libc_zone(zone->path);
    zone->centre = now / DAY * DAY;
    zone->count = 0;
    add_period(zone, zone->centre - COVERED_BEFORE);
    for (millis at = zone->centre - COVERED_BEFORE; at < zone->centre + COVERED_AFTER;
         at += PROBE_STEP) {
        if (libc_offset(at + PROBE_STEP) != zone->periods[zone->count - 1].offset)
            add_period(zone, find_change(at, at + PROBE_STEP));
    }
    set_libc_zone(saved);
}

/* The index of the first period that starts after the instant, the very first aside. */
static size_t period_after(const struct zone *zone, millis instant)
{
    size_t index = 1;

    while (index < zone->count && zone->periods[index].start <= instant)
        index++;
    return index;
}

millis zone_offset(const struct zone *zone, millis instant)
{
    return zone->count > 0 ? zone->periods[period_after(zone, instant) - 1].offset : 0;
}

millis zone_next_change(const struct zone *zone, millis after)
{
    size_t index = period_after(zone, after);

    return index < zone->count ? zone->periods[index].start : NEVER;
}

void zone_free(struct zone *zone)
{
    free(zone->path);
    free(zone->periods);
    *zone = (struct zone){0};
}
