#include "kernel.h"
#include "tables.h"

typedef struct {
    uint32_t s[16], r1, r2;
} State;

static uint32_t high(uint32_t cell) { return cell >> 15; }

static uint32_t low(uint32_t cell) { return cell & 0xffff; }

static uint32_t substitute(uint32_t x) {
    uint32_t y = 0;
    for (int lane = 0; lane < 4; lane++) y |= (uint32_t)(lane % 2 ? S0 : S1)[x >> 8 * lane & 255] << 8 * lane;
    return y;
}

static uint32_t f(State *state) {
    const uint32_t *s = state->s;
    uint32_t w = ((high(s[15]) << 16 | low(s[14])) ^ state->r1) + state->r2;
    uint32_t w1 = state->r1 + (low(s[11]) << 16 | high(s[9])), w2 = state->r2 ^ (low(s[7]) << 16 | high(s[5]));
    uint32_t u = w1 << 16 | w2 >> 16, v = w2 << 16 | w1 >> 16;
    state->r1 = substitute(u ^ rotl(u, 2) ^ rotl(u, 10) ^ rotl(u, 18) ^ rotl(u, 24));
    state->r2 = substitute(v ^ rotl(v, 8) ^ rotl(v, 14) ^ rotl(v, 22) ^ rotl(v, 30));
    return w;
}

static void shift(uint32_t *s, uint32_t u) {
    uint64_t sum = s[0] * 257ull + ((uint64_t)s[4] << 20) + ((uint64_t)s[10] << 21) + ((uint64_t)s[13] << 17) +
                   ((uint64_t)s[15] << 15) + u;
    for (int i = 0; i < 15; i++) s[i] = s[i + 1];
    s[15] = (sum - 1) % 0x7fffffff + 1;
}

static uint32_t next(State *state) {
    uint32_t z = f(state) ^ (low(state->s[2]) << 16 | high(state->s[0]));
    shift(state->s, 0);
    return z;
}

void kernel(const void *first, const void *second, void *result, unsigned result_bytes) {
    const uint8_t *key = first, *iv = second;
    State state = {0};
    for (int i = 0; i < 16; i++) state.s[i] = key[i] << 23 | D[i] << 8 | iv[i];
    for (int i = 0; i < 32; i++) shift(state.s, f(&state) >> 1);
    next(&state);
    for (unsigned offset = 0; offset < result_bytes; offset += 4) {
        uint32_t z = next(&state);
        for (unsigned i = 0; i < 4 && offset + i < result_bytes; i++) ((uint8_t *)result)[offset + i] = z >> (24 - 8 * i);
    }
}
