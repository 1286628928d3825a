/* The tracer's state, for its files. It sees only which block of instructions runs next, and the
 * addresses of some loads and stores; docs/emulate.md says what it makes of them. */
#ifndef PLUGIN_TRACER_H
#define PLUGIN_TRACER_H

#include "host/emulate/plan.h"
#include "host/emulate/plugin/api.h"
#include "host/isa/isa.h"
#include "protocol/wire.h"

enum {
    MAX_CORES = 64,
    REMEMBERED_STORES = 8,
};

/* In the order of COUNT_SUM. */
enum count {
    COUNT_LOADS,
    COUNT_STORES,
    COUNT_TAKEN,
    COUNT_DATA_MISSES,
    COUNT_CODE_MISSES,
    COUNTS,
};

struct function {
    struct plan_function planned;
    uint32_t number;
    /* Of the context that runs now, and if there are any it is on a list. */
    uint64_t counts[COUNTS];
    bool has_counts;
    struct function *next_with_counts;
};

/* An instruction that has been translated. */
struct step {
    uint32_t address;
    uint8_t bytes[MAX_INSTRUCTION_BYTES];
    const struct isa *isa;
    /* The innermost function when it first ran; and how often it ran in a block that was left
     * early. */
    const struct function *function;
    uint64_t executions;
};

/* Instructions that run one after the other, all of one function. */
struct block {
    /* Blocks that have followed it with no call, return or exception. */
    struct block *plain_next, *plain_target;
    uint64_t length, runs;
    uint32_t address, end;
    /* NULL outside all symbols. */
    struct function *function;
    const struct plan_vector *vector;
    /* Of the last instruction. */
    enum flow flow;
    uint32_t target;
    /* Of a Linux program: its loads and stores, and the import that it calls or jumps to by
     * pointer. */
    uint32_t loads, stores;
    struct function *import;
    bool ends_exception, may_go_on, has_run;
    struct step *steps[];
};

/* How a block was left. */
struct exit {
    const struct block *block;
    uint64_t ran;
};

struct frame {
    struct function *function;
    /* The innermost chosen function up to here. */
    struct function *owner;
    /* After a jump to another function, that of the frame below. */
    uint32_t return_address;
    bool is_jumped_to;
    /* The lowest address of its last store to the stack, if those are watched. */
    uint32_t stored_at;
};

struct exception {
    uint32_t number;
    /* The index of its first frame. */
    size_t base;
    struct exit interrupted;
    uint32_t stores[REMEMBERED_STORES], store_count;
};

/* A thread. A handler's frames lie on top of those that it has interrupted. */
struct context {
    uint32_t id;
    struct frame *frames;
    size_t depth, capacity;
    /* Of struct exception. */
    GArray *exceptions;
    /* Where its first registers were loaded from, and where they lie while it is switched out. */
    uint32_t born_at, saved_at;
    /* The span of its watched stores to the stack outside handlers, or 0. */
    uint32_t lowest_store, highest_store;
    char name[RTS_MAX_TEXT_BYTES];
    uint32_t priority;
    bool is_announced, has_own_name;
};

/* What a function that may switch stacks has done. */
struct stack_watch {
    bool is_armed;
    /* The first load from the stack since the stack pointer was set, or 0. */
    uint32_t loaded_at;
    /* On a microcontroller: the first load of several registers since the last such store. */
    uint32_t candidate;
    /* A handler has set the threads' stack pointer to that. */
    bool is_for_thread;
    /* The last load from elsewhere before that: the thread's record. */
    struct guest_place record, last_load;
    const void *last_instruction;
};

struct stream {
    uint64_t time;
    uint32_t sequence;
    /* The end of the frame that is being filled, or NULL. */
    uint8_t *out;
    uint8_t frame[RTS_MAX_BODY_BYTES];
};

struct core {
    unsigned number;
    /* The block that runs, or has just ended; and how far it got before the core's turn ended. */
    struct block *block;
    uint64_t ran;
    struct context *context;
    struct stack_watch watch;
    struct stream stream;
};

extern struct tracer {
    /* Instructions of all cores. */
    uint64_t now, next_flush;
    struct core *running;
    struct tally *tally;
    /* Since they were last given to a function, as the tally's are. */
    uint64_t counts[COUNTS];
    /* Where the next count goes. */
    struct function *owner;
    bool is_recording, has_ended, has_faulted;
    uint32_t exit_status;
    struct plan plan;
    struct function *functions;
    const struct plan_mapping *mappings;
    const struct plan_vector *vectors;
    unsigned core_count;
    struct core cores[MAX_CORES];
} tracer;

