#include "host/emulate/plugin/api.h"

#include <glib.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

#include "host/emulate/plan.h"
#include "host/emulate/plugin/true_core.h"

#define EXPORTED __attribute__((visibility("default")))
#define IN_SOME_VERSIONS __attribute__((weak, visibility("default")))

enum {
    READS_NO_REGISTERS = 0,
    ADD = 0,
    /* QEMU 7.2 confuses the narrower choices. */
    ANY_ACCESS = 3,
    /* The first with each. */
    WITH_SCOREBOARDS = 2,
    WITH_COPIED_BYTES = 3,
    WITH_WRONG_CORES = 4,
    WITHOUT_ID_IN_CALLBACKS = 7,
};

struct qemu_info {
    const char *target;
    int least_version, version;
    bool is_system;
    int cores, most_cores;
};

struct scoreboard_entry {
    struct scoreboard *scoreboard;
    size_t offset;
};

EXPORTED int qemu_plugin_version;
EXPORTED int qemu_plugin_install(uint64_t plugin, const struct qemu_info *info, int count,
                                 char **arguments);

/* Later versions add the last argument, and earlier ones do not see it. */
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t plugin, void (*callback)(void *, void *),
                                           void *argument);
void qemu_plugin_register_atexit_cb(uint64_t plugin, void (*callback)(void), void *argument);
void qemu_plugin_register_vcpu_tb_exec_cb(struct qemu_plugin_tb *block, plugin_callback *callback,
                                          int flags, void *argument);
void qemu_plugin_register_vcpu_insn_exec_cb(struct qemu_plugin_insn *instruction,
                                            plugin_callback *callback, int flags, void *argument);
void qemu_plugin_register_vcpu_mem_cb(struct qemu_plugin_insn *instruction,
                                      plugin_access_callback *callback, int flags, int kinds,
                                      void *argument);
void qemu_plugin_register_vcpu_syscall_cb(uint64_t plugin,
                                          void (*callback)(uint64_t, unsigned, int64_t, uint64_t,
                                                           uint64_t));
uint64_t qemu_plugin_start_code(void);
void *qemu_plugin_get_hwaddr(uint32_t access, uint64_t address);
bool qemu_plugin_hwaddr_is_io(const void *place);
/* Version 3 copies the bytes, and earlier ones return them. */
const void *qemu_plugin_insn_data(const struct qemu_plugin_insn *instruction, void *bytes,
                                  size_t size);

IN_SOME_VERSIONS void
qemu_plugin_register_vcpu_insn_exec_inline(struct qemu_plugin_insn *instruction, int operation,
                                           void *counter, uint64_t amount);
IN_SOME_VERSIONS void qemu_plugin_register_vcpu_mem_inline(struct qemu_plugin_insn *instruction,
                                                           int kinds, int operation, void *counter,
                                                           uint64_t amount);
IN_SOME_VERSIONS void
qemu_plugin_register_vcpu_insn_exec_inline_per_vcpu(struct qemu_plugin_insn *instruction,
                                                    int operation, struct scoreboard_entry entry,
                                                    uint64_t amount);
IN_SOME_VERSIONS void
qemu_plugin_register_vcpu_mem_inline_per_vcpu(struct qemu_plugin_insn *instruction, int kinds,
                                              int operation, struct scoreboard_entry entry,
                                              uint64_t amount);
IN_SOME_VERSIONS struct scoreboard *qemu_plugin_scoreboard_new(size_t size);
IN_SOME_VERSIONS void *qemu_plugin_scoreboard_find(struct scoreboard *scoreboard, unsigned core);
IN_SOME_VERSIONS uint64_t qemu_plugin_u64_sum(struct scoreboard_entry entry);
IN_SOME_VERSIONS bool qemu_plugin_read_memory_vaddr(uint64_t address, GByteArray *bytes,
                                                    size_t size);

static int version;
static bool has_wrong_cores;
static struct tally shared_tally;
static struct scoreboard *scoreboard;
static plugin_translator *translate;

