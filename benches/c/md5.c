#include "kernel.h"
#include "tables.h"

void kernel(const void *first, const void *second, void *result, unsigned result_bytes) {
    const uint32_t *words = first, *block = second;
    uint32_t a = words[0], b = words[1], c = words[2], d = words[3];
    for (int i = 0; i < 64; i++) {
        uint32_t f, position;
        switch (i / 16) {
        case 0: f = (b & c) | (~b & d), position = i; break;
        case 1: f = (b & d) | (c & ~d), position = 5 * i + 1; break;
        case 2: f = b ^ c ^ d, position = 3 * i + 5; break;
        default: f = c ^ (b | ~d), position = 7 * i;
        }
        uint32_t sum = a + f + block[position % 16] + SINES[i];
        a = d, d = c, c = b;
        b += rotl(sum, ROTATIONS[i / 16 * 4 + i % 4]);
    }
    uint32_t last[4] = {a, b, c, d};
    for (int i = 0; i < 4; i++) ((uint32_t *)result)[i] = words[i] + last[i];
}
