#include "stacks.h"

#include "lock.h"
#include "notes.h"
#include "own_work.h"

#define PAINT 0xa5a5a5a5U

enum {
    /* A stack may go away whenever the lock is free, so this much is read at a time. */
    WORDS_AT_ONCE = 48,
    /* Rounds are a second apart, or more with more threads than this. */
    STACKS_PER_SECOND = 50,
    /* The first come sooner, for a short run: after so many times the time so far. */
    EARLY_SPACING = 4,
    FIRST_ROUND_PER_SECOND = 25,
};

static struct rts_lock stacks_lock;
static struct rts_stack *stacks, *next_in_round;
static uint32_t stack_count;
static uint64_t round_due;

void rts_hook_paint_stack(void *base, size_t size)
{
    struct rts_own_work work = rts_own_work_begin();
#pragma GCC unroll 8
    for (size_t i = 0; i < size / 8; i++)
        ((uint64_t *)base)[i] = (uint64_t)PAINT << 32 | PAINT;
    rts_own_work_end(work);
}

void rts_stacks_add(struct rts_stack *stack, const void *base, size_t size, uint32_t thread_id,
                    uintptr_t entry)
{
    stack->top = (uintptr_t)base + size;
    stack->size = stack->unused = (uint32_t)size;
    stack->thread_id = thread_id;
    stack->entry = entry;
    stack->link = NULL;
    if (!RTS_WITH_STACK_MARKS || size == 0)
        return;
    rts_port_mask_t unmasked = rts_lock(&stacks_lock);
    stack->next = stacks;
    stack->link = &stacks;
    if (stacks)
        stacks->link = &stack->next;
    stacks = stack;
    stack_count++;
    rts_unlock(&stacks_lock, unmasked);
}

static void remove_stack(struct rts_stack *stack)
{
    rts_port_mask_t unmasked = rts_lock(&stacks_lock);
    if (stack->link) {
        next_in_round = next_in_round == stack ? stack->next : next_in_round;
        *stack->link = stack->next;
        if (stack->next)
            stack->next->link = stack->link;
        stack->link = NULL;
        stack_count--;
    }
    rts_unlock(&stacks_lock, unmasked);
}

/* True once the mark is known. */
static bool scan_some(struct rts_stack *stack, uint32_t *offset)
{
    const uint32_t *words = (const uint32_t *)(stack->top - stack->size + *offset);
    uint32_t left = (stack->unused - *offset) / 4;
    /* A sum takes half the instructions of a comparison for each word, and changes cancel out once
     * in 2^32 times. */
    uint32_t sum = 0;
    if (left >= WORDS_AT_ONCE)
#pragma GCC unroll 32
        for (unsigned i = 0; i < WORDS_AT_ONCE / 2; i++) {
            uint64_t pair = ((const uint64_t *)words)[i];
            sum += (uint32_t)pair + (uint32_t)(pair >> 32);
        }
    if (sum == WORDS_AT_ONCE * PAINT) {
        *offset += 4 * WORDS_AT_ONCE;
        return false;
    }
    for (; left > 0 && *words++ == PAINT; left--)
        *offset += 4;
    stack->unused = *offset;
    return true;
}

/* Caller: has interrupts masked. A mark that finds no room comes again in the next round. */
static void note_mark(const struct rts_stack *stack)
{
    struct rts_notes *notes = &rts_core_notes[rts_port_core_number()];
    uint32_t entry = (uint32_t)stack->entry;
    const uint32_t fields[RTS_STACK_FIELDS] = {stack->thread_id, stack->thread_id ? 0 : entry,
                                               stack->size - stack->unused, stack->size,
                                               stack->thread_id ? entry : 0};
    if (rts_notes_used(notes) < RTS_NOTE_WORDS - 2 * RTS_MAX_FIELDS)
        rts_notes_add(notes, RTS_WORD(STACK), fields, NULL, 0);
    if (rts_notes_used(notes) >= RTS_NOTE_WORDS / 4)
        rts_port_request_drain();
}

void rts_hook_stack_release(struct rts_thread *thread)
{
    if (!RTS_WITH_STACK_MARKS || !thread->stack.link)
        return;
    struct rts_own_work work = rts_own_work_begin();
    remove_stack(&thread->stack);
    for (uint32_t offset = 0; !scan_some(&thread->stack, &offset);)
        continue;
    rts_port_mask_t unmasked = rts_port_mask();
    note_mark(&thread->stack);
    rts_port_restore(unmasked);
    rts_own_work_end(work);
}

void rts_stacks_start_round(void)
{
    rts_port_mask_t unmasked = rts_lock(&stacks_lock);
    next_in_round = stacks;
    rts_unlock(&stacks_lock, unmasked);
}

bool rts_stacks_look_at_next(void)
{
    rts_port_mask_t unmasked = rts_lock(&stacks_lock);
    struct rts_stack *stack = next_in_round;
    for (uint32_t offset = 0; stack && stack == next_in_round;) {
        if (scan_some(stack, &offset)) {
            note_mark(stack);
            next_in_round = stack->next;
        }
        rts_unlock(&stacks_lock, unmasked);
        unmasked = rts_lock(&stacks_lock);
    }
    rts_unlock(&stacks_lock, unmasked);
    return stack;
}

void rts_stacks_look_on(void)
{
    if (!rts_notes_have_room(&rts_core_notes[rts_port_core_number()]) || rts_stacks_look_at_next())
        return;
    uint64_t now = rts_port_clock();
    if (now < round_due || now < rts_port_clock_hz() / FIRST_ROUND_PER_SECOND)
        return;
    uint64_t spacing = (uint64_t)(rts_port_clock_hz() / STACKS_PER_SECOND) *
                       (stack_count > STACKS_PER_SECOND ? stack_count : STACKS_PER_SECOND);
    round_due = now + (now < spacing / EARLY_SPACING ? now * EARLY_SPACING : spacing);
    rts_stacks_start_round();
}
