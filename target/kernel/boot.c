/* From reset to main(). The code that boots a core stays on as its idle thread. */
#include <stdatomic.h>
#include <stdlib.h>

#include "kernel.h"

enum {
    MAIN_PRIORITY = 16,
    IRQ_STACK_BYTES = 16384,
};

int main(void);

static atomic_uint started_cores;

static void run_main(void *unused)
{
    (void)unused;
    libc_run_constructors();
    exit(main());
}

/* One core at a time gets here, so malloc never has to wait. */
static void start_core(void)
{
    struct core *core = this_core();
    struct arch_stack irq_stack;
    void *locals = malloc(libc_thread_bytes());
    REQUIRE(locals && arch_stack_create(&irq_stack, IRQ_STACK_BYTES), "no memory to start a core");
    rts_hook_paint_stack(irq_stack.base, irq_stack.size);
    arch_set_irq_stack(&irq_stack);
    core->idle.context.thread_pointer = libc_prepare_thread(locals);
    arch_set_thread_pointer(core->idle.context.thread_pointer);
    static struct rts_return returns[REEF_CORES]
                                    [RTS_ENABLED ? RTS_RETURNS_FOR(IRQ_STACK_BYTES) : 1];
    rts_hook_core_start(irq_stack.base, irq_stack.size, returns[arch_core_number()],
                        sizeof returns[0] / sizeof returns[0][0]);
    if (core == reef_cores)
        irq_start();
    clock_start_core();
    atomic_fetch_add(&started_cores, 1);
}

static void start_other_cores(void)
{
    for (unsigned core = 1; core < REEF_CORES; core++) {
        REQUIRE(arch_start_core(core), "core %u does not start, and the image is built for %u",
                core, REEF_CORES);
        while (started_cores == core)
            arch_relax();
    }
}

void reef_boot(void)
{
    bool is_first = arch_core_number() == 0;
    if (is_first)
        board_start();
    board_start_core();
    sched_start_core();
    if (is_first) {
        clock_start();
        libc_start();
    }
    start_core();
    if (is_first) {
        start_other_cores();
        REQUIRE(reef_thread_start("main", run_main, NULL, MAIN_PRIORITY, 1), "no memory for main");
    }
    /* Ticks that an idle core takes meanwhile find every core's state in place. */
    while (started_cores < REEF_CORES)
        arch_relax();
    arch_irq_enable();
    for (;;)
        arch_wait_for_interrupt();
}
