#include "host/instrument/flow.h"

enum {
    /* A deeper frame is a misreading. */
    MAX_DEPTH = 1 << 28,
};

struct walk {
    const struct instruction *instructions;
    struct flow_state *states;
    GArray *pending;
};

int instruction_index(const GArray *instructions, uint32_t address)
{
    for (guint low = 0, high = instructions->len; low < high;) {
        guint middle = low + (high - low) / 2;
        uint32_t found = g_array_index(instructions, struct instruction, middle).address;
        if (found == address)
            return (int)middle;
        if (found < address)
            low = middle + 1;
        else
            high = middle;
    }
    return -1;
}

int32_t depth_after(const struct instruction *instruction, int32_t depth)
{
    int64_t after = (int64_t)depth + instruction->stack_growth;
    if (instruction->traits & (MOVES_STACK | SETS_STACK | LOADS_STACK) || ABS(after) > MAX_DEPTH)
        return UNKNOWN_DEPTH;
    return (int32_t)after;
}

/* True if the instruction has to be looked at again. Ways that disagree make the depth unknown. */
static bool join(struct flow_state *known, struct flow_state state)
{
    struct flow_state joined = state;
    if (known->is_reached) {
        joined.has_link |= known->has_link;
        joined.depth = known->depth == state.depth ? state.depth : UNKNOWN_DEPTH;
    }
    bool has_changed =
        !known->is_reached || joined.has_link != known->has_link || joined.depth != known->depth;
    *known = joined;
    return has_changed;
}

static void reach(struct walk *walk, int index, struct flow_state state)
{
    if (index >= 0 && join(&walk->states[index], state))
        g_array_append_val(walk->pending, index);
}

static void walk_from(struct walk *walk, const GArray *instructions, int index)
{
    for (;; index++) {
        const struct instruction *instruction = &walk->instructions[index];
        struct flow_state before = walk->states[index];
        struct flow_state after = {true, before.has_link && !(instruction->traits & WRITES_LINK),
                                   depth_after(instruction, before.depth)};
        if (instruction->flow == FLOW_JUMP)
            reach(walk, instruction_index(instructions, instruction_target(instruction)), after);
        if (index + 1 == (int)instructions->len || !instruction_goes_on(instruction) ||
            instruction[1].address != instruction->address + instruction->size)
            return;
        /* A conditional return that does not return changes nothing. */
        if (instruction->flow != FLOW_ON && !instruction_is_call(instruction))
            after = before;
        else if (instruction->traits & IS_CONDITIONAL && after.depth != before.depth)
            after.depth = UNKNOWN_DEPTH;
        if (!join(&walk->states[index + 1], after))
            return;
    }
}

static void walk_all(struct walk *walk, const GArray *instructions)
{
    while (walk->pending->len > 0) {
        int index = g_array_index(walk->pending, int, walk->pending->len - 1);
        g_array_set_size(walk->pending, walk->pending->len - 1);
        walk_from(walk, instructions, index);
    }
}

void follow_flow(const GArray *instructions, int32_t first_depth, GArray *states)
{
    g_array_set_size(states, instructions->len);
    if (instructions->len == 0)
        return;
    g_autoptr(GArray) pending = g_array_new(false, false, sizeof(int));
    struct walk walk = {(const void *)instructions->data,
                        memset(states->data, 0, states->len * sizeof(struct flow_state)), pending};
    reach(&walk, 0, (struct flow_state){true, true, first_depth});
    walk_all(&walk, instructions);

    /* What only a table leads to starts as the table's jump left things. */
    const struct flow_state *at_table = NULL;
    for (int i = 0; i < (int)instructions->len; i++) {
        if (at_table && !walk.states[i].is_reached && !(walk.instructions[i].traits & IS_PADDING)) {
            reach(&walk, i, *at_table);
            walk_all(&walk, instructions);
        }
        if (walk.instructions[i].flow == FLOW_TABLE_JUMP && walk.states[i].is_reached)
            at_table = &walk.states[i];
    }
}
