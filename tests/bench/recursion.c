/* Eleven million calls that do next to nothing. */
#include <stdio.h>

__attribute__((noipa)) static unsigned fibonacci(unsigned n)
{
    volatile unsigned sum = n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    return sum;
}

int main(void)
{
    printf("%u\n", fibonacci(33));
    return 0;
}
