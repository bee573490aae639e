//: Prelude
#include <limits.h>

#if UINT_MAX != 0xffffffff || -2 >> 1 != -1
#error "this code needs a 32-bit int, in two's complement"
#endif

#ifdef __GNUC__
#define HELPER static inline __attribute__((unused))
#define APART static __attribute__((noinline))
#define COPY __builtin_memcpy
#define MOVE __builtin_memmove
#define FILL __builtin_memset
#else
#include <string.h>
#define HELPER static inline
#ifdef _MSC_VER
#define APART static __declspec(noinline)
#else
#define APART static
#endif
#define COPY memcpy
#define MOVE memmove
#define FILL memset
#endif

/* For what is shorter than a call. */
#if defined(__GNUC__) && defined(__OPTIMIZE__)
#define TINY HELPER __attribute__((always_inline))
#else
#define TINY HELPER
#endif

//: TRY
#define TRY(call) do { cdsl_status Status = (call); if (Status != CDSL_OK) return Status; } while (0)

//: FLATTEN
/* Unrolls a loop even for size: one that then keeps its arrays in registers. */
#if (__GNUC__ >= 8 || defined(__clang__)) && defined(__OPTIMIZE__)
#define PRAGMA(text) _Pragma(#text)
#define FLATTEN(trips) PRAGMA(GCC unroll trips)
#else
#define FLATTEN(trips)
#endif

//: UNROLL
#ifdef __OPTIMIZE_SIZE__
#define UNROLL(trips)
#else
#define UNROLL(trips) FLATTEN(trips)
#endif

//: BARRIER
/* After it, the compiler knows nothing of the variable. With `volatile`, it never takes two of them for one. */
#ifdef __GNUC__
#define BARRIER(qualifier, place, type, x) __asm__ qualifier("" : place(x))
#else
#define BARRIER(qualifier, place, type, x) do { type volatile copy = x; x = copy; } while (0)
#endif

//: CDSL_FAST
/* Whether there is a path for the vector and cipher instructions of x86-64 or AArch64. */
#if defined(CDSL_PORTABLE) || !(__GNUC__ >= 8 || defined(__clang__))
#define CDSL_FAST 0
#elif defined(__x86_64__) && defined(__SSE2__)
#define CDSL_FAST 1
/* Those for SHA are very slow beside instructions on 256 bits. */
#define NARROW __attribute__((target("sse4.2,bmi,bmi2,aes,pclmul,sha")))
#define FAST __attribute__((target("avx2,bmi,bmi2,aes,pclmul,sha")))
#elif defined(__aarch64__) && defined(__ARM_NEON) && defined(__AARCH64EL__)
#define CDSL_FAST 1
#define NARROW
#define FAST
#else
#define CDSL_FAST 0
#endif

//: CDSL_VECTORS
/* Whether complex numbers, and the lanes of long arithmetic, are in vector registers. */
#ifndef CDSL_VECTORS
#if defined(__GNUC__) && ((defined(__x86_64__) && defined(__SSE2__)) || (defined(__aarch64__) && defined(__ARM_NEON)))
#define CDSL_VECTORS (CDSL_FPU >= 64)
#else
#define CDSL_VECTORS 0
#endif
#endif

//: CDSL_FPU
/* The widest float that the core computes with. */
#ifndef CDSL_FPU
#if defined(__SSE2__) || defined(_M_X64) || defined(_M_ARM64) || (defined(__ARM_FP) && (__ARM_FP & 8))
#define CDSL_FPU 64
#elif defined(__ARM_FP)
#define CDSL_FPU 32
#elif defined(__riscv_flen)
#define CDSL_FPU __riscv_flen
#else
#define CDSL_FPU 0
#endif
#endif

//: CDSL_MULTIPLIER
/* The widest factors of which the core gives the whole product, in a time that does not depend on them. A Cortex-M3
 * ends its long products early. Of a core that is not listed nothing is assumed, not even a carry flag. */
