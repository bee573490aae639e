//: Mask32
/* All ones or all zeros. The compiler cannot tell that there are only two cases, so it makes no branch of them. */
TINY uint32_t Mask32(uint32_t bit) {
    return Hide32(0u - Hide32(bit));
}

//: Mask64
TINY uint64_t Mask64(uint32_t bit) {
#if CDSL_MULTIPLIER == 64
    return Hide64(0u - Hide64(bit));
#else
    uint32_t half = Mask32(bit);
    return Join(half, half);
#endif
}

//: Select$A
TINY uint$A_t Select$A(uint32_t condition, uint$A_t a, uint$A_t b) {
    return b ^ ((a ^ b) & Mask$A(condition));
}

//: Raised$A
/* For bits that were shifted up to be joined with others. If the two turned out equal, a compiler would multiply. */
TINY uint$A_t Raised$A(uint$A_t x) {
    return CDSL_MULTIPLIER < $A / 2 ? Hide$A(x) : x;
}

//: Top32
TINY uint32_t Top32(uint32_t x) {
    return Hide32(Hide32(x) >> 31);
}

//: Top64
TINY uint32_t Top64(uint64_t x) {
    return Top32(High(x));
}

//: Carries$A
/* The carry out of each bit of a sum. */
TINY uint$A_t Carries$A(uint$A_t a, uint$A_t b, uint$A_t sum) {
    return (a & b) | ((a | b) & ~Hide$A(sum));
}

//: Add64
TINY uint64_t Add64(uint64_t a, uint64_t b) {
#if CDSL_MULTIPLIER == 64
    return Hide64(a + b);
#elif CDSL_MULTIPLIER > 0
    return Hide64(Hide64(a) + b);
#else
    uint32_t low = Hide32(Low(a) + Low(b));
    return Join(low, Hide32(Hide32(High(a) + High(b)) + Top32(Carries32(Low(a), Low(b), low))));
#endif
}

//: Subtract32
TINY uint32_t Subtract32(uint32_t a, uint32_t b) {
    return Hide32(a - b);
}

//: Subtract64
TINY uint64_t Subtract64(uint64_t a, uint64_t b) {
#if CDSL_MULTIPLIER == 64
    return Hide64(a - b);
#elif CDSL_MULTIPLIER > 16
    return Hide64(Hide64(a) - b);
#else
    /* clang turns a negated high half into a product, which such a core has a routine for. */
    return ~Add64(~a, b);
#endif
}

//: Less$A
TINY uint32_t Less$A(uint$A_t a, uint$A_t b) {
    return Top$A(Carries$A(~a, b, ~Subtract$A(a, b)));
}

//: IsZero32
TINY uint32_t IsZero32(uint32_t x) {
    return Top32(~x & Subtract32(Hide32(x), 1));
}

//: IsZero64
TINY uint32_t IsZero64(uint64_t x) {
    return IsZero32(Low(x) | High(x));
}

//: Multiply32
HELPER uint32_t Multiply32(uint32_t a, uint32_t b) {
#if CDSL_MULTIPLIER > 0
    return Hide32(a * b);
#else
    uint32_t product = 0;
    for (int bit = 0; bit < 32; bit++) product = Hide32(product + (a << bit & Mask32(b >> bit & 1)));
    return product;
#endif
}

//: Product
/* a * b + c + d, which always fits. */
HELPER uint64_t Product(uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
#if CDSL_MULTIPLIER >= 32
    return Hide64((uint64_t)Hide32(a) * Hide32(b) + c + d);
#else
    uint32_t a0 = Hide32(a & 0xffff), a1 = Hide32(a >> 16), b0 = Hide32(b & 0xffff), b1 = Hide32(b >> 16);
    uint32_t low = Hide32(Multiply32(a0, b0) + (c & 0xffff) + (d & 0xffff));
    uint32_t first = Hide32(Multiply32(a1, b0) + (low >> 16) + (c >> 16));
    uint32_t second = Hide32(Multiply32(a0, b1) + (first & 0xffff) + (d >> 16));
    return Join(second << 16 | (low & 0xffff), Hide32(Multiply32(a1, b1) + (first >> 16) + (second >> 16)));
#endif
}

