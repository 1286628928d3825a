/* Sorted arrays of items that start with their address. bsearch finds only exact matches. */
#ifndef HOST_SEARCH_H
#define HOST_SEARCH_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* For 32-bit addresses. */
static inline int compare_addresses(const void *first, const void *second)
{
    uint32_t a = *(const uint32_t *)first;
    uint32_t b = *(const uint32_t *)second;
    return (a > b) - (a < b);
}

/* How many start at or before the address. Theirs has `key_bytes`, 4 or 8. */
static inline size_t count_up_to(const void *items, size_t count, size_t item_bytes,
                                 size_t key_bytes, uint64_t address)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        const void *item = (const char *)items + middle * item_bytes;
        if ((key_bytes == sizeof(uint32_t) ? *(const uint32_t *)item : *(const uint64_t *)item) <=
            address)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

/* Of a GArray of that type, with 32-bit and with 64-bit addresses. */
#define COUNT_UP_TO(array, type, address) \
    count_up_to((array)->data, (array)->len, sizeof(type), sizeof(uint32_t), address)
#define COUNT_UP_TO_WIDE(array, type, address) \
    count_up_to((array)->data, (array)->len, sizeof(type), sizeof(uint64_t), address)

#endif
