#include "kernel.h"
#include "tables.h"

static uint64_t permute(const uint32_t *table, int bits, uint64_t x) {
    uint64_t y = 0;
    for (int i = 0; i < bits; i++) y |= (x >> table[i] & 1) << i;
    return y;
}

static uint64_t load_block(const uint8_t *bytes) { return (uint64_t)load_be(bytes) << 32 | load_be(bytes + 4); }

static uint32_t rotl28(uint32_t x, unsigned n) { return (x << n | x >> (28 - n)) & 0xfffffff; }

void kernel(const void *first, const void *second, void *result, unsigned result_bytes) {
    uint64_t key = permute(PC1, 56, load_block(first)), block = permute(IP, 64, load_block(second));
    uint32_t c = key >> 28, d = key & 0xfffffff, left = block >> 32, right = block;
    for (int round = 0; round < 16; round++) {
        c = rotl28(c, SHIFTS[round]);
        d = rotl28(d, SHIFTS[round]);
        uint64_t mixed = permute(E, 48, right) ^ permute(PC2, 48, (uint64_t)c << 28 | d);
        uint32_t substituted = 0;
        for (int lane = 0; lane < 8; lane++) substituted |= S[64 * lane + (mixed >> 6 * lane & 63)] << 4 * lane;
        uint32_t next = left ^ permute(P, 32, substituted);
        left = right;
        right = next;
    }
    block = permute(INVERSE_IP, 64, (uint64_t)right << 32 | left);
    store_be(result, block >> 32);
    store_be((uint8_t *)result + 4, block);
}
