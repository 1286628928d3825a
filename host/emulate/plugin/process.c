/* Traces a Linux program under qemu-x86_64, whose threads truly run side by side. Each only lists
 * its blocks, and then takes a turn at the tracer with them, as on one core. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "host/emulate/plugin/tracer.h"

enum {
    BLOCKS_PER_TURN = 16384,
    /* Of x86-64, whatever the host is. */
    CALL_SIGACTION = 13,
    CALL_SIGRETURN = 15,
    CALL_EXIT = 60,
    CALL_EXIT_GROUP = 231,
};

struct guest_thread {
    size_t count;
    struct block *blocks[BLOCKS_PER_TURN];
    /* NULL before its first turn. */
    struct context *context;
    struct block *last;
    char name[RTS_MAX_TEXT_BYTES];
    /* From struct block to how often this thread has run it. */
    GHashTable *runs;
};

static __thread struct guest_thread *own __attribute__((tls_model("initial-exec")));
static GRecMutex turn;
static GList *threads;
static struct guest_thread *holder;
/* Those that the holder has run. */
static GPtrArray *touched;
static pid_t traced_pid;
static uint64_t load_bias;
static const char *guest_memory;

/* Where the program's file says. Other code lies apart, by the low bits of its address. */
uint32_t process_address(const struct qemu_plugin_insn *instruction)
{
    uint64_t address = qemu_plugin_insn_vaddr(instruction);
    if (!touched) {
        touched = g_ptr_array_new();
        load_bias = plugin_start_of_code() - tracer.plan.code_base;
        guest_memory = (const char *)qemu_plugin_insn_haddr(instruction) - address;
    }
    return address - load_bias - tracer.plan.code_base < tracer.plan.code_bytes
               ? (uint32_t)(address - load_bias)
               : (uint32_t)address | OUTSIDE_PROGRAM;
}

static void book_runs(void)
{
    for (guint i = 0; holder && i < touched->len; i++) {
        struct block *block = touched->pdata[i];
        gsize runs = GPOINTER_TO_SIZE(g_hash_table_lookup(holder->runs, block)) + block->runs;
        g_hash_table_insert(holder->runs, block, GSIZE_TO_POINTER(runs));
        spread_runs(block);
    }
    g_ptr_array_set_size(touched, 0);
}

static void take_turn(struct guest_thread *thread)
{
    struct core *core = tracer.cores;
    if (holder != thread) {
        book_runs();
        tracer_end_piece(core);
        holder = thread;
        if (!thread->context)
            thread->context = context_new_named(thread->name);
        context_take_core(core, thread->context);
    }
    if (strcmp(thread->name, thread->context->name) != 0)
        context_rename(core, thread->name);
    size_t count = __atomic_load_n(&thread->count, __ATOMIC_ACQUIRE);
    for (size_t i = 0; i < count && !tracer.has_ended; i++) {
        struct block *block = thread->blocks[i];
        tracer_replay(core, thread->last, block);
        thread->last = block;
        if (block->runs == 1)
            g_ptr_array_add(touched, block);
    }
    thread->count = 0;
}

static void send_runs(void *key, void *runs, void *context)
{
    const struct block *block = key;
    for (uint64_t i = 0; i < block->length; i++)
        if (step_is_reported(block->steps[i]))
            OUTPUT_NOTICE(THREAD_SUM, ((struct context *)context)->id, block->steps[i]->address,
                          GPOINTER_TO_SIZE(runs));
}

void process_send_runs(void)
{
    book_runs();
    for (const GList *item = threads; item; item = item->next) {
        struct guest_thread *thread = item->data;
        g_hash_table_foreach(thread->runs, send_runs, thread->context);
    }
}

void process_forget_runs(void)
{
    if (touched)
        g_ptr_array_set_size(touched, 0);
    for (const GList *item = threads; item; item = item->next)
        g_hash_table_remove_all(((struct guest_thread *)item->data)->runs);
}

static void end_thread(struct guest_thread *thread)
{
    book_runs();
    g_hash_table_foreach(thread->runs, send_runs, thread->context);
    tracer_end_piece(tracer.cores);
    context_end(tracer.cores);
    threads = g_list_remove(threads, thread);
    g_hash_table_unref(thread->runs);
    g_free(thread);
    holder = NULL;
}

/* A forked child is not traced, and its copy of the lock may be held for ever. */
bool process_lock(void)
{
    if (getpid() != traced_pid)
        return false;
    g_rec_mutex_lock(&turn);
    return true;
}

void process_unlock(void)
{
    g_rec_mutex_unlock(&turn);
}

static void take_own_turn(void)
{
    prctl(PR_GET_NAME, own->name);
    if (!process_lock()) {
        own->count = 0;
        return;
    }
    take_turn(own);
    process_unlock();
}

static void start_thread(void)
{
    own = g_new0(struct guest_thread, 1);
    own->runs = g_hash_table_new(NULL, NULL);
    prctl(PR_GET_NAME, own->name);
    if (process_lock()) {
        threads = g_list_append(threads, own);
        process_unlock();
    }
}

void process_on_block(unsigned core, void *block)
{
    (void)core;
    if (G_UNLIKELY(!own))
        start_thread();
    else if (G_UNLIKELY(own->count == BLOCKS_PER_TURN))
        take_own_turn();
    own->blocks[own->count] = block;
    __atomic_store_n(&own->count, own->count + 1, __ATOMIC_RELEASE);
}

static void note_handler(int signal_number, uint64_t action)
{
    uint64_t handler;
    if (action &&
        process_vm_readv(getpid(), &(struct iovec){&handler, sizeof handler}, 1,
                         &(struct iovec){(char *)guest_memory + action, sizeof handler}, 1,
                         0) > 0 &&
        handler - load_bias - tracer.plan.code_base < tracer.plan.code_bytes)
        translation_add_vector((uint32_t)(handler - load_bias), (uint32_t)signal_number);
}

void process_on_system_call(int64_t number, uint64_t first, uint64_t second)
{
    if (!own)
        return;
    take_own_turn();
    if (!process_lock())
        return;
    if (number == CALL_SIGACTION) {
        note_handler((int)first, second);
    } else if (number == CALL_SIGRETURN && own->last) {
        own->last->ends_exception = true;
    } else if (number == CALL_EXIT_GROUP) {
        tracer.exit_status = first & 0xff;
    } else if (number == CALL_EXIT) {
        take_turn(own);
        end_thread(g_steal_pointer(&own));
    }
    process_unlock();
}

void process_finish(int signal_number)
{
    if (!process_lock())
        return;
    for (const GList *item = threads; item; item = item->next)
        take_turn(item->data);
    bool is_stopped =
        signal_number == SIGINT || signal_number == SIGTERM || signal_number == SIGHUP;
    tracer.has_faulted = signal_number != 0 && !is_stopped;
    tracer.exit_status = signal_number ? (uint32_t)signal_number : tracer.exit_status;
    if (touched)
        tracer_end_run(is_stopped);
    process_unlock();
}

/* QEMU 7.2 dies of the program's signal without a word to its plugins, by this call. rtscope
 * preloads the plugin, so that it comes here. */
__attribute__((visibility("default"))) int kill(pid_t pid, int signal_number)
{
    if (pid == traced_pid)
        process_finish(signal_number);
    return (int)syscall(SYS_kill, pid, signal_number);
}

void process_install(void)
{
    traced_pid = getpid();
    prctl(PR_SET_NAME, tracer.plan.program_name);
}
