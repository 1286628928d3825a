/* Links whose other end rtscope starts, or whose frames it makes itself. */
#ifndef SOURCE_LINKS_H
#define SOURCE_LINKS_H

#include "host/emulate/qemu.h"
#include "host/link/link.h"

struct link *link_open_qemu(const struct qemu_request *request, GError **error);
/* Runs a Linux program. `arguments` may be NULL. */
struct link *link_open_process(const struct image *program, char *const *arguments, GError **error);
/* The flight recording in an image of the target's memory. */
struct link *link_open_ram_dump(const char *path, GError **error);

#endif
