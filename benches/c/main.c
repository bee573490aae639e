/* Runs a kernel on the benchmark's arguments, and writes as many bytes of its result as the command line asks for. */
#include <stdio.h>
#include <stdlib.h>

#include "kernel.h"

int main(int count, char **arguments) {
    static uint32_t first[16], second[16];
    unsigned bytes = count > 1 ? atoi(arguments[1]) : 0;
    void *result = calloc(bytes, 1);
    for (int i = 0; i < 64; i++) {
        ((uint8_t *)first)[i] = 7 * i + 1;
        ((uint8_t *)second)[i] = 11 * i + 3;
    }
    kernel(first, second, result, bytes);
    return fwrite(result, 1, bytes, stdout) != bytes;
}
