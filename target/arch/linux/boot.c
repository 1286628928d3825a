/* The start of the program, its cores and its clock, and its end by a fault. */
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>

#include "kernel.h"

/* Where there are fewer processors than cores, they are shared out in turn. */
static int processors[REEF_CORES];
static uint64_t started_ticks;

/* Before the application's own constructors. */
__attribute__((constructor(101))) static void boot(void)
{
    static reef_thread first = {
        .priority = 16, .base_priority = 16, .core_mask = 1, .name = "main"};
    cpu_set_t allowed = {0};
    CPU_SET(0, &allowed);
    sched_getaffinity(0, sizeof allowed, &allowed);
    for (int core = 0, next = 0; core < REEF_CORES; next = (next + 1) % CPU_SETSIZE)
        if (CPU_ISSET(next, &allowed))
            processors[core++] = next;
    started_ticks = arch_clock();
    /* Sleeps would otherwise end up to 50 us late. */
    prctl(PR_SET_TIMERSLACK, 1);
    setvbuf(stdout, NULL, _IOLBF, 0);
    sem_init(&first.context.woken, false, 0);
    arch_adopt(&first);
}

void arch_use_cores(unsigned core_mask)
{
    cpu_set_t set = {0};
    for (unsigned core = 0; core < REEF_CORES; core++)
        if (core_mask >> core & 1)
            CPU_SET(processors[core], &set);
    sched_setaffinity(0, sizeof set, &set);
}

unsigned arch_core_number(void)
{
    unsigned mask = this_thread()->core_mask;
    int processor = sched_getcpu();
    for (unsigned core = 0; core < REEF_CORES; core++)
        if (mask >> core & 1 && processors[core] == processor)
            return core;
    return (unsigned)__builtin_ctz(mask);
}

unsigned reef_core(void)
{
    return arch_core_number();
}

unsigned reef_core_count(void)
{
    return REEF_CORES;
}

uint64_t reef_now_ns(void)
{
    return arch_clock() - started_ticks;
}

uint64_t clock_ticks_from_ns(uint64_t ns)
{
    return ns >= REEF_FOREVER - started_ticks ? REEF_FOREVER : ns + started_ticks;
}

void reef_fault(uintptr_t pc, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    printf("\nreef: fault in thread %s at pc %p: ", this_thread() ? this_thread()->name : "?",
           (void *)pc);
    vprintf(format, arguments);
    va_end(arguments);
    puts("");
    abort();
}

void reef_reset(void)
{
    reef_fault((uintptr_t)CALLER, "a program cannot reset its board");
}
