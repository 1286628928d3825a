/* Packs and unpacks seeded text with zstd, at several levels. */
#include <stdio.h>
#include <string.h>
#include <zstd.h>

int main(void)
{
    static _Alignas(4096) char text[100000], packed[120000], unpacked[sizeof text];
    unsigned random = 1;
    for (size_t i = 0; i < sizeof text; i++) {
        random = random * 1103515245 + 12345;
        text[i] = (char)(i > 500 && random >> 28 ? text[i - 499] : 'a' + (random >> 20) % 20);
    }
    for (int level = 1; level < 20; level += 6) {
        size_t size = ZSTD_compress(packed, sizeof packed, text, sizeof text, level);
        size_t whole = ZSTD_decompress(unpacked, sizeof unpacked, packed, size);
        printf("%d: %zu %d\n", level, size, whole == sizeof text && !memcmp(text, unpacked, whole));
    }
    return 0;
}