#ifndef CDSL_MULTIPLIER
#if defined(__SIZEOF_INT128__) && (defined(__x86_64__) || defined(__aarch64__) || defined(__powerpc64__) \
    || defined(__s390x__) || defined(__loongarch64) || defined(__riscv_mul))
#define CDSL_MULTIPLIER 64
#elif defined(__i386__) || defined(_M_X64) || defined(_M_ARM64) || defined(__riscv_mul) || defined(__wasm__) \
    || (defined(__ARM_FEATURE_DSP) && __ARM_ARCH >= 7)
#define CDSL_MULTIPLIER 32
#elif defined(__ARM_ARCH) && __ARM_ARCH >= 6
#define CDSL_MULTIPLIER 16
#else
#define CDSL_MULTIPLIER 0
#endif
#endif

//: Low
TINY uint32_t Low(uint64_t x) {
    return (uint32_t)x;
}

//: High
TINY uint32_t High(uint64_t x) {
    return (uint32_t)(x >> 32);
}

//: Join
/* Of one value twice, a compiler would make a product. */
TINY uint64_t Join(uint32_t low, uint32_t high) {
#ifdef __GNUC__
    __asm__("" : "+r"(low), "+r"(high));
#else
    low = Hide32(low), high = Hide32(high);
#endif
    return (uint64_t)high << 32 | low;
}

//: Hide32
/* The compiler cannot combine what comes before this with what comes after. */
TINY uint32_t Hide32(uint32_t x) {
    BARRIER(, "+r", uint32_t, x);
    return x;
}

//: Hide64
TINY uint64_t Hide64(uint64_t x) {
#if UINTPTR_MAX > 0xffffffff
    BARRIER(, "+r", uint64_t, x);
    return x;
#else
    return Join(Low(x), High(x));
#endif
}

//: Opaque32
TINY uint32_t Opaque32(uint32_t x) {
    BARRIER(volatile, "+r", uint32_t, x);
    return x;
}

//: Opaque64
TINY uint64_t Opaque64(uint64_t x) {
#if UINTPTR_MAX > 0xffffffff
    BARRIER(volatile, "+r", uint64_t, x);
    return x;
#else
    return Join(Opaque32(Low(x)), Opaque32(High(x)));
#endif
}

//: OpaquePointer
#define OpaquePointer(pointer) OpaqueAddress((void *)(pointer))

//: OpaqueAddress
TINY uint8_t *OpaqueAddress(void *pointer) {
    BARRIER(volatile, "+r", void *, pointer);
    return pointer;
}

//: Load8
TINY uint32_t Load8(const void *from) {
    return *(const uint8_t *)from;
}

//: Load16
TINY uint32_t Load16(const void *from) {
    uint16_t x;
    COPY(&x, from, sizeof x);
    return x;
}

//: Load$A
TINY uint$A_t Load$A(const void *from) {
    uint$A_t x;
    COPY(&x, from, sizeof x);
    return x;
}

//: Store$A
TINY void Store$A(void *to, uint$A_t x) {
    COPY(to, &x, sizeof x);
}

//: Swap32
TINY uint32_t Swap32(uint32_t x) {
#if defined(__GNUC__) && (defined(__x86_64__) || (defined(__ARM_ARCH) && __ARM_ARCH >= 6))
    return __builtin_bswap32(x);
#else
    return x << 24 | (x & 0xff00) << 8 | (x >> 8 & 0xff00) | x >> 24;
#endif
}

//: Swap64
TINY uint64_t Swap64(uint64_t x) {
#if defined(__GNUC__) && (defined(__x86_64__) || defined(__aarch64__))
    return __builtin_bswap64(x);
#else
    return Join(Swap32(High(x)), Swap32(Low(x)));
#endif
}

//: IsLittleEndian
TINY bool IsLittleEndian(void) {
    const uint32_t one = 1;
    return Load8(&one) == 1;
}

//: Little$A
/* A word from its bytes as they lay in memory, the least significant first, or the reverse. */
TINY uint$A_t Little$A(uint$A_t x) {
    return IsLittleEndian() ? x : Swap$A(x);
}

