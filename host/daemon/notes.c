#include "host/daemon/notes.h"

#include "host/daemon/code.h"
#include "host/daemon/heap_sites.h"
#include "host/elf/libraries.h"
#include "host/elf/probes.h"
#include "host/store/memory.h"
#include "host/store/results.h"

enum {
    MAX_WAITING_FRAMES = 1024,
    MAX_SITES_IN_MEMORY = 20000,
};

struct notes {
    struct recording *recording;
    /* Of GBytes: bodies, with their padding. */
    GQueue waiting;
    struct note_reader core_readers[MAX_STREAMS], heap_reader;
    /* The frame that is being read is its queue's first in a run that follows another, or in a
     * pause. */
    bool is_gap_expected;
    int64_t expected_heap_frames;

    /* NULL until the first note. */
    struct code *code;
    struct unwinder *unwinder;
    GHashTable *sample_sums;
    struct heap *heap;
    struct heap_sites *sites;
    int64_t heap_calls, heap_ns;
    guint sites_when_stored;
};

struct notes *notes_new(struct recording *recording)
{
    struct notes *notes = g_new0(struct notes, 1);
    notes->recording = recording;
    notes->sample_sums = sample_sums_new();
    notes->heap = heap_new();
    notes->expected_heap_frames = -1;
    return notes;
}

void notes_free(struct notes *notes)
{
    g_queue_clear_full(&notes->waiting, (GDestroyNotify)g_bytes_unref);
    for (unsigned i = 0; i < MAX_STREAMS; i++)
        note_reader_clear(&notes->core_readers[i]);
    note_reader_clear(&notes->heap_reader);
    g_clear_pointer(&notes->sites, heap_sites_free);
    g_clear_pointer(&notes->unwinder, unwinder_free);
    g_clear_pointer(&notes->code, code_free);
    g_hash_table_unref(notes->sample_sums);
    heap_free(notes->heap);
    g_free(notes);
}

/* -1 if it lies outside what is recorded. The heap is in use before the first event. */
static int64_t time_of(const struct notes *notes, const struct event *event)
{
    const struct recording *recording = notes->recording;
    uint64_t ticks = (uint32_t)event->sample.time_low | event->sample.time_high << 32;
    int64_t ns = recording_ns(recording, MAX(ticks, recording->run.origin_ticks));
    bool is_past = recording->run.mode == RTS_MODE_TRACE && recording->plan->duration_ns > 0 &&
                   ns > recording->plan->duration_ns;
    return is_past || ns < 0 || recording->is_paused ? -1 : ns;
}

/* An emulator that is left to itself delivers every interrupt late. */
static bool is_hidden(const struct recording *recording, const struct event *event)
{
    return event->sample.overdue > 0 &&
           (!recording->run.is_emulated ||
            (recording->takes_turns && (recording->has_turns || recording->run.cores == 1)));
}

static bool is_in_agent(const struct notes *notes, uint32_t address,
                        const struct backtrace *backtrace)
{
    GElf_Shdr stubs;
    bool is_in =
        backtrace->count == 0 &&
        gelf_getshdr(image_find_section(notes->code->program->image, STUBS_SECTION), &stubs) &&
        address - stubs.sh_addr < stubs.sh_size;
    for (unsigned i = 0; i < backtrace->count; i++)
        is_in |= strcmp(code_routine(notes->code, backtrace->frames[i].routine)->library,
                        AGENT_LIBRARY) == 0;
    return is_in;
}

