/* Finds a flight recording in an image of the target's memory, and delivers it as the agent would.
 */
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "host/decode/frame_writer.h"
#include "host/source/links.h"
#include "protocol/flight.h"

enum {
    MAX_RING_SLOTS = 1 << 24,
};

struct dump {
    const uint8_t *bytes;
    size_t size, header_offset;
    struct rts_flight_header header;
    GByteArray *frames;
    uint8_t frame[RTS_MAX_BODY_BYTES];
};

/* False unless all of it is in the image. */
static bool fetch(const struct dump *dump, uint64_t address, void *into, size_t size)
{
    uint64_t offset = dump->header_offset + address - dump->header.address;
    if (offset > dump->size || size > dump->size - offset)
        return false;
    memcpy(into, dump->bytes + offset, size);
    return true;
}

static bool fetch_word(const void *dump, uint32_t address, uint32_t *word)
{
    return fetch(dump, address, word, sizeof *word);
}

static bool add_catalog(struct dump *dump)
{
    for (uint64_t i = 0; i < dump->header.catalog_entries; i++) {
        struct rts_catalog_entry entry;
        if (!fetch(dump, dump->header.catalog_at + i * sizeof entry, &entry, sizeof entry))
            return false;
        rts_update_stack(&entry, fetch_word, dump);
        if (entry.word)
            frame_append(dump->frames, dump->frame,
                         rts_put_entry(rts_put_header(dump->frame, RTS_FRAME_CATALOG, 0,
                                                      &(struct rts_position){0}),
                                       &entry, true));
    }
    return true;
}

static void add_records(struct dump *dump, unsigned core, const struct rts_slot *slots,
                        uint32_t tail, uint32_t head, struct rts_position position)
{
    struct frame_writer writer = {dump->frames, core, position, .out = NULL};
    for (uint32_t at = tail; at != head;) {
        const struct rts_slot *slot = &slots[at];
        uint64_t time = rts_slot_time(slot, writer.position.time);
        if (rts_is_call(slot->word))
            frame_writer_call(&writer, time, slot->word, dump->header.code_base);
        else
            frame_writer_typed(&writer, time, slot->word, rts_slot_payload(slot));
        at += rts_is_call(slot->word) ? 1 : RTS_WORD_SLOTS(slot->word);
        at = at < dump->header.ring_slots ? at : 0;
    }
    frame_writer_finish(&writer);
}

static bool add_ring(struct dump *dump, unsigned core)
{
    const struct rts_flight_header *header = &dump->header;
    uint64_t shift = (uint64_t)core * header->core_bytes;
    uint32_t start;
    uint32_t tail;
    uint32_t head;
    struct rts_position position;
    if (!fetch(dump, header->slots_at + shift, &start, sizeof start) ||
        !fetch(dump, header->tail_at + shift, &tail, sizeof tail) ||
        !fetch(dump, header->head_at + shift, &head, sizeof head) ||
        !fetch(dump, header->position_at + shift, &position, sizeof position))
        return false;
    /* That core never started. */
    if (start == 0)
        return true;
    size_t count = header->ring_slots + RTS_MAX_RECORD_SLOTS;
    g_autofree struct rts_slot *slots = g_new(struct rts_slot, count);
    tail = (tail - start) / sizeof *slots;
    head = (head - start) / sizeof *slots;
    if (!fetch(dump, start, slots, count * sizeof *slots) ||
        !rts_ring_is_sound(slots, header->ring_slots, tail, head))
        return false;
    add_records(dump, core, slots, tail, head < header->ring_slots ? head : 0, position);
    return true;
}

/* The code that writes the magic number may hold it too, but no image frame follows that. */
static bool find_header(struct dump *dump)
{
    const uint64_t magic = GUINT64_TO_LE(RTS_FLIGHT_MAGIC);
    struct rts_flight_header *header = &dump->header;
    const uint8_t *end = dump->bytes + dump->size;
    for (const uint8_t *at = dump->bytes;
         at != end && (at = memmem(at, (size_t)(end - at), &magic, sizeof magic)); at++) {
        dump->header_offset = (size_t)(at - dump->bytes);
        if (fetch(dump, header->address, header, sizeof *header) &&
            header->image_bytes > RTS_BODY_OFFSET &&
            header->image_bytes <= sizeof header->image_frame && header->cores <= MAX_STREAMS &&
            header->ring_slots <= MAX_RING_SLOTS &&
            frame_crc32(header->image_frame + RTS_SYNC_BYTES,
                        header->image_bytes - RTS_SYNC_BYTES) == RTS_CRC32_OF_SEALED)
            return true;
    }
    return false;
}

static bool convert(struct dump *dump, const char *path, GError **error)
{
    if (!find_header(dump))
        return FAIL(error,
                    "%s holds no flight recording; build with MODE=flight, and save all of the "
                    "target's RAM",
                    path);
    g_byte_array_append(dump->frames, dump->header.image_frame, dump->header.image_bytes);
    bool is_whole = add_catalog(dump);
    for (unsigned core = 0; is_whole && core < dump->header.cores; core++)
        is_whole = add_ring(dump, core);
    return is_whole || FAIL(error,
                            "the flight recording in %s is cut off or overwritten; save all of the "
                            "target's RAM while it is halted",
                            path);
}

struct link *link_open_ram_dump(const char *path, GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, &failure);
    if (!file)
        return FAIL_NULL(error, "%s; pass a file that gdb or QEMU has saved the target's RAM to",
                         failure->message);
    g_autoptr(GByteArray) frames = g_byte_array_new();
    const char *contents = g_mapped_file_get_contents(file);
    struct dump dump = {(const uint8_t *)(contents ? contents : ""), g_mapped_file_get_length(file),
                        .frames = frames};
    if (!convert(&dump, path, error))
        return NULL;
    int descriptor = memfd_create("rtscope-flight", MFD_CLOEXEC);
    if (pwrite(descriptor, frames->data, frames->len, 0) == (ssize_t)frames->len)
        return link_from_descriptor(descriptor, path);
    close(descriptor);
    return FAIL_NULL(error, "cannot hold the recording of %s: %s; free some memory", path,
                     g_strerror(errno));
}
