//: Prelude
#include <limits.h>
#include <string.h>

#if UINT_MAX != 0xffffffff || -2 >> 1 != -1
#error "this code needs a 32-bit int, in two's complement"
#endif

#ifdef __GNUC__
#define HELPER static inline __attribute__((unused))
#else
#define HELPER static inline
#endif

//: IsTooLong
HELPER bool IsTooLong(size_t length, uint32_t element) {
    return length > (uint32_t)INT32_MAX / element;
}

//: TRY
#define TRY(call) do { cdsl_status Status = (call); if (Status != CDSL_OK) return Status; } while (0)

//: UNROLL
#if (__GNUC__ >= 8 || defined(__clang__)) && defined(__OPTIMIZE__) && !defined(__OPTIMIZE_SIZE__)
#define PRAGMA(text) _Pragma(#text)
#define UNROLL(trips) PRAGMA(GCC unroll trips)
#else
#define UNROLL(trips)
#endif

//: CDSL_LARGE_ARRAYS
/* Define it as `static` or `static _Thread_local` to keep arrays of more than 16 KiB off the stack. */
#ifndef CDSL_LARGE_ARRAYS
#define CDSL_LARGE_ARRAYS
#endif

//: NAN
#include <math.h>

//: INFINITY
#include <math.h>

//: Floats
#include <float.h>
#include <math.h>

#if defined(__FAST_MATH__) || __FINITE_MATH_ONLY__ || (FLT_EVAL_METHOD != 0 && FLT_EVAL_METHOD != 16)
#error "each operation must round as IEEE 754 says: drop -ffast-math, and on 32-bit x86 add -msse2 -mfpmath=sse"
#endif

/* A product and a sum are never fused. */
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC optimize("fp-contract=off")
#else
#pragma STDC FP_CONTRACT OFF
#endif

//: BARRIER
/* After it, the compiler knows nothing of the variable. With `volatile`, it never takes two of them for one. */
#ifdef __GNUC__
#define BARRIER(qualifier, place, type, x) __asm__ qualifier("" : place(x))
#else
#define BARRIER(qualifier, place, type, x) do { type volatile copy = x; x = copy; } while (0)
#endif

//: CDSL_VECTORS
/* Whether complex numbers, and the lanes of long arithmetic, are in vector registers. */
#ifndef CDSL_VECTORS
#if defined(__GNUC__) && ((defined(__x86_64__) && defined(__SSE2__)) || (defined(__aarch64__) && defined(__ARM_NEON)))
#define CDSL_VECTORS 1
#else
#define CDSL_VECTORS 0
#endif
#endif

//: VECTOR_REGISTER
#if defined(__SSE2__)
#define VECTOR_REGISTER "+x"
#elif defined(__aarch64__) && defined(__ARM_NEON)
#define VECTOR_REGISTER "+w"
#else
#define VECTOR_REGISTER "+m"
#endif

//: Hide$A
HELPER uint$A_t Hide$A(uint$A_t x) {
    BARRIER(, "+r", uint$A_t, x);
    return x;
}

//: Opaque$A
HELPER uint$A_t Opaque$A(uint$A_t x) {
    BARRIER(volatile, "+r", uint$A_t, x);
    return x;
}

//: OpaquePointer
#define OpaquePointer(pointer) OpaqueAddress((void *)(pointer))

//: OpaqueAddress
HELPER uint8_t *OpaqueAddress(void *pointer) {
    BARRIER(volatile, "+r", void *, pointer);
    return pointer;
}

//: OpaqueReal$A
HELPER Real$A OpaqueReal$A(Real$A x) {
    BARRIER(volatile, VECTOR_REGISTER, Real$A, x);
    return x;
}

//: OpaqueComplex
HELPER Complex OpaqueComplex(Complex z) {
    return (Complex){OpaqueReal32(RE(z)), OpaqueReal32(IM(z))};
}

//: OpaqueLimbs$A
HELPER Limbs$A OpaqueLimbs$A(Limbs$A x) {
    UNROLL(8) for (int i = 0; i < $A; i++) x.limb[i] = Opaque64(x.limb[i]);
    return x;
}

//: Mask$A
/* All ones or all zeros. The compiler cannot tell that there are only two cases, so it makes no branch of them. */
HELPER uint$A_t Mask$A(uint32_t bit) {
    return Hide$A(0u - (uint$A_t)bit);
}

//: Select$A
HELPER uint$A_t Select$A(uint32_t condition, uint$A_t a, uint$A_t b) {
    return b ^ ((a ^ b) & Mask$A(condition));
}

//: APART
#ifdef __GNUC__
#define APART static __attribute__((noinline))
#else
#define APART static
#endif

//: Scan
/* `table[index]`, found by reading every word. */
APART uint64_t Scan(const void *words, uint32_t length, uint32_t index) {
    const uint64_t *table = words;
    uint64_t found = 0;
    if (length < 4) return Select64(index, table[length - 1], table[0]);
    uint64_t odd = Mask64(index & 1), upper = Mask64(index >> 1 & 1);
    for (uint32_t i = 0; i < length; i += 4) {
        uint64_t low = table[i] ^ ((table[i] ^ table[i + 1]) & odd);
        uint64_t high = table[i + 2] ^ ((table[i + 2] ^ table[i + 3]) & odd);
        found |= (low ^ ((low ^ high) & upper)) & Mask64((Hide32(i ^ index) - 4) >> 31);
    }
    return found;
}

