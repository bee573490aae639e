/* Prints the nanoseconds of one call of each form, after checking that they all give the same. */

#include <stdio.h>
#include <time.h>

#include "workload.h"

enum { ROUNDS = 400 };

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return 1e9 * time.tv_sec + time.tv_nsec;
}

int main(void) {
    static uint8_t first[BYTES];
    double least[form_count];
    make_inputs();
    for (int form = 0; form < form_count; form++) {
        memset(out, 0, BYTES);
        if (forms[form](input(0), out, spare) != 0) return 1;
        if (form == 0) memcpy(first, out, BYTES);
        if (memcmp(first, out, BYTES) != 0) return 2;
    }
    /* The forms take turns, so that a busy spell slows them all. */
    for (int round = 0; round < ROUNDS; round++) {
        for (int form = 0; form < form_count; form++) {
            double start = now();
            for (int which = 0; which < INPUTS; which++) forms[form](input(which), out, spare);
            double time = (now() - start) / INPUTS;
            if (round == 0 || time < least[form]) least[form] = time;
        }
    }
    for (int form = 0; form < form_count; form++) printf("%f\n", least[form]);
}
