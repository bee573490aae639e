/* A whole program around KERNEL, with no library. For each 64 bytes of input it writes a Report. */

#include <stddef.h>
#include <stdint.h>

int32_t KERNEL(const uint8_t *input, uint8_t *output);

#define APART __attribute__((noinline))

#if defined(__x86_64__)
enum { READ = 0, WRITE = 1, EXIT = 60 };
__asm__("_start: call run_all; system_call: mov %rcx, %rax; syscall; ret");
#elif defined(__aarch64__)
enum { READ = 63, WRITE = 64, EXIT = 93 };
__asm__("_start: bl run_all; system_call: mov x8, x3; svc 0; ret");
#elif defined(__riscv)
enum { READ = 63, WRITE = 64, EXIT = 93 };
__asm__("_start: call run_all; system_call: mv a7, a3; ecall; ret");
#else
enum { READ = 3, WRITE = 4, EXIT = 1 };
__asm__(".thumb_func; _start: bl run_all; .thumb_func; system_call: push {r7, lr}; mov r7, r3; svc 0; pop {r7, pc}");
#endif
__asm__(".globl _start, system_call");
long system_call(long file, void *bytes, long size, long number);

enum { DEAD_WORDS = 1 << 14 };

static struct Report {
    uint8_t output[64];
    int32_t status;
    /* A digest of the stack below the caller's frame. */
    uint32_t dead_stack;
} report;

static uint8_t input[64];

/* It shows in the trace, before and after each run, and leaves the stack alone. */
APART void mark(void) {
    __asm__ volatile("");
}

APART static void run(void) {
    const volatile uint32_t *top;
    mark();
    report.status = KERNEL(input, report.output);
    mark();
#if defined(__x86_64__)
    __asm__ volatile("mov %%rsp, %0" : "=r"(top));
#elif defined(__riscv)
    __asm__ volatile("mv %0, sp" : "=r"(top));
#else
    __asm__ volatile("mov %0, sp" : "=r"(top));
#endif
    uint32_t digest = 0;
#pragma unroll 16
    for (int below = 1; below <= DEAD_WORDS; below++) digest = (digest << 7 | digest >> 25) + top[-below];
    report.dead_stack = digest;
}

/* What one run left in registers must not reach the stack in the next, so they all start alike. */
APART static int next(void) {
    for (size_t at = 0; at < sizeof report.output; at++) ((volatile uint8_t *)report.output)[at] = 0;
    return system_call(0, input, sizeof input, READ) == sizeof input;
}

void run_all(void) {
    while (next()) {
        run();
        system_call(1, &report, sizeof report, WRITE);
    }
    system_call(0, 0, 0, EXIT);
}

void *memmove(void *to, const void *from, size_t size) {
    volatile uint8_t *bytes = to;
    for (size_t done = 0; done < size; done++) {
        size_t at = (uintptr_t)to < (uintptr_t)from ? done : size - 1 - done;
        bytes[at] = ((const uint8_t *)from)[at];
    }
    return to;
}

void *memcpy(void *to, const void *from, size_t size) {
    return memmove(to, from, size);
}

/* It has a path of its own for zeros, as glibc's has on AArch64. */
void *memset(void *to, int byte, size_t size) {
    volatile uint8_t *bytes = to;
    if ((uint8_t)byte == 0) __asm__ volatile("nop");
    while (size > 0) bytes[--size] = (uint8_t)byte;
    return to;
}

#ifdef __arm__
/* The names by which clang calls the same three. */
#define ALIGNED_TOO(name, parameters, call) \
    void name parameters { call; } \
    void name##4 parameters { call; } \
    void name##8 parameters { call; }
ALIGNED_TOO(__aeabi_memcpy, (void *to, const void *from, size_t size), memmove(to, from, size))
ALIGNED_TOO(__aeabi_memmove, (void *to, const void *from, size_t size), memmove(to, from, size))
ALIGNED_TOO(__aeabi_memset, (void *to, size_t size, int byte), memset(to, byte, size))
ALIGNED_TOO(__aeabi_memclr, (void *to, size_t size), memset(to, 0, size))

/* A Cortex-M0 cannot divide a length by a block size. The path shows the quotient, so a secret one would be found. */
uint64_t __aeabi_uidivmod(uint32_t rest, uint32_t divisor) {
    volatile uint32_t quotient = 0;
    for (; rest >= divisor; rest -= divisor) quotient++;
    return (uint64_t)rest << 32 | quotient;
}
#endif
