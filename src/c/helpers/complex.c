//: Complex
#if CDSL_VECTORS
typedef float Complex __attribute__((vector_size(8)));
#define RE(z) (z)[0]
#define IM(z) (z)[1]
#else
typedef cdsl_complex Complex;
#define RE(z) (z).re
#define IM(z) (z).im
#endif

//: LoadComplex
HELPER Complex LoadComplex(const void *from) {
    Complex z;
    COPY(&z, from, sizeof z);
    return z;
}

//: StoreComplex
HELPER void StoreComplex(void *to, Complex z) {
    COPY(to, &z, sizeof z);
}

//: Fenced
#if CDSL_VECTORS
/* As one `double`, since clang has no register for a pair of floats. */
TINY Complex Fenced(bool is_exposed, Complex z) {
    double pair = LoadReal64(&z);
    if (is_exposed) BARRIER(, FLOAT_REGISTER64, double, pair);
    return is_exposed ? LoadComplex(&pair) : z;
}
#endif

//: AddComplex
HELPER Complex AddComplex(Complex a, Complex b) {
#if CDSL_VECTORS
    return Fenced(MAY_REGROUP, Fenced(MAY_REGROUP, a) + Fenced(MAY_REGROUP, b));
#else
    return (Complex){AddReal32(RE(a), RE(b)), AddReal32(IM(a), IM(b))};
#endif
}

//: SubtractComplex
HELPER Complex SubtractComplex(Complex a, Complex b) {
#if CDSL_VECTORS
    return Fenced(MAY_REGROUP, Fenced(MAY_REGROUP, a) - Fenced(MAY_REGROUP, b));
#else
    return (Complex){SubtractReal32(RE(a), RE(b)), SubtractReal32(IM(a), IM(b))};
#endif
}

//: MultiplyParts
HELPER Complex MultiplyParts(Complex a, Complex b) {
#if CDSL_VECTORS
    return Fenced(MAY_FUSE, Fenced(MAY_REGROUP, a) * Fenced(MAY_REGROUP, b));
#else
    return (Complex){MultiplyReal32(RE(a), RE(b)), MultiplyReal32(IM(a), IM(b))};
#endif
}

//: MultiplyComplex
HELPER Complex MultiplyComplex(Complex a, Complex b) {
#if CDSL_VECTORS
    Complex turn = b[1] * (Complex){-1, 1};
#else
    Complex turn = {NegateReal32(IM(b)), IM(b)};
#endif
    return AddComplex(Scale(a, RE(b)), MultiplyParts((Complex){IM(a), RE(a)}, turn));
}

//: DivideComplex
HELPER Complex DivideComplex(Complex a, Complex b) {
    Complex product = MultiplyComplex(a, (Complex){RE(b), NegateReal32(IM(b))});
    return Unscale(product, AddReal32(MultiplyReal32(RE(b), RE(b)), MultiplyReal32(IM(b), IM(b))));
}

//: NegateComplex
HELPER Complex NegateComplex(Complex z) {
    return (Complex){NegateReal32(RE(z)), NegateReal32(IM(z))};
}

//: ConjugateComplex
HELPER Complex ConjugateComplex(Complex z) {
    return (Complex){RE(z), NegateReal32(IM(z))};
}

//: TimesJComplex
HELPER Complex TimesJComplex(Complex z) {
    return (Complex){NegateReal32(IM(z)), RE(z)};
}

//: Scale
HELPER Complex Scale(Complex z, float x) {
    return MultiplyParts(z, (Complex){x, x});
}

//: OpaqueComplex
HELPER Complex OpaqueComplex(Complex z) {
    return (Complex){OpaqueReal32(RE(z)), OpaqueReal32(IM(z))};
}

//: Unscale
HELPER Complex Unscale(Complex z, float x) {
    return (Complex){DivideReal32(RE(z), x), DivideReal32(IM(z), x)};
}
