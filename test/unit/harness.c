#include "harness.h"

#include <errno.h>
#include <stdlib.h>

unsigned pick(uint64_t *state, unsigned bound)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(*state >> 33) % bound;
}

millis time_of(const char *rfc3339)
{
    millis instant = 0;

    ck_assert_msg(time_parse(span_of(rfc3339), &instant), "not a time: %s", rfc3339);
    return instant;
}

size_t pairs_of(const char *text, struct pair pairs[PAIRS_MAX])
{
    struct span rest = span_of(text), piece;
    size_t count = 0;

    while (rest.length > 0 && span_take_piece(&rest, '|', &piece)) {
        ck_assert_uint_lt(count, PAIRS_MAX);
        span_take_piece(&piece, '=', &pairs[count].key);
        pairs[count++].value = piece;
    }
    return count;
}

struct policy policy_at(const char *annotations, const char *now)
{
    struct pair pairs[PAIRS_MAX];
    size_t count = pairs_of(annotations, pairs);
    struct policy policy =
        policy_read(&(struct namespace_view){.annotations = pairs, .annotation_count = count});

    policy_advance(&policy, time_of(now));
    return policy;
}

int main(void)
{
    Suite *suite = suite_create(program_invocation_short_name);
    TCase *tests = tcase_create("all");

    tcase_set_timeout(tests, 300); /* for a hang; no test is timed */
    add_tests(tests);
    suite_add_tcase(suite, tests);

    SRunner *runner = srunner_create(suite);

    srunner_run_all(runner, CK_ENV);

    bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;

    srunner_free(runner);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
