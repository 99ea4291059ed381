#include "base/time.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

enum { NANOS_PER_MILLI = 1000000 };

static const struct {
    const char *name;
    int64_t nanos;
} units[] = {
    {"ns", 1},
    {"us", 1000},
    {"\u00b5s", 1000},
    {"\u03bcs", 1000},
    {"ms", 1000000},
    {"s", 1000000000},
    {"m", 60000000000},
    {"h", 3600000000000},
    {"d", 86400000000000}, /* last, since Go does not have it */
};

/* `digits` after a decimal point, times `unit`, rounded down. */
static int64_t fraction_of(struct span digits, int64_t unit)
{
    int64_t value = 0;

    for (size_t i = digits.length; i-- > 0;)
        value = (value + (digits.data[i] - '0') * unit) / 10;
    return value;
}

static bool is_unit_byte(char c)
{
    return !is_digit(c) && c != '.';
}

/* Takes one number with its unit, and adds it to `nanos`. */
static bool take_term(struct span *rest, size_t unit_count, int128 *nanos)
{
    struct span whole = span_take_while(rest, is_digit);
    struct span fraction = span_take_prefix(rest, ".") ? span_take_while(rest, is_digit) : SPAN("");
    struct span unit = span_take_while(rest, is_unit_byte);
    int64_t count = 0;

    if (whole.length == 0 && fraction.length == 0)
        return false;
    if (whole.length > 0 && !span_to_integer(whole, &count))
        return false;
    for (size_t i = 0; i < unit_count; i++) {
        if (span_is(unit, units[i].name)) {
            *nanos += (int128)count * units[i].nanos + fraction_of(fraction, units[i].nanos);
            return *nanos <= INT64_MAX;
        }
    }
    return false;
}

static bool parse_with(struct span text, size_t unit_count, millis *duration)
{
    bool negative = span_take_prefix(&text, "-");
    int128 nanos = 0;

    if (!negative)
        span_take_prefix(&text, "+");
    if (!span_is(text, "0")) {
        do {
            if (!take_term(&text, unit_count, &nanos))
                return false;
        } while (text.length > 0);
    }
    *duration = (millis)((nanos + NANOS_PER_MILLI - 1) / NANOS_PER_MILLI) * (negative ? -1 : 1);
    return true;
}

bool duration_parse(struct span text, millis *duration)
{
    return parse_with(text, COUNT_OF(units) - 1, duration);
}

bool duration_parse_with_days(struct span text, millis *duration)
{
    return parse_with(text, COUNT_OF(units), duration);
}

struct time_text duration_format(millis duration)
{
    static const struct {
        const char *name;
        millis size;
    } parts[] = {{"h", HOUR}, {"m", MINUTE}, {"s", SECOND}, {"ms", 1}};
    struct time_text out = {"0s"};
    size_t used = 0;

    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (duration >= parts[i].size)
            used += (size_t)snprintf(out.text + used, sizeof out.text - used, "%" PRId64 "%s",
                                     duration / parts[i].size, parts[i].name);
        duration %= parts[i].size;
    }
    return out;
}

/* Takes `before`, then exactly `width` digits whose value is at most `limit`. */
static bool take_number(struct span *rest, const char *before, size_t width, int limit, int *value)
{
    int64_t number;

    if (!span_take_prefix(rest, before) || rest->length < width ||
        !span_to_integer(span_take(rest, width), &number) || number > limit)
        return false;
    *value = (int)number;
    return true;
}

static bool take_date(struct span *rest, millis *midnight)
{
    int year, month, day;

    if (!take_number(rest, "", 4, 9999, &year) || !take_number(rest, "-", 2, 12, &month) ||
        !take_number(rest, "-", 2, 31, &day))
        return false;

    struct tm date = {.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day};

    *midnight = timegm(&date) * SECOND;
    return date.tm_mon == month - 1; /* timegm turns 30 February into a day of March */
}

static bool take_hours_and_minutes(struct span *rest, millis *duration)
{
    int hours, minutes;

    if (!take_number(rest, "", 2, 23, &hours) || !take_number(rest, ":", 2, 59, &minutes))
        return false;
    *duration = hours * HOUR + minutes * MINUTE;
    return true;
}

static bool take_offset(struct span *rest, millis *offset)
{
    *offset = 0;
    if (span_take_prefix(rest, "Z") || span_take_prefix(rest, "z"))
        return true;

    bool west = span_take_prefix(rest, "-");

    if ((!west && !span_take_prefix(rest, "+")) || !take_hours_and_minutes(rest, offset))
        return false;
    *offset *= west ? -1 : 1;
    return true;
}

bool date_parse(struct span text, millis *instant)
{
    millis midnight;

    if (!take_date(&text, &midnight) || text.length > 0)
        return false;
    *instant = midnight;
    return true;
}

bool time_parse(struct span text, millis *instant)
{
    millis midnight, clock, offset, fraction = 0;
    int seconds;

    if (!take_date(&text, &midnight))
        return false;

    struct span separator = span_take(&text, 1);

    if ((!span_is_any_case(separator, "T") && !span_is(separator, " ")) ||
        !take_hours_and_minutes(&text, &clock) || !take_number(&text, ":", 2, 60, &seconds))
        return false;
    if (span_take_prefix(&text, ".")) {
        struct span digits = span_take_while(&text, is_digit);

        if (digits.length == 0)
            return false;
        fraction = fraction_of(digits, SECOND);
    }
    if (!take_offset(&text, &offset) || text.length > 0)
        return false;
    *instant = midnight + clock + seconds * SECOND + fraction - offset;
    return true;
}

struct time_text time_format(millis instant)
{
    /* The years 0000 to 9999. With its offset, a time that someone typed can lie outside them. */
    const time_t first = -62167219200, last = 253402300799;
    time_t seconds = MAX(first, MIN(instant / SECOND, last));
    struct time_text out = {""};
    struct tm utc;

    if (gmtime_r(&seconds, &utc))
        strftime(out.text, sizeof out.text, "%04Y-%m-%dT%H:%M:%SZ", &utc);
    return out;
}
