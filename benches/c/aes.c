#include "kernel.h"
#include "tables.h"

static uint8_t twice(uint8_t x) { return x << 1 ^ (x >> 7) * 0x1b; }

static void expand_key(const uint8_t *key, uint8_t *keys) {
    uint8_t constant = 1;
    for (int i = 0; i < 16; i++) keys[i] = key[i];
    for (int i = 16; i < 176; i += 4) {
        for (int j = 0; j < 4; j++)
            keys[i + j] = keys[i + j - 16] ^ (i % 16 ? keys[i + j - 4] : SBOX[keys[i - 4 + (j + 1) % 4]]);
        if (i % 16 == 0) {
            keys[i] ^= constant;
            constant = twice(constant);
        }
    }
}

static void encrypt(const uint8_t *keys, uint8_t *state) {
    for (int i = 0; i < 16; i++) state[i] ^= keys[i];
    for (int round = 1; round <= 10; round++) {
        uint8_t shifted[16];
        for (int i = 0; i < 16; i++) shifted[i] = SBOX[state[(i + 4 * (i % 4)) % 16]];
        for (int i = 0; i < 16; i++) {
            const uint8_t *column = shifted + i / 4 * 4;
            uint8_t next = column[(i + 1) % 4];
            uint8_t mixed = twice(shifted[i] ^ next) ^ next ^ column[(i + 2) % 4] ^ column[(i + 3) % 4];
            state[i] = (round < 10 ? mixed : shifted[i]) ^ keys[16 * round + i];
        }
    }
}

void kernel(const void *first, const void *second, void *result, unsigned result_bytes) {
    uint8_t keys[176];
    expand_key(first, keys);
    for (unsigned offset = 0; offset < result_bytes; offset += 16) encrypt(keys, (uint8_t *)result + offset);
}
