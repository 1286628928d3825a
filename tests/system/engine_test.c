/* The time model, on captures written by hand. The clock ticks each nanosecond unless a test says.
 */
#include "tests/support/harness.h"

TEST(a_thread_whose_second_core_reports_first_has_one_stack)
{
    struct capture *capture = with_one_thread(2, GHZ);
    capture_switch(capture, 1, 300, 1);
    capture_return(capture, 1, 350);
    capture_return(capture, 1, 400);
    capture_send(capture, 1);
    capture_enter(capture, 0, 100, 1);
    capture_enter(capture, 0, 120, 2);
    capture_switch(capture, 0, 200, 0);
    capture_end(capture, 400);
    record_capture(capture);
    assert_equal(of_function(2, "total_ns"), 130);
    assert_equal(of_function(2, "wall_ns"), 230);
    assert_equal(of_function(1, "self_ns"), 70);
    assert_equal(number(named(report("threads"), "one"), "migrations"), 1);
    assert_equal(number(named(report("functions --core 1"), name_of(2)), "self_ns"), 50);
}

TEST(a_thread_that_moves_within_one_tick_is_never_on_two_cores)
{
    struct capture *capture = new_capture(2, 1000000);
    capture_start(capture, 0);
    capture_new_thread(capture, 1, 0, 1, "one");
    capture_switch(capture, 1, 1, 1);
    capture_enter(capture, 1, 5, 1);
    capture_switch(capture, 1, 5, 0);
    capture_switch(capture, 0, 5, 1);
    capture_enter(capture, 0, 5, 2);
    capture_return(capture, 0, 7);
    capture_return(capture, 0, 8);
    capture_end(capture, 8);
    record_capture(capture);
    assert_complete(report("load"));
    assert_equal(edge_calls(report("graph"), name_of(1), name_of(2)), 1);
    assert_equal(number(named(report("threads"), "one"), "cpu_ns"), 7000);
}

TEST(a_switch_inside_a_handler_takes_effect_when_it_ends)
{
    struct capture *capture = with_one_thread(1, GHZ);
    capture_new_thread(capture, 0, 0, 2, "two");
    capture_record(capture, 0, 100, TYPE_IRQ_ENTER, NULL, FIELDS(7));
    capture_switch(capture, 0, 110, 2);
    capture_mark(capture, 0, 130, TYPE_IRQ_EXIT);
    capture_enter(capture, 0, 140, 1);
    capture_end(capture, 200);
    record_capture(capture);
    assert_equal(number(named(report("threads"), "two"), "cpu_ns"), 70);
    assert_equal(column_sum(report("load"), "irq_ns"), 30);
    assert_equal(number(row_at(report("functions --thread two"), 0), "calls"), 1);
}

TEST(an_open_call_counts_its_time_and_stays_out_of_min_and_max)
{
    struct capture *capture = with_one_thread(1, GHZ);
    capture_enter(capture, 0, 10, 1);
    capture_return(capture, 0, 30);
    capture_enter(capture, 0, 40, 1);
    capture_end(capture, 1000);
    record_capture(capture);
    assert_equal(of_function(1, "calls"), 2);
    assert_equal(of_function(1, "total_ns"), 980);
    assert_equal(of_function(1, "max_ns"), 20);
    assert_equal(of_function(1, "p99_ns"), 20);
}

TEST(percentiles_are_within_one_percent_and_the_ends_exact)
{
    struct capture *capture = with_one_thread(1, GHZ);
    uint64_t time = 0;
    for (uint64_t i = 1; i <= 1000; i++) {
        capture_enter(capture, 0, time, 1);
        capture_return(capture, 0, time += i * 1003);
    }
    capture_end(capture, time);
    record_capture(capture);
    assert_equal(of_function(1, "min_ns"), 1003);
    assert_within_1_percent(of_function(1, "p50_ns"), 501500);
    assert_within_1_percent(of_function(1, "p99_ns"), 992970);
    assert_equal(of_function(1, "max_ns"), 1003000);
}

TEST(a_clock_that_is_no_whole_nanoseconds_does_not_drift_over_a_year)
{
    struct capture *capture = with_one_thread(1, 24000000);
    capture_end(capture, UINT64_C(24000000) * 86400 * 365);
    record_capture(capture);
    assert_true(number(run_of(report("load")), "elapsed_ns") == INT64_C(86400) * 365 * GHZ);
}

TEST(time_away_is_taken_out_where_it_fell)
{
    struct capture *capture = with_one_thread(1, GHZ);
    capture_enter(capture, 0, 100, 1);
    capture_turn(capture, 0, 500, 200);
    capture_return(capture, 0, 1000);
    capture_end(capture, 1000);
    record_capture(capture);
    assert_equal(of_function(1, "self_ns"), 400);
    assert_equal(of_function(1, "wall_ns"), 900);
    assert_equal(column_sum(report("load --to 400ns"), "away_ns"), 100);
    assert_near(real(named(report("threads"), "one"), "cpu_percent"), 100, 0.001);
}

