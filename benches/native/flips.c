/* Flips one bit of one register in each of many runs, on x86-64 Linux, and prints for each form how many runs were
 * correct, detected, crashed, silently corrupt, and timed out.
 *
 * A run is a child process that calls the kernel again and again until a timer interrupts it, so each instruction is hit
 * in proportion to the time that it takes. The signal handler changes the registers that the kernel goes on with. */

#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "workload.h"

enum { CORRECT, DETECTED, CRASHED, SDC, TIMEOUT, OUTCOMES };
enum { FAULT_DETECTED = 7, COMPARED = 1024, FIRST_STATUS = 100 };
enum { GENERAL_BITS = 16 * 64, VECTOR_BITS = 16 * 128, FLAGS = 6 };

/* In memory, where no flip reaches. */
static volatile sig_atomic_t is_in_kernel, is_flipped, bit, which, form;
static uint8_t expected[INPUTS][COMPARED];

static void set_timer(int timer, long microseconds) {
    setitimer(timer, &(struct itimerval){.it_value.tv_usec = microseconds}, NULL);
}

static void flip(int signal, siginfo_t *information, void *interrupted) {
    mcontext_t *registers = &((ucontext_t *)interrupted)->uc_mcontext;
    (void)signal, (void)information;
    if (!is_in_kernel) {
        set_timer(ITIMER_REAL, 40 + lrand48() % 40);
        return;
    }
    if (bit < GENERAL_BITS) {
        registers->gregs[bit / 64] ^= (greg_t)(1ull << bit % 64);
    } else if (bit < GENERAL_BITS + VECTOR_BITS) {
        ((uint8_t *)registers->fpregs->_xmm)[(bit - GENERAL_BITS) / 8] ^= 1 << bit % 8;
    } else {
        registers->gregs[REG_EFL] ^= 1 << (int[FLAGS]){0, 2, 4, 6, 7, 11}[bit - GENERAL_BITS - VECTOR_BITS];
    }
    is_flipped = 1;
}

__attribute__((noinline)) static void call_once(void) {
    const uint8_t *in = input(which);
    is_in_kernel = 1;
    int status = forms[form](in, out, spare);
    is_in_kernel = 0;
    if (!is_flipped) return;
    int outcome = memcmp(out, expected[which], COMPARED) == 0 ? CORRECT : SDC;
    _exit(FIRST_STATUS + (status == 0 ? outcome : status == FAULT_DETECTED ? DETECTED : CRASHED));
}

static int run(void) {
    long delay = 60 + lrand48() % 200;
    bit = lrand48() % (GENERAL_BITS + VECTOR_BITS + FLAGS);
    which = lrand48() % INPUTS;
    pid_t child = fork();
    if (child < 0) exit(1);
    if (child == 0) {
        /* The first call takes the page faults. */
        call_once();
        set_timer(ITIMER_PROF, 30000);
        set_timer(ITIMER_REAL, delay);
        for (;; which = (which + 1) % INPUTS) call_once();
    }
    int status;
    waitpid(child, &status, 0);
    if (WIFSIGNALED(status)) return WTERMSIG(status) == SIGPROF ? TIMEOUT : CRASHED;
    unsigned outcome = WEXITSTATUS(status) - FIRST_STATUS;
    return outcome < OUTCOMES ? (int)outcome : CRASHED;
}

int main(int count, char **arguments) {
    if (count != 2) return 2;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    sigaction(SIGALRM, &(struct sigaction){.sa_sigaction = flip, .sa_flags = SA_SIGINFO}, NULL);
    make_inputs();
    for (which = 0; which < INPUTS; which++) {
        call_once();
        memcpy(expected[which], out, COMPARED);
    }
    for (form = 0; form < form_count; form++) {
        int tally[OUTCOMES] = {0};
        for (int runs = atoi(arguments[1]); runs > 0; runs--) tally[run()]++;
        printf("%d %d %d %d %d\n", tally[CORRECT], tally[DETECTED], tally[CRASHED], tally[SDC], tally[TIMEOUT]);
    }
}
