#include "notes.h"

#include "frames.h"
#include "shadow.h"

enum {
    /* A STACK_WORDS note has the number of its entries up there. */
    COUNT_SHIFT = 16,
    /* So many fit one record. */
    RECORD_ENTRIES = UINT8_MAX / 4,
    /* The rest of a note's half of the queue is for its fields, and for a NOTES_LOST. */
    MAX_ENTRIES = RTS_NOTE_WORDS / 2 - 24,
    MAX_STEP = (1 << RTS_ENTRY_STEP_BITS) - 1,
    VALUES = 1 << (32 - RTS_ENTRY_VALUE_SHIFT),
};

struct rts_notes rts_core_notes[RTS_CORES];

struct writer {
    uint32_t *words;
    uint32_t head, place;
    /* Where the entries must end. */
    uint32_t end;
};

RTS_INLINE void put(struct writer *writer, uint32_t word)
{
    writer->words[writer->head++ % RTS_NOTE_WORDS] = word;
}

RTS_INLINE void put_entry(struct writer *writer, enum rts_entry_kind kind, uint32_t place,
                          uint32_t value)
{
    uint32_t step = place - writer->place;
    if (step > MAX_STEP) {
        put(writer, place << RTS_ENTRY_VALUE_SHIFT | RTS_ENTRY_SEEK << RTS_ENTRY_STEP_BITS);
        step = 0;
    }
    put(writer, value << RTS_ENTRY_VALUE_SHIFT | (uint32_t)kind << RTS_ENTRY_STEP_BITS | step);
    writer->place = place;
}

RTS_INLINE bool can_put(const struct writer *writer)
{
    return (int32_t)(writer->end - writer->head) > 0;
}

/* Only a return address or a frame pointer can matter to the unwinder. */
struct filter {
    uintptr_t sp;
    uint32_t code_bytes, stack_bytes;
};

RTS_INLINE void put_word(struct writer *writer, const struct filter *filter, uint32_t place,
                         uintptr_t word)
{
    if (word - (uintptr_t)rts_code_start < filter->code_bytes)
        put_entry(writer, RTS_ENTRY_CODE, place, (uint32_t)(word - (uintptr_t)rts_code_start));
    else if (word - filter->sp < filter->stack_bytes)
        put_entry(writer, RTS_ENTRY_STACK, place, (uint32_t)(word - filter->sp));
}

/* One comparison rules out most words. */
__attribute__((noinline)) static void put_stack_words(struct writer *shared, struct filter filter)
{
    struct writer writer = *shared;
    uintptr_t code = (uintptr_t)rts_code_start;
    uintptr_t lowest = code < filter.sp ? code : filter.sp;
    uintptr_t span =
        (code < filter.sp ? filter.sp + filter.stack_bytes : code + filter.code_bytes) - lowest;
    const uintptr_t *words = (const uintptr_t *)filter.sp - RTS_ENTRY_REGISTERS;
    for (uint32_t place = RTS_ENTRY_REGISTERS, end = place + filter.stack_bytes / 4; place != end;
         place++)
        if (!RTS_LIKELY(words[place] - lowest >= span) && can_put(&writer))
            put_word(&writer, &filter, place, words[place]);
    *shared = writer;
}

static void put_stack(struct writer *shared, const struct rts_place *place, unsigned depth_bytes)
{
    struct writer writer = *shared;
    uint32_t first = writer.head++;
    uint32_t bytes = place->stack ? (uint32_t)(place->stack->top - place->sp) : 0;
    bytes = bytes < depth_bytes ? bytes : depth_bytes;
    uint32_t code_bytes = (uint32_t)((uintptr_t)rts_code_end - (uintptr_t)rts_code_start);
    const struct filter filter = {place->sp, code_bytes < VALUES ? code_bytes : VALUES, bytes};
#pragma GCC unroll 3
    for (unsigned i = 0; i < RTS_ENTRY_REGISTERS; i++)
        put_word(&writer, &filter, i, place->registers[i]);
    put_stack_words(&writer, filter);
    for (const struct rts_return *call = place->shadow->top;
         rts_has_elf_probes() && call != place->shadow->first && can_put(&writer); call--) {
        uint32_t offset = (uint32_t)(call->stack_key + RTS_PORT_EXIT_FRAME_BYTES - place->sp);
        uint32_t in_code = (uint32_t)(call->address - (uintptr_t)rts_code_start);
        if ((int32_t)offset > (int32_t)bytes)
            break;
        if (offset <= bytes && call->address != (uintptr_t)rts_exit_probe &&
            in_code < filter.code_bytes)
            put_entry(&writer, RTS_ENTRY_RETURN, RTS_ENTRY_REGISTERS + offset / 4, in_code);
    }
    writer.words[first % RTS_NOTE_WORDS] = RTS_WORD(STACK_WORDS) | (writer.head - first - 1)
                                                                       << COUNT_SHIFT;
    shared->head = writer.head;
}

