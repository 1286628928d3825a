/* Stopping a core, and the board. Only the board knows how to start one. */
#include "arch.h"

#define AIRCR CM_REGISTER(0xe000ed0cU)

enum {
    REQUEST_RESET = 0x05fa0004,
    IRQ_WORDS = 15,
    SEMIHOSTING_EXIT = 0x18,
    APPLICATION_HAS_ENDED = 0x20026,
};

void arch_stop_core(void)
{
    CM_SYST_CSR = 0;
    for (unsigned word = 0; word < IRQ_WORDS; word++)
        CM_NVIC_ICER(32 * word) = UINT32_MAX;
    __asm__ volatile("cpsid i" : : : "memory");
    for (;;)
        arch_wait_for_interrupt();
}

/* Without a debugger's or an emulator's semihosting the breakpoint is a fault, which comes back
 * here and only stops the core. */
void arch_power_off(void)
{
    static bool has_tried;
    if (!has_tried) {
        has_tried = true;
        register uint32_t request __asm__("r0") = SEMIHOSTING_EXIT;
        register uint32_t reason __asm__("r1") = APPLICATION_HAS_ENDED;
        __asm__ volatile("bkpt 0xab" : : "r"(request), "r"(reason) : "memory");
    }
    arch_stop_core();
}

void arch_reset_board(void)
{
    arch_complete_accesses();
    AIRCR = REQUEST_RESET;
    arch_stop_core();
}