/* QEMU reads the version before it says which ones it takes, so rtscope asks it first. */
__attribute__((constructor)) static void claim_version(void)
{
    const char *least = getenv(PLUGIN_VERSION_VARIABLE);
    qemu_plugin_version = least ? (int)strtol(least, NULL, 10) : 0;
}

struct tally *plugin_tally(unsigned core)
{
    return scoreboard ? qemu_plugin_scoreboard_find(scoreboard, core) : &shared_tally;
}

uint64_t plugin_executed_by_all(void)
{
    return scoreboard ? qemu_plugin_u64_sum((struct scoreboard_entry){scoreboard, 0})
                      : shared_tally.executed;
}

static void add_executed(unsigned core, void *amount)
{
    (void)core;
    shared_tally.executed += (uintptr_t)amount;
}

static void add_one(unsigned core, void *counter)
{
    (void)core;
    ++*(uint64_t *)counter;
}

static void add_access(unsigned core, uint32_t access, uint64_t address, void *counter)
{
    (void)access;
    (void)address;
    add_one(core, counter);
}

void plugin_count_at(struct qemu_plugin_insn *instruction, size_t counter, uint64_t amount)
{
    void *shared = (char *)&shared_tally + counter;
    if (has_wrong_cores && counter == TALLY(executed))
        qemu_plugin_register_vcpu_insn_exec_cb(instruction, add_executed, READS_NO_REGISTERS,
                                               GSIZE_TO_POINTER(amount));
    else if (has_wrong_cores)
        while (amount--)
            qemu_plugin_register_vcpu_insn_exec_cb(instruction, add_one, READS_NO_REGISTERS,
                                                   shared);
    else if (scoreboard)
        qemu_plugin_register_vcpu_insn_exec_inline_per_vcpu(
            instruction, ADD, (struct scoreboard_entry){scoreboard, counter}, amount);
    else
        qemu_plugin_register_vcpu_insn_exec_inline(instruction, ADD, shared, amount);
}

void plugin_count_accesses(struct qemu_plugin_insn *instruction, size_t counter)
{
    void *shared = (char *)&shared_tally + counter;
    if (has_wrong_cores)
        qemu_plugin_register_vcpu_mem_cb(instruction, add_access, READS_NO_REGISTERS, ANY_ACCESS,
                                         shared);
    else if (scoreboard)
        qemu_plugin_register_vcpu_mem_inline_per_vcpu(
            instruction, ANY_ACCESS, ADD, (struct scoreboard_entry){scoreboard, counter}, 1);
    else
        qemu_plugin_register_vcpu_mem_inline(instruction, ANY_ACCESS, ADD, shared, 1);
}

static void *bound(void (*callback)(void), void *argument)
{
    return has_wrong_cores ? true_core_bind(callback, argument) : argument;
}

void plugin_call_at_block(struct qemu_plugin_tb *block, plugin_callback *callback, void *argument)
{
    qemu_plugin_register_vcpu_tb_exec_cb(block, has_wrong_cores ? true_core_on_block : callback,
                                         READS_NO_REGISTERS,
                                         bound((void (*)(void))callback, argument));
}

void plugin_call_at(struct qemu_plugin_insn *instruction, plugin_callback *callback, void *argument)
{
    qemu_plugin_register_vcpu_insn_exec_cb(
        instruction, has_wrong_cores ? true_core_on_instruction : callback, READS_NO_REGISTERS,
        bound((void (*)(void))callback, argument));
}

void plugin_call_at_accesses(struct qemu_plugin_insn *instruction, plugin_access_callback *callback,
                             void *argument)
{
    qemu_plugin_register_vcpu_mem_cb(instruction, has_wrong_cores ? true_core_on_access : callback,
                                     READS_NO_REGISTERS, ANY_ACCESS,
                                     bound((void (*)(void))callback, argument));
}

