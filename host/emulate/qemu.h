/* Starts QEMU for the board that an image names, with repeatable timing. */
#ifndef EMULATE_QEMU_H
#define EMULATE_QEMU_H

#include "host/elf/image.h"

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
    char *folder;
};

/* A clock of 0 Hz means the finest. QEMU ends with this process, however that ends. */
struct qemu *qemu_start(const struct image *image, uint64_t clock_hz, GError **error);

bool qemu_has_exited(struct qemu *qemu);
/* It is needed only until the firmware runs. */
void qemu_remove_folder(struct qemu *qemu);
void qemu_stop(struct qemu *qemu);
void qemu_free(struct qemu *qemu);

/* After it has exited: false, with its own words, if it failed. */
bool qemu_check_exit(const struct qemu *qemu, GError **error);

#endif
