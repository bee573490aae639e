//: HasFeatures
/* Whether the processor has the vectors, and of these what is `wanted`: 1 for AES and carry-less products, 2 for SHA,
 * and 16 for ADX. */
HELPER bool HasFeatures(unsigned wanted) {
#if defined(CDSL_FORCE_FAST)
    unsigned found = wanted;
#elif defined(__x86_64__)
    /* Asking is slow, and in a virtual machine very slow. Threads that ask at once store the same answer. */
    static unsigned known;
    unsigned found = __atomic_load_n(&known, __ATOMIC_RELAXED), a, b, c, d, basic, saved = 0;
    if (found == 0) {
        __asm__ volatile("cpuid" : "=a"(a), "=b"(b), "=c"(basic), "=d"(d) : "0"(1), "2"(0));
        if (basic >> 27 & 1) __asm__ volatile("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
        __asm__ volatile("cpuid" : "=a"(a), "=b"(b), "=c"(c), "=d"(d) : "0"(7), "2"(0));
        bool has_vectors = (saved & 6) == 6 && (b & 0x128) == 0x128;
        found = has_vectors ? 4 | (basic >> 25 & basic >> 1 & 1) | (b >> 28 & 2) | (b >> 15 & 16) : 8;
        __atomic_store_n(&known, found, __ATOMIC_RELAXED);
    }
    wanted |= 4;
#elif defined(__ARM_FEATURE_CRYPTO) || (defined(__ARM_FEATURE_AES) && defined(__ARM_FEATURE_SHA2))
    unsigned found = 19;
#elif defined(__linux__) && __STDC_HOSTED__
    extern unsigned long getauxval(unsigned long);
    unsigned long capabilities = getauxval(16);
    unsigned found = 16 | ((capabilities & 0x18) == 0x18 ? 1 : 0) | ((capabilities & 0x60) == 0x60 ? 2 : 0);
#else
    unsigned found = 0;
#endif
    return (found & wanted) == wanted;
}

//: Vector128
#define FOR128 NARROW
typedef uint32_t Vector128 __attribute__((vector_size(16)));
#ifdef __x86_64__
/* As the built-in functions take them. */
typedef char Bytes __attribute__((vector_size(16)));
typedef int Ints __attribute__((vector_size(16)));
typedef long long Longs __attribute__((vector_size(16)));
#else
#define CRYPTO(text) ".arch_extension aes\n.arch_extension sha2\n" text
#endif

//: Vector256
#define FOR256 FAST
typedef uint32_t Vector256 __attribute__((vector_size(32)));

//: LoadVector$A
TINY FOR$A Vector$A LoadVector$A(const void *from) {
    Vector$A x;
    COPY(&x, from, sizeof x);
    return x;
}

//: StoreVector$A
TINY FOR$A void StoreVector$A(void *to, Vector$A x) {
    COPY(to, &x, sizeof x);
}

//: VectorOfLimbs$A_$B
TINY FOR$B Vector$B VectorOfLimbs$A_$B(Limbs$A x) {
    typedef uint64_t Words __attribute__((vector_size(8 * $A)));
#if $A == 2
    return (Vector$B)(Words){x.limb[0], x.limb[1]};
#else
    return (Vector$B)(Words){x.limb[0], x.limb[1], x.limb[2], x.limb[3]};
#endif
}

//: LimbsOfVector$A_$B
TINY FOR$B Limbs$A LimbsOfVector$A_$B(Vector$B x) {
    typedef uint64_t Words __attribute__((vector_size(8 * $A)));
    Limbs$A limbs;
    UNROLL(4) for (int i = 0; i < $A; i++) limbs.limb[i] = ((Words)x)[i];
    return limbs;
}

//: Half$A
TINY FAST Vector128 Half$A(Vector256 x) {
#ifdef __x86_64__
    typedef long long Whole __attribute__((vector_size(32)));
    return (Vector128)__builtin_ia32_extract128i256((Whole)x, $A);
#else
    return LoadVector128((const uint8_t *)&x + 16 * $A);
#endif
}

//: Both
TINY FAST Vector256 Both(Vector128 low, Vector128 high) {
#ifdef __x86_64__
    typedef long long Whole __attribute__((vector_size(32)));
    Whole x = {((Longs)low)[0], ((Longs)low)[1], 0, 0};
    return (Vector256)__builtin_ia32_insert128i256(x, (Longs)high, 1);
#else
    Vector128 halves[2] = {low, high};
    return LoadVector256(halves);
#endif
}

//: PICK
/* Words of two vectors, those of `b` being numbered after those of `a`. */
#ifdef __clang__
#define PICK(type, a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define PICK(type, a, b, ...) __builtin_shuffle(a, b, (type){__VA_ARGS__})
#endif

//: Halves$A
/* That half of each. */
TINY FAST Vector256 Halves$A(Vector256 a, Vector256 b) {
#ifdef __x86_64__
    enum { At = 4 * $A };
    return PICK(Vector256, a, b, At, At + 1, At + 2, At + 3, At + 8, At + 9, At + 10, At + 11);
#else
    return Both(Half$A(a), Half$A(b));
#endif
}

//: Interleave$A_$B
/* Within each half: words of $A bits from each in turn, the lower or the upper ones. */
TINY FAST Vector256 Interleave$A_$B(Vector256 a, Vector256 b) {
    enum { At = 2 * $B, Long = $A / 64 };
#ifdef __x86_64__
    enum { Second = Long ? At + 1 : At + 8, Third = Long ? At + 8 : At + 1 };
    return PICK(Vector256, a, b, At, Second, Third, At + 9, At + 4, Second + 4, Third + 4, At + 13);
#else
    enum { Second = Long ? At + 1 : At + 4, Third = Long ? At + 4 : At + 1 };
    return Both(PICK(Vector128, Half0(a), Half0(b), At, Second, Third, At + 5),
                PICK(Vector128, Half1(a), Half1(b), At, Second, Third, At + 5));
#endif
}

//: Shuffle128
/* Each byte of `choice` picks a byte of `x`, or with its top bit zero, in a time that depends on neither. */
TINY NARROW Vector128 Shuffle128(Vector128 x, Vector128 choice) {
#ifdef __x86_64__
    return (Vector128)__builtin_ia32_pshufb128((Bytes)x, (Bytes)choice);
#else
    __asm__("tbl %0.16b, {%1.16b}, %2.16b" : "=w"(x) : "w"(x), "w"(choice));
    return x;
#endif
}

//: Shuffle256
/* The same within each half. */
TINY FAST Vector256 Shuffle256(Vector256 x, Vector256 choice) {
#ifdef __x86_64__
    typedef char Whole __attribute__((vector_size(32)));
    return (Vector256)__builtin_ia32_pshufb256((Whole)x, (Whole)choice);
#else
    return Both(Shuffle128(Half0(x), Half0(choice)), Shuffle128(Half1(x), Half1(choice)));
#endif
}

//: MapBytes
/* For each byte, the XOR of the entries for its two nibbles. */
TINY NARROW Vector128 MapBytes(Vector128 x, Vector128 low, Vector128 high) {
    return Shuffle128(low, x & 0x0f0f0f0f) ^ Shuffle128(high, x >> 4 & 0x0f0f0f0f);
}

//: AES
#ifdef __x86_64__
#define AES(intel, arm, x, key) return (Vector128)__builtin_ia32_##intel##128((Longs)x, (Longs)key)
#else
#define AES(intel, arm, x, key) __asm__(CRYPTO(arm) : "+w"(x) : "w"((Vector128){0})); return x ^ key
#endif

//: AesEncrypt
TINY NARROW Vector128 AesEncrypt(Vector128 x, Vector128 key) {
    AES(aesenc, "aese %0.16b, %1.16b\naesmc %0.16b, %0.16b", x, key);
}

//: AesEncryptLast
TINY NARROW Vector128 AesEncryptLast(Vector128 x, Vector128 key) {
    AES(aesenclast, "aese %0.16b, %1.16b", x, key);
}

//: AesDecrypt
TINY NARROW Vector128 AesDecrypt(Vector128 x, Vector128 key) {
    AES(aesdec, "aesd %0.16b, %1.16b\naesimc %0.16b, %0.16b", x, key);
}

//: AesDecryptLast
TINY NARROW Vector128 AesDecryptLast(Vector128 x, Vector128 key) {
    AES(aesdeclast, "aesd %0.16b, %1.16b", x, key);
}

//: AesUnmix
TINY NARROW Vector128 AesUnmix(Vector128 x) {
#ifdef __x86_64__
    return (Vector128)__builtin_ia32_aesimc128((Longs)x);
#else
    __asm__(CRYPTO("aesimc %0.16b, %0.16b") : "+w"(x));
    return x;
#endif
}

//: CarrylessHalves$A_$B
/* The product of half $A of `a` and half $B of `b`. */
TINY NARROW Vector128 CarrylessHalves$A_$B(Vector128 a, Vector128 b) {
#ifdef __x86_64__
    return (Vector128)__builtin_ia32_pclmulqdq128((Longs)a, (Longs)b, $A + 16 * $B);
#else
    if ($A != $B) b = (Vector128){b[2], b[3], b[0], b[1]};
    if ($A) __asm__(CRYPTO("pmull2 %0.1q, %1.2d, %2.2d") : "=w"(a) : "w"(a), "w"(b));
    else __asm__(CRYPTO("pmull %0.1q, %1.1d, %2.1d") : "=w"(a) : "w"(a), "w"(b));
    return a;
#endif
}

//: CarrylessProduct
/* Of the low halves. */
TINY NARROW Vector128 CarrylessProduct(Vector128 a, Vector128 b) {
    return CarrylessHalves0_0(a, b);
}

//: BinaryProduct
/* In a field of 128 bits whose polynomial is x^128 plus the low half of `terms`. The high half of `a` meets `b` times x^64,
 * which a loop over one `b` computes only once. */
TINY NARROW Vector128 BinaryProduct(Vector128 a, Vector128 b, Vector128 terms) {
    const Vector128 upward = {0x80808080, 0x80808080, 0x03020100, 0x07060504};
    Vector128 raised = Shuffle128(b, upward) ^ CarrylessHalves1_0(b, terms);
    Vector128 high = CarrylessHalves0_1(a, b) ^ CarrylessHalves1_1(a, raised);
    Vector128 low = CarrylessHalves0_0(a, b) ^ CarrylessHalves1_0(a, raised);
    return low ^ Shuffle128(high, upward) ^ CarrylessHalves1_0(high, terms);
}

//: Barrier256
TINY FAST Vector256 Barrier256(Vector256 x) {
#ifdef __x86_64__
    __asm__("" : "+x"(x));
    return x;
#else
    Vector128 low = Half0(x), high = Half1(x);
    __asm__("" : "+w"(low), "+w"(high));
    return Both(low, high);
#endif
}

//: Four
/* Four complex numbers. The barriers keep each step from being fused or regrouped with another. */
typedef float Four __attribute__((vector_size(32)));
TINY FAST Vector256 Rounded(Four x) {
    return Barrier256((Vector256)x);
}

//: FourSums
TINY FAST Vector256 FourSums(Vector256 a, Vector256 b) {
    return Rounded((Four)a + (Four)b);
}

//: FourDifferences
TINY FAST Vector256 FourDifferences(Vector256 a, Vector256 b) {
    return Rounded((Four)a - (Four)b);
}

//: FourScalings
/* Part by part. */
TINY FAST Vector256 FourScalings(Vector256 a, Vector256 b) {
    return Rounded((Four)a * (Four)b);
}

//: PARTS
/* For each number, two of its parts: 0 is the real one. */
#define PART(part) (0x03020100 + 0x04040404 * (part))
#define PAIRS(first, second) PART(first), PART(second), PART(first + 2), PART(second + 2)
#define PARTS(z, first, second) Shuffle256(z, (Vector256){PAIRS(first, second), PAIRS(first, second)})

//: FourTurns
/* Times j. */
TINY FAST Vector256 FourTurns(Vector256 z) {
    return PARTS(z, 1, 0) ^ (Vector256){1u << 31, 0, 1u << 31, 0, 1u << 31, 0, 1u << 31, 0};
}

//: FourProducts
TINY FAST Vector256 FourProducts(Vector256 a, Vector256 b) {
    return FourSums(FourScalings(a, PARTS(b, 0, 0)), FourScalings(FourTurns(a), PARTS(b, 1, 1)));
}

//: EightProducts
TINY FAST Vector256 EightProducts(Vector256 a, Vector256 b) {
    return a * b;
}

//: EightSignedShifts
TINY FAST Vector256 EightSignedShifts(Vector256 x, uint32_t count) {
    typedef int32_t Signed __attribute__((vector_size(32)));
    return Barrier256((Vector256)((Signed)x >> (int)count));
}

//: Restored
/* Adds the prime to the words that are below zero. */
TINY FAST Vector256 Restored(Vector256 x, uint32_t prime) {
    return x + (EightSignedShifts(x, 31) & prime);
}

//: EightPrimeSums
TINY FAST Vector256 EightPrimeSums(Vector256 a, Vector256 b, uint32_t prime) {
    return Restored(a + b - prime, prime);
}

//: EightPrimeDifferences
TINY FAST Vector256 EightPrimeDifferences(Vector256 a, Vector256 b, uint32_t prime) {
    return Restored(a - b, prime);
}

//: EightPrimeProducts
/* Barrett's estimate of the quotient is at most 2 short. */
TINY FAST Vector256 EightPrimeProducts(Vector256 a, Vector256 b, uint32_t prime, uint32_t bits) {
    Vector256 product = a * b, quotient = (product >> (bits - 1)) * ((1u << 2 * bits) / prime) >> (bits + 1);
    return Restored(Restored(product - quotient * prime - prime, prime) - prime, prime);
}

//: Widened
/* From eight words of 16 bits. */
TINY FAST Vector256 Widened(Vector128 x) {
    const Vector128 low = {0x80800100, 0x80800302, 0x80800504, 0x80800706};
    return Both(Shuffle128(x, low), Shuffle128(x, low + 0x0808));
}

//: Narrowed
TINY FAST Vector128 Narrowed(Vector256 x) {
    const Vector128 low = {0x05040100, 0x0d0c0908, 0x80808080, 0x80808080};
    const Vector128 high = {0x80808080, 0x80808080, 0x05040100, 0x0d0c0908};
    return Shuffle128(Half0(x), low) | Shuffle128(Half1(x), high);
}

//: Sha256Enter
/* One half of the state as the instructions hold it, from a to d and e to h. */
TINY NARROW Vector128 Sha256Enter(Vector128 x, Vector128 y, uint32_t half) {
#ifdef __x86_64__
    return half ? (Vector128){y[3], y[2], x[3], x[2]} : (Vector128){y[1], y[0], x[1], x[0]};
#else
    return half ? y : x;
#endif
}

//: Sha256Leave
TINY NARROW Vector128 Sha256Leave(Vector128 x, Vector128 y, uint32_t half) {
#ifdef __x86_64__
    return half ? (Vector128){x[1], x[0], y[1], y[0]} : (Vector128){x[3], x[2], y[3], y[2]};
#else
    return half ? y : x;
#endif
}

//: Sha256Rounds
/* One half of the state after four rounds, each of which adds one of the `words`. */
TINY NARROW Vector128 Sha256Rounds(Vector128 x, Vector128 y, Vector128 words, uint32_t half) {
#ifdef __x86_64__
    Ints older = __builtin_ia32_sha256rnds2((Ints)y, (Ints)x, (Ints)words);
    Vector128 later = {words[2], words[3], words[2], words[3]};
    return (Vector128)(half ? older : __builtin_ia32_sha256rnds2((Ints)x, older, (Ints)later));
#else
    if (half) __asm__(CRYPTO("sha256h2 %q0, %q1, %2.4s") : "+w"(y) : "w"(x), "w"(words));
    else __asm__(CRYPTO("sha256h %q0, %q1, %2.4s") : "+w"(x) : "w"(y), "w"(words));
    return half ? y : x;
#endif
}

//: Sha256Schedule
/* The four words that follow sixteen. */
TINY NARROW Vector128 Sha256Schedule(Vector128 a, Vector128 b, Vector128 c, Vector128 d) {
#ifdef __x86_64__
    Vector128 sum = (Vector128)__builtin_ia32_sha256msg1((Ints)a, (Ints)b) + (Vector128){c[1], c[2], c[3], d[0]};
    return (Vector128)__builtin_ia32_sha256msg2((Ints)sum, (Ints)d);
#else
    __asm__(CRYPTO("sha256su0 %0.4s, %1.4s") : "+w"(a) : "w"(b));
    __asm__(CRYPTO("sha256su1 %0.4s, %1.4s, %2.4s") : "+w"(a) : "w"(c), "w"(d));
    return a;
#endif
}

//: Sha1Order
/* Four words in the order of the instructions, or back. */
TINY NARROW Vector128 Sha1Order(Vector128 x) {
#ifdef __x86_64__
    return (Vector128){x[3], x[2], x[1], x[0]};
#else
    return x;
#endif
}

//: Sha1Rounds
/* a to d after four rounds of one of the four stages. e comes of the a in `before`, four rounds earlier. */
TINY NARROW Vector128 Sha1Rounds(Vector128 x, Vector128 before, Vector128 words, uint32_t stage) {
#ifdef __x86_64__
    Ints added = __builtin_ia32_sha1nexte((Ints)before, (Ints)words);
    if (stage == 0) return (Vector128)__builtin_ia32_sha1rnds4((Ints)x, added, 0);
    if (stage == 1) return (Vector128)__builtin_ia32_sha1rnds4((Ints)x, added, 1);
    if (stage == 2) return (Vector128)__builtin_ia32_sha1rnds4((Ints)x, added, 2);
    return (Vector128)__builtin_ia32_sha1rnds4((Ints)x, added, 3);
#else
    words += stage == 0 ? 0x5a827999u : stage == 1 ? 0x6ed9eba1u : stage == 2 ? 0x8f1bbcdcu : 0xca62c1d6u;
    __asm__(CRYPTO("sha1h %s0, %s0") : "+w"(before));
    if (stage == 0) __asm__(CRYPTO("sha1c %q0, %s1, %2.4s") : "+w"(x) : "w"(before), "w"(words));
    else if (stage == 2) __asm__(CRYPTO("sha1m %q0, %s1, %2.4s") : "+w"(x) : "w"(before), "w"(words));
    else __asm__(CRYPTO("sha1p %q0, %s1, %2.4s") : "+w"(x) : "w"(before), "w"(words));
    return x;
#endif
}

//: Sha1Schedule
/* The four words that follow sixteen. */
TINY NARROW Vector128 Sha1Schedule(Vector128 a, Vector128 b, Vector128 c, Vector128 d) {
#ifdef __x86_64__
    return (Vector128)__builtin_ia32_sha1msg2(__builtin_ia32_sha1msg1((Ints)a, (Ints)b) ^ (Ints)c, (Ints)d);
#else
    __asm__(CRYPTO("sha1su0 %0.4s, %1.4s, %2.4s") : "+w"(a) : "w"(b), "w"(c));
    __asm__(CRYPTO("sha1su1 %0.4s, %1.4s") : "+w"(a) : "w"(d));
    return a;
#endif
}
