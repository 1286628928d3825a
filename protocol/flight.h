/* What leads to a flight recording in a 32-bit target's memory (docs/protocol.md). */
#ifndef RTS_PROTOCOL_FLIGHT_H
#define RTS_PROTOCOL_FLIGHT_H

#include "protocol/slots.h"

#define RTS_FLIGHT_MAGIC UINT64_C(0x3154484749c1f752)

enum {
    RTS_MAX_IMAGE_FRAME_BYTES = 448,
    RTS_MAX_STACK_FRAMES = 12,
    /* A return address may already be the next function's; this much less is inside the call. */
    RTS_INSIDE_CALL = 2,
    RTS_LACKS_OUTER_CALLS = 1,
    RTS_LACKS_INNERMOST_CALL = 2,
    RTS_MAX_ENTRY_BYTES =
        2 * RTS_MAX_RECORD_BYTES + RTS_MAX_STACK_FRAMES * (3 + RTS_MAX_VARINT32_BYTES),
};

struct rts_flight_header {
    /* Set only while the agent is in flight mode. */
    uint64_t magic;
    /* Its own, from which the others follow in an image of memory. */
    uint32_t address;
    uint32_t code_base;
    uint32_t cores, ring_slots;
    /* Where core 0 keeps the pointers and its struct rts_position, and how far apart the cores are.
     */
    uint32_t slots_at, tail_at, head_at, position_at, core_bytes;
    uint32_t catalog_at, catalog_entries;
    uint32_t image_bytes;
    uint8_t image_frame[RTS_MAX_IMAGE_FRAME_BYTES];
};

/* A thread, an interrupt or a contended mutex, kept apart from the rings, which would overwrite or
 * drop it. */
struct rts_catalog_entry {
    /* Its THREAD, IRQ or OBJECT record, as in a ring. */
    uint32_t word;
    uint32_t payload[RTS_THREAD_FIELDS + RTS_MAX_TEXT_BYTES / 4];
    /* The payload of a THREAD_STATE. */
    uint32_t thread, state, core, gaps, object_name[RTS_MAX_TEXT_BYTES / 4];
    uint32_t frame_count, frames[RTS_MAX_STACK_FRAMES];
    /* With ELF probes: where its shadow stack keeps its top, the bounds of that, the size of a
     * call, and the exclusive or of these four. */
    uint32_t top_at, first, last, call_bytes, check;
    /* The agent's own. */
    uint32_t object, is_unsent;
};

/* A thread that was running when the target hung may have moved on since its stack was noted. */
static inline void rts_update_stack(struct rts_catalog_entry *entry,
                                    bool (*read)(const void *, uint32_t, uint32_t *),
                                    const void *memory)
{
    uint32_t call;
    if (entry->state != RTS_STATE_RUNNING || entry->call_bytes == 0 ||
        entry->check != (entry->top_at ^ entry->first ^ entry->last ^ entry->call_bytes) ||
        !read(memory, entry->top_at, &call) || call < entry->first || call > entry->last ||
        (call - entry->first) % entry->call_bytes != 0)
        return;
    /* The first frame stays only if the rest do. */
    unsigned count = 1;
    bool is_same = true;
    for (uint32_t address;
         call != entry->first && count < RTS_MAX_STACK_FRAMES && read(memory, call, &address);
         call -= entry->call_bytes) {
        is_same &= entry->frames[count] == address - RTS_INSIDE_CALL;
        entry->frames[count++] = address - RTS_INSIDE_CALL;
    }
    is_same &= count == entry->frame_count;
    entry->frames[0] = is_same ? entry->frames[0] : 0;
    entry->frame_count = count;
    entry->gaps = (call != entry->first ? RTS_LACKS_OUTER_CALLS : 0) |
                  (is_same ? 0 : RTS_LACKS_INNERMOST_CALL);
}

static inline uint8_t *rts_put_entry(uint8_t *out, const struct rts_catalog_entry *entry,
                                     bool with_state)
{
    bool is_thread = entry->word == RTS_WORD(THREAD);
    out = rts_put_head(out, RTS_TAG_TYPED, 0);
    out = rts_put_payload(out,
                          is_thread                      ? RTS_WORD(THREAD)
                          : entry->word == RTS_WORD(IRQ) ? RTS_WORD(IRQ)
                                                         : RTS_WORD(OBJECT),
                          entry->payload);
    if (!is_thread || !with_state)
        return out;
    out = rts_put_head(out, RTS_TAG_TYPED, 0);
    out = rts_put_payload(out, RTS_WORD(THREAD_STATE),
                          (const uint32_t *)entry + offsetof(struct rts_catalog_entry, thread) / 4);
    for (unsigned i = 0; i < entry->frame_count && i < RTS_MAX_STACK_FRAMES; i++)
        out = RTS_PUT_NOTICE(out, STACK_FRAME, entry->frames[i]);
    return out;
}

#endif