static void take_sample(struct notes *notes, unsigned core, const struct note *note)
{
    const struct event *event = &note->event;
    int64_t routines[MAX_BACKTRACE_FRAMES] = {ROUTINE_HIDDEN};
    struct sample sample = {time_of(notes, event),
                            event->sample.is_irq == 1 ? CONTEXT_OF_IRQ(event->sample.context)
                                                      : (uint32_t)event->sample.context,
                            1,
                            core,
                            (uint32_t)event->sample.pc & ~1U,
                            false,
                            routines,
                            1};
    if (sample.time_ns < 0 || sample.context == CONTEXT_OF_IRQ(RTS_AGENT_IRQ_NUMBER))
        return;
    struct backtrace backtrace;
    unwind(notes->unwinder, note, &backtrace);
    /* A loop that has moved into a stub counts where it came from. */
    sample.address = backtrace.count > 0 ? backtrace.frames[0].address : sample.address;
    if (is_in_agent(notes, sample.address, &backtrace))
        return;
    if (event->sample.is_irq != 1 && (event->sample.is_irq || backtrace.is_in_exception)) {
        sample.context = CONTEXT_UNKNOWN_IRQ;
        store_add_context(notes->code->store, &notes->recording->run,
                          &(struct context_info){.id = sample.context, .has_changed = true});
    }
    if (is_hidden(notes->recording, event)) {
        sample.count = (uint32_t)event->sample.overdue;
        sample.address = 0;
    } else {
        routines[0] = backtrace.count > 0 ? code_list(notes->code, backtrace.frames[0].routine)
                                          : code_store_address(notes->code, sample.address);
        for (; sample.depth < backtrace.count; sample.depth++)
            routines[sample.depth] =
                code_store(notes->code, backtrace.frames[sample.depth].routine);
        sample.is_cut = backtrace.is_cut;
    }
    store_add_sample(notes->code->store, &notes->recording->run, notes->sample_sums, &sample);
}

static void take_stack_mark(struct notes *notes, const struct event *event)
{
    const struct stack_depth *depth = code_stack_depth(notes->code, (uint32_t)event->stack.entry);
    struct stack_mark mark = {(uint32_t)event->stack.thread,   (uint32_t)event->stack.core,
                              (uint32_t)event->stack.used,     (uint32_t)event->stack.size,
                              depth ? depth->stack_bytes : -1, false};
    for (enum doubt doubt = 0; depth && doubt < DOUBTS; doubt++)
        mark.is_lower_bound |= depth->doubted_in[doubt] != NO_ROUTINE;
    store_add_stack_mark(notes->code->store, &notes->recording->run, &mark);
}

static void take_core_note(void *self, unsigned core, const struct note *note)
{
    struct notes *notes = self;
    if (note->event.type == RTS_SAMPLE)
        take_sample(notes, core, note);
    else if (note->event.type == RTS_STACK)
        take_stack_mark(notes, &note->event);
    else if (note->event.type == RTS_NOTES_LOST && !notes->is_gap_expected)
        notes->recording->run.lost_samples += (uint32_t)note->event.notes_lost.count;
    notes->is_gap_expected = notes->recording->is_paused;
}

static void add_heap_row(struct notes *notes, struct value is_alloc)
{
    store_add_heap_row(notes->recording->plan->store, &notes->recording->run, notes->heap_ns,
                       notes->heap_calls++, is_alloc, notes->heap->live_bytes);
}

static void add_heap_gap(struct notes *notes, int64_t lost_calls)
{
    bool had_live_bytes = notes->heap->live_bytes > 0;
    notes->recording->run.lost_heap_calls += lost_calls;
    heap_add_gap(notes->heap);
    if (had_live_bytes)
        add_heap_row(notes, NULL_VALUE);
}

static uint32_t stack_of(struct notes *notes, const struct note *note)
{
    if (note->event.allocate.context == RTS_IDLE_THREAD &&
        note->event.allocate.to_top == UINT32_MAX)
        return START_UP_STACK;
    struct backtrace backtrace;
    unwind(notes->unwinder, note, &backtrace);
    return heap_sites_find(notes->sites, &backtrace);
}

static void store_heap(struct notes *notes)
{
    store_add_heap(notes->recording->plan->store, &notes->recording->run, notes->heap);
    notes->sites_when_stored = g_hash_table_size(notes->heap->sites);
}

