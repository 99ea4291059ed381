/* Each *_test.c is a program: it defines add_tests, and harness.c runs them. */
#pragma once

#include <check.h>

#include "policy/policy.h"

void add_tests(TCase *tests);

/* Runs a test once for each row of a table; the row's index is `_i`. */
#define ADD_TABLE(tests, test, rows) tcase_add_loop_test(tests, test, 0, (int)COUNT_OF(rows))

/* The next number below `bound` in a sequence that depends on `state` alone. */
unsigned pick(uint64_t *state, unsigned bound);

millis time_of(const char *rfc3339);

/* Reads "key=value|key=value" into `pairs`, and returns how many there are. */
enum { PAIRS_MAX = 16 };
size_t pairs_of(const char *text, struct pair pairs[PAIRS_MAX]);

/* The policy of a namespace with these annotations, written as for pairs_of, at that time. */
struct policy policy_at(const char *annotations, const char *now);
