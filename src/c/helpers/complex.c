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
    memcpy(&z, from, sizeof z);
    return z;
}

//: StoreComplex
HELPER void StoreComplex(void *to, Complex z) {
    memcpy(to, &z, sizeof z);
}

//: AddComplex
HELPER Complex AddComplex(Complex a, Complex b) {
#if CDSL_VECTORS
    return a + b;
#else
    return (Complex){RE(a) + RE(b), IM(a) + IM(b)};
#endif
}

//: SubtractComplex
HELPER Complex SubtractComplex(Complex a, Complex b) {
#if CDSL_VECTORS
    return a - b;
#else
    return (Complex){RE(a) - RE(b), IM(a) - IM(b)};
#endif
}

//: MultiplyComplex
HELPER Complex MultiplyComplex(Complex a, Complex b) {
#if CDSL_VECTORS
    return a * b[0] + (Complex){a[1], a[0]} * (b[1] * (Complex){-1, 1});
#else
    return (Complex){RE(a) * RE(b) - IM(a) * IM(b), RE(a) * IM(b) + IM(a) * RE(b)};
#endif
}

//: DivideComplex
HELPER Complex DivideComplex(Complex a, Complex b) {
    Complex product = MultiplyComplex(a, (Complex){RE(b), -IM(b)});
    float norm = RE(b) * RE(b) + IM(b) * IM(b);
    return (Complex){RE(product) / norm, IM(product) / norm};
}

//: NegateComplex
HELPER Complex NegateComplex(Complex z) {
    return (Complex){-RE(z), -IM(z)};
}

//: ConjugateComplex
HELPER Complex ConjugateComplex(Complex z) {
    return (Complex){RE(z), -IM(z)};
}

//: TimesJComplex
HELPER Complex TimesJComplex(Complex z) {
    return (Complex){-IM(z), RE(z)};
}

//: Scale
HELPER Complex Scale(Complex z, float x) {
#if CDSL_VECTORS
    return z * x;
#else
    return (Complex){RE(z) * x, IM(z) * x};
#endif
}

//: Unscale
HELPER Complex Unscale(Complex z, float x) {
    return (Complex){RE(z) / x, IM(z) / x};
}
