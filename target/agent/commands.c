#include "commands.h"

#include "command_parser.h"
#include "laps.h"
#include "mode.h"
#include "rtt.h"
#include "sampler.h"
#include "shadow.h"

enum {
    STUBS_HEADER_BYTES = 24,
};

struct rts_answer rts_last_answer;

/* From the tick, which only copies, to the drain, which parses. What does not fit is dropped. */
static uint8_t inbox[64];
static _Atomic uint32_t received, parsed;
static atomic_uint is_listening;

bool rts_commands_listen(void)
{
    if (!atomic_exchange_explicit(&is_listening, true, memory_order_acquire)) {
        for (uint8_t byte; received - parsed < sizeof inbox && rts_port_receive(&byte); received++)
            inbox[received % sizeof inbox] = byte;
        atomic_store_explicit(&is_listening, false, memory_order_release);
    }
    return received != parsed;
}

/* A stub whose word is 0 calls nothing. Only that word, or 0, is ever replaced. */
static bool switch_probe(const struct rts_command *command)
{
    uint32_t word = ((uint32_t)(uintptr_t)rts_code_start + (command->value << RTS_CODE_SHIFT)) | 1;
    uint32_t *place = (uint32_t *)(uintptr_t)command->address;
    if (!RTS_PORT_STUBS_ARE_WRITABLE)
        return false;
    if (!RTS_WITH_ELF_PROBES || command->value >= rts_probe_count ||
        command->address % sizeof word != 0 ||
        command->address < (uintptr_t)&rts_probe_count + STUBS_HEADER_BYTES ||
        place >= rts_stubs_end || (*place != word && *place != 0))
        return false;
    __atomic_store_n(place, command->verb == RTS_VERB_PROBE_ON ? word : 0, __ATOMIC_RELAXED);
    return true;
}

static bool carry_out(const struct rts_command *command)
{
    static enum rts_mode mode = RTS_BOOT_MODE;
    switch (command->verb) {
    case RTS_VERB_START:
    case RTS_VERB_STOP:
        rts_mode_want(mode, command->verb == RTS_VERB_STOP);
        return true;
    case RTS_VERB_SET_MODE:
        if (command->value >= RTS_MODES || !(RTS_BUILT_MODES >> command->value & 1))
            return false;
        mode = (enum rts_mode)command->value;
        rts_mode_want(mode, rts_mode_is_stopped());
        return true;
    case RTS_VERB_DUMP:
    case RTS_VERB_DESCRIBE:
        if (command->verb == RTS_VERB_DUMP)
            rts_freeze();
        if (RTS_WITH_TOTALS)
            rts_laps_request(command->verb == RTS_VERB_DESCRIBE);
        return true;
    case RTS_VERB_PROBE_OFF:
    case RTS_VERB_PROBE_ON:
        return switch_probe(command);
    case RTS_VERB_SAMPLE:
        return rts_sampler_set_rate(command->value);
    default:
        return false;
    }
}

bool rts_commands_obey(void)
{
    static struct rts_command_parser parser;
    bool has_come = false;
    for (struct rts_command command; parsed != received; parsed++) {
        if (!rts_parse_command(&parser, inbox[parsed % sizeof inbox], &command))
            continue;
        has_come = true;
        if (command.id != rts_last_answer.command)
            rts_last_answer = (struct rts_answer){command.id, !carry_out(&command)};
    }
    return has_come;
}
