#include "flight.h"

#include "catalog.h"
#include "crc32.h"
#include "drain.h"
#include "frames.h"
#include "names.h"

enum {
    FRAMES_PER_DRAIN = 4,
    /* No record takes more than ten bytes for a slot, and frames add a little. */
    RESCUED_BYTES = RTS_BOOT_MODE != RTS_MODE_FLIGHT
                        ? 1
                        : RTS_CORES * RTS_RING_SLOTS * 11 +
                              RTS_CATALOG_ENTRIES * RTS_MAX_ENTRY_BYTES + 2 * RTS_FRAME_BYTES,
};

RTS_SURVIVING static struct rts_flight_header flight_header;

static struct {
    bool has_sent_image;
    unsigned entry, core;
} dump;

static uint8_t rescued[RESCUED_BYTES];
static size_t rescued_bytes;

#define ADDRESS(object) ((uint32_t)(uintptr_t) & (object))

void rts_flight_describe(bool is_in_flight, const uint8_t *image_frame, size_t size)
{
    if (!is_in_flight || size > sizeof flight_header.image_frame) {
        flight_header.magic = 0;
    } else if (flight_header.magic != RTS_FLIGHT_MAGIC) {
        flight_header.address = ADDRESS(flight_header);
        flight_header.code_base = ADDRESS(rts_code_start);
        flight_header.cores = RTS_CORES;
        flight_header.ring_slots = RTS_RING_SLOTS;
        flight_header.slots_at = ADDRESS(rts_cores[0].slots);
        flight_header.tail_at = ADDRESS(rts_cores[0].tail);
        flight_header.head_at = ADDRESS(rts_cores[0].head);
        flight_header.position_at = ADDRESS(rts_cores[0].sent);
        flight_header.core_bytes = sizeof rts_cores[0];
        flight_header.catalog_at = ADDRESS(rts_catalog);
        flight_header.catalog_entries = RTS_CATALOG_ENTRIES;
        flight_header.image_bytes = (uint32_t)size;
        for (size_t i = 0; i < size; i++)
            flight_header.image_frame[i] = image_frame[i];
        flight_header.magic = RTS_FLIGHT_MAGIC;
    }
}

static bool read_word(const void *unused, uint32_t address, uint32_t *word)
{
    (void)unused;
    *word = *(const uint32_t *)(uintptr_t)address;
    return true;
}

/* From `*next` on, as many entries as fit. Returns 0 after the last. */
static size_t fill_with_catalog(struct rts_frame *frame, unsigned *next)
{
    uint8_t *start = rts_frame_start(frame, RTS_FRAME_CATALOG, 0, (struct rts_position){0});
    uint8_t *out = start;
    for (; *next < RTS_CATALOG_ENTRIES &&
           out + RTS_MAX_ENTRY_BYTES + RTS_CRC_BYTES < frame->bytes + RTS_FRAME_BYTES;
         ++*next)
        if (rts_catalog[*next].word)
            out = rts_put_entry(out, &rts_catalog[*next], true);
    return out == start ? 0 : rts_frame_seal(frame, out);
}

void rts_flight_start_dump(void)
{
    /* An image frame of round 0 would tell of a boot. */
    rts_names_start_round();
    dump.has_sent_image = false;
    dump.entry = dump.core = 0;
}

static bool send_one_frame(void)
{
    if (!dump.has_sent_image)
        return dump.has_sent_image = rts_send_image();
    if (dump.entry < RTS_CATALOG_ENTRIES) {
        struct rts_frame *frame = rts_frame_claim();
        if (frame)
            rts_frame_send(frame, fill_with_catalog(frame, &dump.entry));
        return frame;
    }
    struct rts_core *core = &rts_cores[dump.core];
    if (core->state != RTS_CORE_OFF && rts_ring_used(core) > 0)
        return rts_frames_send_events(core);
    dump.core++;
    return true;
}

