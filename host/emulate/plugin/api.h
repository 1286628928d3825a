/* The part of QEMU's plugin interface that rtscope uses, the same for versions 1 (QEMU 7.2) to 7.
 * Debian does not package its header. Under -icount all cores run on one host thread. */
#ifndef PLUGIN_API_H
#define PLUGIN_API_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct qemu_plugin_tb;
struct qemu_plugin_insn;

typedef void plugin_translator(struct qemu_plugin_tb *block);
typedef void plugin_callback(unsigned core, void *argument);
typedef void plugin_access_callback(unsigned core, uint32_t access, uint64_t address,
                                    void *argument);

/* What the translated code itself adds up, at almost no cost. In version 1 the cores share one. */
struct tally {
    uint64_t executed, loads, stores;
};

#define TALLY(counter) offsetof(struct tally, counter)

/* Only while the machine runs. */
struct tally *plugin_tally(unsigned core);
uint64_t plugin_executed_by_all(void);

/* While a block is translated. Each acts as its instruction begins, or after each of its accesses.
 */
void plugin_count_at(struct qemu_plugin_insn *instruction, size_t counter, uint64_t amount);
void plugin_count_accesses(struct qemu_plugin_insn *instruction, size_t counter);
void plugin_call_at_block(struct qemu_plugin_tb *block, plugin_callback *callback, void *argument);
void plugin_call_at(struct qemu_plugin_insn *instruction, plugin_callback *callback,
                    void *argument);
void plugin_call_at_accesses(struct qemu_plugin_insn *instruction, plugin_access_callback *callback,
                             void *argument);

enum {
    MAX_INSTRUCTION_BYTES = 16,
};

/* Zeros follow its own. */
void plugin_copy_instruction(const struct qemu_plugin_insn *instruction,
                             uint8_t bytes[MAX_INSTRUCTION_BYTES]);
/* The first four, as a little-endian word. */
uint32_t plugin_instruction_bytes(const struct qemu_plugin_insn *instruction);
/* Of a Linux program, once it runs. */
uint64_t plugin_start_of_code(void);

bool plugin_access_is_device(uint32_t access, uint64_t address);

/* Where an access went. `in_host` is NULL unless this QEMU needs it to read there. */
struct guest_place {
    uint32_t address;
    const char *in_host;
};

struct guest_place plugin_place_of(uint32_t access, uint64_t address);

/* False if this QEMU has no way to, or nothing is there. */
bool plugin_read_memory(struct guest_place place, uint32_t offset, void *bytes, size_t size);

size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb *block);
struct qemu_plugin_insn *qemu_plugin_tb_get_insn(const struct qemu_plugin_tb *block, size_t index);
size_t qemu_plugin_insn_size(const struct qemu_plugin_insn *instruction);
void *qemu_plugin_insn_haddr(const struct qemu_plugin_insn *instruction);
uint64_t qemu_plugin_insn_vaddr(const struct qemu_plugin_insn *instruction);
bool qemu_plugin_mem_is_store(uint32_t access);

/* The plugin's two jobs. Each is NULL if its arguments are wrong. */
plugin_translator *turns_install(int count, char **arguments);
plugin_translator *tracer_install(const char *plan_path, unsigned cores);
void tracer_finish(void);
/* Before each of a Linux program's, with its first two arguments. */
void process_on_system_call(int64_t number, uint64_t first, uint64_t second);

#endif
