// Locks and barriers whose waiters sleep, for POSIX threads and for OpenMP.
#pragma once
#include <pthread.h>

#include "internal.h"

#define LOAD(word) __atomic_load_n(word, __ATOMIC_ACQUIRE)

enum { FREE, HELD, WANTED };

INLINE bool try_acquire(int *state) { return __sync_bool_compare_and_swap(state, FREE, HELD); }

INLINE void acquire(int *state) {
    if (try_acquire(state)) return;
    while (__atomic_exchange_n(state, WANTED, __ATOMIC_SEQ_CST) != FREE) __trilane_wait(state, WANTED);
}

INLINE void release(int *state) {
    if (__atomic_exchange_n(state, FREE, __ATOMIC_SEQ_CST) == WANTED) __trilane_wake(state);
}

INLINE void announce(int *word, int value) {
    __atomic_store_n(word, value, __ATOMIC_SEQ_CST);
    __trilane_wake(word);
}

INLINE void await_change(int *word, int value) {
    while (LOAD(word) == value) __trilane_wait(word, value);
}

INLINE void await_value(int *word, int wanted) {
    for (int seen; (seen = LOAD(word)) != wanted;) __trilane_wait(word, seen);
}

// Gives true to the last to arrive.
INLINE bool meet(pthread_barrier_t *barrier) {
    int round = LOAD(&barrier->__round);
    if (__sync_add_and_fetch(&barrier->__arrived, 1) < barrier->__size) return await_change(&barrier->__round, round), false;
    barrier->__arrived = 0;
    announce(&barrier->__round, round + 1u);
    return true;
}
