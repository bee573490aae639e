//: WordLanes$A
#if CDSL_VECTORS
typedef uint$A_t WordLanes$A __attribute__((vector_size(16)));
#endif

//: RealLanes$A
#if CDSL_VECTORS
typedef Real$A RealLanes$A __attribute__((vector_size(16)));
#endif

//: HideWordLanes$A
#if CDSL_VECTORS
TINY WordLanes$A HideWordLanes$A(WordLanes$A x) {
    BARRIER(, FLOAT_REGISTER64, WordLanes$A, x);
    return x;
}
#endif

//: AddRealLanes$A
#if CDSL_VECTORS
TINY RealLanes$A AddRealLanes$A(RealLanes$A a, RealLanes$A b) {
    STEP(+, MAY_REGROUP, FLOAT_REGISTER64, RealLanes$A);
}
#endif

//: SubtractRealLanes$A
#if CDSL_VECTORS
TINY RealLanes$A SubtractRealLanes$A(RealLanes$A a, RealLanes$A b) {
    STEP(-, MAY_REGROUP, FLOAT_REGISTER64, RealLanes$A);
}
#endif

//: MultiplyRealLanes$A
#if CDSL_VECTORS
TINY RealLanes$A MultiplyRealLanes$A(RealLanes$A a, RealLanes$A b) {
    STEP(*, MAY_FUSE, FLOAT_REGISTER64, RealLanes$A);
}
#endif

//: DivideRealLanes$A
#if CDSL_VECTORS
TINY RealLanes$A DivideRealLanes$A(RealLanes$A a, RealLanes$A b) {
    STEP(/, MAY_FUSE, FLOAT_REGISTER64, RealLanes$A);
}
#endif

//: ComplexLanes
#if CDSL_VECTORS
typedef RealLanes32 ComplexLanes;
#endif

//: PackComplex
#if CDSL_VECTORS
HELPER ComplexLanes PackComplex(Complex a, Complex b) {
    return (ComplexLanes)(WordLanes64){BitsOfComplex(a), BitsOfComplex(b)};
}
#endif

//: LaneOfComplexLanes
#if CDSL_VECTORS
HELPER Complex LaneOfComplexLanes(ComplexLanes z, uint32_t lane) {
    return AsComplex(((WordLanes64)z)[lane]);
}
#endif

//: ConjugateComplexLanes
#if CDSL_VECTORS
HELPER ComplexLanes ConjugateComplexLanes(ComplexLanes z) {
    return z * (ComplexLanes){1, -1, 1, -1};
}
#endif

//: TimesJComplexLanes
#if CDSL_VECTORS
HELPER ComplexLanes TimesJComplexLanes(ComplexLanes z) {
    return (ComplexLanes){z[1], z[0], z[3], z[2]} * (ComplexLanes){-1, 1, -1, 1};
}
#endif

//: MultiplyComplexLanes
#if CDSL_VECTORS
HELPER ComplexLanes MultiplyComplexLanes(ComplexLanes a, ComplexLanes b) {
    ComplexLanes re = {b[0], b[0], b[2], b[2]}, im = {b[1], b[1], b[3], b[3]};
    ComplexLanes turned = {a[1], a[0], a[3], a[2]}, turn = im * (ComplexLanes){-1, 1, -1, 1};
    return AddRealLanes32(MultiplyRealLanes32(a, re), MultiplyRealLanes32(turned, turn));
}
#endif

//: Differ$A
/* A compiler that saw two lanes found equal would go on with one of them. */
HELPER uint32_t Differ$A(uint$A_t a, uint$A_t b) {
    return Hide$A(a ^ b) != 0;
}

//: DifferPointer
HELPER uint32_t DifferPointer(const void *a, const void *b) {
    return Differ64((uintptr_t)a, (uintptr_t)b);
}

//: DifferReal$A
HELPER uint32_t DifferReal$A(Real$A a, Real$A b) {
    uint$A_t first = BitsOfReal$A(a), second = BitsOfReal$A(b);
    return Differ$A(Settled$A(first), Settled$A(second)); //? secrets
    return Differ$A(first, second) && !(IsNan$A(first) & IsNan$A(second)); //? no secrets
}

//: DifferComplex
HELPER uint32_t DifferComplex(Complex a, Complex b) {
    return DifferReal32(RE(a), RE(b)) || DifferReal32(IM(a), IM(b));
}

//: DifferLimbs$A
HELPER uint32_t DifferLimbs$A(Limbs$A a, Limbs$A b) {
    return !EqualLimbs$A(a, b);
}

//: BitsOfComplex
HELPER uint64_t BitsOfComplex(Complex z) {
    return Load64(&z);
}

//: AsComplex
HELPER Complex AsComplex(uint64_t bits) {
    return LoadComplex(&bits);
}

//: Settled$A
/* Lanes may rightly differ in the bits of a NaN, so all NaNs become one. */
HELPER uint$A_t Settled$A(uint$A_t bits) {
    return Select$A(IsNan$A(bits), QUIET$A, bits);
}

//: SettleNan$A
HELPER void SettleNan$A(void *place) {
    Store$A(place, Settled$A(Load$A(place)));
}

//: Checksum
/* Any one flipped bit changes it. */
HELPER uint64_t Checksum(const uint8_t *bytes, size_t size) {
    uint64_t sum = 0;
    size_t at = 0;
    for (; size - at >= 8; at += 8) sum = RotateRight64_1(sum) ^ Load64(bytes + at);
    for (; at < size; at++) sum = RotateRight64_1(sum) ^ bytes[at];
    return Opaque64(sum);
}

//: Spread
/* Where gcc knows that a copy is long, it makes it more slowly than the C library does. */
HELPER void Spread(void *to, const void *from, size_t size) {
    COPY(to, from, size > 256 ? Hide32((uint32_t)size) : size);
}

//: Disagree
/* The first lane has `size` bytes at `first`, and the others have theirs in turn at `others`. */
HELPER bool Disagree(const uint8_t *first, const uint8_t *others, size_t size, size_t lanes) {
    uint64_t difference[4] = {0};
    for (size_t lane = 0; lane + 1 < lanes; lane++) {
        const uint8_t *other = OpaquePointer(others + lane * size);
        size_t at = 0;
        for (; size - at >= 32; at += 32) {
            UNROLL(4) for (int word = 0; word < 4; word++) {
                difference[word] |= Load64(first + at + 8 * word) ^ Load64(other + at + 8 * word);
            }
        }
        for (; at < size; at++) difference[0] |= first[at] ^ other[at];
    }
    return Differ64(difference[0] | difference[1] | difference[2] | difference[3], 0);
}

//: Repair
/* Gives the first lane each byte that most of the lanes have. */
HELPER cdsl_status Repair(uint8_t *first, const uint8_t *others, size_t size, size_t lanes) {
    for (size_t at = 0; at < size; at++) {
        uint8_t own = first[at];
        for (size_t candidate = 0;; candidate++) {
            size_t votes = first[at] == own;
            for (size_t lane = 0; lane + 1 < lanes; lane++) votes += first[at] == others[lane * size + at];
            if (2 * votes > lanes) break;
            if (candidate + 1 == lanes) return CDSL_FAULT_DETECTED;
            first[at] = others[candidate * size + at];
        }
    }
    return CDSL_OK;
}
