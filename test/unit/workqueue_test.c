#include <string.h>

#include "harness.h"
#include "kube/workqueue.h"

enum { LANES = 6, JOBS = 200 };

static struct clock clock_;
static struct workqueue queue;
static struct lane lanes[LANES];
static struct job jobs[JOBS];
static size_t job_count;
static char started[JOBS + 1]; /* a letter for the lane of each job, in order */

static bool start(struct job *job)
{
    started[strlen(started)] = (char)('a' + (job->lane - lanes));
    return true;
}

static void add(int lane, enum priority priority, int count)
{
    for (; count > 0; count--, job_count++) {
        jobs[job_count] = (struct job){.lane = &lanes[lane - 'a'], .start = start};
        workqueue_schedule(&queue, &jobs[job_count], priority, 0);
    }
}

/* Every job ends in the millisecond after it starts. */
static void run_for(millis duration)
{
    for (millis end = clock_.now + duration; clock_.now < end; clock_.now++) {
        clock_run(&clock_);
        for (size_t i = 0; i < job_count; i++) {
            if (jobs[i].running)
                workqueue_remove(&queue, &jobs[i]);
        }
    }
}

/* No job ends. */
static void hang_for(millis duration)
{
    for (millis end = clock_.now + duration; clock_.now < end; clock_.now++)
        clock_run(&clock_);
}

START_TEST(priorities_go_in_order_and_lanes_take_turns)
{
    workqueue_init(&queue, &clock_, 10);
    add('d', PRIORITY_LOW, 2);
    add('a', PRIORITY_NORMAL, 4);
    add('b', PRIORITY_NORMAL, 2);
    add('c', PRIORITY_URGENT, 1);
    run_for(SECOND);
    ck_assert_str_eq(started, "cababaadd");
}
END_TEST

START_TEST(no_priority_starves)
{
    workqueue_init(&queue, &clock_, 10);
    add('a', PRIORITY_URGENT, 100);
    add('b', PRIORITY_NORMAL, 10);
    add('c', PRIORITY_LOW, 10);
    run_for(4200);
    ck_assert_str_eq(started, "aaaaaaaaaaaaaaaaaaacbaaaaaaaaaaaaaaaaaacab");
}
END_TEST

START_TEST(the_rate_is_kept)
{
    workqueue_init(&queue, &clock_, 50);
    run_for(10 * SECOND);
    add('a', PRIORITY_NORMAL, JOBS);
    run_for(2 * SECOND + 10);
    ck_assert_uint_eq(strlen(started), 5 + 100);
}
END_TEST

START_TEST(lanes_that_hang_leave_room_for_another)
{
    workqueue_init(&queue, &clock_, 0);
    for (int lane = 'a'; lane < 'f'; lane++) {
        add(lane, PRIORITY_URGENT, 30);
        hang_for(SECOND);
    }
    add('f', PRIORITY_LOW, 1);
    hang_for(1);
    ck_assert_str_eq(started, "aaaaaaaabbbbbbbbccccccccddddeef");
}
END_TEST

START_TEST(slots_warm_up_one_by_one_and_cool_down)
{
    workqueue_init(&queue, &clock_, 0);
    add('a', PRIORITY_NORMAL, 3);
    hang_for(20);
    ck_assert_str_eq(started, "a");
    hang_for(21);
    ck_assert_str_eq(started, "aaa");

    run_for(SECOND);
    add('b', PRIORITY_NORMAL, 5);
    hang_for(1);
    ck_assert_str_eq(started, "aaabbbb");

    run_for(MINUTE);
    add('c', PRIORITY_NORMAL, 3);
    hang_for(1);
    ck_assert_str_eq(started, "aaabbbbbc");
}
END_TEST

START_TEST(a_backlog_leaves_slots_for_what_is_urgent)
{
    workqueue_init(&queue, &clock_, 200);
    add('a', PRIORITY_NORMAL, 20);
    hang_for(SECOND);
    ck_assert_str_eq(started, "aaa");
    add('a', PRIORITY_URGENT, 20);
    hang_for(SECOND);
    ck_assert_str_eq(started, "aaaaaaaa");

    add('b', PRIORITY_URGENT, 4);
    add('b', PRIORITY_NORMAL, 20);
    hang_for(SECOND);
    ck_assert_uint_eq(lanes[1].running, 4 + 3);
}
END_TEST

START_TEST(a_job_that_is_taken_out_does_not_start)
{
    workqueue_init(&queue, &clock_, 0);
    add('a', PRIORITY_NORMAL, 1);
    add('b', PRIORITY_NORMAL, 1);
    workqueue_remove(&queue, &jobs[0]);
    workqueue_schedule(&queue, &jobs[1], PRIORITY_URGENT, 0);
    run_for(10);
    ck_assert_str_eq(started, "b");
}
END_TEST

START_TEST(a_job_waits_for_its_time)
{
    workqueue_init(&queue, &clock_, 0);
    add('a', PRIORITY_NORMAL, 1);
    add('b', PRIORITY_NORMAL, 1);
    workqueue_schedule(&queue, &jobs[0], PRIORITY_NORMAL, 200);
    workqueue_schedule(&queue, &jobs[1], PRIORITY_NORMAL, 100);
    run_for(100);
    ck_assert_str_eq(started, "");
    run_for(100);
    ck_assert_str_eq(started, "b");
    run_for(1);
    ck_assert_str_eq(started, "ba");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_job_waits_for_its_time);
    tcase_add_test(tests, priorities_go_in_order_and_lanes_take_turns);
    tcase_add_test(tests, no_priority_starves);
    tcase_add_test(tests, the_rate_is_kept);
    tcase_add_test(tests, lanes_that_hang_leave_room_for_another);
    tcase_add_test(tests, slots_warm_up_one_by_one_and_cool_down);
    tcase_add_test(tests, a_backlog_leaves_slots_for_what_is_urgent);
    tcase_add_test(tests, a_job_that_is_taken_out_does_not_start);
}
