#include "host/elf/frames.h"

#include <dwarf.h>
#include <stdlib.h>

#include "host/elf/sources.h"

enum {
    STACK_POINTER = 13,
};

static const unsigned copied_registers[RTS_ENTRY_REGISTERS] = {7, 11, 14};

static int32_t saved_at(Dwarf_Frame *frame, unsigned number)
{
    Dwarf_Op room[3];
    Dwarf_Op *place;
    size_t length;
    if (dwarf_frame_register(frame, (int)number, room, &place, &length) != 0)
        return FRAME_UNDEFINED;
    if (length == 0)
        return place ? FRAME_UNDEFINED : FRAME_UNCHANGED;
    bool is_on_stack = length == 2 && place[0].atom == DW_OP_call_frame_cfa &&
                       place[1].atom == DW_OP_plus_uconst && (int32_t)place[1].number < 0;
    return is_on_stack ? (int32_t)place[1].number : FRAME_UNDEFINED;
}

static bool read_rule(Dwarf_Frame *frame, uint32_t address, struct frame_rule *rule)
{
    Dwarf_Addr end = 0;
    Dwarf_Op *base;
    size_t length;
    if (dwarf_frame_info(frame, NULL, &end, NULL) < 0 || end <= address || end > UINT32_MAX ||
        dwarf_frame_cfa(frame, &base, &length) != 0 || length != 1 || base->atom != DW_OP_bregx ||
        base->number2 > INT32_MAX)
        return false;
    *rule =
        (struct frame_rule){FRAME_STACK_POINTER, (int32_t)base->number2, .until = (uint32_t)end};
    for (int i = 0; i < RTS_ENTRY_REGISTERS; i++) {
        rule->base = base->number == copied_registers[i] ? i : rule->base;
        rule->saved_at[i] = saved_at(frame, copied_registers[i]);
    }
    return rule->base != FRAME_STACK_POINTER || base->number == STACK_POINTER;
}

bool image_frame_at(struct image *image, uint32_t address, struct frame_rule *rule)
{
    Dwarf_CFI *information = image->is_linux ? NULL : dwarf_getcfi(image_dwarf(image));
    Dwarf_Frame *frame;
    if (!information || dwarf_cfi_addrframe(information, address, &frame) != 0)
        return false;
    bool is_known = read_rule(frame, address, rule);
    free(frame);
    return is_known;
}
