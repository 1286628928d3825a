/* The engine's life: making it, handing over its results, and saving its state. */
#include <string.h>

#include "host/profile/state.h"

enum {
    PATH_BUDGET_NODES = 260000,
    FULL_SUMS_BYTES = 4 << 20,
};

struct profile *profile_new(unsigned cores, struct timebase timebase)
{
    struct profile *profile = g_malloc0(sizeof *profile + cores * sizeof(struct core));
    profile->core_count = cores;
    profile->ledger = (struct ledger){
        .sums = &profile->results.sums,
        .path_budget = {PATH_BUDGET_NODES},
        .paths_core = NO_CORE,
    };
    sums_init(&profile->results.sums);
    profile->timebase = timebase;
    contexts_init(profile);
    locks_init(profile);
    for (unsigned i = 0; i < cores; i++) {
        struct core *core = &profile->cores[i];
        core->number = core->idle.core = core->slice.core = i;
        core->idle.context = &contexts_find(profile, CONTEXT_IDLE)->info;
        core->thread = &core->idle;
        core->resumed_cpu_ns = -1;
        core->owner = core->slice.owner = OWNER_IDLE;
        for (unsigned level = 0; level < MAX_NESTING; level++)
            core->levels[level].stack.core = i;
        core_reassign(profile, core, 0);
    }
    return profile;
}

typedef void visit_stack(struct profile *profile, struct call_stack *stack, void *argument);

static void visit_core_stacks(struct profile *profile, visit_stack *visit, void *argument)
{
    for (unsigned i = 0; i < profile->core_count; i++) {
        visit(profile, &profile->cores[i].idle, argument);
        for (unsigned level = 0; level < MAX_NESTING; level++)
            visit(profile, &profile->cores[i].levels[level].stack, argument);
    }
}

static void visit_stacks(struct profile *profile, visit_stack *visit, void *argument)
{
    visit_core_stacks(profile, visit, argument);
    GHashTableIter contexts;
    g_hash_table_iter_init(&contexts, profile->results.contexts);
    for (void *context; g_hash_table_iter_next(&contexts, NULL, &context);)
        visit(profile, &((struct context *)context)->stack, argument);
}

static void clear_stack(struct profile *profile, struct call_stack *stack, void *unused)
{
    (void)profile;
    (void)unused;
    call_stack_clear(stack);
}

void profile_free(struct profile *profile)
{
    if (!profile)
        return;
    visit_core_stacks(profile, clear_stack, NULL);
    g_hash_table_unref(profile->results.contexts);
    g_ptr_array_unref(profile->results.exited);
    sums_clear(&profile->results.sums);
    locks_clear(profile);
    g_free(profile);
}

struct costs *profile_costs(struct profile *profile)
{
    return &profile->costs;
}

void profile_observe(struct profile *profile, struct profile_observer observer)
{
    profile->ledger.observer = observer;
}

void profile_limit_paths(struct profile *profile, unsigned core)
{
    profile->ledger.paths_core = (int)core;
}

static void unbind_if_bound(struct profile *profile, struct call_stack *stack, void *now_ns)
{
    (void)profile;
    if (stack->scope)
        call_stack_unbind(stack, stack_instant(stack, *(const int64_t *)now_ns));
}

static void book_open_calls(struct profile *profile, struct call_stack *stack, void *now_ns)
{
    if (stack->depth > 0)
        ensure_bound(profile, stack);
    unbind_if_bound(profile, stack, now_ns);
}

static void book_cores(struct profile *profile, int64_t now_ns)
{
    for (unsigned i = 0; i < profile->core_count; i++)
        core_book(profile, &profile->cores[i], now_ns);
}

static void reassign_cores(struct profile *profile)
{
    for (unsigned i = 0; i < profile->core_count; i++)
        core_reassign(profile, &profile->cores[i], profile->cores[i].booked_ns);
}

