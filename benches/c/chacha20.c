#include "kernel.h"

static void quarter_round(uint32_t *x, int a, int b, int c, int d) {
    x[d] = rotl(x[d] ^ (x[a] += x[b]), 16);
    x[b] = rotl(x[b] ^ (x[c] += x[d]), 12);
    x[d] = rotl(x[d] ^ (x[a] += x[b]), 8);
    x[b] = rotl(x[b] ^ (x[c] += x[d]), 7);
}

void kernel(const void *first, const void *second, void *result, unsigned result_bytes) {
    const uint32_t *key = first, *nonce = second;
    uint32_t initial[16] = {0x61707865, 0x3320646e, 0x79622d32, 0x6b206574}, x[16];
    for (int i = 0; i < 8; i++) initial[4 + i] = key[i];
    for (int i = 0; i < 3; i++) initial[13 + i] = nonce[i];
    for (unsigned offset = 0; offset < result_bytes; offset += 64, initial[12]++) {
        for (int i = 0; i < 16; i++) x[i] = initial[i];
        for (int round = 0; round < 10; round++) {
            for (int i = 0; i < 4; i++) quarter_round(x, i, 4 + i, 8 + i, 12 + i);
            for (int i = 0; i < 4; i++) quarter_round(x, i, 4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4);
        }
        for (unsigned i = 0; i < 64 && offset + i < result_bytes; i++)
            ((uint8_t *)result)[offset + i] = (x[i / 4] + initial[i / 4]) >> 8 * (i % 4);
    }
}
