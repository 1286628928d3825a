#include "host/elf/frames.h"

#include <dwarf.h>
#include <stdlib.h>

#include "host/elf/sources.h"

enum {
    STACK_POINTER = 13,
};

bool image_frame_at(struct image *image, uint32_t address, uint32_t *bytes, uint32_t *until)
{
    Dwarf_CFI *information = dwarf_getcfi(image_dwarf(image));
    Dwarf_Frame *frame;
    if (!information || dwarf_cfi_addrframe(information, address, &frame) != 0)
        return false;
    Dwarf_Addr end = 0;
    Dwarf_Op *rule;
    size_t length;
    bool is_known = dwarf_frame_info(frame, NULL, &end, NULL) >= 0 && end > address &&
                    end <= UINT32_MAX && dwarf_frame_cfa(frame, &rule, &length) == 0 &&
                    length == 1 && rule->atom == DW_OP_bregx && rule->number == STACK_POINTER &&
                    rule->number2 <= INT32_MAX;
    if (is_known) {
        *bytes = (uint32_t)rule->number2;
        *until = (uint32_t)end;
    }
    free(frame);
    return is_known;
}
