//: Parts
/* A float of any width: `digits` times 2 to the power of `exponent - ORIGIN`. The lowest digit also stands for any
 * that were lost below it. A NaN is infinite too. Nothing that works on these branches on them. */
typedef struct {
    uint64_t digits;
    uint32_t exponent, sign, is_infinite, is_nan;
} Parts;
#define ORIGIN 0x10000u

//: GREATEST_FIELD$A
#define GREATEST_FIELD$A ((uint32_t)(INFINITE$A >> FRACTION$A))

//: Normalised
/* With the top digit one, unless all are zero. */
HELPER Parts Normalised(Parts x) {
    for (uint32_t step = 32; step > 0; step >>= 1) {
        uint32_t count = step & Mask32(IsZero32(High(x.digits) >> (32 - step)));
        x.digits = ShiftLeft64(x.digits, count);
        x.exponent = Subtract32(x.exponent, count);
    }
    return x;
}

//: Lowered
HELPER uint64_t Lowered(uint64_t digits, uint32_t count) {
    count = Select32(Less32(count, 63), count, 63);
    uint64_t kept = ShiftRight64(digits, count);
    return kept | (IsZero64(digits ^ ShiftLeft64(kept, count)) ^ 1);
}

//: Parted$A
HELPER Parts Parted$A(uint$A_t bits) {
    uint32_t field = Hide32((uint32_t)(bits >> FRACTION$A) & GREATEST_FIELD$A), is_small = IsZero32(field);
    Parts x = {
        .digits = (bits & ~(SIGN$A | INFINITE$A)) | (uint64_t)Hide32(is_small ^ 1) << FRACTION$A,
        .exponent = Hide32(ORIGIN + (field | is_small) - GREATEST_FIELD$A / 2 - FRACTION$A),
        .sign = Top$A(bits),
        .is_infinite = IsZero32(field ^ GREATEST_FIELD$A),
        .is_nan = IsNan$A(bits),
    };
    return Normalised(x);
}

//: PartedInteger
HELPER Parts PartedInteger(uint64_t signed_word) {
    uint64_t flip = Mask64(Top64(signed_word));
    return (Parts){.digits = Subtract64(signed_word ^ flip, flip), .exponent = ORIGIN, .sign = Top64(signed_word)};
}

//: Rounded$A
/* To the nearest, and from halfway to even. */
HELPER uint$A_t Rounded$A(Parts x) {
    const uint32_t least = ORIGIN - 62 - GREATEST_FIELD$A / 2;
    x = Normalised(x);
    uint32_t is_small = Mask32(Less32(x.exponent, least)), above = Subtract32(x.exponent, least);
    uint64_t digits = Lowered(x.digits, Subtract32(61 - FRACTION$A, above & is_small));
    digits = Add64(digits, 1 + Hide32(Low(digits) >> 2 & 1)) >> 2;
    /* The top digit adds one to the field of the exponent, and so does a carry from rounding. */
    uint32_t field = above & ~is_small & ~Mask32(IsZero64(x.digits));
    uint$A_t bits = (uint$A_t)Add64((uint64_t)field << FRACTION$A, digits);
    bits = Select$A(x.is_infinite | Less32(GREATEST_FIELD$A - 2, field), INFINITE$A, bits);
    return Select$A(x.is_nan, QUIET$A, bits | (SIGN$A & Mask$A(x.sign)));
}

//: SoftAdd$A
HELPER uint$A_t SoftAdd$A(uint$A_t first, uint$A_t second) {
    uint$A_t swap = (first ^ second) & Mask$A(Less$A(first & ~SIGN$A, second & ~SIGN$A));
    Parts large = Parted$A(first ^ swap), small = Parted$A(second ^ swap);
    uint32_t are_opposed = large.sign ^ small.sign;
    large.exponent = Hide32(large.exponent + 1);
    uint64_t term = Lowered(small.digits, Subtract32(large.exponent, small.exponent)), flip = Mask64(are_opposed);
    large.digits = Add64(large.digits >> 1, Subtract64(term ^ flip, flip));
    large.sign &= ~(are_opposed & IsZero64(large.digits));
    large.is_nan |= small.is_infinite & are_opposed;
    return Rounded$A(large);
}

//: SoftMultiply$A
HELPER uint$A_t SoftMultiply$A(uint$A_t first, uint$A_t second) {
    Parts a = Parted$A(first), b = Parted$A(second);
    uint64_t high = 0, low = MultiplyAdd(a.digits, b.digits, 0, &high);
    a.digits = high | (IsZero64(low) ^ 1);
    a.exponent = Hide32(a.exponent + b.exponent - ORIGIN + 64);
    a.sign ^= b.sign;
    a.is_infinite |= b.is_infinite;
    a.is_nan |= b.is_nan | (a.is_infinite & IsZero64(high));
    return Rounded$A(a);
}

//: SoftRoot$A
HELPER uint$A_t SoftRoot$A(uint$A_t bits) {
    const uint32_t steps = FRACTION$A + 4;
    Parts x = Parted$A(bits);
    uint32_t is_odd = Hide32(x.exponent & 1);
    uint64_t digits = ShiftRight64(x.digits, is_odd), rest = 0, root = 0;
    for (uint32_t step = 0; step < steps; step++) {
        rest = Hide64(rest << 2 | digits >> 62);
        digits = Hide64(digits << 2);
        uint64_t trial = root << 1 | 1;
        uint32_t fits = Less64(rest, trial) ^ 1;
        rest = Subtract64(rest, trial & Mask64(fits));
        root = Hide64((root | fits) << 1);
    }
    x.digits = root | (IsZero64(rest) ^ 1);
    x.exponent = Hide32((x.exponent + is_odd + ORIGIN) / 2 + 31 - steps);
    return Rounded$A(x);
}
