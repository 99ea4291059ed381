/* The input is an RFC 3339 time on its first line, and then the windows. */
#include "fuzz.h"
#include "policy/schedule.h"

void fuzz(struct span input)
{
    struct schedule *schedule;
    struct span line = {0};
    struct error err;
    millis now;

    span_take_piece(&input, '\n', &line);
    if (!time_parse(line, &now) || now < 0 || !schedule_parse(&schedule, input, &err))
        return;

    struct schedule_state state = schedule_at(schedule, now);

    assert(state.until > now);
    assert(schedule_at(schedule, now + (state.until - now) / 2).open == state.open);
    assert(schedule_at(schedule, state.until - 1).open == state.open);
    assert(!state.is_edge || schedule_at(schedule, state.until).open != state.open);
    schedule_free(schedule);
}
