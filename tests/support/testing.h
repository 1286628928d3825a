/* cmocka, with less to write for each test. */
#ifndef TESTING_H
#define TESTING_H

#include <glib.h>
#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#include <cmocka.h>

void register_test(const char *name, CMUnitTestFunction function);

/* A test that runs without being listed anywhere. */
#define TEST(name) TEST_IF(true, name)
#define TEST_IF(condition, name)                                   \
    static void name(void **state);                                \
    __attribute__((constructor)) static void register_##name(void) \
    {                                                              \
        if (condition)                                             \
            register_test(#name, name);                            \
    }                                                              \
    static void name(__attribute__((unused)) void **state)

/* fail_msg never returns, and does not tell the compiler. */
#define STOP(...)              \
    do {                       \
        fail_msg(__VA_ARGS__); \
        abort();               \
    } while (0)

#define assert_near(actual, expected, tolerance)                                           \
    do {                                                                                   \
        double got = (double)(actual);                                                     \
        __auto_type wanted = (expected);                                                   \
        if (!(ABS(got - (double)wanted) <= (double)(tolerance)))                           \
            STOP("%s is %.2f, not within %.2f of %.2f", #actual, got, (double)(tolerance), \
                 (double)wanted);                                                          \
    } while (0)
#define assert_equal(actual, expected) assert_near(actual, expected, 0)
#define assert_within_1_percent(actual, expected) \
    assert_near(actual, expected, (double)(expected) / 100)

#define assert_contains(text, part)                       \
    do {                                                  \
        const char *whole = (text);                       \
        if (!strstr(whole, part))                         \
            STOP("\"%s\" is not in \"%s\"", part, whole); \
    } while (0)

#endif
