/* QEMU's command line, and the descriptors that it names. */
#ifndef EMULATE_COMMAND_H
#define EMULATE_COMMAND_H

#include "host/emulate/qemu.h"

#define LINK_NAME "link"

/* The first of its outputs is the trace. */
enum {
    PLUGIN_DESCRIPTOR = QEMU_TRACE_DESCRIPTOR + QEMU_MESSAGES,
    IMAGE_DESCRIPTOR,
    INPUT_DESCRIPTOR,
    PLAN_DESCRIPTOR,
    PASSED_DESCRIPTORS = PLAN_DESCRIPTOR + 1 - QEMU_TRACE_DESCRIPTOR,
};

/* Of char *, with a NULL after the last. */
GPtrArray *qemu_command(const struct qemu_request *request, const char *folder, GError **error);
/* The same for a Linux program, with the paths of those two files. */
GPtrArray *qemu_program_command(const struct qemu_request *request, const char *plugin,
                                const char *plan);

#endif
