#ifndef CDSL_INTERFACE
#define CDSL_INTERFACE 2

/*
 * A kernel returns a status, and writes its result through its last parameter. After a trap or a fault, the result and
 * each output are zero or as they were passed. It uses no heap, and threads may call it at once. Of a C library
 * it needs memcpy, memmove and memset.
 *
 * - A slice is a pointer and a count of elements, and only an empty one may be null. Nested arrays are flat.
 * - What a kernel writes must overlap no other argument, but a result of up to 256 bytes may replace an input.
 * - Numbers are in the processor's own byte order. Bits above the width of a word are ignored.
 * - A word of more than 64 bits is 64-bit limbs, the least significant first. A field element is the word of its
 *   canonical value.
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

#if defined(__GNUC__)
#define CDSL_KERNEL CDSL_EXTERN __attribute__((warn_unused_result))
#elif defined(__cplusplus) && __cplusplus >= 201703L
#define CDSL_KERNEL CDSL_EXTERN [[nodiscard]]
#else
#define CDSL_KERNEL CDSL_EXTERN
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
    CDSL_SLICE_TOO_LONG = 8,   /* a slice of 2 GiB or more */
    CDSL_REJECTED = 9,         /* the verdict is no, as for a forged tag */
    CDSL_OVERLAP = 10,         /* an output shares memory with another argument */
    CDSL_OUT_OF_FIELD = 11     /* a field element is not below its modulus, or an enum is no variant */
};

typedef struct {
    float re, im;
} cdsl_complex;

#elif CDSL_INTERFACE != 2
#error "these headers are from versions of cdsl whose C interfaces differ"
#endif
