// What a machine with a single thread has in place of threads: the interpreter, and a whole program on a GPU.
#include "internal.h"

unsigned __trilane_thread(void) { return 0; }

void anydsl_parallel_for(int threads, int low, int high, void *closure, void (*body)(void *, int, int)) {
    (void)threads;
    if (low < high) body(closure, low, high);
}
