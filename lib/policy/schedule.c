#include "policy/schedule.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/quote.h"
#include "base/zone.h"
#include "policy/cron.h"
#include "policy/user_input.h"

#define YEAR (366 * DAY)
#define LONGEST_WAIT (8 * YEAR) /* between two 29ths of February */

/* Limits the work of finding where a run of overlapping windows ends. Searching one day of one
 * window costs 1. This is enough for a week of one-minute windows that start every minute. */
enum { SEARCH_BUDGET = 50000 };

enum { WORD_LIMIT = CRON_FIELDS + 4 };

struct window {
    struct cron cron;
    millis length;
    struct zone zone;
};

struct schedule {
    size_t count;
    struct window windows[WINDOW_LIMIT];
};

/* Returns the number of words, or WORD_LIMIT + 1 if there are too many. */
static size_t split_words(struct span text, struct span words[WORD_LIMIT + 1])
{
    size_t count = 0;

    for (; text.length > 0 && count <= WORD_LIMIT; span_take_while(&text, is_space))
        words[count++] = span_take_while(&text, is_not_space);
    return count;
}

static MUST_USE bool read_window(struct window *window, struct span text, struct error *err)
{
    struct span words[WORD_LIMIT + 1];
    size_t count = split_words(text, words), fields = 0;

    while (fields < count && !span_is_any_case(words[fields], "for"))
        fields++;

    bool zoned = count == fields + 4 && span_is_any_case(words[fields + 2], "in");

    if (count != fields + 2 && !zoned)
        return error_set(err, ERROR_INVALID, "a window is SCHEDULE for DURATION [in ZONE]");
    if (!cron_parse(&window->cron, words, fields, err))
        return false;
    if (!input_duration(words[fields + 1], &window->length) || window->length > YEAR)
        return error_set(err, ERROR_INVALID, "%s is not a duration above zero and up to 366d",
                         QUOTED(words[fields + 1]));
    return !zoned || zone_open(&window->zone, words[fields + 3], err);
}

static MUST_USE bool read_windows(struct schedule *schedule, struct span text, struct error *err)
{
    for (struct span piece; span_take_piece(&text, ';', &piece);) {
        piece = input_trim(piece);
        if (piece.length == 0)
            continue;
        if (schedule->count == WINDOW_LIMIT)
            return error_set(err, ERROR_INVALID, "there are more than %d windows", WINDOW_LIMIT);
        if (!read_window(&schedule->windows[schedule->count++], piece, err))
            return false;
    }
    return schedule->count > 0 || error_set(err, ERROR_INVALID, "there is no window");
}

bool schedule_parse(struct schedule **schedule, struct span text, struct error *err)
{
    struct schedule *parsed = must_alloc(sizeof *parsed);

    if (!read_windows(parsed, text, err)) {
        schedule_free(parsed);
        return false;
    }
    *schedule = parsed;
    return true;
}

/* Whether the local clock has already shown this time once, before it was put back. */
static bool is_repeat(const struct zone *zone, millis instant)
{
    millis earlier = zone_offset(zone, instant - DAY);
    millis shift = earlier - zone_offset(zone, instant);

    return shift > 0 && zone_offset(zone, instant - shift) == earlier;
}

/* The window's first start that is later than `after` and no later than `limit`, or NEVER. It
 * searches one period of constant UTC offset at a time, because within such a period local time is
 * a simple addition. */
static millis next_start(const struct window *window, millis after, millis limit)
{
    const struct zone *zone = &window->zone;
    millis offset = zone_offset(zone, after), change = zone_next_change(zone, after);

    for (millis from = after + 1; from <= limit;) {
        millis local = cron_next(&window->cron, from + offset, MIN(change - 1, limit) + offset);

        if (local != NEVER) {
            if (cron_is_hourly(&window->cron) || !is_repeat(zone, local - offset))
                return local - offset;
            from = local - offset + 1;
        } else if (change > limit) {
            break;
        } else {
            millis next_offset = zone_offset(zone, change);

            /* A start that the clock jumps over happens at the jump. */
            if (cron_next(&window->cron, change + offset, change + next_offset - 1) != NEVER)
                return change;
            from = change;
            offset = next_offset;
            change = zone_next_change(zone, change);
        }
    }
    return NEVER;
}

/* The end of a window that is open at `instant`, or `instant` itself if none is. It looks back
 * twice as far each time, which finds a recent start without visiting every start. */
static millis end_of_window(const struct window *window, millis instant, int64_t *budget)
{
    for (millis span = MINUTE;; span *= 2) {
        millis start = next_start(window, instant - MIN(span, window->length), instant);

        *budget -= 1 + span / DAY;
        if (start != NEVER)
            return start + window->length;
        if (span >= window->length)
            return instant;
    }
}

static millis first_start(const struct schedule *schedule, millis now)
{
    millis first = now + LONGEST_WAIT;

    for (size_t i = 0; i < schedule->count; i++) {
        millis start = next_start(&schedule->windows[i], now, first);

        first = MIN(first, start);
    }
    return first;
}

struct schedule_state schedule_at(struct schedule *schedule, millis now)
{
    int64_t budget = SEARCH_BUDGET;
    millis end = now;

    for (size_t i = 0; i < schedule->count; i++)
        zone_cover(&schedule->windows[i].zone, now);

    /* Move `end` forward for as long as some window is still open at it. */
    for (millis before = NEVER; end != before;) {
        if (budget <= 0 || end > now + YEAR)
            return (struct schedule_state){.open = true, .until = end};
        before = end;
        for (size_t i = 0; i < schedule->count; i++)
            end = end_of_window(&schedule->windows[i], end, &budget);
    }
    if (end > now)
        return (struct schedule_state){.open = true, .until = end, .is_edge = true};
    return (struct schedule_state){.until = first_start(schedule, now), .is_edge = true};
}

void schedule_free(struct schedule *schedule)
{
    for (size_t i = 0; schedule && i < schedule->count; i++)
        zone_free(&schedule->windows[i].zone);
    free(schedule);
}
