// Barriers, critical sections, reductions, locks, and what only one member of a team does.
#include "team.h"

void __kmpc_barrier(CALLER) {
    pthread_barrier_t *barrier = &__trilane_member()->team->barrier;
    if (barrier->__size > 1) meet(barrier);
}

void __kmpc_flush(void *) { __sync_synchronize(); }
void __kmpc_critical(CALLER, int *name) { acquire(name); }
void __kmpc_critical_with_hint(CALLER, int *name, unsigned) { acquire(name); }
void __kmpc_end_critical(CALLER, int *name) { release(name); }
int __kmpc_master(CALLER) { return omp_get_thread_num() == 0; }
void __kmpc_end_master(CALLER) {}
int __kmpc_masked(CALLER, int chosen) { return omp_get_thread_num() == chosen; }
void __kmpc_end_masked(CALLER) {}
void __kmpc_end_single(CALLER) {}

int __kmpc_single(CALLER) {
    Member *member = __trilane_member();
    unsigned earlier = member->singles++;
    return __sync_bool_compare_and_swap(&member->team->singles, earlier, earlier + 1);
}

void __kmpc_copyprivate(CALLER, size_t, void *data, void (*copy)(void *to, void *from), int was_chosen) {
    Team *team = __trilane_member()->team;
    if (was_chosen) team->broadcast = data;
    __kmpc_barrier(NULL, 0);
    if (!was_chosen) copy(data, team->broadcast);
    __kmpc_barrier(NULL, 0);
}

// The answer 1 has each member add its own part in, while it holds the lock.
int __kmpc_reduce_nowait(CALLER, int, size_t, void *, void *, int *name) { return acquire(name), 1; }
int __kmpc_reduce(CALLER, int, size_t, void *, void *, int *name) { return acquire(name), 1; }
void __kmpc_end_reduce_nowait(CALLER, int *name) { release(name); }
void __kmpc_end_reduce(CALLER, int *name) { release(name), __kmpc_barrier(NULL, 0); }

void omp_init_lock(omp_lock_t *lock) { lock->__state = FREE; }
void omp_destroy_lock(omp_lock_t *) {}
void omp_set_lock(omp_lock_t *lock) { acquire(&lock->__state); }
void omp_unset_lock(omp_lock_t *lock) { release(&lock->__state); }
int omp_test_lock(omp_lock_t *lock) { return try_acquire(&lock->__state); }
void omp_init_nest_lock(omp_nest_lock_t *lock) { *lock = (omp_nest_lock_t){0}; }
void omp_destroy_nest_lock(omp_nest_lock_t *) {}

void omp_set_nest_lock(omp_nest_lock_t *lock) {
    if (lock->__owner != __trilane_member()) acquire(&lock->__state);
    lock->__owner = __trilane_member(), lock->__depth++;
}

int omp_test_nest_lock(omp_nest_lock_t *lock) {
    if (lock->__owner != __trilane_member() && !try_acquire(&lock->__state)) return 0;
    return lock->__owner = __trilane_member(), ++lock->__depth;
}

void omp_unset_nest_lock(omp_nest_lock_t *lock) {
    if (!--lock->__depth) lock->__owner = NULL, release(&lock->__state);
}
