/* The memory map: RAM and devices at their own addresses, and a megabyte of address space for each
 * stack. Nothing else is mapped, so a null pointer or an overflow faults. */
#include <malloc.h>
#include <stdatomic.h>
#include <string.h>

#include "arch.h"

enum {
    SECTION_SHIFT = 20,
    SECTIONS = 4096,
    PAGE_BYTES = 4096,
    PAGES_PER_SECTION = 256,
    PAGE_TABLE_BYTES = PAGES_PER_SECTION * sizeof(uint32_t),
};

/* Short descriptors, with full access. RAM is shareable and write-back with write-allocate, which
 * exclusive loads and stores need. */
enum {
    SECTION_OF_RAM = 2 | 1 << 2 | 1 << 3 | 3 << 10 | 1 << 12 | 1 << 16,
    SECTION_OF_DEVICES = 2 | 1 << 2 | 1 << 4 | 3 << 10,
    SECTION_OF_PAGES = 1,
    PAGE_OF_STACK = 1 | 2 | 1 << 2 | 1 << 3 | 3 << 4 | 1 << 6 | 1 << 10,
};

/* From the linker script. */
extern char board_ram_start[], board_ram_end[], board_devices_start[], board_devices_end[],
    board_stacks_start[];

_Alignas(16384) _Atomic uint32_t arch_section_table[SECTIONS];

static uint32_t section_of(const void *address)
{
    return (uintptr_t)address >> SECTION_SHIFT;
}

static void map_sections(const char *start, const char *end, uint32_t attributes)
{
    for (uint32_t section = section_of(start); section < section_of(end); section++)
        atomic_init(&arch_section_table[section], section << SECTION_SHIFT | attributes);
}

void arch_map_memory(void)
{
    map_sections(board_ram_start, board_ram_end, SECTION_OF_RAM);
    map_sections(board_devices_start, board_devices_end, SECTION_OF_DEVICES);
}

/* Returns the end of the section that it took, or NULL. The last is left out: its end is 0. */
static char *claim_section(const uint32_t *page_table)
{
    for (uint32_t section = section_of(board_stacks_start); section < SECTIONS - 1; section++) {
        uint32_t unmapped = 0;
        if (atomic_load_explicit(&arch_section_table[section], memory_order_relaxed) == 0 &&
            atomic_compare_exchange_strong(&arch_section_table[section], &unmapped,
                                           (uintptr_t)page_table | SECTION_OF_PAGES))
            return (char *)((section + 1) << SECTION_SHIFT);
    }
    return NULL;
}

bool arch_stack_create(struct arch_stack *stack, size_t size)
{
    stack->size = arch_stack_size_for(size);
    size_t pages = stack->size / PAGE_BYTES;
    char *memory = memalign(PAGE_BYTES, stack->size + PAGE_TABLE_BYTES);
    if (!memory)
        return false;
    uint32_t *page_table = memset(memory + stack->size, 0, PAGE_TABLE_BYTES);
    for (size_t page = 0; page < pages; page++)
        page_table[PAGES_PER_SECTION - pages + page] =
            (uintptr_t)(memory + page * PAGE_BYTES) | PAGE_OF_STACK;

    char *top = claim_section(page_table);
    if (!top) {
        free(memory);
        return false;
    }
    __asm__ volatile("dsb\n\tisb" : : : "memory");
    stack->memory = memory;
    stack->base = top - stack->size;
    return true;
}

void arch_stack_destroy(struct arch_stack *stack)
{
    /* Taken but unmapped, until every core has forgotten the old pages. */
    _Atomic uint32_t *entry = &arch_section_table[section_of(stack->base)];
    atomic_store(entry, 1U << SECTION_SHIFT);
    __asm__ volatile("dsb\n\t"
                     "mcr p15, 0, %0, c8, c3, 0\n\t" /* TLBIALLIS */
                     "dsb\n\tisb"
                     :
                     : "r"(0)
                     : "memory");
    atomic_store(entry, 0);
    free(stack->memory);
}

bool arch_is_stack_guard(uintptr_t address)
{
    return address >= (uintptr_t)board_stacks_start &&
           (arch_section_table[address >> SECTION_SHIFT] & 3) == SECTION_OF_PAGES;
}
