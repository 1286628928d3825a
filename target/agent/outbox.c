#include "outbox.h"

#include "rtscope.h"
#include "rtt.h"

struct rts_lock rts_outbox_lock;

static struct rts_parcel *first_parcel, *last_parcel;
static _Atomic uint32_t sent_bytes;

void rts_outbox_add(struct rts_parcel *parcel, const uint8_t *bytes, size_t length)
{
    parcel->next = NULL;
    parcel->unsent = bytes;
    parcel->unsent_bytes = length;
    atomic_store_explicit(&parcel->state, RTS_PARCEL_QUEUED, memory_order_relaxed);
    if (first_parcel)
        last_parcel->next = parcel;
    else
        first_parcel = parcel;
    last_parcel = parcel;
}

/* The lock is held for one short send at a time, so a handler or another core can always take over
 * from an interrupted pump. */
static bool send_some(void)
{
    rts_port_mask_t unmasked = rts_lock(&rts_outbox_lock);
    struct rts_parcel *parcel = first_parcel;
    size_t taken = parcel ? rts_port_send(parcel->unsent, parcel->unsent_bytes) : 0;
    if (taken > 0) {
        atomic_store_explicit(&sent_bytes, rts_outbox_sent_bytes() + (uint32_t)taken,
                              memory_order_relaxed);
        parcel->unsent += taken;
        parcel->unsent_bytes -= taken;
        if (parcel->unsent_bytes == 0) {
            first_parcel = parcel->next;
            atomic_store_explicit(&parcel->state, RTS_PARCEL_FREE, memory_order_release);
        }
    }
    rts_unlock(&rts_outbox_lock, unmasked);
    return taken > 0;
}

bool rts_outbox_pump(const struct rts_parcel *until)
{
    bool progressed = false;
    while (!rts_parcel_is_free(until) && send_some())
        progressed = true;
    return progressed;
}

uint32_t rts_outbox_sent_bytes(void)
{
    return atomic_load_explicit(&sent_bytes, memory_order_relaxed);
}

/* The writer of text waits for it, so the last parcel goes behind the one that is being sent. */
static void overtake_frames(void)
{
    if (first_parcel == last_parcel || first_parcel->next == last_parcel)
        return;
    struct rts_parcel *text = last_parcel;
    for (last_parcel = first_parcel; last_parcel->next != text;)
        last_parcel = last_parcel->next;
    last_parcel->next = NULL;
    text->next = first_parcel->next;
    first_parcel->next = text;
}

void rts_write_text(const char *text, size_t length)
{
    if (length == 0)
        return;
    struct rts_parcel parcel;
    rts_port_mask_t unmasked = rts_lock(&rts_outbox_lock);
    rts_outbox_add(&parcel, (const uint8_t *)text, length);
    overtake_frames();
    rts_unlock(&rts_outbox_lock, unmasked);
    while (!rts_parcel_is_free(&parcel))
        if (!rts_outbox_pump(&parcel))
            rts_port_await_link(false);
} /* NOLINT(clang-analyzer-core.StackAddressEscape): a free parcel is off the list. */
