/* Starts QEMU for the board that an image names or by the user's command, with repeatable timing.
 */
#ifndef EMULATE_QEMU_H
#define EMULATE_QEMU_H

#include "host/elf/image.h"

#define QEMU_PROGRAM "qemu-system-arm"
#define QEMU_LINUX_PROGRAM "qemu-x86_64"

enum {
    QEMU_TRACE_DESCRIPTOR = 3,
};

/* QEMU writes to plain files, which never make it wait: waiting would change the firmware's times.
 */
enum qemu_output {
    QEMU_TRACE,
    QEMU_TURNS,
    QEMU_CONSOLE,
    QEMU_MESSAGES,
    QEMU_OUTPUTS,
};

struct qemu {
    GPid process;
    bool has_exited;
    int wait_status;
    int outputs[QEMU_OUTPUTS];
    /* A pipe to the firmware's link. */
    int input[2];
    /* The plugin and its plan. */
    int files[2];
    char *folder;
    /* By the plugin, which has its last words when QEMU ends by itself. */
    bool is_traced, runs_program;
    int64_t asked_to_end_us;
};

struct qemu_request {
    const struct image *image;
    /* 0 means the finest. */
    uint64_t clock_hz;
    /* With one, the plugin traces the image. */
    const GByteArray *plan;
    /* For a Linux program, its arguments. */
    char *const *own_command;
};

/* QEMU ends with this process, however that ends. */
struct qemu *qemu_start(const struct qemu_request *request, GError **error);

/* "" if it does not say. */
char *qemu_version(const char *program, GError **error);

bool qemu_has_exited(struct qemu *qemu);
/* It is needed only until the firmware runs. */
void qemu_remove_folder(struct qemu *qemu);
void qemu_stop(struct qemu *qemu);
void qemu_free(struct qemu *qemu);

/* After it has exited: false, with its own words, if it failed. */
bool qemu_check_exit(const struct qemu *qemu, GError **error);

#endif
