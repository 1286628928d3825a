/* Power control through the Power State Coordination Interface, called by hvc. */
#include "arch.h"

#define PSCI_CPU_OFF 0x84000002U
#define PSCI_CPU_ON 0x84000003U
#define PSCI_SYSTEM_OFF 0x84000008U
#define PSCI_SYSTEM_RESET 0x84000009U

enum {
    SHORTEST_CACHE_LINE_BYTES = 32,
};

/* From the linker script. */
extern char board_surviving_start[], board_surviving_end[];

void arch_reset(void);

static uint32_t call(uint32_t function, uint32_t first, uint32_t second)
{
    register uint32_t r0 __asm__("r0") = function;
    register uint32_t r1 __asm__("r1") = first;
    register uint32_t r2 __asm__("r2") = second;
    __asm__ volatile("dsb\n\thvc #0" : "+r"(r0), "+r"(r1), "+r"(r2) : : "r3", "memory");
    return r0;
}

bool arch_start_core(unsigned core)
{
    return call(PSCI_CPU_ON, core, (uintptr_t)arch_reset) == 0;
}

void arch_stop_core(void)
{
    for (;;)
        call(PSCI_CPU_OFF, 0, 0);
}

void arch_power_off(void)
{
    for (;;)
        call(PSCI_SYSTEM_OFF, 0, 0);
}

/* A reset loses what is only in a cache. Cleaning by address (DCCMVAC) reaches every core's. */
void arch_reset_board(void)
{
    for (char *line = board_surviving_start; line < board_surviving_end;
         line += SHORTEST_CACHE_LINE_BYTES)
        __asm__ volatile("mcr p15, 0, %0, c7, c10, 1" : : "r"(line) : "memory");
    for (;;)
        call(PSCI_SYSTEM_RESET, 0, 0);
}
