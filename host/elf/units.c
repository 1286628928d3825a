#include "host/elf/units.h"

#include "host/elf/probes.h"
#include "host/search.h"

#define NOWHERE "\x00\x00\xf0\xff"

enum {
    /* No function is longer. */
    ENDANGERED_BYTES = 1 << 20,
    FDE_LOCATION_AT = 8,
};

struct unit_range {
    Dwarf_Addr start, end;
    Dwarf_Die unit;
};

static int compare_ranges(const void *first, const void *second)
{
    Dwarf_Addr a = ((const struct unit_range *)first)->start;
    Dwarf_Addr b = ((const struct unit_range *)second)->start;
    return (a > b) - (a < b);
}

/* In libelf's copy of the file. */
static void move_discarded(const struct image *image)
{
    static const char set_address_0[] = {0, 5, 2, 0, 0, 0, 0};
    size_t size;
    uint8_t *bytes = (uint8_t *)image_section(image, ".debug_line", &size);
    for (uint8_t *at = bytes;
         at && (at = memmem(at, size - (size_t)(at - bytes), set_address_0, sizeof set_address_0));)
        memcpy(at + sizeof set_address_0 - sizeof(uint32_t), NOWHERE, sizeof(uint32_t));
    bytes = (uint8_t *)image_section(image, ".debug_frame", &size);
    for (size_t at = 0; at + FDE_LOCATION_AT + sizeof(uint32_t) <= size;
         at += sizeof(uint32_t) + read_word(bytes + at))
        if (read_word(bytes + at + sizeof(uint32_t)) != UINT32_MAX &&
            read_word(bytes + at + FDE_LOCATION_AT) == 0)
            memcpy(bytes + at + FDE_LOCATION_AT, NOWHERE, sizeof(uint32_t));
}

GArray *units_index(const struct image *image, Dwarf *dwarf)
{
    GArray *index = g_array_new(false, false, sizeof(struct unit_range));
    struct unit_range range;
    for (Dwarf_CU *unit = NULL;
         dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &range.unit, NULL) == 0;) {
        Dwarf_Addr base;
        for (ptrdiff_t next = 0;
             (next = dwarf_ranges(&range.unit, next, &base, &range.start, &range.end)) > 0;)
            if (range.end > range.start)
                g_array_append_val(index, range);
    }
    g_array_sort(index, compare_ranges);
    const struct unit_range *all = (const void *)index->data;
    guint at_zero = 0;
    while (at_zero < index->len && all[at_zero].start == 0)
        at_zero++;
    /* One that runs into no other is real. */
    bool is_real =
        !image->is_linux && at_zero == 1 && (index->len == 1 || all[0].end <= all[1].start);
    if (at_zero < index->len && all[at_zero].start < ENDANGERED_BYTES && !is_real &&
        !image->is_linux)
        move_discarded(image);
    return g_array_remove_range(index, 0, is_real ? 0 : at_zero);
}

bool units_find(const GArray *index, uint64_t address, Dwarf_Die *unit)
{
    const struct unit_range *all = (const void *)index->data;
    size_t low = COUNT_UP_TO_WIDE(index, struct unit_range, address);
    bool is_found = low > 0 && address < all[low - 1].end;
    if (is_found)
        *unit = all[low - 1].unit;
    return is_found;
}
