/* Prints the SHA-256 digest of its argument:
 *
 *     cdsl build std::sha256 --entry hash --emit c -o sha256.c
 *     cc -O2 -I. examples/from_c/main.c sha256.c -o digest
 *     ./digest abc
 */

#include <stdio.h>
#include <string.h>

#include "sha256.h"

int main(int count, char **arguments) {
    if (count != 2) {
        fputs("usage: digest TEXT\n", stderr);
        return 2;
    }
    uint8_t digest[32];
    cdsl_status status = cdsl_sha256_hash((const uint8_t *)arguments[1], strlen(arguments[1]), digest);
    if (status != CDSL_OK) {
        fprintf(stderr, "the kernel stopped with status %d\n", (int)status);
        return 1;
    }
    for (size_t i = 0; i < sizeof digest; i++) printf("%02x", digest[i]);
    putchar('\n');
}
