#include "base/zone.h"

#include <dirent.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/quote.h"

#define DRIFT_ALLOWED (100 * DAY)
#define COVERED_BEFORE (480 * DAY)
#define COVERED_AFTER (3660 * DAY)

enum { FILE_LIMIT = 1024 * 1024 };

/* Appends to `path` its entry of that name, in any letter case. The name must be in the folder's
 * listing and not start with a dot, so it cannot lead out of the database. */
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

/* Replaces the table with one for the years around `now`. On failure the zone is unchanged. */
static bool load_table(struct zone *zone, const char *path, millis now)
{
    SCOPED(buffer_free) struct buffer file = {0};
    millis today = now / DAY * DAY;
    struct offset_table table = {.from = today - COVERED_BEFORE, .until = today + COVERED_AFTER};
    struct error ignored;

    if (!file_read(path, FILE_LIMIT, &file, &ignored) || !tzif_read(buffer_span(&file), &table))
        return false;
    free(zone->table.periods);
    zone->table = table;
    return true;
}

bool zone_open(struct zone *zone, struct span name, struct error *err)
{
    const char *folder = getenv("TZDIR");
    SCOPED(buffer_free) struct buffer path = {0};
    bool found = !span_is_any_case(name, "localtime"); /* which differs between machines */

    *zone = (struct zone){0};
    if (span_is_any_case(name, "UTC"))
        return true;
    buffer_add_text(&path, folder && *folder ? folder : "/usr/share/zoneinfo");
    for (struct span rest = name, part; found && span_take_piece(&rest, '/', &part);)
        found = descend(&path, part);
    if (!found || !load_table(zone, buffer_text(&path), 0))
        return error_set(err, ERROR_INVALID, "%s is not a time zone in this system's tzdata",
                         QUOTED(name));
    zone->path = span_copy(buffer_span(&path));
    return true;
}

void zone_cover(struct zone *zone, millis now)
{
    /* If the file has gone since zone_open, the old table is the best that we have. */
    if (zone->path && llabs(now - (zone->table.from + COVERED_BEFORE)) >= DRIFT_ALLOWED)
        load_table(zone, zone->path, now);
}

/* The index of the first period that starts after the instant. The first period also stands for all
 * earlier times, so this is at least 1. */
static size_t period_after(const struct zone *zone, millis instant)
{
    size_t index = 1;

    while (index < zone->table.count && zone->table.periods[index].start <= instant)
        index++;
    return index;
}

millis zone_offset(const struct zone *zone, millis instant)
{
    return zone->path ? zone->table.periods[period_after(zone, instant) - 1].offset : 0;
}

millis zone_next_change(const struct zone *zone, millis after)
{
    size_t index = period_after(zone, after);

    return index < zone->table.count ? zone->table.periods[index].start : NEVER;
}

void zone_free(struct zone *zone)
{
    free(zone->path);
    free(zone->table.periods);
    *zone = (struct zone){0};
}
