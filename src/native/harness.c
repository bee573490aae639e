/* The start of the program that runs a kernel. It first tells its byte order. Then it takes each argument as a
 * count of elements and their bytes, and gives the outputs, or a trap's number and values; and last the status. */

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#endif

#define CDSL_LARGE_ARRAYS static

/* Valgrind reports each branch and address that depends on what is undefined. */
#ifdef CDSL_CHECK_SECRETS
#include <valgrind/memcheck.h>
#define CONCEAL(start, size) (void)VALGRIND_MAKE_MEM_UNDEFINED(start, size)
#define REVEAL(start, size) (void)VALGRIND_MAKE_MEM_DEFINED(start, size)
#else
#define CONCEAL(start, size) (void)(start)
#define REVEAL(start, size) (void)(start)
#endif

void Send(const void *bytes, size_t size) {
    REVEAL(bytes, size);
    if (fwrite(bytes, 1, size, stdout) != size) abort();
}

void Trapped(uint32_t number) {
    Send(&number, sizeof number);
}

void *Allocate(size_t size) {
    void *bytes = calloc(size ? size : 1, 1);
    if (!bytes) abort();
    return bytes;
}

void *Receive(size_t element, size_t *length) {
    uint32_t count;
    if (fread(&count, sizeof count, 1, stdin) != 1) abort();
    void *bytes = Allocate(element * count);
    if (fread(bytes, 1, element * count, stdin) != element * count) abort();
    *length = count;
    return bytes;
}

void Begin(void) {
#ifdef _WIN32
    /* Its streams start as text, which changes line ends and stops at the byte 0x1a. */
    if (_setmode(_fileno(stdin), _O_BINARY) < 0 || _setmode(_fileno(stdout), _O_BINARY) < 0) abort();
#endif
    uint16_t one = 1;
    Send(&one, 1);
    fflush(stdout);
}

