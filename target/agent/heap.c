#include "heap.h"

#include "frames.h"
#include "own_work.h"
#include "shadow.h"

enum {
    /* Enough for the caller of a delete, which only a double free needs. */
    FREE_DEPTH_BYTES = 160,
    PATIENCE_PER_SECOND = 100,
};

static struct rts_notes heap_calls;
/* The number of the core that sends, plus one. */
static atomic_uint sender;

bool rts_heap_is_due(const struct rts_core *core)
{
    return RTS_WITH_HEAP && rts_notes_are_due(&heap_calls, core);
}

bool rts_heap_send(void)
{
    unsigned nobody = 0;
    if (!RTS_WITH_HEAP ||
        !atomic_compare_exchange_strong(&sender, &nobody, rts_port_core_number() + 1))
        return false;
    bool has_more =
        rts_notes_send(&heap_calls, RTS_FRAME_HEAP, 0) && rts_notes_used(&heap_calls) > 0;
    sender = 0;
    return has_more;
}

uint32_t rts_heap_frames(void)
{
    return RTS_WITH_HEAP ? heap_calls.frames : 0;
}

void rts_heap_abandon(void)
{
    sender = 0;
}

/* It waits for another core that is sending, but never for the link. */
static bool make_room(void)
{
    for (uint32_t since = (uint32_t)rts_port_clock();
         rts_notes_used(&heap_calls) >= RTS_NOTE_WORDS / 4; rts_port_relax()) {
        rts_port_mask_t unmasked = rts_port_mask();
        const struct rts_core *core = rts_port_core_state();
        unsigned other = sender;
        bool is_due = core->state != RTS_CORE_OFF && rts_heap_is_due(core);
        bool can_send = is_due && !rts_port_was_masked(unmasked) && core->depth == 0;
        if (can_send)
            rts_port_request_drain();
        /* No thread can be switched out here, as before a kernel has started. */
        if (is_due && !can_send) {
            rts_frames_pump();
            rts_heap_send();
        }
        rts_port_restore(unmasked);
        rts_port_take_interrupts();
        if (rts_notes_have_room(&heap_calls) || !can_send || (other == 0 && sender == 0) ||
            (uint32_t)rts_port_clock() - since > rts_port_clock_hz() / PATIENCE_PER_SECOND)
            break;
    }
    return rts_notes_have_room(&heap_calls);
}

/* Not inlined: the place must stay on the stack, with a frame that the host can unwind. */
__attribute__((noinline)) static void rts_note_heap(uint32_t word, const void *block, size_t bytes)
{
    struct rts_own_work work = rts_own_work_begin();
    if (make_room()) {
        struct rts_place place;
        rts_port_place_here(&place);
        rts_port_mask_t unmasked = rts_port_mask();
        const struct rts_core *core = rts_port_core_state();
        rts_place_find_stack(&place, core);
        uint32_t thread = rts_shadow_of_thread(core)->thread_id;
        rts_port_restore(unmasked);
        uint64_t now = rts_port_clock();
        const uint32_t fields[RTS_ALLOCATE_FIELDS] = {
            (uint32_t)now,     (uint32_t)(now >> 32),      thread,
            RTS_PLACE(&place), (uint32_t)(uintptr_t)block, (uint32_t)bytes};
        rts_notes_add(&heap_calls, word, fields, &place,
                      word == RTS_WORD(FREE) ? FREE_DEPTH_BYTES : RTS_STACK_DEPTH_BYTES);
    } else {
        heap_calls.dropped++;
    }
    rts_own_work_end(work);
}

void rts_hook_allocate(const void *block, size_t bytes)
{
    if (RTS_WITH_HEAP)
        rts_note_heap(RTS_WORD(ALLOCATE), block, bytes);
}

void rts_hook_free(const void *block)
{
    if (RTS_WITH_HEAP && block)
        rts_note_heap(RTS_WORD(FREE), block, 0);
}
