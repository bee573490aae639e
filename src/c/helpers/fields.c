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
#else
#define EACH_DIGIT(i, count) for (int i = 0; i < (count); i++)
#endif

/* A C compiler keeps no carry in a flag for long, so on x86-64 each chain of carries is one statement. */
#if CDSL_MULTIPLIER == 64 && defined(__GNUC__) && defined(__x86_64__) && defined(__OPTIMIZE__)
#define HAS_CHAINS(limbs) ((limbs) <= 6)
#else
#define HAS_CHAINS(limbs) 0
#endif

/* Offered memory for an operand, clang always takes it. */
#ifdef __clang__
#define OPERAND "r"
#else
#define OPERAND "rm"
#endif

//: DigitProduct
/* The low half of a * b + c + *carry. The high half is the new carry. */
#if CDSL_MULTIPLIER == 64
#define DigitProduct MultiplyAdd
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
#if CDSL_MULTIPLIER == 64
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

//: ToDigits$A
TINY void ToDigits$A(Digit *digits, Limbs$A x) {
    EACH_DIGIT(i, DIGITS(64 * $A)) {
        digits[i] = DIGIT_BITS == 64 ? (Digit)x.limb[i] : i % 2 ? High(x.limb[i / 2]) : Low(x.limb[i / 2]);
    }
}

//: FromDigits$A
TINY Limbs$A FromDigits$A(const Digit *digits) {
    Limbs$A x;
    EACH_DIGIT(i, $A) {
        x.limb[i] = DIGIT_BITS == 64 ? digits[i] : Join((uint32_t)digits[2 * i], (uint32_t)digits[2 * i + 1]);
    }
    return x;
}

