/* The tracer's life, and what it does for every block. */
#include "host/emulate/plugin/tracer.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* So the host hears from every core, and no distance outgrows a record. */
    FLUSH_SPACING = 4000000,
};

/* It stands for the block before a core's first. */
static struct block no_block = {.length = UINT64_MAX};
static struct core no_core = {.number = UINT_MAX, .block = &no_block};
static struct tally no_tally;

struct tracer tracer = {.running = &no_core, .tally = &no_tally, .owner = &no_function};

static bool sees_every_block;

/* Of the instructions that have run without a branch so far, for BLOCK. */
static uint32_t piece_address, piece_length;

void tracer_end_piece(struct core *core)
{
    if (piece_length > 0)
        OUTPUT(core, BLOCK, piece_address, piece_length);
    piece_length = 0;
}

static void book_block(struct core *core, uint64_t ran)
{
    struct block *block = core->block;
    core->ran = ran;
    if (block == &no_block)
        return;
    if (ran == block->length)
        block->runs++;
    for (uint64_t i = 0; ran < block->length && i < ran; i++)
        block->steps[i]->executions++;
    if (tracer.plan.cache_sets > 0)
        caches_fetch(core->number, block->address,
                     ran < block->length ? block->steps[ran]->address : block->end);
    if (tracer.plan.lists_blocks && top_frame(core->context)->function->planned.roles & IS_CHOSEN) {
        piece_address = piece_length ? piece_address : block->address;
        piece_length += (uint32_t)ran;
    }
}

static void change_core(struct core *core)
{
    if (tracer.running != &no_core) {
        tracer_end_piece(tracer.running);
        counts_leave_context(tracer.running);
        OUTPUT(tracer.running, AWAY, false);
    }
    OUTPUT(core, AWAY, true);
    tracer.running = core;
    tracer.tally = plugin_tally(core->number);
    tracer.owner = core->context ? top_frame(core->context)->owner : &no_function;
}

static void flush(void)
{
    output_flush();
    tracer.next_flush = tracer.now + FLUSH_SPACING;
}

static bool is_straight_on(struct exit exit, const struct block *next)
{
    return exit.ran < exit.block->length
               ? next->address == exit.block->steps[exit.ran]->address
               : exit.block->flow == FLOW_ON && next->address == exit.block->end && !is_entry(next);
}

__attribute__((noinline)) static void take_block_slowly(unsigned number, struct block *block,
                                                        uint64_t ran)
{
    if (tracer.has_ended || number >= tracer.core_count)
        return;
    struct core *core = &tracer.cores[number];
    if (tracer.running == &no_core && !tracer.plan.has_start)
        tracer_start_recording();
    book_block(tracer.running, ran);
    if (core != tracer.running)
        change_core(core);
    if (tracer.now >= tracer.next_flush)
        flush();
    struct exit exit = {core->block, core->ran};
    core->block = block;
    if (exit.block == &no_block) {
        calls_start(core, block);
    } else {
        if (!is_straight_on(exit, block))
            tracer_end_piece(core);
        follow(core, exit, block);
    }
}

void tracer_on_block(unsigned number, void *argument)
{
    struct block *block = argument;
    struct core *core = tracer.running;
    struct block *last = core->block;
    uint64_t ran = tracer.tally->executed;
    tracer.tally->executed = 0;
    tracer.now += ran;
    if (G_UNLIKELY(number != core->number || ran != last->length ||
                   tracer.now >= tracer.next_flush || sees_every_block)) {
        take_block_slowly(number, block, ran);
        return;
    }
    last->runs++;
    core->block = block;
    if (block == last->plain_target)
        tracer.counts[COUNT_TAKEN]++;
    else if (block != last->plain_next)
        follow(core, (struct exit){last, ran}, block);
}

void tracer_replay(struct core *core, const struct block *last, struct block *block)
{
    struct exit exit = {last, last ? last->length : 0};
    if (G_UNLIKELY(tracer.now >= tracer.next_flush))
        flush();
    if (G_UNLIKELY(sees_every_block && last && !is_straight_on(exit, block)))
        tracer_end_piece(core);
    if (G_UNLIKELY(!last))
        calls_start_midway(core, block);
    else if (block == last->plain_target)
        tracer.counts[COUNT_TAKEN]++;
    else if (block != last->plain_next)
        follow(core, exit, block);
    core->block = block;
    tracer.now += block->length;
    tracer.tally->loads += block->loads;
    tracer.tally->stores += block->stores;
    book_block(core, block->length);
}

void tracer_start_recording(void)
{
    process_forget_runs();
    counts_forget();
    forget_runs();
    caches_forget();
    tracer.is_recording = true;
    output_start();
    for (struct core *core = tracer.cores; core < tracer.cores + tracer.core_count; core++) {
        OUTPUT(core, CORE_START, 0);
        if (core->context)
            context_announce(core);
        if (core != tracer.running)
            OUTPUT(core, AWAY, false);
    }
    output_flush();
}

void tracer_end_run(bool is_stopped)
{
    if (tracer.is_recording) {
        if (tracer.running != &no_core) {
            tracer_end_piece(tracer.running);
            counts_leave_context(tracer.running);
        }
        for (unsigned i = 0; i < tracer.core_count; i++)
            OUTPUT(&tracer.cores[i], CORE_STOP, 0);
        if (tracer.plan.is_process)
            process_send_runs();
        counts_send();
        caches_send();
        output_end(is_stopped);
    }
    tracer.is_recording = false;
    tracer.has_ended = sees_every_block = true;
}

void tracer_stop_machine(void)
{
    tracer_end_run(true);
    kill(getpid(), SIGTERM);
}

/* The cores have stopped. */
void tracer_finish(void)
{
    if (tracer.plan.is_process)
        process_finish(0);
    if (tracer.has_ended || tracer.plan.is_process)
        return;
    tracer.now += tracer.tally->executed;
    book_block(tracer.running, tracer.tally->executed);
    tracer_end_run(false);
}

plugin_translator *tracer_install(const char *plan_path, unsigned cores)
{
    int file = open(plan_path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    const struct plan *plan = fstat(file, &status) == 0 ? mmap(NULL, (size_t)status.st_size,
                                                               PROT_READ, MAP_PRIVATE, file, 0)
                                                        : MAP_FAILED;
    close(file);
    if (plan == MAP_FAILED || cores > MAX_CORES)
        return NULL;
    const struct plan_function *functions = (const void *)(plan + 1);
    tracer.plan = *plan;
    tracer.mappings = (const void *)(functions + plan->function_count);
    tracer.vectors = (const void *)(tracer.mappings + plan->mapping_count);
    tracer.functions = g_new0(struct function, plan->function_count);
    for (uint32_t i = 0; i < plan->function_count; i++)
        tracer.functions[i] = (struct function){functions[i], function_number(functions[i].address),
                                                .has_counts = false};
    tracer.core_count = cores;
    for (unsigned i = 0; i < cores; i++) {
        tracer.cores[i].number = i;
        tracer.cores[i].block = &no_block;
    }
    sees_every_block = plan->cache_sets > 0 || plan->lists_blocks;
    caches_start();
    if (plan->is_process) {
        process_install();
        tracer.running = tracer.cores;
    }
    if (plan->is_process && !plan->has_start)
        tracer_start_recording();
    return tracer_translate;
}
