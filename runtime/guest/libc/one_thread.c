// What a machine with a single thread has in place of threads: the interpreter, and a whole program on a GPU.
#include <pthread.h>
#include <stdlib.h>

#include "internal.h"

#pragma clang diagnostic ignored "-Wc23-extensions"

unsigned __trilane_thread(void) { return 0; }

void anydsl_parallel_for(int threads, int low, int high, void *closure, void (*body)(void *, int, int)) {
    (void)threads;
    if (low < high) body(closure, low, high);
}

int __trilane_processors(void) { return 0; }
void __trilane_wake(int *) {}
int sched_yield(void) { return 0; }
pthread_t pthread_self(void) { return 1; }

void __trilane_wait(int *word, int value) {
    if (*word == value) __trilane_fail("deadlock: the only thread waits for another\n");
}

int pthread_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *) {
    __trilane_fail("pthread_create: threads are not supported on this target; nyuzi and x86 have them\n");
}

int pthread_join(pthread_t, void **) { __trilane_fail("pthread_join: there is no other thread\n"); }
int pthread_detach(pthread_t) { return 0; }
void pthread_exit(void *) { exit(0); }
