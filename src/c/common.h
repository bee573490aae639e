#ifndef CDSL_INTERFACE
#define CDSL_INTERFACE 1

/*
 * A kernel returns a status, and writes its result through its last parameter. After any status but CDSL_OK, the
 * result and the outputs are unspecified. It uses no heap and keeps no state, so threads may call it at once.
 *
 * - No pointer may be null. What a kernel writes must overlap none of its other arguments.
 * - A slice is a pointer and a count of elements. Nested arrays are flat, row after row.
 * - Numbers are in the processor's own byte order. Bits above the width of a word are ignored.
 * - A word of more than 64 bits is 64-bit limbs, the least significant first. A field element is the word of its
 *   canonical value, and must be below the modulus.
 */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define CDSL_EXTERN extern "C"
#define CDSL_ALIGNED(bytes) alignas(bytes)
#else
#define CDSL_EXTERN extern
#define CDSL_ALIGNED(bytes) _Alignas(bytes)
#endif

typedef int32_t cdsl_status;

enum {
    CDSL_OK = 0,
    CDSL_OUT_OF_BOUNDS = 1,    /* an index or a range outside its array, slice or word */
    CDSL_DIVISION_BY_ZERO = 2,
    CDSL_ZERO_STEP = 3,        /* of a loop */
    CDSL_LENGTH_MISMATCH = 4,  /* of the slices given to `copy` */
    CDSL_ASSERTION_FAILED = 5, /* `assert` */
    CDSL_VALUES_DIFFER = 6,    /* `assert_eq` */
    CDSL_FAULT_DETECTED = 7,   /* the copies of a protected value disagree */
    CDSL_SLICE_TOO_LONG = 8    /* a slice of 2 GiB or more */
};

typedef struct {
    float re, im;
} cdsl_complex;

#elif CDSL_INTERFACE != 1
#error "these headers are from versions of cdsl whose C interfaces differ"
#endif
