#include "kernel.h"

typedef unsigned __int128 Register;

#define S(i) (uint16_t)(s >> i)
#define B(i) (uint16_t)(b >> i)

/* Sixteen clocks. `feedback` masks the output that goes back into both registers. */
static uint16_t next(Register *linear, Register *nonlinear, uint16_t feedback) {
    Register s = *linear, b = *nonlinear;
    uint16_t p = B(63) & B(60), q = B(37) & B(33), r = B(15) & B(9), t = B(52) & B(45), u = B(33) & B(28) & B(21);
    uint16_t f = S(62) ^ S(51) ^ S(38) ^ S(23) ^ S(13) ^ S(0);
    uint16_t g = S(0) ^ B(62) ^ B(60) ^ B(52) ^ B(45) ^ B(37) ^ B(33) ^ B(28) ^ B(21) ^ B(14) ^ B(9) ^ B(0) ^ p ^ q ^
                 r ^ (B(60) & t) ^ u ^ (B(63) & B(45) & B(28) & B(9)) ^ (B(60) & B(52) & q) ^ (p & B(21) & B(15)) ^
                 (p & t & B(37)) ^ (u & r) ^ (t & B(37) & u);
    uint16_t x0 = S(3), x1 = S(25), x2 = S(46), x3 = S(64), x4 = B(63);
    uint16_t h = x1 ^ x4 ^ (x3 & (x0 ^ x4)) ^ (x2 & (x3 ^ (x0 & (x1 ^ x3 ^ x4)) ^ (x4 & (x1 ^ x3))));
    uint16_t z = h ^ B(1) ^ B(2) ^ B(4) ^ B(10) ^ B(31) ^ B(43) ^ B(56);
    *linear = s >> 16 | (Register)(f ^ (z & feedback)) << 64;
    *nonlinear = b >> 16 | (Register)(g ^ (z & feedback)) << 64;
    return z;
}

void kernel(const void *first, const void *second, void *result, unsigned result_bytes) {
    Register linear = (Register)0xffff << 64, nonlinear = 0;
    for (int i = 0; i < 10; i++) nonlinear |= (Register)((const uint8_t *)first)[i] << 8 * i;
    for (int i = 0; i < 8; i++) linear |= (Register)((const uint8_t *)second)[i] << 8 * i;
    for (int i = 0; i < 10; i++) next(&linear, &nonlinear, 0xffff);
    for (unsigned offset = 0; offset < result_bytes; offset += 2) {
        uint16_t z = next(&linear, &nonlinear, 0);
        for (unsigned i = 0; i < 2 && offset + i < result_bytes; i++) ((uint8_t *)result)[offset + i] = z >> 8 * i;
    }
}
