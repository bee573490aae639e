//: Limbs$A
/* The least significant first, with zeros above the word's width. */
typedef struct {
    uint64_t limb[$A];
} Limbs$A;

//: LoadLimbs$A
HELPER Limbs$A LoadLimbs$A(const void *from) {
    Limbs$A x;
    COPY(&x, from, sizeof x);
    return x;
}

//: StoreLimbs$A_$B
HELPER void StoreLimbs$A_$B(void *to, Limbs$A x) {
    uint64_t padded[$B] = {0};
    COPY(padded, &x, sizeof x);
    COPY(to, padded, sizeof padded);
}

//: Trim$A_$B
HELPER Limbs$A Trim$A_$B(Limbs$A x) {
    x.limb[$A - 1] &= UINT64_MAX >> (64 * $A - $B);
    return x;
}

//: HideLimbs$A
TINY Limbs$A HideLimbs$A(Limbs$A x) {
    FLATTEN(9) for (int i = 0; i < $A; i++) x.limb[i] = Hide64(x.limb[i]);
    return x;
}

//: OpaqueLimbs$A
HELPER Limbs$A OpaqueLimbs$A(Limbs$A x) {
    UNROLL(8) for (int i = 0; i < $A; i++) x.limb[i] = Opaque64(x.limb[i]);
    return x;
}

//: MultiplyAdd
/* The low half of a * b + c + *carry. The high half is the new carry. */
HELPER uint64_t MultiplyAdd(uint64_t a, uint64_t b, uint64_t c, uint64_t *carry) {
#if CDSL_MULTIPLIER == 64
    __extension__ unsigned __int128 sum = (unsigned __int128)a * b + c + *carry;
    *carry = (uint64_t)(sum >> 64);
    return (uint64_t)sum;
#else
    uint64_t low = Product(Low(a), Low(b), Low(c), Low(*carry));
    uint64_t first = Product(High(a), Low(b), High(low), High(c));
    uint64_t second = Product(Low(a), High(b), Low(first), High(*carry));
    *carry = Product(High(a), High(b), High(first), High(second));
    return Join(Low(low), Low(second));
#endif
}

//: AddCarry
HELPER uint64_t AddCarry(uint64_t a, uint64_t b, uint64_t *carry) {
#if CDSL_MULTIPLIER == 64 && defined(__GNUC__) && defined(__x86_64__)
    unsigned long long sum;
    *carry = __builtin_ia32_addcarryx_u64((unsigned char)*carry, a, b, &sum);
#elif CDSL_MULTIPLIER == 64
    uint64_t sum = MultiplyAdd(a, 1, b, carry);
    *carry = Hide64(*carry);
#else
    uint64_t sum = Add64(Add64(a, b), *carry);
    *carry = Top32(Carries32(High(a), High(b), High(sum)));
#endif
    return sum;
}

//: AddLimbs$A
HELPER Limbs$A AddLimbs$A(Limbs$A a, Limbs$A b) {
    uint64_t carry = 0;
    UNROLL(9) for (int i = 0; i < $A; i++) a.limb[i] = AddCarry(a.limb[i], b.limb[i], &carry);
    return a;
}

//: SubtractLimbs$A
HELPER Limbs$A SubtractLimbs$A(Limbs$A a, Limbs$A b) {
    uint64_t carry = 1;
    UNROLL(9) for (int i = 0; i < $A; i++) a.limb[i] = AddCarry(a.limb[i], ~b.limb[i], &carry);
    return a;
}

//: LessLimbs$A
HELPER uint32_t LessLimbs$A(Limbs$A a, Limbs$A b) {
    uint64_t carry = 1;
    UNROLL(9) for (int i = 0; i < $A; i++) AddCarry(a.limb[i], ~b.limb[i], &carry);
    return Low(carry) ^ 1;
}

//: EqualLimbs$A
HELPER uint32_t EqualLimbs$A(Limbs$A a, Limbs$A b) {
    uint64_t difference = 0;
    UNROLL(9) for (int i = 0; i < $A; i++) difference |= a.limb[i] ^ b.limb[i];
    return IsZero64(difference);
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
TINY Limbs$A SelectLimbs$A(uint32_t condition, Limbs$A a, Limbs$A b) {
    uint64_t mask = Mask64(condition);
    FLATTEN(9) for (int i = 0; i < $A; i++) b.limb[i] ^= (a.limb[i] ^ b.limb[i]) & mask;
    return b;
}

//: ShiftLeftLimbs$A
HELPER Limbs$A ShiftLeftLimbs$A(Limbs$A x, uint32_t count) {
    UNROLL(4) for (int level = 0; level < 4; level++) {
        int step = 1 << level;
        if (step >= $A) break;
        uint64_t mask = ~Mask64(IsZero32(count / 64 & (uint32_t)step));
        UNROLL(5) for (int i = $A; i-- > 0;) x.limb[i] ^= (x.limb[i] ^ (i < step ? 0 : x.limb[i - step])) & mask;
    }
    uint64_t below = 0;
    UNROLL(5) for (int i = 0; i < $A; i++) {
        uint64_t own = x.limb[i];
        x.limb[i] = ShiftLeft64(own, count % 64) | ShiftRight64(below >> 1, 63 - count % 64);
        below = own;
    }
    return x;
}

//: ShiftRightLimbs$A
HELPER Limbs$A ShiftRightLimbs$A(Limbs$A x, uint32_t count) {
    UNROLL(4) for (int level = 0; level < 4; level++) {
        int step = 1 << level;
        if (step >= $A) break;
        uint64_t mask = ~Mask64(IsZero32(count / 64 & (uint32_t)step));
        UNROLL(5) for (int i = 0; i < $A; i++) x.limb[i] ^= (x.limb[i] ^ (i + step < $A ? x.limb[i + step] : 0)) & mask;
    }
    uint64_t above = 0;
    UNROLL(5) for (int i = $A; i-- > 0;) {
        uint64_t own = x.limb[i];
        x.limb[i] = ShiftRight64(own, count % 64) | ShiftLeft64(above << 1, 63 - count % 64);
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
        uint32_t x = i % 2 ? High(a.limb[i / 2]) : Low(a.limb[i / 2]);
        for (int j = 0; j < $C && i + j < 2 * $A; j++) {
            columns[i + j + 1] ^= Carryless(x, j % 2 ? High(b.limb[j / 2]) : Low(b.limb[j / 2]));
        }
    }
    for (int i = 0; i < $A; i++) a.limb[i] = columns[2 * i] >> 32 ^ columns[2 * i + 1] ^ columns[2 * i + 2] << 32;
    return a;
}

//: LittleLimbs$A
/* Only the fast path, whose processors have the least significant byte first, moves so many bytes at once. */
TINY Limbs$A LittleLimbs$A(Limbs$A x) {
    return x;
}
