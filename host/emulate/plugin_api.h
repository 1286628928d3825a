/* The few calls of QEMU's plugin interface, version 1, that rtscope uses. Debian ships no header.
 */
#ifndef EMULATE_PLUGIN_API_H
#define EMULATE_PLUGIN_API_H

#include <stddef.h>
#include <stdint.h>

#define PLUGIN_EXPORT __attribute__((visibility("default")))

enum {
    PLUGIN_API_VERSION = 1,
    PLUGIN_CALLBACK_READS_NO_REGISTERS = 0,
    PLUGIN_INLINE_ADD = 0,
};

struct qemu_plugin_tb;
struct qemu_plugin_insn;

typedef void plugin_translate_callback(uint64_t plugin, struct qemu_plugin_tb *block);
typedef void plugin_execute_callback(unsigned core, void *argument);

PLUGIN_EXPORT extern int qemu_plugin_version;
PLUGIN_EXPORT int qemu_plugin_install(uint64_t plugin, const void *info, int count,
                                      char **arguments);

void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t plugin, plugin_translate_callback *callback);
void qemu_plugin_register_vcpu_tb_exec_cb(struct qemu_plugin_tb *block,
                                          plugin_execute_callback *callback, int flags,
                                          void *argument);
void qemu_plugin_register_vcpu_insn_exec_cb(struct qemu_plugin_insn *instruction,
                                            plugin_execute_callback *callback, int flags,
                                            void *argument);
void qemu_plugin_register_vcpu_insn_exec_inline(struct qemu_plugin_insn *instruction, int operation,
                                                void *counter, uint64_t amount);

size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb *block);
struct qemu_plugin_insn *qemu_plugin_tb_get_insn(const struct qemu_plugin_tb *block, size_t index);
const void *qemu_plugin_insn_data(const struct qemu_plugin_insn *instruction);
size_t qemu_plugin_insn_size(const struct qemu_plugin_insn *instruction);
void *qemu_plugin_insn_haddr(const struct qemu_plugin_insn *instruction);
uint64_t qemu_plugin_insn_vaddr(const struct qemu_plugin_insn *instruction);

#endif