static void assert_nothing_is_paired_across_the_gap(struct capture *capture, int64_t lost)
{
    capture_return(capture, 0, 510);
    capture_enter(capture, 0, 520, 3);
    capture_return(capture, 0, 530);
    capture_return(capture, 0, 600);
    capture_end(capture, 700);
    record_capture(capture);
    json_t *functions = report("functions");
    assert_false(flag(run_of(functions), "complete"));
    assert_equal(number(run_of(functions), "lost_events"), lost);
    assert_true(json_is_null(json_object_get(named(functions, name_of(1)), "max_ns")));
    assert_equal(of_function(1, "total_ns"), 50);
    assert_equal(of_function(3, "max_ns"), 10);
    assert_equal(edge_calls(report("graph"), "(unknown)", name_of(3)), 1);
    assert_equal(column_sum(report("load"), "unknown_ns"), 350);
}

TEST(no_entry_is_paired_with_a_return_across_a_lost_frame)
{
    struct capture *capture = with_one_thread(1, GHZ);
    capture_enter(capture, 0, 100, 1);
    capture_mark(capture, 0, 150, TYPE_TICK);
    capture_send(capture, 0);
    capture_return(capture, 0, 200);
    capture_enter(capture, 0, 300, 2);
    capture_enter(capture, 0, 400, 2);
    capture_lose(capture, 0);
    capture_mark(capture, 0, 500, TYPE_TICK);
    assert_nothing_is_paired_across_the_gap(capture, 3);
}

TEST(no_entry_is_paired_with_a_return_across_a_full_ring)
{
    struct capture *capture = with_one_thread(1, GHZ);
    capture_enter(capture, 0, 100, 1);
    capture_mark(capture, 0, 150, TYPE_TICK);
    capture_record(capture, 0, 500, TYPE_LOST, NULL, FIELDS(40, 2, 1, 0));
    assert_nothing_is_paired_across_the_gap(capture, 42);
}

TEST(a_thread_that_may_have_run_in_another_cores_gap_forgets_its_calls)
{
    struct capture *capture = with_one_thread(2, GHZ);
    capture_enter(capture, 0, 100, 1);
    capture_switch(capture, 0, 150, 0);
    capture_record(capture, 1, 300, TYPE_LOST, NULL, FIELDS(2, 2, 0, 0));
    capture_switch(capture, 0, 400, 1);
    capture_return(capture, 0, 450);
    capture_end(capture, 500);
    record_capture(capture);
    assert_equal(of_function(1, "total_ns"), 50);
    assert_true(json_is_null(json_object_get(row_at(report("functions"), 0), "max_ns")));
}

TEST(unknown_records_and_extra_fields_are_skipped)
{
    struct capture *capture = with_one_thread(1, GHZ);
    capture_enter(capture, 0, 10, 70000);
    capture_record(capture, 0, 20, 200, "from the future", FIELDS(1, 2, 3));
    capture_record(capture, 0, 25, TYPE_TICK, NULL, FIELDS(9));
    capture_return(capture, 0, 30);
    capture_end(capture, 40);
    record_capture(capture);
    assert_complete(report("load"));
    assert_equal(of_function(70000, "max_ns"), 20);
}

TEST(sums_stay_exact_when_the_call_paths_overflow)
{
    struct capture *capture = with_one_thread(1, GHZ);
    uint64_t time = 0;
    for (unsigned path = 0; path < 300000; path++) {
        for (unsigned digits = path, level = 0; level < 3; level++, digits /= 70)
            capture_enter(capture, 0, time++, level * 100 + digits % 70);
        for (unsigned level = 0; level < 3; level++)
            capture_return(capture, 0, time++);
    }
    capture_end(capture, time);
    record_capture(capture);
    assert_equal(column_sum(report("functions"), "calls"), 900000);
    assert_equal(column_sum(report("graph"), "calls"), 900000);
    assert_equal(column_sum(report("functions"), "self_ns"), 1500000);
    shell("rtscope graph --limit 0 > tree && grep -q 'paths that did not fit' tree");
}

TEST(calls_past_the_limit_of_depth_are_counted_as_lost_and_the_limit_is_named)
{
    struct capture *capture = with_one_thread(1, GHZ);
    for (uint64_t i = 0; i < 70000; i++)
        capture_enter(capture, 0, i, 1);
    for (uint64_t i = 0; i < 70000; i++)
        capture_return(capture, 0, 70000 + i);
    capture_enter(capture, 0, 140000, 2);
    capture_end(capture, 140000);
    record_capture(capture);
    assert_contains(record("--input capture.raw 2>&1"), "deeper than 65536");
    assert_equal(number(run_of(report("load")), "lost_events"), 2 * (70000 - 65536));
    assert_equal(edge_calls(report("graph"), NULL, name_of(2)), 1);
}

