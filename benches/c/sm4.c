#include "kernel.h"
#include "tables.h"

static uint32_t substitute(uint32_t x) {
    uint32_t y = 0;
    for (int shift = 0; shift < 32; shift += 8) y |= (uint32_t)SBOX[x >> shift & 255] << shift;
    return y;
}

void kernel(const void *first, const void *second, void *result, unsigned result_bytes) {
    uint32_t k[36], x[36];
    for (int i = 0; i < 4; i++) {
        k[i] = load_be((const uint8_t *)first + 4 * i) ^ FK[i];
        x[i] = load_be((const uint8_t *)second + 4 * i);
    }
    for (int i = 0; i < 32; i++) {
        uint32_t b = substitute(k[i + 1] ^ k[i + 2] ^ k[i + 3] ^ CK[i]);
        k[i + 4] = k[i] ^ b ^ rotl(b, 13) ^ rotl(b, 23);
    }
    for (int i = 0; i < 32; i++) {
        uint32_t b = substitute(x[i + 1] ^ x[i + 2] ^ x[i + 3] ^ k[i + 4]);
        x[i + 4] = x[i] ^ b ^ rotl(b, 2) ^ rotl(b, 10) ^ rotl(b, 18) ^ rotl(b, 24);
    }
    for (int i = 0; i < 4; i++) store_be((uint8_t *)result + 4 * i, x[35 - i]);
}
