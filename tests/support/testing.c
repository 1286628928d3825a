/* The main function of every test program. An argument is a pattern for the tests to run. */
#include "tests/support/testing.h"

enum {
    MAX_TESTS = 256,
};

static struct CMUnitTest tests[MAX_TESTS];
static size_t test_count;

void register_test(const char *name, CMUnitTestFunction function)
{
    g_assert(test_count < MAX_TESTS);
    /* Constructors run from the end of a file. */
    tests[MAX_TESTS - ++test_count] = (struct CMUnitTest){.name = name, .test_func = function};
}

int main(int count, char **arguments)
{
    if (count > 1)
        cmocka_set_test_filter(arguments[1]);
    return _cmocka_run_group_tests(arguments[0], tests + MAX_TESTS - test_count, test_count, NULL,
                                   NULL) != 0;
}
