//: IsTooLong
HELPER bool IsTooLong(size_t length, uint32_t element) {
    return length > (uint32_t)INT32_MAX / element;
}

//: Start
/* C forbids all use of a null pointer, even for no bytes. */
HELPER uint8_t *Start(const void *slice, size_t size) {
    return OpaquePointer(size > 0 ? slice : "");
}

//: Region
typedef struct {
    const void *start;
    size_t size;
} Region;

//: Overlap
/* Whether one of the first `written` regions shares a byte with another. */
HELPER bool Overlap(const Region *regions, size_t written, size_t count) {
    UNROLL(4) for (size_t i = 0; i < written; i++) {
        UNROLL(8) for (size_t j = i + 1; j < count; j++) {
            uintptr_t ahead = (uintptr_t)regions[j].start - (uintptr_t)regions[i].start;
            if ((ahead < regions[i].size || 0 - ahead < regions[j].size) && regions[i].size && regions[j].size) return true;
        }
    }
    return false;
}

//: Erase
/* Writes zeros, even if nothing will read them. */
HELPER void Erase(const void *start, size_t size) {
#ifdef __GNUC__
    if (size > 0) FILL((void *)start, 0, size);
    __asm__ volatile("" : : "r"(start) : "memory");
#else
    for (size_t at = 0; at < size; at++) ((volatile uint8_t *)start)[at] = 0;
#endif
}

//: EraseRegions
HELPER void EraseRegions(const Region *regions, size_t count) {
    for (size_t i = 0; i < count; i++) Erase(regions[i].start, regions[i].size);
}

//: Verdict
HELPER cdsl_status Verdict(const void *is_accepted) {
    return (cdsl_status)(CDSL_REJECTED & Mask32(Load8(OpaquePointer(is_accepted)) ^ 1));
}

//: NoteDepth
/* Each function calls this first, so that it is known how much of the stack to wipe, whatever the compiler spilled. */
APART void NoteDepth(uintptr_t *deepest) {
#ifdef __GNUC__
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
#else
    uintptr_t here = (uintptr_t)&deepest;
#endif
    if (here < *deepest) *deepest = here;
}

//: Scrub
/* Overwrites registers that a call may leave secrets in, since the next call may push them. */
APART void Scrub(void) {
#ifdef __GNUC__
#define FOUR(place, from) place((from) + 1), place((from) + 2), place((from) + 3), place((from) + 4)
#if defined(__x86_64__) || defined(__aarch64__)
    __asm__ volatile("" : : FOUR("r", 0), FOUR("r", 4), "r"(9));
#else
    __asm__ volatile("" : : FOUR("r", 0));
#endif
#if defined(__x86_64__) && defined(__SSE2__)
    __asm__ volatile("" : : FOUR("x", 0.f), FOUR("x", 4.f), FOUR("x", 8.f), FOUR("x", 12.f));
#elif defined(__aarch64__) && defined(__ARM_FP)
    __asm__ volatile("" : : FOUR("w", 0.f), FOUR("w", 4.f), FOUR("w", 8.f), FOUR("w", 12.f), FOUR("w", 16.f), FOUR("w", 20.f));
#endif
#endif
}

//: Body
typedef cdsl_status Body(const void *arguments, uintptr_t *deepest);

//: RunBelow
/* Keeps secrets off the place where the frame of `Wipe` will be, since that is not wiped. */
APART cdsl_status RunBelow(Body *volatile body, const void *arguments, uintptr_t *deepest) {
    uintptr_t gap[16];
    uint8_t *kept = OpaquePointer(gap);
#if __STDC_HOSTED__ && (defined(__unix__) || defined(__APPLE__))
    /* On the first call of each, a dynamic linker saves all the registers far down the stack. */
    COPY(kept, OpaquePointer(kept + 1), Opaque32(0));
    MOVE(kept, OpaquePointer(kept + 1), Opaque32(0));
    FILL(kept, 0, Opaque32(0));
#endif
    cdsl_status status = body(arguments, deepest);
    Scrub();
    Erase(kept, 1);
    return status;
}

//: Wipe
APART void Wipe(uintptr_t deepest) {
    uintptr_t here = UINTPTR_MAX;
    NoteDepth(&here);
    size_t size = here > deepest ? here - deepest + 16 * sizeof(void *) : 1;
#if defined(__GNUC__)
    void *dead = __builtin_alloca(size);
#elif defined(_MSC_VER)
    void *_alloca(size_t), *dead = _alloca(size);
#else
    uint8_t dead[size];
#endif
    Erase(dead, size);
}

//: RunAndWipe
/* Helpers, the C library and interrupts do not note their depth. They get room for 48 registers and eight of the
 * widest values, and four times that without the optimiser. */
HELPER cdsl_status RunAndWipe(Body *body, const void *arguments, size_t widest) {
    size_t unnoted = 48 * sizeof(void *) + 8 * widest;
#ifndef __OPTIMIZE__
    unnoted *= 4;
#endif
    uintptr_t deepest = UINTPTR_MAX;
    cdsl_status status = RunBelow(body, arguments, &deepest);
    Wipe(deepest - unnoted);
    return (cdsl_status)Opaque32((uint32_t)status);
}