void plugin_copy_instruction(const struct qemu_plugin_insn *instruction,
                             uint8_t bytes[MAX_INSTRUCTION_BYTES])
{
    size_t size = MIN(qemu_plugin_insn_size(instruction), MAX_INSTRUCTION_BYTES);
    const void *own =
        qemu_plugin_insn_data(instruction, memset(bytes, 0, MAX_INSTRUCTION_BYTES), size);
    if (version < WITH_COPIED_BYTES)
        memcpy(bytes, own, size);
}

uint32_t plugin_instruction_bytes(const struct qemu_plugin_insn *instruction)
{
    uint8_t bytes[MAX_INSTRUCTION_BYTES];
    uint32_t word;
    plugin_copy_instruction(instruction, bytes);
    memcpy(&word, bytes, sizeof word);
    return GUINT32_FROM_LE(word);
}

uint64_t plugin_start_of_code(void)
{
    return qemu_plugin_start_code();
}

bool plugin_access_is_device(uint32_t access, uint64_t address)
{
    const void *place = qemu_plugin_get_hwaddr(access, address);
    return place && qemu_plugin_hwaddr_is_io(place);
}

/* Version 1 has no call that reads memory. Up to QEMU 8.1, its description of an access has the
 * host's address in the second word, and later a physical one. */
struct guest_place plugin_place_of(uint32_t access, uint64_t address)
{
    const char *const *words = version == 1 ? qemu_plugin_get_hwaddr(access, address) : NULL;
    bool is_known = words && !qemu_plugin_hwaddr_is_io(words) && (uintptr_t)words[1] > UINT32_MAX;
    return (struct guest_place){(uint32_t)address, is_known ? words[1] : NULL};
}

bool plugin_read_memory(struct guest_place place, uint32_t offset, void *bytes, size_t size)
{
    /* It fails where a plain copy would crash. */
    if (place.in_host)
        return process_vm_readv(getpid(), &(struct iovec){bytes, size}, 1,
                                &(struct iovec){(char *)place.in_host + offset, size}, 1,
                                0) == (ssize_t)size;
    g_autoptr(GByteArray) read = g_byte_array_new();
    bool is_read = place.address && qemu_plugin_read_memory_vaddr &&
                   qemu_plugin_read_memory_vaddr(place.address + offset, read, size);
    if (is_read)
        memcpy(bytes, read->data, size);
    return is_read;
}

static void on_translate(void *first, void *second)
{
    translate(version < WITHOUT_ID_IN_CALLBACKS ? second : first);
}

static void on_system_call(uint64_t plugin, unsigned core, int64_t number, uint64_t first,
                           uint64_t second)
{
    (void)plugin;
    (void)core;
    process_on_system_call(number, first, second);
}

int qemu_plugin_install(uint64_t plugin, const struct qemu_info *info, int count, char **arguments)
{
    unsigned cores = info->is_system ? (unsigned)info->cores : 1;
    version = info->version;
    has_wrong_cores = version >= WITH_WRONG_CORES && cores > 1;
    if (count == 0)
        return 1;
    if (has_wrong_cores && !true_core_is_known()) {
        g_printerr("rtscope: on this host, several cores need a QEMU before 9.2\n");
        return 1;
    }
    if (!info->is_system && version >= WITHOUT_ID_IN_CALLBACKS) {
        g_printerr("rtscope: Linux programs need a QEMU whose plugin interface is before 7\n");
        return 1;
    }
    if (!info->is_system)
        qemu_plugin_register_vcpu_syscall_cb(plugin, on_system_call);
    scoreboard = version >= WITH_SCOREBOARDS && info->is_system && !has_wrong_cores
                     ? qemu_plugin_scoreboard_new(sizeof(struct tally))
                     : NULL;
    bool is_tracer = g_str_has_prefix(arguments[0], "plan=");
    translate = is_tracer ? tracer_install(strchr(arguments[0], '=') + 1, cores)
                          : turns_install(count, arguments);
    if (!translate)
        return 1;
    qemu_plugin_register_vcpu_tb_trans_cb(plugin, on_translate, NULL);
    if (is_tracer)
        qemu_plugin_register_atexit_cb(plugin, tracer_finish, NULL);
    return 0;
}
