//: Digit
/* The longest word whose product the core has. */
#if CDSL_MULTIPLIER == 64
typedef uint64_t Digit;
#define DIGIT_BITS 64
#else
typedef uint32_t Digit;
#define DIGIT_BITS 32
#endif
#define DIGITS(bits) (((bits) + DIGIT_BITS - 1) / DIGIT_BITS)

/* With a core's own carries, a sum is about as long as its call. */
#if CDSL_MULTIPLIER == 64 || (CDSL_MULTIPLIER == 32 && defined(__ARM_FEATURE_DSP))
#define SUM TINY
#else
#define SUM HELPER
#endif

#if defined(__GNUC__) && CDSL_MULTIPLIER >= 32
#define EACH_DIGIT(i, count) FLATTEN(18) for (int i = 0; i < (count); i++)
#define IS_KNOWN __builtin_constant_p
#else
#define EACH_DIGIT(i, count) for (int i = 0; i < (count); i++)
#define IS_KNOWN(digit) 0
#endif

//: DigitProduct
/* The low half of a * b + c + *carry. The high half is the new carry. */
#if CDSL_MULTIPLIER == 64
TINY Digit DigitProduct(Digit a, Digit b, Digit c, Digit *carry) {
    __extension__ unsigned __int128 sum = (unsigned __int128)a * b + c + *carry;
    *carry = (Digit)(sum >> 64);
    return (Digit)sum;
}
#elif CDSL_MULTIPLIER == 32 && defined(__GNUC__) && defined(__ARM_FEATURE_DSP) && __ARM_ARCH >= 7
TINY Digit DigitProduct(Digit a, Digit b, Digit c, Digit *carry) {
    __asm__("umaal %0, %1, %2, %3" : "+r"(c), "+r"(*carry) : "r"(a), "r"(b));
    return c;
}
#else
HELPER Digit DigitProduct(Digit a, Digit b, Digit c, Digit *carry) {
    uint64_t sum = Product(a, b, c, *carry);
    *carry = High(sum);
    return Low(sum);
}
#endif

//: DigitSum
/* The same for a + b + *carry, which is 0 or 1. */
TINY Digit DigitSum(Digit a, Digit b, Digit *carry) {
#if CDSL_MULTIPLIER == 64 && defined(__GNUC__) && defined(__x86_64__)
    unsigned long long sum;
    *carry = __builtin_ia32_addcarryx_u64((unsigned char)*carry, a, b, &sum);
    return sum;
#elif CDSL_MULTIPLIER == 64
    return AddCarry(a, b, carry);
#elif CDSL_MULTIPLIER == 32 && defined(__ARM_FEATURE_DSP)
    return DigitProduct(a, 1, b, carry);
#else
    Digit sum = Hide32(Hide32(a + b) + *carry);
    *carry = Top32(Carries32(a, b, sum));
    return sum;
#endif
}

//: DigitMask
TINY Digit DigitMask(Digit bit) {
    return DIGIT_BITS == 64 ? (Digit)Mask64((uint32_t)bit) : Mask32((uint32_t)bit);
}

//: DigitOf
TINY Digit DigitOf(const uint64_t *limbs, int i) {
    return DIGIT_BITS == 64 ? (Digit)limbs[i] : i % 2 ? High(limbs[i / 2]) : Low(limbs[i / 2]);
}

//: FromDigits$A
/* It takes all the digits of the limbs. */
TINY Limbs$A FromDigits$A(const Digit *digits) {
    Limbs$A x;
    EACH_DIGIT(i, $A) {
        x.limb[i] = DIGIT_BITS == 64 ? digits[i] : Join((uint32_t)digits[2 * i], (uint32_t)digits[2 * i + 1]);
    }
    return x;
}

//: ReduceOnce$A
/* For a number below twice the prime, of which `top` is the bit past the limbs. */
TINY Limbs$A ReduceOnce$A(Digit *x, Digit top, const uint64_t *prime) {
    Digit less[DIGITS(64 * $A)], carry = 1;
    EACH_DIGIT(i, DIGITS(64 * $A)) less[i] = DigitSum(x[i], ~DigitOf(prime, i), &carry);
    Digit fits = DigitMask(carry | top);
    EACH_DIGIT(i, DIGITS(64 * $A)) x[i] ^= (x[i] ^ less[i]) & fits;
    return FromDigits$A(x);
}

//: PrimeSum$A_$B
SUM Limbs$A PrimeSum$A_$B(Limbs$A a, Limbs$A b, Limbs$A prime) {
    Digit sum[DIGITS(64 * $A)], carry = 0;
    EACH_DIGIT(i, DIGITS(64 * $A)) sum[i] = DigitSum(DigitOf(a.limb, i), DigitOf(b.limb, i), &carry);
    return ReduceOnce$A(sum, $B < 64 * $A ? 0 : carry, prime.limb);
}

