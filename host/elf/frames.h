/* An ARM image's call-frame information. */
#ifndef ELF_FRAMES_H
#define ELF_FRAMES_H

#include "host/elf/image.h"
#include "protocol/records.h"

enum {
    /* Among the registers of a stack's copy. */
    FRAME_LINK = RTS_ENTRY_REGISTERS - 1,
    FRAME_STACK_POINTER = -1,
    /* In place of an offset: the register still has the caller's value, or that is not known. */
    FRAME_UNCHANGED = 0,
    FRAME_UNDEFINED = 1,
};

/* How to get from an instruction to its caller. */
struct frame_rule {
    /* The stack pointer at the function's entry is that register plus the offset. */
    int base;
    int32_t offset;
    /* Where each register is saved, from there. */
    int32_t saved_at[RTS_ENTRY_REGISTERS];
    /* The rule holds up to this address. */
    uint32_t until;
};

/* False without information, or if it is of a kind that this does not describe. */
bool image_frame_at(struct image *image, uint32_t address, struct frame_rule *rule);

#endif
