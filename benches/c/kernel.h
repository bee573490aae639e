/* The ciphers and hashes of the benchmark in plain C, to time gcc on. The benchmark writes each one's
   "tables.h" from the library's constants, and checks that it gives the library's result. */
#include <stdint.h>

/* `first` and `second` are the kernel's first two arguments, as they lie in memory. */
void kernel(const void *first, const void *second, void *result, unsigned result_bytes);

static inline uint32_t rotl(uint32_t x, unsigned n) { return x << n | x >> (32 - n); }

static inline uint32_t load_be(const uint8_t *bytes) {
    return (uint32_t)bytes[0] << 24 | bytes[1] << 16 | bytes[2] << 8 | bytes[3];
}

static inline void store_be(uint8_t *bytes, uint32_t word) {
    for (int i = 0; i < 4; i++) bytes[i] = word >> (24 - 8 * i);
}