//: PrimeDifference$A_$B
SUM Limbs$A PrimeDifference$A_$B(Limbs$A a, Limbs$A b, Limbs$A prime) {
    Digit x[DIGITS(64 * $A)], added[DIGITS(64 * $A)], carry = 1;
    EACH_DIGIT(i, DIGITS(64 * $A)) x[i] = DigitSum(DigitOf(a.limb, i), ~DigitOf(b.limb, i), &carry);
    Digit is_negative = DigitMask(carry ^ 1);
    EACH_DIGIT(i, DIGITS(64 * $A)) added[i] = DigitOf(prime.limb, i) & is_negative;
    carry = 0;
    EACH_DIGIT(i, DIGITS(64 * $A)) x[i] = DigitSum(x[i], added[i], &carry);
    return FromDigits$A(x);
}

//: WholeProduct$A
/* Of numbers of $A bits. It fills twice their digits. */
TINY void WholeProduct$A(Digit *product, const uint64_t *a, const uint64_t *b) {
    EACH_DIGIT(i, DIGITS($A)) product[i] = 0;
    EACH_DIGIT(i, DIGITS($A)) {
        Digit carry = 0, factor = DigitOf(b, i);
        if (!IS_KNOWN(factor) || factor != 0) {
            EACH_DIGIT(k, DIGITS($A)) product[i + k] = DigitProduct(factor, DigitOf(a, k), product[i + k], &carry);
        }
        product[i + DIGITS($A)] = carry;
    }
}

//: DigitAt
/* The digit of a number that starts at this bit. */
TINY Digit DigitAt(const Digit *x, int bit) {
    int i = bit / DIGIT_BITS, shift = bit % DIGIT_BITS;
    return shift == 0 ? x[i] : x[i] >> shift | x[i + 1] << (DIGIT_BITS - shift) % DIGIT_BITS;
}

//: FoldedProduct$A_$B
/* The prime is 2^$B - shortfall, so what lies above $B bits comes down times the shortfall. Twice is enough. */
TINY Limbs$A FoldedProduct$A_$B(Limbs$A a, Limbs$A b, Limbs$A prime, uint64_t shortfall) {
    const Digit last = (Digit)-1 >> (DIGITS($B) * DIGIT_BITS - $B);
    Digit product[2 * DIGITS($B)], x[DIGITS(64 * $A) + 1], carry = 0, high = 0;
    WholeProduct$B(product, a.limb, b.limb);
    EACH_DIGIT(i, DIGITS($B)) {
        Digit low = i + 1 < DIGITS($B) ? product[i] : product[i] & last;
        x[i] = DigitProduct(DigitAt(product, $B + DIGIT_BITS * i), (Digit)shortfall, low, &carry);
    }
    x[DIGITS($B)] = carry;
    Digit low = DigitProduct(DigitAt(x, $B), (Digit)shortfall, 0, &high);
    x[DIGITS($B) - 1] &= last, x[DIGITS($B)] = 0, carry = 0;
    EACH_DIGIT(i, DIGITS(64 * $A)) x[i] = DigitSum(x[i], i == 0 ? low : i == 1 ? high : 0, &carry);
    return ReduceOnce$A(x, $B < 64 * $A ? 0 : carry, prime.limb);
}

//: MontgomeryProduct$A_$B
/* a * b / 2^(64 * $A). Each step adds the multiple of the prime that clears a digit; `factor` is -1 / prime. */
TINY Limbs$A MontgomeryProduct$A_$B(Limbs$A a, Limbs$A b, Limbs$A prime, uint64_t factor) {
    Digit x[2 * DIGITS(64 * $A)], top = 0;
    EACH_DIGIT(i, 2 * DIGITS(64 * $A) - 2 * DIGITS($B)) x[2 * DIGITS($B) + i] = 0;
    WholeProduct$B(x, a.limb, b.limb);
    EACH_DIGIT(i, DIGITS(64 * $A)) {
        Digit carry = 0, multiple = DIGIT_BITS == 64 ? x[i] * (Digit)factor : Multiply32((uint32_t)x[i], Low(factor));
        EACH_DIGIT(k, DIGITS(64 * $A)) x[i + k] = DigitProduct(multiple, DigitOf(prime.limb, k), x[i + k], &carry);
        x[i + DIGITS(64 * $A)] = DigitSum(x[i + DIGITS(64 * $A)], carry, &top);
    }
    return ReduceOnce$A(x + DIGITS(64 * $A), top, prime.limb);
}