//: Multiply64
HELPER uint64_t Multiply64(uint64_t a, uint64_t b) {
#if CDSL_MULTIPLIER == 64
    return Hide64(a * b);
#else
    uint64_t low = Product(Low(a), Low(b), 0, 0);
    return Join(Low(low), Hide32(High(low) + Multiply32(Low(a), High(b)) + Multiply32(High(a), Low(b))));
#endif
}

//: ShiftLeft64
HELPER uint64_t ShiftLeft64(uint64_t x, uint32_t count) {
#if CDSL_MULTIPLIER == 64
    return Hide64(x << count);
#else
    uint32_t within = Hide32(count & 31), is_far = Mask32(count >> 5);
    uint32_t low = Hide32(Low(x) << within), high = Hide32(High(x) << within) | Hide32(Low(x) >> 1) >> (within ^ 31);
    return Join(low & ~is_far, high ^ ((high ^ low) & is_far));
#endif
}

//: ShiftRight64
HELPER uint64_t ShiftRight64(uint64_t x, uint32_t count) {
#if CDSL_MULTIPLIER == 64
    return Hide64(x >> count);
#else
    uint32_t within = Hide32(count & 31), is_far = Mask32(count >> 5);
    uint32_t high = Hide32(High(x) >> within), low = Hide32(Low(x) >> within) | Hide32(High(x) << 1) << (within ^ 31);
    return Join(low ^ ((low ^ high) & is_far), high & ~is_far);
#endif
}

//: ShiftRightSigned64
HELPER uint64_t ShiftRightSigned64(uint64_t x, uint32_t count) {
    uint64_t sign = Mask64(Top64(x));
    return ShiftRight64(x ^ sign, count) ^ sign;
}

//: RotateRight32
TINY uint32_t RotateRight32(uint32_t x, uint32_t count) {
    return x >> (count & 31) | x << (-count & 31);
}

//: RotateRight64
HELPER uint64_t RotateRight64(uint64_t x, uint32_t count) {
#if CDSL_MULTIPLIER == 64
    return x >> (count & 63) | x << (-count & 63);
#else
    return ShiftRight64(x, count & 63) | ShiftLeft64(x, -count & 63);
#endif
}

//: RotateRight$A_$B
TINY uint$A_t RotateRight$A_$B(uint$A_t x) {
    return x >> $B | x << ($A - $B);
}

//: RotateLeft$A
TINY uint$A_t RotateLeft$A(uint$A_t x, uint32_t count) {
    return RotateRight$A(x, -count);
}

//: Signed$A_$B
TINY int$A_t Signed$A_$B(uint$A_t x) {
    return (int$A_t)(x << ($A - $B)) >> ($A - $B);
}

//: CountOnes32
HELPER uint32_t CountOnes32(uint32_t x) {
    x = Hide32(x - (x >> 1 & 0x55555555));
    x = Hide32((x & 0x33333333) + (x >> 2 & 0x33333333));
    x = Hide32((x + (x >> 4)) & 0x0f0f0f0f);
    x = Hide32(x + (x >> 8));
    return (x + (x >> 16)) & 63;
}

//: CountOnes64
HELPER uint32_t CountOnes64(uint64_t x) {
    return CountOnes32(Low(x)) + CountOnes32(High(x));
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
            sum ^= Product(a & 0x11111111u << i, b & 0x11111111u << ((to - i) & 3), 0, 0);
        }
        product |= sum & Join(0x11111111u << to, 0x11111111u << to);
    }
    return product;
}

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
        found |= (low ^ ((low ^ high) & upper)) & Mask64(Subtract32(Hide32(i ^ index), 4) >> 31);
    }
    return found;
}
