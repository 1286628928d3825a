/* Reports the turns which cores take on the one virtual clock (docs/time-under-qemu.md).
 *
 * Arguments: out=DESCRIPTOR, flush=ADDRESS, open=ADDRESS, and stamp=ADDRESS for each of the agent's
 * clock reads. For totals mode: sum=ADDRESS for each read that goes into the sums, and
 * clock=ADDRESS and stride=BYTES for the cores' struct rts_sum_clock. */
#include <libdeflate.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "host/emulate/plugin/api.h"
#include "protocol/wire.h"

enum {
    MAX_CORES = 64,
    MAX_STAMP_SITES = 256,
};

struct core {
    /* Instructions of all cores until then, each a nanosecond. */
    uint64_t left_at, back_at, slept_at;
    /* Since its last stamp. */
    uint64_t away, away_unsummed;
    uint32_t stamps;
    uint32_t frames;
    /* The host's address of its struct rts_sum_clock, or NULL; and the clock's rate. */
    uint8_t *clock;
    uint32_t clock_hz;
    /* The end of the frame that is being filled, or NULL. */
    uint8_t *out;
    uint8_t frame[RTS_MAX_BODY_BYTES];
};

static unsigned running;
static struct core cores[MAX_CORES];

static int output = -1;
static struct site {
    uint64_t address;
    plugin_callback *callback;
} sites[MAX_STAMP_SITES];
static size_t site_count;
static uint64_t clock_address, clock_stride;

static uint32_t crc32(const uint8_t *bytes, size_t size)
{
    return libdeflate_crc32(0, bytes, size);
}

static void start_frame(struct core *core)
{
    struct rts_position position = {.sequence = core->frames++};
    core->out = rts_put_header(core->frame, RTS_FRAME_TURNS, (uint32_t)(core - cores), &position);
}

/* If the write fails, the next frame's number shows it. */
static void send_frame(struct core *core)
{
    size_t size = rts_seal_frame(core->frame, core->out, crc32);
    core->out = NULL;
    if (write(output, core->frame, size) < 0)
        return;
}

static void report_turn(struct core *core, uint64_t ran)
{
    if (!core->out)
        start_frame(core);
    const uint32_t fields[RTS_TURN_FIELDS] = {core->stamps, (uint32_t)core->away,
                                              ran > UINT32_MAX ? UINT32_MAX : (uint32_t)ran,
                                              (uint32_t)(core->away >> 32)};
    core->out = rts_put_typed(rts_put_head(core->out, RTS_TAG_TYPED, 0), RTS_TURN, fields,
                              RTS_TURN_FIELDS, NULL, 0);
    if (core->out + RTS_MAX_RECORD_BYTES > core->frame + sizeof core->frame)
        send_frame(core);
}

static void on_block(unsigned number, void *unused)
{
    (void)unused;
    if (number == running)
        return;
    struct core *previous = &cores[running % MAX_CORES];
    struct core *core = &cores[number % MAX_CORES];
    uint64_t executed = plugin_executed_by_all();
    previous->left_at = executed;
    running = number;
    /* A core that left to sleep, or that has never run, had no work. */
    if (core->left_at != core->slept_at) {
        core->away += executed - core->left_at;
        core->away_unsummed += executed - core->left_at;
        core->back_at = executed;
    }
}

/* Each runs before its instruction is counted. */
static void on_stamp(unsigned number, void *unused)
{
    (void)unused;
    struct core *core = &cores[number % MAX_CORES];
    /* The clock is read with the instruction itself counted. */
    if (core->away > 0)
        report_turn(core, plugin_executed_by_all() + 1 - core->back_at);
    core->away = 0;
    core->stamps++;
}

/* The agent touches its clock only between two such reads, and never across one. */
static void on_sum_stamp(unsigned number, void *unused)
{
    (void)unused;
    struct core *core = &cores[number % MAX_CORES];
    static bool has_warned;
    if (core->away_unsummed == 0)
        return;
    if (core->clock_hz == 0) {
        if (!has_warned)
            fputs("rtscope: the other cores' turns stay in totals and samples; define "
                  "RTS_PORT_IS_EMULATED\n",
                  stderr);
        has_warned = true;
        return;
    }
    uint64_t executed = plugin_executed_by_all();
    uint64_t away = (uint64_t)(((unsigned __int128)core->away_unsummed << RTS_COST_FRACTION_BITS) *
                               core->clock_hz / 1000000000);
    struct {
        uint64_t bias, away;
        uint32_t away_ns, left_ns_ago, back_ns_ago;
    } __attribute__((packed)) clock;
    memcpy(&clock, core->clock, sizeof clock);
    clock.bias -= away;
    clock.away += away;
    clock.away_ns += (uint32_t)core->away_unsummed;
    clock.left_ns_ago = (uint32_t)(executed - core->left_at);
    clock.back_ns_ago = (uint32_t)(executed - core->back_at);
    memcpy(core->clock, &clock, sizeof clock);
    core->away_unsummed = 0;
}

