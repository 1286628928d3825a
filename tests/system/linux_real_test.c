/* SQLite, zstd and Lua from Debian's static libraries, with every function probed. */
#include "tests/support/programs.h"

/* Lua seeds its hashes with addresses, so the work of these differs from run to run. */
#define UNSTEADY \
    "^(mainposition|getfreepos|memcmp|luaH_|rehash|setnodevector|l_hashfloat|luaO_ceil)"

/* Of the program's own functions, by symbol. */
static GHashTable *stored_calls(const char *run)
{
    GHashTable *calls = g_hash_table_new(g_str_hash, g_str_equal);
    size_t index;
    json_t *row;
    json_t *functions = report("functions --run %s", run);
    json_array_foreach (rows_of(functions), index, row) {
        char *symbol = (char *)text(row, "symbol");
        if (symbol)
            g_hash_table_insert(calls, symbol,
                                (char *)g_hash_table_lookup(calls, symbol) + number(row, "calls"));
    }
    return calls;
}

static GHashTable *callgrinds_calls(void)
{
    GHashTable *calls = g_hash_table_new(g_str_hash, g_str_equal);
    char **lines = g_strsplit(
        shell("valgrind -q --tool=callgrind --compress-strings=no --separate-recs=1"
              " --callgrind-out-file=counts ./plain >/dev/null && awk '"
              "/^ob=/ { home = object = $0 } /^cob=/ { object = $0 } /^cfn=/ { callee = substr($0, "
              "5) }"
              " /^calls=/ { if (object ~ /plain$/) sum[callee] += substr($1, 7); object = home }"
              " END { for (name in sum) print sum[name], name }' counts"),
        "\n", -1);
    for (char *name; **lines; lines++) {
        size_t count = g_ascii_strtoull(*lines, &name, 10);
        g_hash_table_insert(calls, name + 1, GSIZE_TO_POINTER(count));
    }
    return calls;
}

static void assert_agreement(const char *build, unsigned least_called)
{
    json_t *verdicts = build_program(build);
    assert_string_equal(shell("./probed"), record_program("").out);
    assert_complete(report("functions"));
    assert_string_equal(shell("rtscope emulate plain"), shell("./plain"));
    GHashTable *recorded = stored_calls("probed");
    GHashTable *emulated = stored_calls("plain");
    GHashTable *counted = callgrinds_calls();

    size_t index;
    json_t *row;
    size_t probed = 0;
    json_array_foreach (rows_of(verdicts), index, row) {
        const char *symbol = text(row, "symbol");
        size_t calls = GPOINTER_TO_SIZE(g_hash_table_lookup(recorded, symbol));
        size_t by_emulate = GPOINTER_TO_SIZE(g_hash_table_lookup(emulated, symbol));
        size_t by_callgrind = GPOINTER_TO_SIZE(g_hash_table_lookup(counted, symbol));
        /* callgrind names neither imports nor the start-up code, which has no sizes. */
        bool has_peer =
            !g_regex_match_simple("@|tm_clones|^_(init|fini)$|frame_dummy|dtors_aux", symbol, 0, 0);
        probed += flag(row, "probed");
        if (flag(row, "probed") &&
            !(strstr(build, "lua") && g_regex_match_simple(UNSTEADY, symbol, 0, 0)) &&
            (calls != by_emulate || (has_peer && calls != by_callgrind)))
            STOP("%s: %zu recorded, %zu emulated, %zu by callgrind", symbol, calls, by_emulate,
                 by_callgrind);
    }
    assert_true(probed * 100 >= index * 97);
    assert_true(g_hash_table_size(recorded) >= least_called);
}

LINUX_TEST(sqlite_agrees_with_emulate_and_callgrind)
{
    assert_agreement("gcc -O2 " PROGRAMS "sqlite.c -l:libsqlite3.a -lm", 700);
}

LINUX_TEST(zstd_agrees_with_emulate_and_callgrind)
{
    assert_agreement("gcc -O2 " PROGRAMS "zstd.c -l:libzstd.a", 100);
}

LINUX_TEST(lua_agrees_with_emulate_and_callgrind)
{
    assert_agreement("gcc -O2 " PROGRAMS "lua.c -l:liblua5.4.a -lm", 250);
}
