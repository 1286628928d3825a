/* Names, and in flight mode each thread's last state, kept where no ring can drop or overwrite
 * them. The entries of exited threads are used again when there are no others. */
#ifndef RTS_CATALOG_H
#define RTS_CATALOG_H

#include "protocol/flight.h"
#include "ring.h"

#define RTS_WITH_CATALOG (RTS_WITH_TOTALS || RTS_WITH_FLIGHT)

extern struct rts_catalog_entry rts_catalog[RTS_CATALOG_ENTRIES];

/* At boot, once the previous flight has been read. */
void rts_catalog_start(void);
unsigned rts_catalog_count(void);

/* Gives the entity an entry if it has none and there is one. Caller: holds the names' lock. */
void rts_catalog_admit(struct rts_entity *entity);
void rts_catalog_describe(const struct rts_entity *entity, const uint32_t *payload);
void rts_catalog_retire(struct rts_entity *entity);

/* The rest do nothing unless a flight recording is running. Caller: has interrupts masked. */
void rts_catalog_note_switch(const struct rts_core *core, struct rts_shadow *next,
                             enum rts_switch_reason reason);
void rts_catalog_note_wake(const struct rts_core *core, const struct rts_thread *thread);
/* `object` is NULL for a sleep. */
void rts_catalog_note_wait(const struct rts_core *core, const struct rts_object *object,
                           const void *caller);
/* `address` is NULL for the one that the innermost handler has interrupted. */
void rts_catalog_note_running(const struct rts_core *core, const void *address);

#endif
