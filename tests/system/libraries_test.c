/* Probes and the static graph on code that nobody here wrote: newlib, libm, libgcc and libstdc++.
 */
#include "tests/support/harness.h"

static char *edge_key(json_t *row)
{
    return g_strdup_printf("%" PRIx64 " %" PRIx64, number(row, "caller_address"),
                           number(row, "callee_address"));
}

static GHashTable *new_set(void)
{
    return g_hash_table_new(g_str_hash, g_str_equal);
}

/* An edge may also start at a function that calls by pointer, or lead through one without a probe.
 */
static void assert_run_is_in_static_graph(json_t *verdicts)
{
    GHashTable *probed = new_set();
    GHashTable *direct = new_set();
    GHashTable *excused = new_set();
    GHashTable *interlopers = new_set();
    size_t index;
    json_t *row;
    json_array_foreach (rows_of(verdicts), index, row)
        if (flag(row, "probed"))
            g_hash_table_add(probed, g_strdup_printf("%" PRIx64, number(row, "address")));
    json_t *graph = report("graph --static firmware.elf");
    json_array_foreach (rows_of(graph), index, row) {
        bool is_direct = text(row, "callee");
        if (is_direct)
            g_hash_table_add(direct, edge_key(row));
        if (is_direct && (strstr(text(row, "caller"), "unwind_phase2") ||
                          strstr(text(row, "caller"), "reef_leave_irq")))
            g_hash_table_add(interlopers, (char *)text(row, "callee"));
        if (!is_direct || !g_hash_table_contains(
                              probed, g_strdup_printf("%" PRIx64, number(row, "callee_address"))))
            g_hash_table_add(excused, g_strdup_printf("%" PRIx64, number(row, "caller_address")));
    }
    json_t *run = report("graph");
    unsigned found = 0;
    json_array_foreach (rows_of(run), index, row) {
        /* The unwinder and the way out of an interrupt have no probes, and call these on top of any
         * call. */
        if (!text(row, "caller") || strstr(text(row, "callee"), "_unwind_cpp_pr") ||
            strstr(text(row, "callee"), "_personality_") ||
            g_hash_table_contains(interlopers, text(row, "callee")))
            continue;
        found += g_hash_table_contains(direct, edge_key(row));
        if (!g_hash_table_contains(direct, edge_key(row)) &&
            !g_hash_table_contains(excused,
                                   g_strdup_printf("%" PRIx64, number(row, "caller_address"))))
            STOP("%s calls %s only in the run", text(row, "caller"), text(row, "callee"));
    }
    assert_in_range(found, 500, UINT_MAX);
}

static void assert_same_with_probes(const char *flags)
{
    build("varied", "none", flags, "PROBES=none");
    char *expected = record("--qemu");
    assert_true(strlen(expected) > 3000);
    assert_contains(expected, "no pi here");
    shell("mv firmware.elf plain.elf");
    json_t *verdicts = report("instrument plain.elf -o firmware.elf --only '*'");
    assert_string_equal(record("--qemu"), expected);
    json_t *functions = report("functions");
    assert_complete(functions);
    assert_true(json_array_size(rows_of(functions)) >= 500);
    assert_run_is_in_static_graph(verdicts);
    /* In real time the other board would do nothing but send its ticks' calls. */
    if (is_on_virt())
        assert_string_equal(record_in_parallel(), expected);
}

static void assert_same_at_every_level(const char *set)
{
    static const char *const levels[] = {"-O2", "-Os", "-O0", "-O1", "-O3", "-O2 -flto"};
    for (size_t i = 0; i < (is_on_virt() ? G_N_ELEMENTS(levels) : 2); i++)
        assert_same_with_probes(g_strjoin(" ", set, levels[i], NULL));
}

VIRT_TEST(varied_programs_compute_the_same_with_every_function_probed_in_a32)
{
    assert_same_at_every_level("-marm");
}

TEST(varied_programs_compute_the_same_with_every_function_probed_in_thumb)
{
    assert_same_at_every_level("-mthumb");
}

static void link_whole_libraries(void)
{
    build("cxx", "none",
          "-Wl,--no-gc-sections,--allow-multiple-definition,--unresolved-symbols=ignore-all"
          " -Wl,--whole-archive,-lstdc++,-lm,-lc,--no-whole-archive",
          "PROBES=none");
}

TEST(at_least_97_percent_of_the_whole_libraries_are_probed)
{
    link_whole_libraries();
    json_t *verdicts = report("instrument firmware.elf -o probed.elf");
    unsigned all = 0;
    unsigned probed = 0;
    size_t index;
    json_t *row;
    json_array_foreach (rows_of(verdicts), index, row) {
        const char *reason = text(row, "reason");
        probed += !reason;
        all += !reason || !(strstr(reason, "agent") || strstr(reason, "kernel") ||
                            strstr(reason, "RTS_NO_PROBE"));
    }
    assert_true(all > 5000);
    assert_true(probed >= all * 0.97);
}

VIRT_TEST(the_static_graph_has_the_same_calls_as_objdump)
{
    link_whole_libraries();
    char *differences =
        shell("\"$SOURCE\"/tests/system/objdump_calls.sh firmware.elf > expected && rtscope graph "
              "--static"
              " firmware.elf --format csv | awk -F, '$1 == \"call\" && $NF { print $(NF - 1), $NF "
              "}' | sort -u"
              " | { diff - expected || true; } && test $(wc -l < expected) -gt 10000");
    assert_string_equal(differences, "");
}
