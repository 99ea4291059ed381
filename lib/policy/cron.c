#include "policy/cron.h"

#include <time.h>

#include "base/quote.h"

#define BIT(value) (UINT64_C(1) << (value))

enum { SUNDAY_AGAIN = 7, MINUTES_A_DAY = 24 * 60 };

static const char *const month_names[] = {"january",  "february", "march",  "april",     "may",
                                          "june",     "july",     "august", "september", "october",
                                          "november", "december", NULL};
static const char *const day_names[] = {"sunday",   "monday", "tuesday",  "wednesday",
                                        "thursday", "friday", "saturday", NULL};

/* What one of the five fields accepts. */
static const struct field_spec {
    const char *noun;
    int64_t least, most;
    const char *const *names; /* names of the values, starting at `least` */
} field_specs[CRON_FIELDS] = {
    [CRON_MINUTE] = {"minute", 0, 59, NULL},
    [CRON_HOUR] = {"hour", 0, 23, NULL},
    [CRON_DAY] = {"day of the month", 1, 31, NULL},
    [CRON_MONTH] = {"month", 1, 12, month_names},
    [CRON_WEEKDAY] = {"weekday", 0, SUNDAY_AGAIN, day_names},
};

static const struct {
    const char *name, *fields;
} shorthands[] = {
    {"@yearly", "0 0 1 1 *"}, {"@annually", "0 0 1 1 *"}, {"@monthly", "0 0 1 * *"},
    {"@weekly", "0 0 * * 0"}, {"@daily", "0 0 * * *"},    {"@midnight", "0 0 * * *"},
    {"@hourly", "0 * * * *"},
};

static bool is_name(struct span text, const char *name)
{
    char abbreviation[4] = {name[0], name[1], name[2]};

    return span_is_any_case(text, name) || span_is_any_case(text, abbreviation);
}

static MUST_USE bool read_value(const struct field_spec *spec, struct span text, int64_t *value,
                                struct error *err)
{
    for (int64_t i = 0; spec->names && spec->names[i]; i++) {
        if (is_name(text, spec->names[i])) {
            *value = spec->least + i;
            return true;
        }
    }
    if (span_to_integer(text, value) && *value >= spec->least && *value <= spec->most)
        return true;
    return error_set(err, ERROR_INVALID, "the %s %s is not from %d to %d%s", spec->noun,
                     QUOTED(text), (int)spec->least, (int)spec->most,
                     spec->names ? " or a name" : "");
}

static bool is_wildcard(struct span text)
{
    return span_is(text, "*") || span_is(text, "?");
}

/* Reads "*", "5" or "1-5". If a step follows, as in "5/10", the range runs from 5 to the end of the
 * field. */
static MUST_USE bool read_range(const struct field_spec *spec, struct span text, bool stepped,
                                int64_t *first, int64_t *last, struct error *err)
{
    bool weekday = spec == &field_specs[CRON_WEEKDAY];
    struct span rest = text, start = {0};

    *first = spec->least;
    *last = weekday ? SUNDAY_AGAIN - 1 : spec->most;
    if (is_wildcard(text))
        return true;
    span_take_piece(&rest, '-', &start);
    if (!read_value(spec, start, first, err))
        return false;
    if (!rest.data) {
        *last = stepped ? MAX(*first, *last) : *first;
        return true;
    }
    if (!read_value(spec, rest, last, err))
        return false;
    if (weekday && *last == 0 && *first > 0)
        *last = SUNDAY_AGAIN;
    return *first <= *last ||
           error_set(err, ERROR_INVALID, "the range %s runs backwards (split it with a comma)",
                     QUOTED(text));
}

