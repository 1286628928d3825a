#include "crc32.h"

/* A CRC is linear: a byte's entry is the exclusive or of the entries of its bits. */
#define IF_BIT(byte, bit, entry) (((byte) >> (bit)&1) * (entry))
#define ENTRY(n)                                                                         \
    (IF_BIT(n, 0, 0x77073096U) ^ IF_BIT(n, 1, 0xee0e612cU) ^ IF_BIT(n, 2, 0x076dc419U) ^ \
     IF_BIT(n, 3, 0x0edb8832U) ^ IF_BIT(n, 4, 0x1db71064U) ^ IF_BIT(n, 5, 0x3b6e20c8U) ^ \
     IF_BIT(n, 6, 0x76dc4190U) ^ IF_BIT(n, 7, 0xedb88320U))
#define ENTRIES_4(n) ENTRY(n), ENTRY((n) + 1), ENTRY((n) + 2), ENTRY((n) + 3)
#define ENTRIES_16(n) ENTRIES_4(n), ENTRIES_4((n) + 4), ENTRIES_4((n) + 8), ENTRIES_4((n) + 12)
#define ENTRIES_64(n) \
    ENTRIES_16(n), ENTRIES_16((n) + 16), ENTRIES_16((n) + 32), ENTRIES_16((n) + 48)

#ifdef __OPTIMIZE_SIZE__
#define NIBBLES_4(n) \
    ENTRY(16 * (n)), ENTRY(16 * (n) + 16), ENTRY(16 * (n) + 32), ENTRY(16 * (n) + 48)
static const uint32_t crc_table[16] = {NIBBLES_4(0U), NIBBLES_4(4U), NIBBLES_4(8U), NIBBLES_4(12U)};

static inline uint32_t shift_out_byte(uint32_t crc)
{
    crc = crc_table[crc & 0xf] ^ crc >> 4;
    return crc_table[crc & 0xf] ^ crc >> 4;
}

#define WHOLE_WORD_BYTES(length) 0
#else
static const uint32_t crc_table[256] = {ENTRIES_64(0U), ENTRIES_64(64U), ENTRIES_64(128U),
                                        ENTRIES_64(192U)};

static inline uint32_t shift_out_byte(uint32_t crc)
{
    return crc_table[crc & 0xff] ^ crc >> 8;
}

#define WHOLE_WORD_BYTES(length) ((length) & ~(size_t)3)
#endif

uint32_t rts_crc32(const uint8_t *bytes, size_t length)
{
    uint32_t crc = UINT32_MAX;
    for (const uint8_t *end = bytes + WHOLE_WORD_BYTES(length); bytes != end; bytes += 4) {
        crc ^= bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 |
               (uint32_t)bytes[3] << 24;
        crc = shift_out_byte(shift_out_byte(shift_out_byte(shift_out_byte(crc))));
    }
    for (length -= WHOLE_WORD_BYTES(length); length > 0; length--)
        crc = shift_out_byte(crc ^ *bytes++);
    return ~crc;
}