const struct profile_results *profile_settle(struct profile *profile, int64_t now_ns, bool is_last)
{
    book_cores(profile, now_ns);
    visit_stacks(profile, is_last ? book_open_calls : unbind_if_bound, &now_ns);
    sums_settle(&profile->results.sums);
    return &profile->results;
}

static void empty_results(struct profile *profile)
{
    struct profile_results *results = &profile->results;
    sums_clear(&results->sums);
    sums_init(&results->sums);
    memset(results->core_ns, 0, profile->core_count * sizeof results->core_ns[0]);
    contexts_drop_exited(profile);
    g_array_set_size(results->objects, 0);
}

void profile_forget(struct profile *profile)
{
    empty_results(profile);
    GHashTableIter contexts;
    g_hash_table_iter_init(&contexts, profile->results.contexts);
    for (void *context; g_hash_table_iter_next(&contexts, NULL, &context);)
        ((struct context_info *)context)->has_changed = false;
    reassign_cores(profile);
}

void profile_restart(struct profile *profile, int64_t now_ns)
{
    profile_settle(profile, now_ns, true);
    empty_results(profile);
    GHashTableIter contexts;
    g_hash_table_iter_init(&contexts, profile->results.contexts);
    for (void *context; g_hash_table_iter_next(&contexts, NULL, &context);)
        path_tree_clear(&((struct context_info *)context)->paths, &profile->ledger.path_budget);
    profile->ledger.counted_from_ns = now_ns;
    reassign_cores(profile);
}

void profile_take_load(struct profile *profile, int64_t now_ns, int64_t core_ns[][OWNERS])
{
    book_cores(profile, now_ns);
    size_t size = profile->core_count * sizeof core_ns[0];
    memcpy(core_ns, profile->results.core_ns, size);
    memset(profile->results.core_ns, 0, size);
}

static void end_open_calls(struct profile *profile, struct call_stack *stack, void *now_ns)
{
    if (stack->depth == 0)
        return;
    ensure_bound(profile, stack);
    call_stack_unwind(stack, &profile->ledger, stack_instant(stack, *(const int64_t *)now_ns), 0,
                      false);
}

void profile_finish(struct profile *profile, int64_t now_ns)
{
    book_cores(profile, now_ns);
    visit_stacks(profile, end_open_calls, &now_ns);
    for (unsigned i = 0; i < profile->core_count; i++)
        core_end_slice(profile, &profile->cores[i], now_ns);
}

bool profile_is_full(const struct profile *profile)
{
    const struct sums *sums = &profile->results.sums;
    return sums->bytes > FULL_SUMS_BYTES || sums->timed_calls > INT32_MAX;
}

size_t profile_path_count(const struct profile *profile)
{
    return (size_t)(PATH_BUDGET_NODES - profile->ledger.path_budget.nodes);
}

const struct profile_tally *profile_tally(const struct profile *profile)
{
    return &profile->ledger.tally;
}

struct search {
    int64_t from_ns, to_ns;
    bool has_found;
};

static void search_time(struct search *search, int64_t time_ns)
{
    search->has_found |= time_ns >= search->from_ns && time_ns <= search->to_ns;
}

static void search_stack(struct profile *profile, struct call_stack *stack, void *search)
{
    (void)profile;
    for (uint32_t depth = 1; depth <= stack->depth; depth++)
        search_time(search, stack->calls[depth].entered.wall_ns);
}

bool profile_has_open(struct profile *profile, int64_t from_ns, int64_t to_ns)
{
    struct search search = {from_ns, to_ns, false};
    if (profile->ledger.observer.call_ended)
        visit_stacks(profile, search_stack, &search);
    for (unsigned i = 0; profile->ledger.observer.slice_ended && i < profile->core_count; i++)
        search_time(&search, profile->cores[i].slice.start_ns);
    return search.has_found;
}