static void take_heap_call(struct notes *notes, const struct note *note)
{
    const struct event *event = &note->event;
    uint32_t block = (uint32_t)event->free.block;
    uint32_t thread = (uint32_t)event->free.context;
    if (event->type == RTS_ALLOCATE) {
        heap_allocate(notes->heap, stack_of(notes, note), thread, block,
                      (uint32_t)event->allocate.bytes, notes->heap_ns);
    } else if (heap_is_double_free(notes->heap, block)) {
        heap_add_double_free(notes->heap, stack_of(notes, note), thread);
        return;
    } else {
        heap_release(notes->heap, block);
    }
    if (block)
        add_heap_row(notes, INTEGER(event->type == RTS_ALLOCATE));
    if (g_hash_table_size(notes->heap->sites) > 2 * notes->sites_when_stored + MAX_SITES_IN_MEMORY)
        store_heap(notes);
}

static void take_heap_note(void *self, unsigned stream, const struct note *note)
{
    (void)stream;
    struct notes *notes = self;
    const struct event *event = &note->event;
    bool is_call = event->type == RTS_ALLOCATE || event->type == RTS_FREE;
    if (event->type == RTS_NOTES_LOST || notes->recording->is_paused) {
        add_heap_gap(notes, notes->is_gap_expected ? 0 : (uint32_t)event->notes_lost.count);
    } else if (is_call && time_of(notes, event) >= 0) {
        notes->heap_ns = MAX(notes->heap_ns, time_of(notes, event));
        take_heap_call(notes, note);
    }
    notes->is_gap_expected = notes->recording->is_paused;
}

static void read_frame(struct notes *notes, const struct frame *frame)
{
    struct recording *recording = notes->recording;
    if (!notes->code) {
        if (!(notes->code =
                  code_new(recording->plan->store, &recording->run, recording->plan->image)))
            return;
        notes->unwinder = unwinder_new(notes->code->program, (uint32_t)recording->code_base);
        notes->sites = heap_sites_new(notes->code);
    }
    bool is_heap = frame->kind == RTS_FRAME_HEAP;
    struct note_reader *reader =
        is_heap ? &notes->heap_reader : &notes->core_readers[frame->stream];
    notes->is_gap_expected = recording->is_paused || (recording->earlier_run_id && !reader->words);
    note_reader_read(reader, *frame, is_heap ? take_heap_note : take_core_note, notes);
}

static void read_waiting(struct notes *notes)
{
    for (GBytes *body; (body = g_queue_pop_head(&notes->waiting)); g_bytes_unref(body)) {
        struct frame frame;
        if (frame_open(&frame, g_bytes_get_data(body, NULL),
                       g_bytes_get_size(body) - FRAME_PADDING) &&
            frame.stream < notes->recording->run.cores)
            read_frame(notes, &frame);
    }
}

void notes_add(struct notes *notes, const struct frame *frame)
{
    g_queue_push_tail(&notes->waiting,
                      g_bytes_new(frame->body, (size_t)(frame->end - frame->body) + FRAME_PADDING));
    if (notes->recording->player)
        read_waiting(notes);
    else if (notes->waiting.length > MAX_WAITING_FRAMES)
        g_bytes_unref(g_queue_pop_head(&notes->waiting));
}

void notes_expect_heap_frames(struct notes *notes, uint32_t count)
{
    notes->expected_heap_frames = count;
}

void notes_commit(struct notes *notes, bool is_last)
{
    struct recording *recording = notes->recording;
    struct run *run = &recording->run;
    const struct event *setup = &recording->target->description.setup;
    read_waiting(notes);
    run->sample_rate = (uint32_t)setup->setup.sample_rate;
    run->sampled_event = (unsigned)MIN(setup->setup.sampled, RTS_EVENT_KINDS);
    run->has_blocks = setup->setup.has_blocks;
    run->offered_events = (uint32_t)setup->setup.offered;
    run->counted_events = setup->setup.counted;
    store_add_sample_sums(recording->plan->store, run, notes->sample_sums);
    if (!setup->setup.has_heap || run->mode == RTS_MODE_FLIGHT)
        return;
    if (is_last && notes->expected_heap_frames > notes->heap_reader.next_frame &&
        (notes->heap_reader.words || !recording->earlier_run_id))
        add_heap_gap(notes, notes->expected_heap_frames - notes->heap_reader.next_frame);
    store_heap(notes);
}
