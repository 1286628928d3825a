#include "second.h"

#include "../scenario.h"

WHOLE static void helper(void)
{
    SPIN(20);
}

void call_other_helper(void)
{
    helper();
    helper();
}
