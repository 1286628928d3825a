/* A shared library; and with WITH_MAIN a program that calls it, and loads another copy later. */
#include <dlfcn.h>

#include "program.h"

int filter(int value);

#ifdef WITH_MAIN
int main(int count, char **words)
{
    int sum = 0;
    for (int i = 0; i < 100; i++)
        sum += filter(i);
    int (*late)(int) = count > 1 ? (int (*)(int))dlsym(dlopen(words[1], RTLD_NOW), "later") : NULL;
    printf("%d %d\n", sum, late ? late(1) : 0);
    return 0;
}
#else
WHOLE static int smooth(int value)
{
    WORK();
    return value / 2;
}

int filter(int value)
{
    return smooth(value) + smooth(value + 1);
}
#endif
