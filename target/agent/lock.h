/* A lock between cores, held for a few instructions and never on the recording path. */
#ifndef RTS_LOCK_H
#define RTS_LOCK_H

#include <stdatomic.h>

#include "config.h"

struct rts_lock {
    /* The holder's core number plus one. */
    atomic_uint holder;
};

/* Masks interrupts while the lock is held, but not while it waits. */
static inline rts_port_mask_t rts_lock(struct rts_lock *lock)
{
    for (;;) {
        rts_port_mask_t unmasked = rts_port_mask();
        unsigned nobody = 0;
        if (RTS_CORES == 1 || atomic_compare_exchange_strong_explicit(
                                  &lock->holder, &nobody, rts_port_core_number() + 1,
                                  memory_order_acquire, memory_order_relaxed))
            return unmasked;
        rts_port_restore(unmasked);
        /* Only a fault can bring the holder back here, and its last words must get out. */
        if (nobody == rts_port_core_number() + 1 && rts_port_was_masked(unmasked))
            return unmasked;
        rts_port_relax();
    }
}

static inline void rts_unlock(struct rts_lock *lock, rts_port_mask_t unmasked)
{
    if (RTS_CORES > 1)
        atomic_store_explicit(&lock->holder, 0, memory_order_release);
    rts_port_restore(unmasked);
}

#endif
