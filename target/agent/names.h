/* The names of threads, interrupts and objects. They are sent when they are new, and again in
 * rounds, for a host that attached late or lost them. */
#ifndef RTS_NAMES_H
#define RTS_NAMES_H

#include "rtscope_hooks.h"

static inline uint32_t rts_thread_id(const struct rts_thread *thread)
{
    return thread->shadow.thread_id;
}

static inline uint32_t rts_thread_deadline_us(const struct rts_thread *thread)
{
    return thread->entity.fields[sizeof thread->entity.fields / sizeof(uint32_t) - 1];
}

void rts_names_set_deadline(struct rts_thread *thread, uint32_t deadline_us);

/* Puts its name into the catalog, until the entry is needed for something else. */
void rts_names_keep_object(struct rts_object *object);

/* Into a record's text, padded with zeros. */
void rts_copy_name(uint32_t *words, const char *name);

/* Counts from 0 at boot. */
uint32_t rts_names_round(void);

void rts_names_start_round(void);
bool rts_names_round_is_old(void);
bool rts_names_start_round_if_due(uint32_t sent_bytes);

/* Records the round's next thread or interrupt. False when the round is over. */
bool rts_names_describe_next(void);

/* Objects are in no list, as they may go without notice: each is described at its first use in a
 * round. */
uint32_t rts_names_use_object(struct rts_object *object);

#endif
