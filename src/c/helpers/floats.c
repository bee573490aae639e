//: Floats
#include <float.h>

#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__) || defined(_M_FP_FAST) \
    || defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) || defined(__NO_SIGNED_ZEROS__)
#error "each float operation must round as IEEE 754 says: drop -ffast-math, -funsafe-math-optimizations and their parts"
#elif FLT_EVAL_METHOD != 0 && FLT_EVAL_METHOD != 16
#error "each float operation must round as IEEE 754 says: on 32-bit x86, add -msse2 -mfpmath=sse"
#endif

/* No operations are fused or regrouped. */
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC optimize("fp-contract=off", "no-unsafe-math-optimizations")
#else
#if defined(__clang__) && __clang_major__ >= 11 && defined(__SSE2__)
#pragma float_control(precise, on)
#endif
#pragma STDC FP_CONTRACT OFF
#endif

/* Where options overrule those pragmas unseen, barriers part the operations: clang lacks the first one on most
 * processors, and its -ffp-contract=fast and gcc's vectoriser fuse in spite of them. */
#if defined(__clang__) && !(__clang_major__ >= 11 && defined(__SSE2__))
#define MAY_REGROUP 1
#else
#define MAY_REGROUP 0
#endif
#if defined(__FMA__) || defined(__FMA4__) || defined(__AVX512F__) || defined(__ARM_FEATURE_COMPLEX) \
    || defined(__ARM_FEATURE_SVE) || defined(__ARM_FEATURE_MVE)
#define MAY_FUSE 1
#else
#define MAY_FUSE MAY_REGROUP
#endif

//: STEP
/* The body of a function that does one operation on `a` and `b`. */
#define STEP(operator, is_exposed, place, type) \
    if (MAY_REGROUP) BARRIER(, place, type, a); \
    if (MAY_REGROUP) BARRIER(volatile, place, type, b); \
    a = a operator b; \
    if (is_exposed) BARRIER(, place, type, a); \
    return a

//: FLOAT_REGISTER$A
#if defined(__SSE2__)
#define FLOAT_REGISTER$A "+x"
#elif defined(__ARM_FP) && (__ARM_FP & $A / 8)
#define FLOAT_REGISTER$A "+w"
#elif defined(__riscv_flen) && __riscv_flen >= $A
#define FLOAT_REGISTER$A "+f"
#else
#define FLOAT_REGISTER$A "+m"
#endif

//: Real32
typedef float Real32;

//: Real64
typedef double Real64;

//: DOUBLE
#define DOUBLE(digits) digits
_Static_assert(sizeof(0.5) == 8, "a constant must have 64 bits: drop -fsingle-precision-constant");

//: FRACTION32
#define FRACTION32 23

//: FRACTION64
#define FRACTION64 52

//: SIGN$A
#define SIGN$A ((uint$A_t)1 << ($A - 1))

//: INFINITE$A
#define INFINITE$A (~SIGN$A >> FRACTION$A << FRACTION$A)

//: QUIET$A
#define QUIET$A (INFINITE$A | (uint$A_t)1 << (FRACTION$A - 1))

//: NOT_A_NUMBER
#ifdef __GNUC__
#define NOT_A_NUMBER __builtin_nanf("")
#else
#include <math.h>
#define NOT_A_NUMBER NAN
#endif

//: ENDLESS
#ifdef __GNUC__
#define ENDLESS __builtin_inff()
#else
#include <math.h>
#define ENDLESS INFINITY
#endif

//: BitsOfReal$A
TINY uint$A_t BitsOfReal$A(Real$A x) {
    return Load$A(&x);
}

//: AsReal$A
TINY Real$A AsReal$A(uint$A_t bits) {
    return LoadReal$A(&bits);
}

//: LoadReal$A
TINY Real$A LoadReal$A(const void *from) {
    Real$A x;
    COPY(&x, from, sizeof x);
    return x;
}

//: StoreReal$A
TINY void StoreReal$A(void *to, Real$A x) {
    COPY(to, &x, sizeof x);
}

//: OpaqueReal$A
TINY Real$A OpaqueReal$A(Real$A x) {
    BARRIER(volatile, FLOAT_REGISTER$A, Real$A, x);
    return x;
}

//: IsNan$A
HELPER uint32_t IsNan$A(uint$A_t bits) {
    return Less$A(INFINITE$A, bits & ~SIGN$A);
}

//: AbsoluteReal$A
TINY Real$A AbsoluteReal$A(Real$A x) {
    return AsReal$A(BitsOfReal$A(x) & ~SIGN$A);
}

//: NegateReal$A
TINY Real$A NegateReal$A(Real$A x) {
#ifdef __clang__
    /* Its pragmas do not reach a unary minus. */
    return AsReal$A(BitsOfReal$A(x) ^ SIGN$A);
#else
    return -x;
#endif
}

//: AddReal$A
TINY Real$A AddReal$A(Real$A a, Real$A b) {
    if (CDSL_FPU < $A) return AsReal$A(SoftAdd$A(BitsOfReal$A(a), BitsOfReal$A(b))); //? secrets
    STEP(+, MAY_REGROUP, FLOAT_REGISTER$A, Real$A);
}

//: SubtractReal$A
TINY Real$A SubtractReal$A(Real$A a, Real$A b) {
    if (CDSL_FPU < $A) return AsReal$A(SoftAdd$A(BitsOfReal$A(a), BitsOfReal$A(b) ^ SIGN$A)); //? secrets
    STEP(-, MAY_REGROUP, FLOAT_REGISTER$A, Real$A);
}

