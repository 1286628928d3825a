/* For tests of Linux programs, which need an x86-64 host. */
#ifndef PROGRAMS_H
#define PROGRAMS_H

#include "tests/support/harness.h"

#ifdef __x86_64__
#define LINUX_TEST(name) TEST(name)
#else
#define LINUX_TEST(name) TEST_IF(false, name)
#endif

#define PROGRAMS "\"$SOURCE\"/tests/programs/"
#define AWKWARD PROGRAMS "awkward.c " PROGRAMS "entries.S"

/* Compiles ./plain and makes ./probed of it, unless that was the last command too. Returns the
 * report of instrument. */
static inline json_t *build_program(const char *command)
{
    static const char *last;
    static json_t *verdicts;
    if (g_strcmp0(command, last) != 0) {
        last = NULL;
        shell("%s -D_GNU_SOURCE -pthread -o plain", command);
        verdicts = report("instrument plain -o probed");
        last = g_strdup(command);
    }
    return verdicts;
}

/* Records ./probed into a fresh rtscope.db. It must print what ./plain does. */
static inline struct outcome record_program(const char *arguments)
{
    struct outcome plain = try_shell("./plain %s", arguments);
    struct outcome probed =
        try_shell("rm -f rtscope.db*; rtscope record probed --exec -- %s", arguments);
    if (probed.status != 0)
        STOP("record exited with %d: %s", probed.status, probed.err);
    assert_string_equal(probed.out, plain.out);
    return probed;
}

static inline int64_t calls_of(const char *name)
{
    return number(named(report("functions"), name), "calls");
}

#endif
