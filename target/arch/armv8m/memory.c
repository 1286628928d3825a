/* The memory map, and stacks. Only code, RAM and devices are mapped, so a null pointer faults, and
 * code cannot be written, as in flash. */
#include <malloc.h>

#include "arch.h"

#define SHCSR CM_REGISTER(0xe000ed24U)
#define CPACR CM_REGISTER(0xe000ed88U)
#define MPU_CTRL CM_REGISTER(0xe000ed94U)
#define MPU_RNR CM_REGISTER(0xe000ed98U)
#define MPU_RBAR CM_REGISTER(0xe000ed9cU)
#define MPU_RLAR CM_REGISTER(0xe000eda0U)
#define MPU_MAIR0 CM_REGISTER(0xe000edc0U)

enum {
    ALLOW_FLOATING_POINT = 0xf << 20,
    /* A fault in the handler of one of these is still a hard fault, and no lock-up. */
    SEPARATE_FAULTS = 7 << 16,
    /* Of MPU_RBAR. Exclusive loads and stores reach other cores only in shareable memory. */
    NEVER_EXECUTE = 1,
    READ_ONLY = 2 << 1,
    SHAREABLE = 3 << 3,
    /* Of MPU_RLAR, with an index into these attributes: memory without a cache, and devices. */
    ATTRIBUTES = 0x0444,
    AS_MEMORY = 1,
    AS_DEVICES = 1 | 1 << 1,
};

/* From the linker script. */
extern char board_code_start[], board_code_end[], board_ram_start[], board_ram_end[],
    board_far_ram_start[], board_far_ram_end[], board_devices_start[], board_devices_end[];

static void map(unsigned region, const char *start, const char *end, uint32_t access, uint32_t kind)
{
    MPU_RNR = region;
    MPU_RBAR = (uintptr_t)start | access;
    MPU_RLAR = ((uintptr_t)end - 32) | kind;
}

void arch_map_memory(void)
{
    MPU_MAIR0 = ATTRIBUTES;
    map(0, board_code_start, board_code_end, READ_ONLY, AS_MEMORY);
    map(1, board_ram_start, board_ram_end, SHAREABLE, AS_MEMORY);
    map(2, board_far_ram_start, board_far_ram_end, SHAREABLE, AS_MEMORY);
    map(3, board_devices_start, board_devices_end, NEVER_EXECUTE, AS_DEVICES);
    MPU_CTRL = 1;
    SHCSR |= SEPARATE_FAULTS;
    CPACR |= ALLOW_FLOATING_POINT;
    __asm__ volatile("dsb\n\tisb" : : : "memory");
}

bool arch_stack_create(struct arch_stack *stack, size_t size)
{
    stack->size = arch_stack_size_for(size);
    stack->base = memalign(ARCH_STACK_ALIGNMENT, stack->size);
    return stack->base;
}

void arch_stack_destroy(struct arch_stack *stack)
{
    free(stack->base);
}