bool rts_flight_send_next(void)
{
    for (unsigned i = 0; i < FRAMES_PER_DRAIN && dump.core < RTS_CORES && send_one_frame(); i++)
        continue;
    return dump.core == RTS_CORES;
}

bool rts_flight_send_end(void)
{
    struct rts_frame *frame = rts_frame_claim();
    if (frame) {
        uint8_t *out = rts_frame_start(frame, RTS_FRAME_END, 0, (struct rts_position){0});
        rts_frame_send(frame, rts_frame_seal(frame, RTS_PUT_NOTICE(out, END, false, 0, true, 0)));
    }
    return frame;
}

static bool keep(const uint8_t *bytes, size_t size)
{
    if (size > sizeof rescued - rescued_bytes)
        return false;
    for (size_t i = 0; i < size; i++)
        rescued[rescued_bytes++] = bytes[i];
    return true;
}

/* The image frame is whole, and its build id is this image's. */
static bool is_header_sound(void)
{
    const uint8_t *frame = flight_header.image_frame;
    size_t size = flight_header.image_bytes;
    if (flight_header.magic != RTS_FLIGHT_MAGIC || size > sizeof flight_header.image_frame ||
        size < RTS_BODY_OFFSET + RTS_CRC_BYTES ||
        rts_crc32(frame + RTS_SYNC_BYTES, size - RTS_SYNC_BYTES) != RTS_CRC32_OF_SEALED)
        return false;
    for (size_t start = 0, matched = 0; start + rts_build_id_bytes() <= size; start++) {
        for (matched = 0;
             matched < rts_build_id_bytes() && frame[start + matched] == rts_build_id()[matched];)
            matched++;
        if (matched == rts_build_id_bytes())
            return true;
    }
    return false;
}

static bool rescue_ring(struct rts_frame *frame, const struct rts_core *core)
{
    if (core->state == RTS_CORE_OFF)
        return true;
    const struct rts_slot *slots = rts_ring_slots(core);
    if (core->slots != slots ||
        ((uintptr_t)core->head | (uintptr_t)core->tail) % _Alignof(struct rts_slot) != 0 ||
        !rts_ring_is_sound(slots, RTS_RING_SLOTS, (uint32_t)(core->tail - slots),
                           (uint32_t)(core->head - slots)))
        return false;
    const struct rts_slot *head = rts_ring_wrap(core, core->head);
    for (struct rts_cursor cursor = {core->tail, core->sent}; cursor.slot != head;)
        if (!keep(frame->bytes, rts_encode(frame, core, &cursor, head)))
            return false;
    return true;
}

void rts_flight_rescue(void)
{
    bool has_recording = RTS_BOOT_MODE == RTS_MODE_FLIGHT && is_header_sound();
    /* First, so that a fault on damaged memory does not come back at every boot. */
    flight_header.magic = 0;
    __asm__ volatile("" : : : "memory");
    if (has_recording) {
        struct rts_frame *frame = rts_frame_claim();
        for (unsigned i = 0; i < RTS_CATALOG_ENTRIES; i++)
            if (rts_catalog[i].word)
                rts_update_stack(&rts_catalog[i], read_word, NULL);
        bool is_sound = keep(flight_header.image_frame, flight_header.image_bytes);
        for (unsigned entry = 0; is_sound && entry < RTS_CATALOG_ENTRIES;)
            is_sound = keep(frame->bytes, fill_with_catalog(frame, &entry));
        for (unsigned i = 0; is_sound && i < RTS_CORES; i++)
            is_sound = rescue_ring(frame, &rts_cores[i]);
        rescued_bytes = is_sound ? rescued_bytes : 0;
        rts_frames_abandon();
    }
    for (unsigned i = 0; i < RTS_CATALOG_ENTRIES; i++)
        rts_catalog[i].word = 0;
    for (volatile uint32_t *word = (uint32_t *)rts_cores;
         word < (uint32_t *)(rts_cores + RTS_CORES); word++)
        *word = 0;
}

size_t rts_previous_flight(const void **bytes)
{
    *bytes = rescued;
    return rescued_bytes;
}
