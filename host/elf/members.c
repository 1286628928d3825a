#include "host/elf/members.h"

#include <dwarf.h>

#include "host/elf/sources.h"

static bool find_child(Dwarf_Die *parent, int tag, const char *name, Dwarf_Die *child)
{
    for (int is_past = dwarf_child(parent, child); is_past == 0;
         is_past = dwarf_siblingof(child, child))
        if (dwarf_tag(child) == tag && g_strcmp0(dwarf_diename(child), name) == 0 &&
            !dwarf_hasattr(child, DW_AT_declaration))
            return true;
    return false;
}

bool image_find_member(struct image *image, uint64_t address, const char *structure,
                       const char *member, uint32_t *offset, uint32_t *size)
{
    Dwarf_Die entries[4];
    Dwarf_Attribute attribute;
    Dwarf_Word figures[2];
    if (!image_unit_at(image, address, &entries[0]) ||
        !find_child(&entries[0], DW_TAG_structure_type, structure, &entries[1]) ||
        !find_child(&entries[1], DW_TAG_member, member, &entries[2]) ||
        dwarf_formudata(dwarf_attr(&entries[2], DW_AT_data_member_location, &attribute),
                        &figures[0]) != 0 ||
        !dwarf_formref_die(dwarf_attr(&entries[2], DW_AT_type, &attribute), &entries[3]) ||
        dwarf_aggregate_size(&entries[3], &figures[1]) != 0)
        return false;
    *offset = (uint32_t)figures[0];
    *size = (uint32_t)figures[1];
    return true;
}
