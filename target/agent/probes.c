/* What -finstrument-functions calls, and what keeps its calls paired across longjmp. */
#include "probes.h"

#include "ring.h"

/* Apart, so that the probes themselves need no stack frame. */
__attribute__((noinline)) static void record_slowly(uint32_t word, rts_port_mask_t unmasked)
{
    rts_ring_add_slowly(word, NULL, unmasked);
    rts_port_restore(unmasked);
}

RTS_INLINE void record(uint32_t word)
{
    rts_port_mask_t unmasked = rts_port_mask();
    if (rts_ring_add_quickly(rts_port_core_state(), word, NULL, 0))
        rts_port_restore(unmasked);
    else
        record_slowly(word, unmasked);
}

void __cyg_profile_func_enter(void *function, void *call_site)
{
    (void)call_site;
    record((uint32_t)(uintptr_t)function | 1);
}

void __cyg_profile_func_exit(void *function, void *call_site)
{
    (void)function;
    (void)call_site;
    record(RTS_RETURN_WORD);
}

void rts_note_setjmp(const void *buffer)
{
    RTS_EMIT(JUMP_SET, (uint32_t)(uintptr_t)buffer);
}

void rts_note_longjmp(const void *buffer)
{
    RTS_EMIT(JUMP, (uint32_t)(uintptr_t)buffer);
}
