#include "kernel.h"

void kernel(const void *first, const void *second, void *result, unsigned result_bytes) {
    static const uint32_t K[4] = {0x5a827999, 0x6ed9eba1, 0x8f1bbcdc, 0xca62c1d6};
    const uint32_t *words = first, *block = second;
    uint32_t w[80], a = words[0], b = words[1], c = words[2], d = words[3], e = words[4];
    for (int t = 0; t < 16; t++) w[t] = block[t];
    for (int t = 16; t < 80; t++) w[t] = rotl(w[t - 3] ^ w[t - 8] ^ w[t - 14] ^ w[t - 16], 1);
    for (int t = 0; t < 80; t++) {
        uint32_t f = t < 20 ? (b & c) ^ (~b & d) : t / 20 == 2 ? (b & c) ^ (b & d) ^ (c & d) : b ^ c ^ d;
        uint32_t sum = rotl(a, 5) + f + e + K[t / 20] + w[t];
        e = d, d = c, c = rotl(b, 30), b = a, a = sum;
    }
    uint32_t last[5] = {a, b, c, d, e};
    for (int i = 0; i < 5; i++) ((uint32_t *)result)[i] = words[i] + last[i];
}