//: MultiplyReal$A
TINY Real$A MultiplyReal$A(Real$A a, Real$A b) {
    if (CDSL_FPU < $A) return AsReal$A(SoftMultiply$A(BitsOfReal$A(a), BitsOfReal$A(b))); //? secrets
    STEP(*, MAY_FUSE, FLOAT_REGISTER$A, Real$A);
}

//: DivideReal$A
/* No operand is ever secret. */
TINY Real$A DivideReal$A(Real$A a, Real$A b) {
    STEP(/, MAY_FUSE, FLOAT_REGISTER$A, Real$A);
}

//: Convert$A_$B
TINY Real$B Convert$A_$B(Real$A x) {
    if (CDSL_FPU < 64) return AsReal$B(Rounded$B(Parted$A(BitsOfReal$A(x)))); //? secrets
    Real$B converted = (Real$B)x;
    if (MAY_REGROUP) BARRIER(, FLOAT_REGISTER$B, Real$B, converted);
    return converted;
}

//: FromInteger$A
TINY Real$A FromInteger$A(int64_t x) {
    if (CDSL_FPU < $A || CDSL_MULTIPLIER < 64) return AsReal$A(Rounded$A(PartedInteger((uint64_t)x)));
    return (Real$A)x;
}

//: SQUARE_ROOT32
#if defined(__GNUC__) && defined(__SSE2__)
#define SQUARE_ROOT32 "sqrtss %0, %0"
#elif defined(__GNUC__) && defined(__aarch64__) && defined(__ARM_FP)
#define SQUARE_ROOT32 "fsqrt %s0, %s0"
#elif defined(__GNUC__) && defined(__ARM_FP)
#define SQUARE_ROOT32 "vsqrt.f32 %0, %0"
#elif defined(__GNUC__) && defined(__riscv_flen)
#define SQUARE_ROOT32 "fsqrt.s %0, %0"
#endif

//: SQUARE_ROOT64
#if defined(__GNUC__) && defined(__SSE2__)
#define SQUARE_ROOT64 "sqrtsd %0, %0"
#elif defined(__GNUC__) && defined(__aarch64__) && defined(__ARM_FP)
#define SQUARE_ROOT64 "fsqrt %d0, %d0"
#elif defined(__GNUC__) && defined(__ARM_FP) && (__ARM_FP & 8)
#define SQUARE_ROOT64 "vsqrt.f64 %P0, %P0"
#elif defined(__GNUC__) && defined(__riscv_flen) && __riscv_flen >= 64
#define SQUARE_ROOT64 "fsqrt.d %0, %0"
#endif

//: SquareRoot$A
/* Of a number with no sign. The C library's would test it, in order to set `errno`. */
HELPER Real$A SquareRoot$A(Real$A x) {
#if defined(SQUARE_ROOT$A) && CDSL_FPU >= $A
    __asm__(SQUARE_ROOT$A : FLOAT_REGISTER$A(x));
    return x;
#else
    return AsReal$A(SoftRoot$A(BitsOfReal$A(x)));
#endif
}

//: FloatMode
/* The caller, or a library that was linked with -ffast-math, may have the core round otherwise or flush small numbers
 * to zero. The bits that say so are UNUSUAL_MODES, and others record what has overflowed or been rounded. */
typedef uintptr_t FloatMode;
#if defined(__GNUC__) && defined(__SSE2__)
#define UNUSUAL_MODES 0xe040u
#define READ_MODE(mode) mode = __builtin_ia32_stmxcsr()
#define WRITE_MODE(mode) __builtin_ia32_ldmxcsr((unsigned)(mode))
#elif defined(__GNUC__) && defined(__aarch64__) && defined(__ARM_FP)
#define UNUSUAL_MODES 0x1c00003u
#define READ_MODE(mode) __asm__ volatile("mrs %x0, fpcr\nmrs x9, fpsr\norr %x0, %x0, x9, lsl 32" : "=r"(mode) : : "x9")
#define WRITE_MODE(mode) \
    __asm__ volatile("msr fpcr, %x0\nmsr fpsr, %x1" : : "r"((mode) & 0xffffffff), "r"((uint64_t)(mode) >> 32) : "memory")
#elif defined(__GNUC__) && defined(__ARM_FP)
#define UNUSUAL_MODES 0x1c00000u
#define READ_MODE(mode) __asm__ volatile("vmrs %0, fpscr" : "=r"(mode))
#define WRITE_MODE(mode) __asm__ volatile("vmsr fpscr, %0" : : "r"(mode) : "memory")
#elif defined(__GNUC__) && defined(__riscv_flen)
#define UNUSUAL_MODES 0xe0u
#define READ_MODE(mode) __asm__ volatile("frcsr %0" : "=r"(mode))
#define WRITE_MODE(mode) __asm__ volatile("fscsr %0" : : "r"(mode) : "memory")
#else
#define UNUSUAL_MODES 0u
#define READ_MODE(mode) mode = 0
#define WRITE_MODE(mode) (void)(mode)
#endif

//: UseStandardFloats
/* Gives the caller's mode. */
HELPER FloatMode UseStandardFloats(void) {
    FloatMode mode;
    READ_MODE(mode);
    if (mode & UNUSUAL_MODES) WRITE_MODE(mode & ~(FloatMode)UNUSUAL_MODES);
    return mode;
}

//: RestoreFloats
HELPER void RestoreFloats(FloatMode mode) {
    WRITE_MODE(mode); //? secrets
    if (mode & UNUSUAL_MODES) WRITE_MODE(mode); //? no secrets
}
