/* One kernel in several forms, and the data that they all run on. */

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* It gives a status. `spare` is as large as `out`, twice over. */
typedef int Form(const void *in, void *out, void *spare);

/* The benchmark writes these. */
extern Form *const forms[];
extern const int form_count, takes_floats;
extern const size_t bytes_in_place;

/* There are too many inputs for a branch predictor to learn. */
enum { INPUTS = 64, SPACING = 1024, BYTES = 16384 };

static _Alignas(64) uint8_t inputs[INPUTS * SPACING + BYTES], out[BYTES], spare[2 * BYTES];

static void make_inputs(void) {
    for (size_t at = 0; at < sizeof inputs; at += 4) {
        uint32_t word = (uint32_t)mrand48();
        float number = (float)drand48() - 0.5f;
        memcpy(inputs + at, takes_floats ? (void *)&number : &word, 4);
    }
}

static const uint8_t *input(int which) {
    const uint8_t *in = inputs + which % INPUTS * SPACING;
    if (bytes_in_place) memcpy(out, in, bytes_in_place);
    return in;
}
