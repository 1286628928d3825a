/* What the compiler calls for atomic operations on ARMv6-M, which has no instructions for them. A
 * firmware's own take their place. */
#include "target/agent/config.h"

#ifndef RTS_PORT_LOCK_CORES
#define RTS_PORT_LOCK_CORES() ((void)0)
#define RTS_PORT_UNLOCK_CORES() ((void)0)
#endif

enum atomic_change {
    ATOMIC_STORE,
    ATOMIC_ADD,
    ATOMIC_STORE_IF_EQUAL,
};

static uint32_t rts_change_atomically(volatile uint32_t *word, enum atomic_change change,
                                      uint32_t value, uint32_t expected)
{
    rts_port_mask_t unmasked = rts_port_mask();
    RTS_PORT_LOCK_CORES();
    __asm__ volatile("dmb" : : : "memory");
    uint32_t old = *word;
    uint32_t changed = change == ATOMIC_ADD ? old + value : value;
    /* A plain store takes no lock, so writing the same again could undo another core's release. */
    if (changed != old && (change != ATOMIC_STORE_IF_EQUAL || old == expected))
        *word = changed;
    __asm__ volatile("dmb" : : : "memory");
    RTS_PORT_UNLOCK_CORES();
    rts_port_restore(unmasked);
    return old;
}

/* Under names of their own in C, where the compiler claims to know the real ones. */
#define LIBRARY_CALL(type, name, parameters)                              \
    __attribute__((weak)) type rts_##name parameters __asm__("__" #name); \
    type rts_##name parameters

LIBRARY_CALL(uint32_t, atomic_exchange_4, (volatile uint32_t * word, uint32_t value))
{
    return rts_change_atomically(word, ATOMIC_STORE, value, 0);
}

LIBRARY_CALL(uint32_t, atomic_fetch_add_4, (volatile uint32_t * word, uint32_t value))
{
    return rts_change_atomically(word, ATOMIC_ADD, value, 0);
}

LIBRARY_CALL(bool, atomic_compare_exchange_4,
             (volatile uint32_t * word, uint32_t *expected, uint32_t value))
{
    uint32_t wanted = *expected;
    *expected = rts_change_atomically(word, ATOMIC_STORE_IF_EQUAL, value, wanted);
    return *expected == wanted;
}

#ifdef __clang__
#define LOAD_AND_STORE(type, bytes)                                               \
    LIBRARY_CALL(type, atomic_load_##bytes, (const volatile type *place))         \
    {                                                                             \
        type value = *place;                                                      \
        __asm__ volatile("dmb" : : : "memory");                                   \
        return value;                                                             \
    }                                                                             \
                                                                                  \
    LIBRARY_CALL(void, atomic_store_##bytes, (volatile type * place, type value)) \
    {                                                                             \
        __asm__ volatile("dmb" : : : "memory");                                   \
        *place = value;                                                           \
        __asm__ volatile("dmb" : : : "memory");                                   \
    }

LOAD_AND_STORE(uint8_t, 1)
LOAD_AND_STORE(uint32_t, 4)
#endif
