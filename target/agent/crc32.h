/* The CRC-32 of zlib and Ethernet. */
#ifndef RTS_CRC32_H
#define RTS_CRC32_H

#include <stddef.h>
#include <stdint.h>

uint32_t rts_crc32(const uint8_t *bytes, size_t length);

#endif