/* The stamps that the agent took to measure its costs belong to no stream. */
static void on_open(unsigned number, void *unused)
{
    (void)unused;
    cores[number % MAX_CORES].stamps = 0;
}

static void on_sleep(unsigned number, void *unused)
{
    (void)unused;
    cores[number % MAX_CORES].slept_at = plugin_executed_by_all() + 1;
}

static void on_flush(unsigned number, void *unused)
{
    (void)number;
    (void)unused;
    for (struct core *core = cores; core < cores + MAX_CORES; core++)
        if (core->out)
            send_frame(core);
}

static plugin_callback *callback_at(uint64_t address)
{
    for (size_t i = 0; i < site_count; i++)
        if (sites[i].address == address)
            return sites[i].callback;
    return NULL;
}

static bool is_wait_for_interrupt(const struct qemu_plugin_insn *instruction)
{
    uint32_t bits = plugin_instruction_bytes(instruction);
    /* A32, and Thumb's two encodings. */
    return bits == 0xe320f003 || bits == 0xbf30 || bits == 0x8003f3af;
}

/* QEMU gives the host's address only of code. So each core once runs a return in its clock's place,
 * with the rate in the next word. */
static void find_clock(const struct qemu_plugin_insn *instruction, uint64_t address)
{
    uint64_t offset = address - clock_address;
    if (clock_stride == 0 || offset >= MAX_CORES * clock_stride || offset % clock_stride != 0)
        return;
    struct core *core = &cores[offset / clock_stride];
    core->clock = qemu_plugin_insn_haddr(instruction);
    if (core->clock)
        memcpy(&core->clock_hz, core->clock + sizeof(uint32_t), sizeof core->clock_hz);
}

static void translate(struct qemu_plugin_tb *block)
{
    plugin_call_at_block(block, on_block, NULL);
    for (size_t i = 0; i < qemu_plugin_tb_n_insns(block); i++) {
        struct qemu_plugin_insn *instruction = qemu_plugin_tb_get_insn(block, i);
        uint64_t address = qemu_plugin_insn_vaddr(instruction);
        plugin_callback *callback =
            is_wait_for_interrupt(instruction) ? on_sleep : callback_at(address);
        find_clock(instruction, address);
        if (callback)
            plugin_call_at(instruction, callback, NULL);
        /* By instruction and not by block, since blocks are left early. */
        plugin_count_at(instruction, TALLY(executed), 1);
    }
}

static bool read_number(const char *argument, const char *key, uint64_t *value)
{
    if (strncmp(argument, key, strlen(key)) != 0)
        return false;
    *value = strtoull(argument + strlen(key), NULL, 0);
    return true;
}

static bool read_site(const char *argument, const char *key, plugin_callback *callback)
{
    if (site_count == MAX_STAMP_SITES || !read_number(argument, key, &sites[site_count].address))
        return false;
    sites[site_count++].callback = callback;
    return true;
}

plugin_translator *turns_install(int count, char **arguments)
{
    for (int i = 0; i < count; i++) {
        const char *argument = arguments[i];
        uint64_t value;
        if (read_number(argument, "out=", &value))
            output = (int)value;
        else if (!read_site(argument, "stamp=", on_stamp) &&
                 !read_site(argument, "sum=", on_sum_stamp) &&
                 !read_site(argument, "flush=", on_flush) &&
                 !read_site(argument, "open=", on_open) &&
                 !read_number(argument, "clock=", &clock_address) &&
                 !read_number(argument, "stride=", &clock_stride))
            return NULL;
    }
    /* An empty frame, so that the host knows that turns are reported even if there are none. */
    start_frame(&cores[0]);
    send_frame(&cores[0]);
    return translate;
}
