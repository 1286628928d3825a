/* What ELF probes need beyond the ring. An entry probe swaps the function's return address for the
 * exit probe, and keeps the real one on a shadow stack with the stack pointer of that moment. A
 * tail call adds an entry with the same stack pointer, so the exit probe runs once for each.
 *
 * The quick ways are in the architecture's assembly; these are the slow ones. */
#ifndef RTS_SHADOW_H
#define RTS_SHADOW_H

#include "ring.h"

/* For idle, and for code that runs before its core has started: calls run unprobed. */
extern const struct rts_shadow rts_no_shadow;

/* rtscope instrument writes it. */
extern const volatile uint32_t rts_probe_count;

extern uint32_t rts_stubs_end[];
void rts_exit_probe(void);

static inline bool rts_has_elf_probes(void)
{
    return RTS_WITH_ELF_PROBES && rts_probe_count > 0;
}

/* A kernel may switch threads inside a handler. */
static inline struct rts_shadow *rts_shadow_of_thread(const struct rts_core *core)
{
    return core->shadow == &core->irq_shadow ? core->interrupted_shadow : core->shadow;
}

/* The first of `returns` stays unused, as the bottom. */
void rts_shadow_init(struct rts_shadow *shadow, struct rts_return *returns, size_t count,
                     uintptr_t stack_base, uintptr_t stack_top);

/* For these three the caller has interrupts masked. The first is true if the quick way is worth
 * another try, and otherwise the call runs unprobed. The second gives 0 for that, or else the
 * address to return to. */
bool rts_shadow_enter_slowly(uintptr_t stack_key, rts_port_mask_t unmasked,
                             uintptr_t return_address);
uintptr_t rts_shadow_return_slowly(uintptr_t stack_key, rts_port_mask_t unmasked);
void rts_shadow_note_epoch(uint32_t stamp, uint32_t epoch);

/* Ends the calls that were entered with this stack pointer or a lower one. */
void rts_shadow_unwind(uintptr_t stack_pointer);

/* Where the call that was entered with this stack pointer really returns to, or 0. */
uintptr_t rts_shadow_find(uintptr_t stack_pointer);

#endif