void rts_notes_add(struct rts_notes *notes, uint32_t word, const uint32_t *payload,
                   const struct rts_place *place, unsigned depth_bytes)
{
    uint32_t head = atomic_load_explicit(&notes->head, memory_order_relaxed);
    struct writer writer = {notes->words, head, 0, head + MAX_ENTRIES};
    if (atomic_load_explicit(&notes->dropped, memory_order_relaxed) > 0) {
        put(&writer, RTS_WORD(NOTES_LOST));
        put(&writer, atomic_exchange(&notes->dropped, 0));
    }
    if (place)
        put_stack(&writer, place, depth_bytes);
    put(&writer, word);
    for (unsigned i = 0; i < RTS_WORD_FIELDS(word); i++)
        put(&writer, payload[i]);
    atomic_store_explicit(&notes->head, writer.head, memory_order_release);
}

static bool holds(const struct rts_stack *stack, uintptr_t sp)
{
    return sp % 4 == 0 && stack->top - sp <= stack->size && stack->size > 0;
}

void rts_place_find_stack(struct rts_place *place, const struct rts_core *core)
{
    const struct rts_shadow *shadow = rts_shadow_of_thread(core);
    const struct rts_stack *threads = &((const struct rts_thread *)shadow)->stack;
    place->stack = NULL;
    place->shadow = &rts_no_shadow;
    /* The two may be one stack. The sampler's own interrupt counts too. */
    if (core->irq_nesting <= 1 && shadow != &rts_no_shadow && holds(threads, place->sp)) {
        place->stack = threads;
        place->shadow = shadow;
    } else if (holds(&core->irq_stack, place->sp)) {
        place->stack = &core->irq_stack;
        place->shadow = &core->irq_shadow;
    }
}

bool rts_notes_are_due(const struct rts_notes *notes, const struct rts_core *core)
{
    unsigned used = rts_notes_used(notes);
    uint32_t per_second =
        rts_is_summing(core) ? RTS_SLOW_FLUSHES_PER_SECOND : RTS_FLUSHES_PER_SECOND;
    return !rts_is_in_flight(core) &&
           (used >= RTS_NOTE_WORDS / 4 ||
            ((used > 0 || atomic_load_explicit(&notes->dropped, memory_order_relaxed) > 0) &&
             (uint32_t)rts_port_clock() - notes->sent_at >= rts_port_clock_hz() / per_second));
}

/* What does not fit one record stays in the queue, under a new word. */
static uint8_t *encode_entries(uint8_t *out, struct rts_notes *notes, uint32_t *tail,
                               uint32_t count)
{
    uint32_t taken = count < RECORD_ENTRIES ? count : RECORD_ENTRIES;
    *out++ = RTS_STACK_WORDS;
    *out++ = (uint8_t)(4 * taken);
    uint32_t next = *tail;
    for (uint32_t end = next + taken; next != end; out += 4)
        __builtin_memcpy(out, &notes->words[next++ % RTS_NOTE_WORDS], 4);
    if (taken < count)
        notes->words[--next % RTS_NOTE_WORDS] = RTS_WORD(STACK_WORDS) | (count - taken)
                                                                            << COUNT_SHIFT;
    *tail = next;
    return out;
}

static uint8_t *encode_note(uint8_t *out, struct rts_notes *notes, uint32_t *tail)
{
    uint32_t word = notes->words[(*tail)++ % RTS_NOTE_WORDS];
    *out++ = RTS_TAG_TYPED;
    if (RTS_WORD_TYPE(word) == RTS_STACK_WORDS)
        return encode_entries(out, notes, tail, word >> COUNT_SHIFT);
    *out++ = RTS_WORD_TYPE(word);
    uint8_t *length = out++;
    for (unsigned i = 0; i < RTS_WORD_FIELDS(word); i++)
        out = rts_put_varint(out, notes->words[(*tail)++ % RTS_NOTE_WORDS]);
    *length = (uint8_t)(out - length - 1);
    return out;
}

bool rts_notes_send(struct rts_notes *notes, enum rts_frame_kind kind, uint32_t stream)
{
    struct rts_frame *frame = rts_frame_claim();
    if (!frame)
        return false;
    uint8_t *start =
        rts_frame_start(frame, kind, stream, (struct rts_position){.sequence = notes->frames});
    const uint8_t *full = frame->bytes + (rts_is_summing(rts_port_core_state())
                                              ? RTS_SLOW_FRAME_BYTES / 2
                                              : RTS_FRAME_BYTES - UINT8_MAX - RTS_MAX_RECORD_BYTES);
    uint8_t *out = start;
    uint32_t head = atomic_load_explicit(&notes->head, memory_order_acquire);
    uint32_t tail = atomic_load_explicit(&notes->tail, memory_order_relaxed);
    while (tail != head && out < full)
        out = encode_note(out, notes, &tail);
    /* Otherwise the next note tells of the loss, in its right place. */
    if (tail == notes->head && notes->dropped > 0)
        out = RTS_PUT_NOTICE(out, NOTES_LOST, atomic_exchange(&notes->dropped, 0));
    atomic_store_explicit(&notes->tail, tail, memory_order_release);
    notes->frames += out != start;
    notes->sent_at = (uint32_t)rts_port_clock();
    rts_frame_send(frame, out == start ? 0 : rts_frame_seal(frame, out));
    return true;
}
