/* Jobs, locks and interrupts by the rules of docs/jobs.md, on captures written by hand. */
#include "tests/support/harness.h"

enum {
    MUTEX = 0,
    SEMAPHORE = 2,
    STARTED = 0,
    TIME_CAME = 1,
    SIGNALLED = 2,
    SLEEPS = 2,
    WAITS = 3,
};

static struct capture *capture;

#define AT(time, type, ...) capture_record(capture, 0, time, TYPE_##type, NULL, FIELDS(__VA_ARGS__))

static void add_object(uint32_t id, const char *name, unsigned kind)
{
    capture_record(capture, 0, 0, TYPE_OBJECT, name, FIELDS(id, kind));
}

static void add_thread(uint32_t id, const char *name, unsigned priority, unsigned deadline_us)
{
    capture_record(capture, 0, 0, TYPE_THREAD, name, FIELDS(id, priority, 0, 0, 0, 1, deadline_us));
}

static json_t *finish_and_report(const char *command)
{
    capture_end(capture, 100000);
    record_capture(capture);
    return report("%s", command);
}

static void assert_responses(const char *expected)
{
    finish_and_report("jobs");
    assert_string_equal(
        shell("rtscope sql 'SELECT release_ns, response_ns FROM job_list WHERE has_ended' --format "
              "csv | tail -n +2 | tr -d '\\r' | paste -s -d' '"),
        g_strconcat(expected, "\n", NULL));
}

TEST(a_job_that_ends_at_its_deadline_has_met_it)
{
    capture = with_one_thread(1, GHZ);
    add_thread(1, "one", 5, 1);
    AT(10, SLEEP, 100);
    AT(1100, SLEEP, 2000);
    AT(3001, SLEEP, 200000);
    json_t *row = row_at(finish_and_report("jobs"), 0);
    assert_equal(number(row, "jobs"), 2);
    assert_equal(number(row, "missed"), 1);
}

TEST(what_a_new_thread_does_before_its_first_wait_is_no_job)
{
    capture = with_one_thread(1, GHZ);
    add_thread(2, "two", 9, 0);
    AT(10, WAKE, 2, STARTED);
    AT(20, SWITCH, 2);
    AT(500, SLEEP, 600);
    AT(650, SLEEP, 200000);
    assert_responses("600,50");
}

TEST(work_that_was_queued_is_released_when_it_was_posted)
{
    capture = with_one_thread(1, GHZ);
    add_object(1, "work", SEMAPHORE);
    AT(10, WAIT, 1, 0, SEMAPHORE);
    AT(11, SWITCH, 0, WAITS);
    AT(100, RELEASE, 1);
    AT(100, WAKE, 1, SIGNALLED);
    AT(100, TAKE, 1, 0, 1);
    AT(110, SWITCH, 1);
    AT(150, IRQ_ENTER, 7);
    AT(160, RELEASE, 1);
    AT(170, IRQ_EXIT, 0);
    AT(300, TAKE, 1);
    AT(400, WAIT, 1, 0, SEMAPHORE);
    assert_responses("100,200 160,240");
}

TEST(a_sleeper_is_released_when_it_is_woken_early_and_never_before_its_last_job)
{
    capture = with_one_thread(1, GHZ);
    AT(10, SLEEP, 5000);
    AT(11, SWITCH, 0, SLEEPS);
    AT(1000, WAKE, 1, TIME_CAME);
    AT(1010, SWITCH, 1);
    AT(1100, SLEEP, 0);
    AT(1300, SLEEP, 200000);
    assert_responses("1000,100 1100,200");
}

TEST(a_wait_that_times_out_counts)
{
    capture = with_one_thread(1, GHZ);
    add_object(1, "bus", MUTEX);
    AT(10, WAIT, 1, 0, MUTEX, 2);
    AT(510, TIMEOUT, 1);
    json_t *bus = named(finish_and_report("locks"), "bus");
    assert_equal(number(bus, "wait_ns"), 500);
    assert_equal(number(bus, "takes"), 0);
}

static int64_t inversions_with(unsigned intruders_priority)
{
    capture = with_one_thread(1, GHZ);
    add_object(1, "bus", MUTEX);
    add_thread(2, "waiter", 20, 0);
    add_thread(3, "intruder", intruders_priority, 0);
    AT(10, TAKE, 1);
    AT(20, SWITCH, 2);
    AT(30, WAIT, 1, 0, MUTEX, 1);
    AT(40, SWITCH, 3, WAITS);
    AT(50, SWITCH, 1, SLEEPS);
    AT(60, RELEASE, 1);
    AT(60, TAKE, 1, 0, 2);
    return number(named(finish_and_report("locks"), "bus"), "inversions");
}

TEST(only_a_thread_less_urgent_than_the_waiter_makes_an_inversion)
{
    assert_equal(inversions_with(19), 1);
    assert_equal(inversions_with(20), 0);
}

TEST(an_order_of_mutexes_is_seen_after_many_others_were_held_and_let_go)
{
    capture = with_one_thread(1, GHZ);
    add_object(1, "busy", MUTEX);
    add_object(2, "outer", MUTEX);
    add_object(3, "middle", MUTEX);
    add_object(4, "inner", MUTEX);
    uint64_t time = 0;
    for (unsigned round = 0; round < 20; round++) {
        AT(++time, TAKE, 1);
        AT(++time, RELEASE, 1);
    }
    AT(++time, TAKE, 2);
    AT(++time, TAKE, 3);
    AT(++time, RELEASE, 3);
    AT(++time, TAKE, 4);
    AT(++time, RELEASE, 2);
    AT(++time, TAKE, 2);
    finish_and_report("locks");
    assert_contains(shell("rtscope locks"), "deadlock");
}

TEST(a_handler_that_interrupts_only_the_agent_is_not_nested)
{
    capture = with_one_thread(1, GHZ);
    AT(10, AGENT_BEGIN, 0);
    AT(20, IRQ_ENTER, 7);
    AT(30, IRQ_EXIT, 0);
    AT(40, AGENT_END, 0);
    assert_equal(number(row_at(finish_and_report("irqs"), 0), "nested"), 0);
}
