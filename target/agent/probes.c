/* What -finstrument-functions calls, and what keeps its calls paired across longjmp. */
#include "probes.h"

#include "shadow.h"
#include "totals.h"

/* Apart, so that the probes themselves need no stack frame. Starting again from the top makes the
 * way back from the stamp the same as ever. */
__attribute__((noinline)) static void record_slowly(uint32_t word, rts_port_mask_t unmasked)
{
    bool is_roomy = rts_ring_make_room(word & 1 ? RTS_CAUSE_ENTRY : RTS_CAUSE_RETURN, unmasked);
    rts_port_restore(unmasked);
    if (is_roomy)
        (word & 1 ? __cyg_profile_func_enter : __cyg_profile_func_exit)((void *)(uintptr_t)word,
                                                                        NULL);
}

RTS_INLINE void record(uint32_t word)
{
    rts_port_mask_t unmasked = rts_port_mask();
    struct rts_core *core = rts_port_core_state();
    if (rts_ring_add_quickly(core, word, NULL, 0))
        rts_port_restore(unmasked);
    else if (rts_is_summing(core) && word == RTS_RETURN_WORD)
        rts_totals_pop(core, unmasked);
    else if (rts_is_summing(core))
        rts_totals_push(word, core, unmasked);
    else
        record_slowly(word, unmasked);
}

RTS_OPAQUE void __cyg_profile_func_enter(void *function, void *call_site)
{
    (void)call_site;
    record((uint32_t)(uintptr_t)function | 1);
}

RTS_OPAQUE void __cyg_profile_func_exit(void *function, void *call_site)
{
    (void)function;
    (void)call_site;
    record(RTS_RETURN_WORD);
}

void rts_note_setjmp(const void *buffer)
{
    if (!rts_has_elf_probes())
        RTS_EMIT(JUMP_SET, (uint32_t)(uintptr_t)buffer);
}

void rts_note_longjmp(const void *buffer, uintptr_t stack_pointer)
{
    if (rts_has_elf_probes())
        rts_shadow_unwind(stack_pointer);
    else
        RTS_EMIT(JUMP, (uint32_t)(uintptr_t)buffer);
}