static MUST_USE bool read_field(const struct field_spec *spec, struct span text, uint64_t *allowed,
                                bool *restricted, struct error *err)
{
    *restricted = true;
    for (struct span item, range; span_take_piece(&text, ',', &item);) {
        int64_t first, last, step = 1;

        span_take_piece(&item, '/', &range);
        if (item.data && (!span_to_integer(item, &step) || step < 1 || step > spec->most))
            return error_set(err, ERROR_INVALID, "the step %s is not from 1 to %d", QUOTED(item),
                             (int)spec->most);
        if (!read_range(spec, range, item.data, &first, &last, err))
            return false;
        for (int64_t value = first; value <= last; value += step)
            *allowed |= BIT(spec == &field_specs[CRON_WEEKDAY] ? value % SUNDAY_AGAIN : value);

        /* A wildcard with a step restricts the day, as it does for a Kubernetes CronJob. */
        *restricted &= !is_wildcard(range) || step > 1;
    }
    return true;
}

static bool ever_fires(const struct cron *cron)
{
    static const int longest[] = {0, 31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};

    for (int month = 1; month <= 12; month++) {
        if (cron->allowed[CRON_MONTH] & BIT(month) &&
            __builtin_ctzll(cron->allowed[CRON_DAY]) <= longest[month])
            return true;
    }
    return cron->either_day;
}

static bool expand_shorthand(struct span word, struct span fields[CRON_FIELDS])
{
    for (size_t i = 0; i < COUNT_OF(shorthands); i++) {
        if (span_is_any_case(word, shorthands[i].name)) {
            for (struct span rest = span_of(shorthands[i].fields);
                 span_take_piece(&rest, ' ', fields);)
                fields++;
            return true;
        }
    }
    return false;
}

bool cron_parse(struct cron *cron, const struct span *words, size_t count, struct error *err)
{
    struct span expanded[CRON_FIELDS] = {0};
    bool restricted[CRON_FIELDS];
    struct cron parsed = {0};

    if (count == 1 && expand_shorthand(words[0], expanded))
        words = expanded;
    else if (count != CRON_FIELDS)
        return error_set(err, ERROR_INVALID,
                         "a schedule is five cron fields, or @hourly, @daily, @weekly, @monthly or "
                         "@yearly");
    for (int field = 0; field < CRON_FIELDS; field++) {
        if (!read_field(&field_specs[field], words[field], &parsed.allowed[field],
                        &restricted[field], err))
            return false;
    }
    parsed.either_day = restricted[CRON_DAY] && restricted[CRON_WEEKDAY];
    if (!ever_fires(&parsed))
        return error_set(err, ERROR_INVALID, "that day never comes in those months");
    *cron = parsed;
    return true;
}

static bool matches_day(const struct cron *cron, millis midnight)
{
    time_t seconds = midnight / SECOND;
    struct tm date = {0};

    gmtime_r(&seconds, &date);

    bool day = cron->allowed[CRON_DAY] & BIT(date.tm_mday);
    bool weekday = cron->allowed[CRON_WEEKDAY] & BIT(date.tm_wday);

    return cron->allowed[CRON_MONTH] & BIT(date.tm_mon + 1) &&
           (cron->either_day ? day || weekday : day && weekday);
}

/* The first matching minute of a day that is not before `from`; MINUTES_A_DAY if there is none. */
static millis next_minute(const struct cron *cron, millis from)
{
    for (millis hour = from / 60, minute = from % 60; hour < 24; hour++, minute = 0) {
        uint64_t later = cron->allowed[CRON_MINUTE] >> minute;

        if (cron->allowed[CRON_HOUR] & BIT(hour) && later != 0)
            return hour * 60 + minute + __builtin_ctzll(later);
    }
    return MINUTES_A_DAY;
}

millis cron_next(const struct cron *cron, millis from, millis limit)
{
    millis into_day = (from % DAY + DAY) % DAY;

    for (millis midnight = from - into_day; midnight <= limit; midnight += DAY, into_day = 0) {
        millis minute = next_minute(cron, (into_day + MINUTE - 1) / MINUTE);
        millis start = midnight + minute * MINUTE;

        if (minute < MINUTES_A_DAY && start <= limit && matches_day(cron, midnight))
            return start;
    }
    return NEVER;
}

bool cron_is_hourly(const struct cron *cron)
{
    return cron->allowed[CRON_HOUR] == BIT(24) - 1;
}
