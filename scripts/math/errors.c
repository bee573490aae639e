/* Prints the greatest error of each function of all.cdsl, and fails if one is past its stated limit. */
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "all.h"

enum { COUNT = 10, PHASOR = 8 };

static float from_bits(uint32_t bits) {
    float x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

/* In units of the last place of `exact`. */
static double error(float found, double exact) {
    if (found == (float)exact && isinf(found)) return 0;
    if (isnan(found) || isnan(exact)) return isnan(found) && isnan(exact) ? 0 : INFINITY;
    if (isinf(exact)) return INFINITY;
    return fabs(found - exact) / ldexp(FLT_EPSILON, ilogb(fmax(fabs(exact), FLT_MIN)));
}

int main(int count, char **words) {
    const char *names[COUNT] = {"sin", "cos", "exp", "ln", "log2", "log10", "atan2", "abs", "phasor.re", "phasor.im"};
    uint64_t step = count > 1 ? strtoull(words[1], NULL, 10) : 1, state = 1;
    double worst[COUNT] = {0};
    float where[COUNT][2] = {{0}};
    if (step == 0) return 2;
    for (uint64_t bits = 0; bits <= UINT32_MAX; bits += step) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        /* Half of the pairs are alike in size, where neither part is lost. */
        uint32_t random = state >> 32, near = bits ^ (random & 0x83ffffff);
        float x = from_bits(bits), y = from_bits(state >> 31 & 1 ? random : near), found[COUNT];
        double angle = ldexp(bits, -31) * acos(-1.0);
        double exact[COUNT] = {sin(x), cos(x), exp(x), log(x), log2(x), log10(x), atan2(y, x), hypot(x, y), cos(angle), sin(angle)};
        if (cdsl_all_functions(x, y, bits, found) != CDSL_OK) return 2;
        for (int i = 0; i < COUNT; i++) {
            double own = i < PHASOR ? error(found[i], exact[i]) : ldexp(fabs(found[i] - exact[i]), 24);
            if (!(own <= worst[i])) worst[i] = own, where[i][0] = x, where[i][1] = y;
        }
    }
    int status = 0;
    for (int i = 0; i < COUNT; i++) {
        printf("%-10s %.3f %s, at %a, %a\n", names[i], worst[i], i < PHASOR ? "ulp" : "of 2^-24", where[i][0], where[i][1]);
        status |= !(worst[i] < 2);
    }
    return status;
}
