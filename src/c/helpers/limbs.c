//: Limbs$A
/* The least significant first, with zeros above the word's width. */
typedef struct {
    uint64_t limb[$A];
} Limbs$A;

//: LoadLimbs$A
HELPER Limbs$A LoadLimbs$A(const void *from) {
    Limbs$A x;
    memcpy(&x, from, sizeof x);
    return x;
}

//: StoreLimbs$A_$B
HELPER void StoreLimbs$A_$B(void *to, Limbs$A x) {
    uint64_t padded[$B] = {0};
    memcpy(padded, &x, sizeof x);
    memcpy(to, padded, sizeof padded);
}

//: Trim$A
HELPER Limbs$A Trim$A(Limbs$A x, unsigned bits) {
    x.limb[$A - 1] &= UINT64_MAX >> (64 * $A - bits);
    return x;
}

//: MultiplyAdd
/* The low half of a * b + c + *carry. The high half is the new carry. */
HELPER uint64_t MultiplyAdd(uint64_t a, uint64_t b, uint64_t c, uint64_t *carry) {
#if defined(__GNUC__) && defined(__SIZEOF_INT128__)
    __extension__ unsigned __int128 sum = (unsigned __int128)a * b + c + *carry;
    *carry = (uint64_t)(sum >> 64);
    return (uint64_t)sum;
#else
    uint64_t a0 = (uint32_t)a, a1 = a >> 32, b0 = (uint32_t)b, b1 = b >> 32;
    uint64_t low = a0 * b0 + (uint32_t)c + (uint32_t)*carry;
    uint64_t first = a1 * b0 + (low >> 32) + (c >> 32);
    uint64_t second = a0 * b1 + (uint32_t)first + (*carry >> 32);
    *carry = a1 * b1 + (first >> 32) + (second >> 32);
    return second << 32 | (uint32_t)low;
#endif
}

//: AddLimbs$A
HELPER Limbs$A AddLimbs$A(Limbs$A a, Limbs$A b) {
    uint64_t carry = 0;
    UNROLL(9) for (int i = 0; i < $A; i++) a.limb[i] = MultiplyAdd(a.limb[i], 1, b.limb[i], &carry);
    return a;
}

//: SubtractLimbs$A
HELPER Limbs$A SubtractLimbs$A(Limbs$A a, Limbs$A b) {
    uint64_t carry = 1;
    UNROLL(9) for (int i = 0; i < $A; i++) a.limb[i] = MultiplyAdd(a.limb[i], 1, ~b.limb[i], &carry);
    return a;
}

//: LessLimbs$A
HELPER uint32_t LessLimbs$A(Limbs$A a, Limbs$A b) {
    uint64_t carry = 1;
    UNROLL(9) for (int i = 0; i < $A; i++) MultiplyAdd(a.limb[i], 1, ~b.limb[i], &carry);
    return carry == 0;
}

//: EqualLimbs$A
HELPER uint32_t EqualLimbs$A(Limbs$A a, Limbs$A b) {
    uint64_t difference = 0;
    UNROLL(9) for (int i = 0; i < $A; i++) difference |= a.limb[i] ^ b.limb[i];
    return Hide64(difference) == 0;
}

//: AndLimbs$A
HELPER Limbs$A AndLimbs$A(Limbs$A a, Limbs$A b) {
    UNROLL(9) for (int i = 0; i < $A; i++) a.limb[i] &= b.limb[i];
    return a;
}

//: OrLimbs$A
HELPER Limbs$A OrLimbs$A(Limbs$A a, Limbs$A b) {
    UNROLL(9) for (int i = 0; i < $A; i++) a.limb[i] |= b.limb[i];
    return a;
}

//: XorLimbs$A
HELPER Limbs$A XorLimbs$A(Limbs$A a, Limbs$A b) {
    UNROLL(9) for (int i = 0; i < $A; i++) a.limb[i] ^= b.limb[i];
    return a;
}

