/* Names that are shared, or that could be taken for something other than text. */
#include "../scenario.h"
#include "second.h"

WHOLE static void helper(void)
{
    SPIN(10);
}

/* A name as GCC gives its clones. */
WHOLE static void cloned(void) __asm__("cloned.isra.0");
static void cloned(void)
{
    SPIN(10);
}

WHOLE static void call_helper(void *times)
{
    for (unsigned i = 0; i < (unsigned)times; i++)
        helper();
}

int main(void)
{
    static const char *const names[] = {
        "twin",        "twin",     "</script><b>\"x\",=1", "=SUM(A1)", "\033[2Jwipe\n",
        "bad\xff\xfe", "it's; --",
    };
    for (unsigned i = 0; i < sizeof names / sizeof names[0]; i++)
        reef_thread_join(reef_thread_start(names[i], call_helper, (void *)(i + 1), 8, 0));
    call_other_helper();
    cloned();
    return 0;
}
