/* Tells threads apart by their stacks. A switch pushes registers, sets the stack pointer and pops
 * others: the place of that first pop is where some thread last pushed, or it is a new one. */
#include "host/emulate/plugin/tracer.h"

enum {
    CONSTANTS_REACH_BYTES = 1024,
};

/* By where their registers lie; by where their first ones lay. */
static GHashTable *switched_out, *born;
static uint32_t last_id;

struct context *context_new(bool is_boot)
{
    switched_out = switched_out ? switched_out : g_hash_table_new(NULL, NULL);
    born = born ? born : g_hash_table_new(NULL, NULL);
    struct context *context = g_new0(struct context, 1);
    context->id = is_boot && tracer.plan.idles_on_boot_stack ? RTS_IDLE_THREAD : ++last_id;
    context->exceptions = g_array_new(false, false, sizeof(struct exception));
    return context;
}

static void remove_if_there(GHashTable *table, uint32_t key, const struct context *context)
{
    if (g_hash_table_lookup(table, GUINT_TO_POINTER(key)) == context)
        g_hash_table_remove(table, GUINT_TO_POINTER(key));
}

static void bury(struct core *core, struct context *context)
{
    if (context->is_announced && context->id != RTS_IDLE_THREAD)
        OUTPUT(core, THREAD_EXIT, context->id);
    remove_if_there(switched_out, context->saved_at, context);
    remove_if_there(born, context->born_at, context);
    g_array_unref(context->exceptions);
    g_free(context->frames);
    g_free(context);
}

/* One that has the same place on the same stack has ended unnoticed. */
static void file_under(struct core *core, GHashTable *table, uint32_t key, struct context *context)
{
    struct context *earlier = g_hash_table_lookup(table, GUINT_TO_POINTER(key));
    if (earlier && earlier->saved_at)
        bury(core, earlier);
    g_hash_table_insert(table, GUINT_TO_POINTER(key), context);
}

static void describe(struct core *core)
{
    const struct context *context = core->context;
    const uint32_t fields[RTS_THREAD_FIELDS] = {
        context->id, tracer.plan.is_process ? RTS_NO_PRIORITY : context->priority,
        0,           0,
        0,           !context->is_announced};
    if (context->id != RTS_IDLE_THREAD)
        output_record(core, RTS_THREAD, fields, RTS_THREAD_FIELDS, context->name);
}

struct context *context_new_named(const char *name)
{
    struct context *context = context_new(false);
    g_strlcpy(context->name, name, sizeof context->name);
    context->has_own_name = true;
    return context;
}

void context_rename(struct core *core, const char *name)
{
    g_strlcpy(core->context->name, name, sizeof core->context->name);
    describe(core);
}

void context_end(struct core *core)
{
    counts_leave_context(core);
    bury(core, g_steal_pointer(&core->context));
    OUTPUT(core, SWITCH, RTS_IDLE_THREAD, RTS_REASON_EXITED);
}

void context_name_after(struct core *core, const struct function *function, bool is_final)
{
    struct context *context = core->context;
    if (context->has_own_name || function->planned.roles & IS_GLUE)
        return;
    memcpy(context->name, function->planned.name, sizeof context->name);
    context->has_own_name = is_final;
    describe(core);
}

void context_announce(struct core *core)
{
    struct context *context = core->context;
    if (!context->is_announced)
        describe(core);
    OUTPUT(core, SWITCH, context->id, 0);
    calls_announce(core);
    context->is_announced = tracer.is_recording;
}

void context_take_core(struct core *core, struct context *context)
{
    struct context *old = core->context;
    counts_leave_context(core);
    for (guint i = 0; old && i < old->exceptions->len; i++)
        OUTPUT(core, IRQ_EXIT, 0);
    remove_if_there(switched_out, context->saved_at, context);
    context->saved_at = 0;
    core->context = context;
    context_announce(core);
    tracer.owner = context->depth > 0 ? top_frame(context)->owner : &no_function;
    if (!old || tracer.plan.is_process)
        return;
    old->saved_at = top_frame(old)->stored_at;
    if (old->saved_at == 0)
        bury(core, old);
    else
        file_under(core, switched_out, old->saved_at, old);
}

