// What OpenMP's runtime asks of the machine, where that is x86-64 Linux.
#include <unistd.h>

#include "../libc/waiting.h"

enum { FUTEX = 202, WAIT_PRIVATE = 128, WAKE_PRIVATE = 129, POLLS = 2000 };

long syscall(long number, ...);

int __trilane_processors(void) { return sysconf(_SC_NPROCESSORS_ONLN); }
void __trilane_wake(int *word) { syscall(FUTEX, word, WAKE_PRIVATE, INT32_MAX); }

void __trilane_wait(int *word, int value) {
    for (int poll = 0; poll < POLLS; poll++)
        if (LOAD(word) != value) return;
    syscall(FUTEX, word, WAIT_PRIVATE, value, NULL);
}