//: RotateRight$A
HELPER uint$A_t RotateRight$A(uint$A_t x, uint32_t count) {
    return x >> (count & ($A - 1)) | x << (-count & ($A - 1));
}

//: RotateLeft$A
HELPER uint$A_t RotateLeft$A(uint$A_t x, uint32_t count) {
    return x << (count & ($A - 1)) | x >> (-count & ($A - 1));
}

//: Signed$A
HELPER int$A_t Signed$A(uint$A_t x, unsigned bits) {
    return (int$A_t)(x << ($A - bits)) >> ($A - bits);
}

//: CountOnes
HELPER uint32_t CountOnes(uint64_t x) {
    x -= x >> 1 & 0x5555555555555555u;
    x = Hide64((x & 0x3333333333333333u) + (x >> 2 & 0x3333333333333333u));
    return (uint32_t)(((x + (x >> 4)) & 0x0f0f0f0f0f0f0f0fu) * 0x0101010101010101u >> 56);
}

//: Divide$A
HELPER uint$A_t Divide$A(uint$A_t a, uint$A_t b) {
    return b == 0 ? 0 : a / b;
}

//: Remainder$A
HELPER uint$A_t Remainder$A(uint$A_t a, uint$A_t b) {
    return b == 0 ? 0 : a % b;
}

//: Carryless
/* Every fourth bit at a time, so that the carries of an integer product fall into the gaps. */
HELPER uint64_t Carryless(uint32_t a, uint32_t b) {
    uint64_t product = 0;
    UNROLL(4) for (unsigned to = 0; to < 4; to++) {
        uint64_t sum = 0;
        UNROLL(4) for (unsigned i = 0; i < 4; i++) {
            sum ^= (uint64_t)(a & 0x11111111u << i) * (b & 0x11111111u << ((to - i) & 3));
        }
        product |= sum & UINT64_C(0x1111111111111111) << to;
    }
    return product;
}

//: Little$A
/* A word from its bytes as they lay in memory, the least significant first, or the reverse. */
HELPER uint$A_t Little$A(uint$A_t x) {
#if defined(__GNUC__) && defined(__BYTE_ORDER__)
    return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? x : __builtin_bswap$A(x);
#else
    uint$A_t word = 0;
    for (int i = $A / 8; i-- > 0;) word = (uint$A_t)(word << 8 | ((const uint8_t *)&x)[i]);
    return word;
#endif
}

//: Big$A
/* A word from its bytes as they lay in memory, the most significant first, or the reverse. */
HELPER uint$A_t Big$A(uint$A_t x) {
#if defined(__GNUC__) && defined(__BYTE_ORDER__)
    return __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? x : __builtin_bswap$A(x);
#else
    uint$A_t word = 0;
    for (int i = 0; i < $A / 8; i++) word = (uint$A_t)(word << 8 | ((const uint8_t *)&x)[i]);
    return word;
#endif
}

//: Load8
HELPER uint32_t Load8(const void *from) {
    uint8_t x;
    memcpy(&x, from, sizeof x);
    return x;
}

//: Load16
HELPER uint32_t Load16(const void *from) {
    uint16_t x;
    memcpy(&x, from, sizeof x);
    return x;
}

//: Load$A
HELPER uint$A_t Load$A(const void *from) {
    uint$A_t x;
    memcpy(&x, from, sizeof x);
    return x;
}

//: Store$A
HELPER void Store$A(void *to, uint$A_t x) {
    memcpy(to, &x, sizeof x);
}

//: Real32
typedef float Real32;

//: Real64
typedef double Real64;

//: BitsOfReal$A
HELPER uint$A_t BitsOfReal$A(Real$A x) {
    return Load$A(&x);
}

//: AsReal$A
HELPER Real$A AsReal$A(uint$A_t bits) {
    return LoadReal$A(&bits);
}

//: LoadReal$A
HELPER Real$A LoadReal$A(const void *from) {
    Real$A x;
    memcpy(&x, from, sizeof x);
    return x;
}

//: StoreReal$A
HELPER void StoreReal$A(void *to, Real$A x) {
    memcpy(to, &x, sizeof x);
}

//: SquareRoot32
/* The C library's would test its argument, in order to set `errno`. */
HELPER float SquareRoot32(float x) {
#if defined(__GNUC__) && defined(__SSE2__)
    __asm__("sqrtss %0, %0" : "+x"(x));
#elif defined(__GNUC__) && defined(__aarch64__) && defined(__ARM_NEON)
    __asm__("fsqrt %s0, %s0" : "+w"(x));
#else
    x = sqrtf(x);
#endif
    return x;
}

//: SquareRoot64
/* The C library's would test its argument, in order to set `errno`. */
HELPER double SquareRoot64(double x) {
#if defined(__GNUC__) && defined(__SSE2__)
    __asm__("sqrtsd %0, %0" : "+x"(x));
#elif defined(__GNUC__) && defined(__aarch64__) && defined(__ARM_NEON)
    __asm__("fsqrt %d0, %d0" : "+w"(x));
#else
    x = sqrt(x);
#endif
    return x;
}