static struct context *new_thread(struct core *core, const struct stack_watch *watch)
{
    struct context *context = context_new(false);
    context->born_at = watch->loaded_at;
    file_under(core, born, context->born_at, context);
    context->has_own_name =
        tracer.plan.name_bytes > 0 &&
        plugin_read_memory(watch->record, tracer.plan.name_offset, context->name,
                           MIN(tracer.plan.name_bytes, sizeof context->name)) &&
        plugin_read_memory(watch->record, tracer.plan.priority_offset, &context->priority,
                           sizeof context->priority);
    return context;
}

static bool has_stored_at(const struct exception *exception, uint32_t address)
{
    for (uint32_t i = 0; exception && i < MIN(exception->store_count, REMEMBERED_STORES); i++)
        if (exception->stores[i] == address)
            return true;
    return false;
}

/* A thread that has ended unnoticed may have lain at the same place, but was not doing the same. */
static bool can_go_on(const struct context *context, struct exit exit, bool ends_exception)
{
    if (ends_exception)
        return top_exception(context) && top_frame(context)->return_address == 0;
    return !exit.block->function || top_frame(context)->function == exit.block->function;
}

static bool is_new_thread(const struct core *core, const struct block *next, bool ends_exception)
{
    const struct context *context = core->context;
    if (ends_exception)
        return !has_stored_at(top_exception(context), core->watch.loaded_at);
    if (next->address == top_frame(context)->return_address || next->vector ||
        has_role(next, DEFERS_RETURN))
        return false;
    /* With no symbols to tell an entry by, longjmp and the like show by staying on their stack. */
    uint32_t loaded_at = core->watch.loaded_at;
    return tracer.plan.function_count > 0
               ? is_entry(next)
               : loaded_at < context->lowest_store || loaded_at > context->highest_store;
}

bool threads_follow(struct core *core, struct exit exit, const struct block *next,
                    bool ends_exception)
{
    struct context *context =
        g_hash_table_lookup(switched_out, GUINT_TO_POINTER(core->watch.loaded_at));
    if (!context || !can_go_on(context, exit, ends_exception))
        context = is_new_thread(core, next, ends_exception) ? new_thread(core, &core->watch) : NULL;
    core->watch = (struct stack_watch){0};
    if (context)
        context_take_core(core, context);
    return context;
}

void threads_on_stack_set(unsigned number, void *is_in_use)
{
    struct stack_watch *watch = &tracer.cores[number % MAX_CORES].watch;
    /* A microcontroller's handler loads through another register, before it sets the thread's
     * stack. */
    watch->is_armed = is_in_use;
    watch->is_for_thread = !is_in_use && watch->candidate;
    watch->loaded_at = watch->is_armed ? 0 : watch->candidate;
    watch->last_instruction = NULL;
}

/* The lowest address of an instruction's accesses comes first. */
static bool is_first_access(struct stack_watch *watch, const void *instruction)
{
    bool is_first = watch->last_instruction != instruction;
    watch->last_instruction = instruction;
    return is_first;
}

static void note_store(struct context *context, uint32_t address)
{
    struct exception *exception = top_exception(context);
    top_frame(context)->stored_at = address;
    if (!exception) {
        context->lowest_store =
            MIN(context->lowest_store ? context->lowest_store : address, address);
        context->highest_store = MAX(context->highest_store, address);
    } else if (top_frame(context)->return_address == 0) {
        exception->stores[exception->store_count++ % REMEMBERED_STORES] = address;
    }
}

void threads_on_stack_access(unsigned number, uint32_t access, uint64_t address, void *instruction)
{
    struct core *core = &tracer.cores[number % MAX_CORES];
    struct stack_watch *watch = &core->watch;
    bool is_constant =
        tracer.plan.is_microcontroller &&
        address - ((const struct step *)instruction)->address < CONSTANTS_REACH_BYTES;
    if (tracer.has_ended || !is_first_access(watch, instruction) || is_constant)
        return;
    if (qemu_plugin_mem_is_store(access)) {
        note_store(core->context, (uint32_t)address);
        watch->is_armed = false;
        watch->candidate = 0;
    } else if (watch->is_armed || (tracer.plan.is_microcontroller && !watch->candidate)) {
        *(watch->is_armed ? &watch->loaded_at : &watch->candidate) = (uint32_t)address;
        watch->record = watch->last_load;
        watch->is_armed = false;
    }
}

void threads_on_other_access(unsigned number, uint32_t access, uint64_t address, void *instruction)
{
    struct stack_watch *watch = &tracer.cores[number % MAX_CORES].watch;
    if (is_first_access(watch, instruction) && !qemu_plugin_mem_is_store(access))
        watch->last_load = plugin_place_of(access, address);
}
