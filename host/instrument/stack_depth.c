#include "host/instrument/stack_depth.h"

#include "host/elf/frames.h"

enum progress {
    UNSEEN,
    OPEN,
    DONE,
};

struct step {
    uint32_t routine, next_site;
};

struct search {
    const struct program *program;
    struct stack_depth *depths;
    uint8_t *progress;
    GArray *path;
};

static bool find_fixed_frame(const struct search *search, uint32_t address, struct frame_rule *rule)
{
    return image_frame_at(search->program->image, address, rule) &&
           rule->base == FRAME_STACK_POINTER;
}

/* On x86-64 a call pushes it. */
static int32_t return_address_bytes(const struct search *search, const struct routine *routine)
{
    return search->program->image->is_linux && !routine->is_cold ? sizeof(uint64_t) : 0;
}

/* Assembly often has no call-frame information, and with a frame pointer it stops counting: there
 * the instructions say. */
static void open_routine(struct search *search, uint32_t index)
{
    const struct routine *routine = &search->program->routines[index];
    struct stack_depth *depth = &search->depths[index];
    *depth = (struct stack_depth){
        routine->frame_bytes, 0, NO_ROUTINE, {NO_ROUTINE, NO_ROUTINE, NO_ROUTINE}};
    uint32_t address = routine->address;
    for (struct frame_rule rule; address < routine->end && find_fixed_frame(search, address, &rule);
         address = rule.until)
        depth->frame_bytes = MAX(depth->frame_bytes, rule.offset);
    if (address < routine->end && routine->has_unknown_frame)
        depth->doubted_in[DOUBT_VARIABLE_FRAME] = index;
    if (routine->symbol->kind != OWN_CODE)
        depth->doubted_in[DOUBT_INDIRECT_CALL] = index;
    depth->stack_bytes = depth->frame_bytes += return_address_bytes(search, routine);
    search->progress[index] = OPEN;
    g_array_append_val(search->path, ((struct step){index, 0}));
}

static int64_t depth_at(const struct search *search, uint32_t caller, const struct site *site)
{
    struct frame_rule rule;
    if (site->depth != UNKNOWN_DEPTH)
        return MAX(site->depth, 0) +
               (site->kind == SITE_TAIL && site->depth == 0
                    ? 0
                    : return_address_bytes(search, &search->program->routines[caller]));
    if (find_fixed_frame(search, site->address, &rule))
        return rule.offset;
    return site->kind == SITE_TAIL && site->is_to_entry ? 0 : search->depths[caller].frame_bytes;
}

static void note_doubt(struct stack_depth *depth, enum doubt doubt, uint32_t routine)
{
    if (depth->doubted_in[doubt] == NO_ROUTINE)
        depth->doubted_in[doubt] = routine;
}

static void add_site(struct search *search, uint32_t caller, const struct site *site)
{
    struct stack_depth *depth = &search->depths[caller];
    if (site->callee == NO_ROUTINE) {
        note_doubt(depth, DOUBT_INDIRECT_CALL, caller);
        return;
    }
    /* A cold part only goes back into its function. */
    if (search->program->routines[caller].is_cold && site->kind == SITE_TAIL && !site->is_to_entry)
        return;
    if (search->progress[site->callee] == OPEN) {
        note_doubt(depth, DOUBT_RECURSION, site->callee);
        return;
    }
    const struct stack_depth *callee = &search->depths[site->callee];
    for (enum doubt doubt = 0; doubt < DOUBTS; doubt++)
        note_doubt(depth, doubt, callee->doubted_in[doubt]);
    int64_t bytes = depth_at(search, caller, site) + callee->stack_bytes;
    if (bytes > depth->stack_bytes) {
        depth->stack_bytes = bytes;
        depth->deepest_callee = site->callee;
    }
}

/* Depth first, without recursion: a chain of calls may be very long. */
static void search_from(struct search *search, uint32_t root)
{
    for (open_routine(search, root); search->path->len > 0;) {
        struct step *step = &g_array_index(search->path, struct step, search->path->len - 1);
        const struct routine *routine = &search->program->routines[step->routine];
        if (step->next_site == routine->site_count) {
            search->progress[step->routine] = DONE;
            g_array_set_size(search->path, search->path->len - 1);
            continue;
        }
        const struct site *site = &routine_sites(search->program, routine)[step->next_site];
        if (site->callee != NO_ROUTINE && search->progress[site->callee] == UNSEEN) {
            open_routine(search, site->callee);
        } else {
            add_site(search, step->routine, site);
            step->next_site++;
        }
    }
}

struct stack_depth *find_stack_depths(const struct program *program)
{
    g_autofree uint8_t *progress = g_new0(uint8_t, program->routine_count);
    g_autoptr(GArray) path = g_array_new(false, false, sizeof(struct step));
    struct search search = {program, g_new(struct stack_depth, program->routine_count), progress,
                            path};
    for (uint32_t i = 0; i < program->routine_count; i++)
        if (progress[i] == UNSEEN)
            search_from(&search, i);
    return search.depths;
}