static void archive_thread(struct profile *profile, struct context *thread, struct archive *archive)
{
    int64_t id =
        (int64_t)archive_number(archive, thread ? (uint64_t)thread->info.id : 0, UINT32_MAX);
    archive->is_damaged |= id == CONTEXT_IDLE;
    thread = contexts_find(profile, id);
    ARCHIVE(archive, thread->core_mask);
    ARCHIVE_SIGNED(archive, thread->seen_ns);
    ARCHIVE(archive, thread->has_run);
    ARCHIVE(archive, thread->has_exited);
    ARCHIVE(archive, thread->is_blocked);
    ARCHIVE_SIGNED(archive, thread->effective_priority);
    ARCHIVE_SIGNED(archive, thread->info.deadline_ns);
    jobs_archive(&thread->job, archive);
    locks_archive_thread(thread, archive);
    call_stack_archive(&thread->stack, archive);
}

static void archive_threads(struct profile *profile, struct archive *archive)
{
    size_t count = archive_count(archive, profile->live_threads);
    if (archive_is_loading(archive)) {
        for (size_t i = 0; i < count && !archive->is_damaged; i++)
            archive_thread(profile, NULL, archive);
        return;
    }
    GHashTableIter contexts;
    g_hash_table_iter_init(&contexts, profile->results.contexts);
    for (void *context; g_hash_table_iter_next(&contexts, NULL, &context);)
        if (((struct context *)context)->info.id > 0)
            archive_thread(profile, context, archive);
}

static void archive_core(struct profile *profile, struct core *core, struct archive *archive)
{
    ARCHIVE_SIGNED(archive, core->booked_ns);
    ARCHIVE_SIGNED(archive, core->debt);
    ARCHIVE_SIGNED(archive, core->exception_debt);
    ARCHIVE_SIGNED(archive, core->resumed_cpu_ns);
    ARCHIVE_SIGNED(archive, core->gap_began_ns);
    ARCHIVE_SIGNED(archive, core->gap_ended_ns);
    ARCHIVE(archive, core->is_away);
    ARCHIVE(archive, core->is_in_gap);
    ARCHIVE_SIGNED(archive, core->slice.context);
    ARCHIVE_UP_TO(archive, core->slice.owner, OWNERS - 1);
    ARCHIVE_SIGNED(archive, core->slice.start_ns);
    call_stack_archive(&core->idle, archive);

    int64_t id = archive_signed(archive, core->thread ? core->thread->context->id : -1);
    core->thread = id == CONTEXT_IDLE ? &core->idle : NULL;
    if (id > 0) {
        struct context *thread = contexts_find(profile, id);
        archive->is_damaged |= archive_is_loading(archive) && thread->running_on != NO_CORE;
        thread->running_on = (int)core->number;
        core->thread = &thread->stack;
    }

    ARCHIVE(archive, core->nesting);
    for (unsigned i = 0; i < MIN(core->nesting, MAX_NESTING); i++) {
        struct level *level = &core->levels[i];
        if (ARCHIVE_UP_TO(archive, level->owner, OWNERS - 1) == OWNER_AGENT)
            continue;
        id = archive_signed(archive, level->stack.context ? level->stack.context->id : 0);
        level->stack.context = &contexts_find(profile, MIN(id, CONTEXT_UNKNOWN_IRQ))->info;
        call_stack_archive(&level->stack, archive);
        ARCHIVE_SIGNED(archive, level->entered.cpu_ns);
        ARCHIVE_SIGNED(archive, level->entered.wall_ns);
    }
}

void profile_archive(struct profile *profile, struct archive *archive)
{
    if (archive_is_loading(archive))
        profile_settle(profile, 0, false);
    ARCHIVE(archive, profile->has_had_gap);
    ARCHIVE(archive, profile->has_had_turn);
    archive_threads(profile, archive);
    locks_archive(profile, archive);
    for (unsigned i = 0; i < profile->core_count; i++)
        archive_core(profile, &profile->cores[i], archive);
    if (archive_is_loading(archive))
        reassign_cores(profile);
}