/* tracer.c */
void tracer_start_recording(void);
void tracer_stop_machine(void);
void tracer_end_run(bool is_stopped);
plugin_callback tracer_on_block;
/* For a whole block of a Linux program. `last` is NULL before a thread's first. */
void tracer_replay(struct core *core, const struct block *last, struct block *block);
void tracer_end_piece(struct core *core);

/* process.c. The lock is false, and not taken, in a forked child. */
void process_install(void);
void process_finish(int signal_number);
uint32_t process_address(const struct qemu_plugin_insn *instruction);
plugin_callback process_on_block;
bool process_lock(void);
void process_unlock(void);
void process_send_runs(void);
void process_forget_runs(void);

/* translation.c */
plugin_translator tracer_translate;
struct function *function_at(uint32_t address);
void visit_steps(GFunc visitor);
void spread_runs(struct block *block);
void forget_runs(void);
/* A signal's handler starts there. */
void translation_add_vector(uint32_t address, uint32_t number);

/* calls.c. From the way that one block was left and where the next begins. */
void follow(struct core *core, struct exit exit, struct block *next);
void calls_start(struct core *core, struct block *first);
/* A thread of a Linux program starts inside the call that made it, or in the loader. */
void calls_start_midway(struct core *core, struct block *first);
/* Tells the host of the calls that are open as a thread gets the core. */
void calls_announce(struct core *core);

/* threads.c */
struct context *context_new(bool is_boot);
struct context *context_new_named(const char *name);
void context_rename(struct core *core, const char *name);
/* Of the one that has the core. */
void context_end(struct core *core);
void context_take_core(struct core *core, struct context *context);
void context_name_after(struct core *core, const struct function *function, bool is_final);
void context_announce(struct core *core);
/* Whether another thread has the core now. */
bool threads_follow(struct core *core, struct exit exit, const struct block *next,
                    bool ends_exception);
plugin_callback threads_on_stack_set;
plugin_access_callback threads_on_stack_access, threads_on_other_access;

/* counts.c. The first gives what was counted to the owner; the second, before the context or the
 * core changes, all functions' counts to those. */
void counts_settle(void);
void counts_leave_context(const struct core *core);
void counts_send(void);
void counts_forget(void);
extern struct function no_function;

/* caches.c */
void caches_start(void);
void caches_fetch(unsigned core, uint32_t address, uint32_t end);
plugin_access_callback caches_on_access;
void caches_send(void);
void caches_forget(void);

/* output.c. Nothing is written while it does not record. */
void output_start(void);
void output_call(struct core *core, const struct function *function);
void output_return(struct core *core);
void output_record(struct core *core, unsigned type, const uint32_t *fields, unsigned count,
                   const char *text);
void output_notice(unsigned type, const uint64_t *fields, unsigned count);
void output_flush(void);
void output_end(bool is_stopped);

#define OUTPUT(core, NAME, ...)                                                             \
    output_record(core, RTS_##NAME, (const uint32_t[RTS_##NAME##_FIELDS + 1]){__VA_ARGS__}, \
                  RTS_##NAME##_FIELDS, NULL)
#define OUTPUT_NOTICE(NAME, ...)                                                  \
    output_notice(RTS_##NAME, (const uint64_t[RTS_##NAME##_FIELDS]){__VA_ARGS__}, \
                  RTS_##NAME##_FIELDS)

static inline struct frame *top_frame(const struct context *context)
{
    return &context->frames[context->depth - 1];
}

static inline struct exception *top_exception(const struct context *context)
{
    guint count = context->exceptions->len;
    return count ? &g_array_index(context->exceptions, struct exception, count - 1) : NULL;
}

static inline uint32_t function_number(uint32_t address)
{
    return (address - tracer.plan.code_base) >> !tracer.plan.is_process;
}

static inline bool step_is_reported(const struct step *step)
{
    return step->function && step->function->planned.roles & IS_CHOSEN;
}

static inline bool has_role(const struct block *block, enum function_role role)
{
    return block->function && block->function->planned.roles & role;
}

static inline bool is_entry(const struct block *block)
{
    return block->function && block->function->planned.address == block->address;
}

#endif