//: AddDigits$A
/* Gives the carry as a mask. */
TINY Digit AddDigits$A(Digit *x, const Digit *y) {
    Digit carry = 0;
#if HAS_CHAINS($A)
    __asm__("addq %[y0], %[x0]\n"
            "adcq %[y#], %[x#]\n" //* later
            "sbb %[carry], %[carry]" : [carry] "+r"(carry)
            , [x#] "+&r"(x[#]) //* each
            : [y0] OPERAND "e"(y[0])
            , [y#] OPERAND "e"(y[#]) //* later
            : "cc");
    return carry;
#else
    EACH_DIGIT(i, DIGITS(64 * $A)) x[i] = DigitSum(x[i], y[i], &carry);
    return DigitMask(carry);
#endif
}

//: SubtractDigits$A
/* Gives the borrow as a mask. */
TINY Digit SubtractDigits$A(Digit *x, const Digit *y) {
#if HAS_CHAINS($A)
    Digit borrow = 0;
    __asm__("subq %[y0], %[x0]\n"
            "sbbq %[y#], %[x#]\n" //* later
            "sbb %[borrow], %[borrow]" : [borrow] "+r"(borrow)
            , [x#] "+&r"(x[#]) //* each
            : [y0] OPERAND "e"(y[0])
            , [y#] OPERAND "e"(y[#]) //* later
            : "cc");
    return borrow;
#else
    Digit carry = 1;
    EACH_DIGIT(i, DIGITS(64 * $A)) x[i] = DigitSum(x[i], ~y[i], &carry);
    return DigitMask(carry ^ 1);
#endif
}

//: AddRow$A
/* Adds y times the factor to x, and gives the digit above. With ADX, the low and the high halves have a flag each. */
TINY Digit AddRow$A(Digit *x, const Digit *y, Digit factor, bool has_adx) {
    Digit high = 0;
#if HAS_CHAINS($A)
    if (has_adx) {
        Digit low;
        __asm__("xor %k[high], %k[high]\n"
                "adox %[high], %[x#]\n mulx %[y#], %[low], %[high]\n adcx %[low], %[x#]\n" //* each
                "mov $0, %k[low]\n adox %[low], %[high]\n adcx %[low], %[high]" : [high] "=&r"(high), [low] "=&r"(low)
                , [x#] "+&r"(x[#]) //* each
                : "d"(factor)
#if $A <= 4
                , [y#] OPERAND(y[#]) //* each
#else
                , [y#] "m"(y[#]) //* each
#endif
                : "cc");
        return high;
    }
#endif
    (void)has_adx;
    EACH_DIGIT(i, DIGITS(64 * $A)) x[i] = DigitProduct(factor, y[i], x[i], &high);
    return high;
}

//: Restore$A
/* Adds the prime to a difference, if that is negative. */
TINY Limbs$A Restore$A(Digit *x, Digit is_negative, const Digit *prime) {
    Digit added[DIGITS(64 * $A)];
    EACH_DIGIT(i, DIGITS(64 * $A)) added[i] = prime[i] & is_negative;
    AddDigits$A(x, added);
    return FromDigits$A(x);
}

//: ReduceOnce$A
/* For a number below twice the prime, of which `top` is the bit past the limbs, as a mask. */
TINY Limbs$A ReduceOnce$A(Digit *x, Digit top, const Digit *prime) {
    return Restore$A(x, SubtractDigits$A(x, prime) & ~top, prime);
}

//: PrimeSum$A_$B
SUM Limbs$A PrimeSum$A_$B(Limbs$A a, Limbs$A b, Limbs$A prime) {
    Digit x[DIGITS(64 * $A)], y[DIGITS(64 * $A)], p[DIGITS(64 * $A)];
    ToDigits$A(x, a), ToDigits$A(y, b), ToDigits$A(p, prime);
    Digit top = AddDigits$A(x, y);
    return ReduceOnce$A(x, $B < 64 * $A ? 0 : top, p);
}

//: PrimeDifference$A_$B
SUM Limbs$A PrimeDifference$A_$B(Limbs$A a, Limbs$A b, Limbs$A prime) {
    Digit x[DIGITS(64 * $A)], y[DIGITS(64 * $A)], p[DIGITS(64 * $A)];
    ToDigits$A(x, a), ToDigits$A(y, b), ToDigits$A(p, prime);
    return Restore$A(x, SubtractDigits$A(x, y), p);
}

//: WholeProduct$A
/* `b` has at most so many bits. */
TINY void WholeProduct$A(Digit *product, Limbs$A a, Limbs$A b, uint32_t bits, bool has_adx) {
    Digit x[DIGITS(64 * $A)], y[DIGITS(64 * $A)];
    ToDigits$A(x, a), ToDigits$A(y, b);
    EACH_DIGIT(i, 2 * DIGITS(64 * $A)) product[i] = 0;
    EACH_DIGIT(i, DIGITS(64 * $A)) {
        if (i < (int)DIGITS(bits)) product[i + DIGITS(64 * $A)] = AddRow$A(product + i, x, y[i], has_adx);
    }
}

//: DigitAt
/* The digit of a number that starts at this bit. */
TINY Digit DigitAt(const Digit *x, int bit) {
    int i = bit / DIGIT_BITS, shift = bit % DIGIT_BITS;
    return shift == 0 ? x[i] : x[i] >> shift | x[i + 1] << (DIGIT_BITS - shift) % DIGIT_BITS;
}

//: Cut$A
/* Clears what lies above so many bits. */
TINY void Cut$A(Digit *x, int bits) {
    EACH_DIGIT(i, DIGITS(64 * $A)) {
        if (DIGIT_BITS * (i + 1) > bits) x[i] &= i < DIGITS(bits) ? ((Digit)1 << bits % DIGIT_BITS) - 1 : 0;
    }
}

//: FoldedProduct$A_$B
/* The prime is 2^$B - shortfall, so what lies above $B bits comes down times the shortfall. Twice is enough. */
TINY Limbs$A FoldedProduct$A_$B(Limbs$A a, Limbs$A b, uint64_t shortfall, uint32_t bits, bool has_adx) {
    enum { Count = DIGITS(64 * $A), Spare = 64 * $A - $B };
    /* The first fold needs no shifts if it is at the end of the limbs. */
    const int spare = Spare < 15 && shortfall < 1u << 15 ? Spare : 0, first = $B + spare;
    Digit x[2 * Count], y[Count], high = 0;
    WholeProduct$A(x, a, b, bits, has_adx);
    EACH_DIGIT(i, Count) y[i] = DigitAt(x, first + DIGIT_BITS * i);
    Cut$A(x, first);
    x[Count] = AddRow$A(x, y, (Digit)shortfall << spare, has_adx);
    /* With one shortfall more, the next bit tells whether the prime fits once more. */
    Digit low = DigitProduct(DigitAt(x, $B), (Digit)shortfall, (Digit)shortfall, &high);
    Cut$A(x, $B);
    EACH_DIGIT(i, Count) y[i] = i == 0 ? low : i == 1 && DIGIT_BITS < 64 ? high : 0;
    Digit fits = AddDigits$A(x, y);
    if (Spare > 0) fits = DigitMask(x[$B / DIGIT_BITS] >> $B % DIGIT_BITS);
    Cut$A(x, $B);
    EACH_DIGIT(i, Count) y[i] = i == 0 ? (Digit)shortfall & ~fits : 0;
    SubtractDigits$A(x, y);
    return FromDigits$A(x);
}

//: MontgomeryProduct$A_$B
/* a * b / 2^(64 * $A). Each step adds the multiple of the prime that clears a digit; `factor` is -1 / prime. */
TINY Limbs$A MontgomeryProduct$A_$B(Limbs$A a, Limbs$A b, Limbs$A prime, uint64_t factor, uint32_t bits, bool has_adx) {
    enum { Count = DIGITS(64 * $A) };
    Digit x[2 * Count], p[Count];
    WholeProduct$A(x, a, b, bits, has_adx), ToDigits$A(p, prime);
    EACH_DIGIT(i, Count) {
        Digit multiple = DIGIT_BITS == 64 ? x[0] * (Digit)factor : Multiply32((uint32_t)x[0], Low(factor));
        Digit high = AddRow$A(x, p, multiple, has_adx);
        EACH_DIGIT(k, Count) x[k] = k + 1 < Count ? x[k + 1] : high;
    }
    Digit top = AddDigits$A(x, x + Count);
    return ReduceOnce$A(x, $B < 64 * $A ? 0 : top, p);
}