TEST(exited_threads_do_not_count_against_the_limit_and_live_ones_do)
{
    struct capture *capture = with_one_thread(1, GHZ);
    for (uint32_t id = 2; id < 70000; id++) {
        capture_new_thread(capture, 0, id, id, "brief");
        capture_record(capture, 0, id, TYPE_THREAD_EXIT, NULL, FIELDS(id));
    }
    capture_send(capture, 0);
    save_capture(capture, "exited.raw");
    record("--input exited.raw");
    for (uint32_t id = 70000; id < 140000; id++)
        capture_new_thread(capture, 0, id, id, "lasting");
    capture_end(capture, 140000);
    save_capture(capture, "live.raw");
    assert_refused("65535 live threads", "rtscope record firmware.elf --input live.raw");
}

TEST(a_protocol_core_count_or_clock_out_of_range_is_refused)
{
    char *id = build_id();
    const struct {
        uint64_t version, clock_hz, cores;
        const char *cause;
    } cases[] = {
        {2, GHZ, 1, "protocol 2"}, {1, GHZ, 65, "limit is 64"}, {1, 0, 1, "clock of 0 Hz"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct capture *capture = capture_new(1, 0, NULL);
        capture_describe(capture, id, FIELDS(cases[i].version, cases[i].clock_hz, cases[i].cores));
        save_capture(capture, "odd.raw");
        assert_refused(cases[i].cause, "rtscope record firmware.elf --input odd.raw");
    }
}

TEST(a_recursive_edge_counts_its_time_once)
{
    struct capture *capture = with_one_thread(1, GHZ);
    for (uint64_t i = 0; i < 4; i++)
        capture_enter(capture, 0, 10 * i, 1);
    for (uint64_t i = 0; i < 4; i++)
        capture_return(capture, 0, 100 + 10 * i);
    capture_end(capture, 200);
    record_capture(capture);
    assert_equal(number(find_edge(report("graph"), name_of(1), name_of(1)), "total_ns"), 110);
    assert_equal(of_function(1, "total_ns"), 130);
}

TEST(a_jump_ends_the_calls_above_its_mark_and_one_without_a_mark_ends_all)
{
    struct capture *capture = with_one_thread(1, GHZ);
    capture_enter(capture, 0, 10, 1);
    capture_record(capture, 0, 15, TYPE_JUMP_SET, NULL, FIELDS(0x100));
    capture_enter(capture, 0, 20, 2);
    capture_record(capture, 0, 30, TYPE_JUMP, NULL, FIELDS(0x100));
    capture_enter(capture, 0, 40, 3);
    capture_record(capture, 0, 50, TYPE_JUMP, NULL, FIELDS(0x200));
    capture_enter(capture, 0, 60, 4);
    capture_end(capture, 100);
    record_capture(capture);
    assert_equal(of_function(2, "max_ns"), 10);
    assert_equal(edge_calls(report("graph"), name_of(1), name_of(3)), 1);
    assert_equal(edge_calls(report("graph"), "(unknown)", name_of(4)), 1);
}

TEST(neither_a_first_run_nor_a_repeated_switch_is_counted_again)
{
    struct capture *capture = with_one_thread(2, GHZ);
    capture_new_thread(capture, 0, 0, 2, "two");
    capture_switch(capture, 1, 10, 2);
    capture_switch(capture, 1, 20, 2);
    capture_end(capture, 100);
    record_capture(capture);
    assert_equal(number(named(report("threads"), "two"), "migrations"), 0);
    assert_equal(number(named(report("threads"), "two"), "switches"), 1);
}

TEST(a_thread_that_another_core_takes_first_leaves_its_old_one_unknown)
{
    struct capture *capture = with_one_thread(2, GHZ);
    capture_switch(capture, 1, 100, 1);
    capture_switch(capture, 0, 110, 0);
    capture_end(capture, 200);
    record_capture(capture);
    assert_equal(number(named(report("threads"), "one"), "cpu_ns"), 200);
    assert_equal(column_sum(report("load"), "unknown_ns"), 10);
}

TEST(a_switch_comes_after_what_another_core_does_in_the_same_tick)
{
    struct capture *capture = new_capture(2, GHZ);
    capture_start(capture, 0);
    capture_new_thread(capture, 1, 0, 1, "one");
    capture_switch(capture, 1, 1, 1);
    capture_switch(capture, 0, 50, 1);
    capture_enter(capture, 1, 50, 1);
    capture_switch(capture, 1, 50, 0);
    capture_return(capture, 0, 70);
    capture_end(capture, 100);
    record_capture(capture);
    assert_complete(report("load"));
    assert_equal(of_function(1, "max_ns"), 20);
}

TEST(a_gap_spares_a_thread_that_is_pinned_elsewhere_but_not_its_own_idle_calls)
{
    struct capture *capture = with_one_thread(2, GHZ);
    capture_record(capture, 0, 0, TYPE_THREAD, "one", FIELDS(1, 5, 1));
    capture_enter(capture, 0, 100, 1);
    capture_enter(capture, 1, 100, 2);
    capture_switch(capture, 0, 150, 0);
    capture_record(capture, 1, 300, TYPE_LOST, NULL, FIELDS(2, 2, 2, 0));
    capture_switch(capture, 1, 310, 0);
    capture_switch(capture, 0, 400, 1);
    capture_return(capture, 0, 450);
    capture_end(capture, 500);
    record_capture(capture);
    assert_equal(of_function(1, "max_ns"), 100);
    assert_equal(of_function(2, "total_ns"), 0);
}

TEST(a_gap_under_a_thread_ends_the_open_calls_of_idle_too)
{
    struct capture *capture = with_one_thread(1, GHZ);
    capture_switch(capture, 0, 10, 0);
    capture_enter(capture, 0, 20, 1);
    capture_switch(capture, 0, 30, 1);
    capture_record(capture, 0, 100, TYPE_LOST, NULL, FIELDS(2, 2, 0, 0));
    capture_end(capture, 200);
    record_capture(capture);
    assert_equal(of_function(1, "total_ns"), 10);
}

TEST(a_window_holds_its_first_instant_and_not_its_last)
{
    struct capture *capture = with_one_thread(1, GHZ);
    for (uint64_t time = 100; time <= 300; time += 100) {
        capture_mark(capture, 0, time - 1, TYPE_TICK);
        capture_send(capture, 0);
        capture_enter(capture, 0, time, 1);
        capture_return(capture, 0, time + time / 100);
    }
    capture_end(capture, 400);
    record_capture(capture);
    assert_equal(column_sum(report("functions --from 150ns --to 300ns"), "calls"), 1);
    assert_equal(column_sum(report("functions --from 200ns --to 350ns"), "calls"), 2);
}

TEST(a_turn_may_last_longer_than_32_bits_of_nanoseconds)
{
    struct capture *capture = with_one_thread(1, 1000000);
    capture_turn(capture, 0, UINT64_C(5) * GHZ, 0);
    capture_mark(capture, 0, 6000000, TYPE_TICK);
    capture_end(capture, 6000000);
    record_capture(capture);
    assert_equal(column_sum(report("load"), "away_ns"), INT64_C(5) * GHZ);
}

TEST(each_frame_decodes_on_its_own_and_a_record_ends_with_its_frame)
{
    struct capture *capture = with_one_thread(1, GHZ);
    static const uint32_t functions[] = {0x7f05, 0x8005, 0x7f05, 0x0005};
    for (uint64_t i = 0; i < G_N_ELEMENTS(functions); i++) {
        if (functions[i] < 0x100)
            capture_send(capture, 0);
        capture_enter(capture, 0, 10 * i, functions[i]);
        capture_return(capture, 0, 10 * i + 5);
    }
    capture_enter(capture, 0, 50, 0x0906);
    g_byte_array_set_size(capture->streams[0].body, capture->streams[0].body->len - 2);
    capture_send(capture, 0);
    capture_end(capture, 100);
    record_capture(capture);
    json_t *all = report("functions");
    assert_equal(json_array_size(rows_of(all)), 3);
    assert_equal(number(run_of(all), "lost_events"), 1);
    assert_equal(of_function(0x7f05, "calls"), 2);
    assert_equal(of_function(0x8005, "calls"), 1);
    assert_equal(of_function(0x0005, "calls"), 1);
}

TEST(a_frame_that_comes_twice_within_one_tick_counts_once)
{
    struct capture *capture = with_one_thread(1, GHZ);
    capture_send(capture, 0);
    guint start = capture->bytes->len;
    capture_enter(capture, 0, 10, 1);
    capture_return(capture, 0, 10);
    capture_send(capture, 0);
    guint size = capture->bytes->len - start;
    g_byte_array_append(capture->bytes, g_memdup2(capture->bytes->data + start, size), size);
    capture_end(capture, 100);
    record_capture(capture);
    assert_complete(report("load"));
    assert_equal(of_function(1, "calls"), 1);
}

TEST(a_record_that_lacks_its_last_fields_has_zeros_there)
{
    struct capture *capture = with_one_thread(1, GHZ);
    capture_record(capture, 0, 0, TYPE_THREAD, "two", FIELDS(2));
    capture_switch(capture, 0, 10, 2);
    capture_end(capture, 100);
    record_capture(capture);
    assert_equal(number(named(report("threads"), "two"), "priority"), 0);
}
