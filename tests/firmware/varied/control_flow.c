/* Every way for a call not to return as it came. */
#include <alloca.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include "../scenario.h"
#include "varied.h"

#define APART __attribute__((noinline))

struct large {
    int64_t first;
    double rest[6];
};

static jmp_buf landings[2];

APART static unsigned ackermann(unsigned m, unsigned n)
{
    if (m == 0)
        return n + 1;
    return ackermann(m - 1, n == 0 ? 1 : ackermann(m, n - 1));
}

APART static unsigned pong(unsigned count, unsigned sum);

APART static unsigned ping(unsigned count, unsigned sum)
{
    return count == 0 ? sum : pong(count - 1, sum * 3);
}

APART static unsigned pong(unsigned count, unsigned sum)
{
    return count == 0 ? sum : ping(count - 1, sum + count);
}

APART static double add_all(const char *kinds, ...)
{
    va_list arguments;
    double sum = 0;
    va_start(arguments, kinds);
    for (; *kinds; kinds++)
        sum += *kinds == 'd' ? va_arg(arguments, double) : (double)va_arg(arguments, long long);
    va_end(arguments);
    return sum;
}

APART static struct large twist(struct large value, int a, int b, int c, int d, float e)
{
    value.first += a * b - c * d;
    value.rest[a % 6] *= e;
    return value;
}

APART static int leap(int depth, int landing)
{
    volatile char *scratch = alloca((size_t)depth * 8 + 1);
    scratch[0] = (char)depth;
    if (depth == 0)
        longjmp(landings[landing], 7 + landing);
    return depth > 0 ? leap(depth - 1, landing) + scratch[0] : 0;
}

APART static int land_twice(void)
{
    switch (setjmp(landings[1])) {
    case 0:
        return leap(5, 1);
    default:
        return leap(3, 0);
    }
}

APART static unsigned interpret(const char *program)
{
    unsigned value = 1;
    for (;; program++) {
        switch (*program) {
        case 'a':
            value += 3;
            break;
        case 'b':
            value *= 7;
            break;
        case 'c':
            value ^= ping(3, value);
            break;
        case 'd':
            value -= 11;
            break;
        case 'e':
            value = value << 3 | value >> 29;
            break;
        case 'f':
            value /= 3;
            break;
        default:
            return value;
        }
    }
}

/* The optimiser keeps values in registers that it knows the callee to leave alone. */
APART static unsigned bump(unsigned value)
{
    return value + 1;
}

APART static float keep_registers(unsigned a, unsigned b, unsigned c, unsigned d, float e, float f)
{
    return (float)(bump(a) + b * bump(c) + d) * e + f;
}

APART static void leave_early(void *result)
{
    *(unsigned *)result = ping(9, 1);
    reef_thread_exit();
}

int call_back(int (*function)(int), int argument)
{
    return function(argument) + 1;
}

void try_control_flow(FILE *out)
{
    static volatile unsigned one = 1;
    for (volatile unsigned round = 0; round < 40; round++) {
        reef_set_core_mask(1U << round % reef_core_count());
        unsigned result = 0;
        reef_thread_join(reef_thread_start("brief", leave_early, &result, 9, 0));
        if (setjmp(landings[0]) != 7)
            land_twice();
        struct large value =
            twist((struct large){round, {1, 2, 3, 4, 5, 6}}, (int)round, 2, 3, 4, 0.5F);
        fprintf(out, "%u %u %u %g %lld %g %u %g\n", ackermann(2 * one, round % 7),
                ping(100 + round, one), result, add_all("dldl", 0.5, 1LL << 40, round / 3.0, -3LL),
                (long long)value.first, value.rest[round % 6], interpret("abcdefcba" + round % 9),
                keep_registers(one, round, 3, 4, 1.5F, (float)round));
    }
}