//: SelectLimbs$A
HELPER Limbs$A SelectLimbs$A(uint32_t condition, Limbs$A a, Limbs$A b) {
    uint64_t mask = Mask64(condition);
    UNROLL(9) for (int i = 0; i < $A; i++) b.limb[i] ^= (a.limb[i] ^ b.limb[i]) & mask;
    return b;
}

//: ShiftLeftLimbs$A
HELPER Limbs$A ShiftLeftLimbs$A(Limbs$A x, uint32_t count) {
    for (int step = 1; step < $A; step *= 2) {
        uint64_t mask = Mask64((count / 64 & (uint32_t)step) != 0);
        for (int i = $A; i-- > 0;) x.limb[i] ^= (x.limb[i] ^ (i < step ? 0 : x.limb[i - step])) & mask;
    }
    uint64_t below = 0;
    for (int i = 0; i < $A; i++) {
        uint64_t own = x.limb[i];
        x.limb[i] = Hide64(own << count % 64) | below >> 1 >> (63 - count % 64);
        below = own;
    }
    return x;
}

//: ShiftRightLimbs$A
HELPER Limbs$A ShiftRightLimbs$A(Limbs$A x, uint32_t count) {
    for (int step = 1; step < $A; step *= 2) {
        uint64_t mask = Mask64((count / 64 & (uint32_t)step) != 0);
        for (int i = 0; i < $A; i++) x.limb[i] ^= (x.limb[i] ^ (i + step < $A ? x.limb[i + step] : 0)) & mask;
    }
    uint64_t above = 0;
    for (int i = $A; i-- > 0;) {
        uint64_t own = x.limb[i];
        x.limb[i] = Hide64(own >> count % 64) | above << 1 << (63 - count % 64);
        above = own;
    }
    return x;
}

//: MultiplyLimbs$A_$B_$C
/* Of `a`, $B limbs may be other than zero, and of `b`, $C. */
HELPER Limbs$A MultiplyLimbs$A_$B_$C(Limbs$A a, Limbs$A b) {
    Limbs$A product = {{0}};
    UNROLL(5) for (int i = 0; i < $B; i++) {
        uint64_t carry = 0;
        int end = i + $C < $A ? i + $C : $A;
        UNROLL(5) for (int k = i; k < end; k++) {
            product.limb[k] = MultiplyAdd(a.limb[i], b.limb[k - i], product.limb[k], &carry);
        }
        if (end < $A) product.limb[end] = carry;
    }
    return product;
}

//: CarrylessLimbs$A_$B_$C
/* Of `a`, $B halves of limbs may be other than zero, and of `b`, $C. */
HELPER Limbs$A CarrylessLimbs$A_$B_$C(Limbs$A a, Limbs$A b) {
    uint64_t columns[2 * $A + 1] = {0};
    for (int i = 0; i < $B; i++) {
        uint32_t x = (uint32_t)(a.limb[i / 2] >> i % 2 * 32);
        for (int j = 0; j < $C && i + j < 2 * $A; j++) {
            columns[i + j + 1] ^= Carryless(x, (uint32_t)(b.limb[j / 2] >> j % 2 * 32));
        }
    }
    for (int i = 0; i < $A; i++) a.limb[i] = columns[2 * i] >> 32 ^ columns[2 * i + 1] ^ columns[2 * i + 2] << 32;
    return a;
}

//: DivideLimbs$A
/* The bits of the quotient move in at the bottom of the dividend as its own leave at the top. */
HELPER Limbs$A DivideLimbs$A(Limbs$A a, Limbs$A b) {
    Limbs$A rest = {{0}};
    for (int bit = 0; bit < 64 * $A; bit++) {
        rest = AddLimbs$A(rest, rest);
        rest.limb[0] |= a.limb[$A - 1] >> 63;
        a = AddLimbs$A(a, a);
        if (!LessLimbs$A(rest, b)) {
            rest = SubtractLimbs$A(rest, b);
            a.limb[0] |= 1;
        }
    }
    return a;
}

//: RemainderLimbs$A
HELPER Limbs$A RemainderLimbs$A(Limbs$A a, Limbs$A b) {
    return SubtractLimbs$A(a, MultiplyLimbs$A_$A_$A(DivideLimbs$A(a, b), b));
}
