// What POSIX threads synchronise with. Starting and ending them is the machine's part.
#include <errno.h>
#include <semaphore.h>

#include "waiting.h"

#pragma clang diagnostic ignored "-Wc23-extensions"

enum { KEYS = 128, DESTRUCTOR_ROUNDS = 4, WRITER = -1 };

int pthread_equal(pthread_t one, pthread_t other) { return one == other; }
int pthread_attr_init(pthread_attr_t *how) { return *how = (pthread_attr_t){0}, 0; }
int pthread_attr_destroy(pthread_attr_t *) { return 0; }
int pthread_attr_setdetachstate(pthread_attr_t *how, int state) { return how->__is_detached = state, 0; }
int pthread_attr_setscope(pthread_attr_t *, int scope) { return scope == PTHREAD_SCOPE_SYSTEM ? 0 : ENOTSUP; }
int pthread_attr_setstacksize(pthread_attr_t *how, size_t bytes) { return how->__stack_bytes = bytes, 0; }

int pthread_once(pthread_once_t *state, void (*function)(void)) {
    enum { UNTRIED, RUNNING, DONE };
    if (LOAD(state) == UNTRIED && __sync_bool_compare_and_swap(state, UNTRIED, RUNNING)) function(), announce(state, DONE);
    return await_value(state, DONE), 0;
}

static int key_count;
static void (*destructors[KEYS])(void *);
static __thread const void *values[KEYS];

int pthread_key_create(pthread_key_t *key, void (*destructor)(void *)) {
    return (*key = __sync_fetch_and_add(&key_count, 1)) < KEYS ? (destructors[*key] = destructor, 0) : EAGAIN;
}

int pthread_key_delete(pthread_key_t key) { return destructors[key] = NULL, 0; }
void *pthread_getspecific(pthread_key_t key) { return (void *)values[key]; }
int pthread_setspecific(pthread_key_t key, const void *value) { return values[key] = value, 0; }

void __trilane_destroy_keys(void) {
    for (int round = 0; round < DESTRUCTOR_ROUNDS; round++)
        for (int key = 0; key < key_count && key < KEYS; key++) {
            void *value = pthread_getspecific(key);
            if (value && destructors[key]) pthread_setspecific(key, NULL), destructors[key](value);
        }
}

int pthread_mutexattr_init(pthread_mutexattr_t *kind) { return *kind = PTHREAD_MUTEX_DEFAULT, 0; }
int pthread_mutexattr_destroy(pthread_mutexattr_t *) { return 0; }
int pthread_mutexattr_settype(pthread_mutexattr_t *kind, int type) { return *kind = type, 0; }
int pthread_mutex_init(pthread_mutex_t *mutex, const pthread_mutexattr_t *kind) { return *mutex = (pthread_mutex_t){.__kind = kind ? *kind : 0}, 0; }
int pthread_mutex_destroy(pthread_mutex_t *mutex) { return mutex->__state ? EBUSY : 0; }

INLINE int owner(void) { return __trilane_thread() + 1; }

INLINE int take(pthread_mutex_t *mutex, bool waits) {
    if (mutex->__kind && mutex->__owner == owner())
        return mutex->__kind == PTHREAD_MUTEX_RECURSIVE ? (mutex->__depth++, 0) : waits ? EDEADLK : EBUSY;
    if (waits) acquire(&mutex->__state);
    else if (!try_acquire(&mutex->__state)) return EBUSY;
    if (mutex->__kind) mutex->__owner = owner();
    return 0;
}

int pthread_mutex_lock(pthread_mutex_t *mutex) { return take(mutex, true); }
int pthread_mutex_trylock(pthread_mutex_t *mutex) { return take(mutex, false); }

int pthread_mutex_unlock(pthread_mutex_t *mutex) {
    if (mutex->__kind) {
        if (mutex->__owner != owner()) return EPERM;
        if (mutex->__depth) return mutex->__depth--, 0;
        mutex->__owner = 0;
    }
    return release(&mutex->__state), 0;
}

// A signal wakes every waiter, which POSIX allows.
int pthread_cond_init(pthread_cond_t *condition, const pthread_condattr_t *) { return condition->__signals = 0; }
int pthread_cond_destroy(pthread_cond_t *) { return 0; }
int pthread_cond_signal(pthread_cond_t *condition) { return pthread_cond_broadcast(condition); }

int pthread_cond_broadcast(pthread_cond_t *condition) {
    __sync_fetch_and_add(&condition->__signals, 1);
    return __trilane_wake(&condition->__signals), 0;
}

int pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex) {
    int seen = LOAD(&condition->__signals);
    pthread_mutex_unlock(mutex);
    await_change(&condition->__signals, seen);
    return pthread_mutex_lock(mutex);
}

int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex, const struct timespec *end) {
    int seen = LOAD(&condition->__signals);
    int64_t last = end->tv_sec * 1000000 + (end->tv_nsec + 999) / 1000;
    pthread_mutex_unlock(mutex);
    while (LOAD(&condition->__signals) == seen && anydsl_get_micro_time() < last) sched_yield();
    pthread_mutex_lock(mutex);
    return LOAD(&condition->__signals) == seen ? ETIMEDOUT : 0;
}

int pthread_barrier_init(pthread_barrier_t *barrier, const pthread_barrierattr_t *, unsigned size) {
    return *barrier = (pthread_barrier_t){.__size = size}, size ? 0 : EINVAL;
}

int pthread_barrier_destroy(pthread_barrier_t *) { return 0; }
int pthread_barrier_wait(pthread_barrier_t *barrier) { return meet(barrier) ? PTHREAD_BARRIER_SERIAL_THREAD : 0; }

// Adds `step` to a count, once that is from `least` to `most`. Gives false if it would have to wait and may not.
static bool change(int *count, int least, int most, int step, bool waits) {
    for (;;) {
        int seen = LOAD(count);
        if (seen >= least && seen <= most) {
            if (__sync_bool_compare_and_swap(count, seen, seen + step)) return true;
        } else if (waits) {
            __trilane_wait(count, seen);
        } else {
            return false;
        }
    }
}

int pthread_rwlock_init(pthread_rwlock_t *lock, const pthread_rwlockattr_t *) { return lock->__holders = 0; }
int pthread_rwlock_destroy(pthread_rwlock_t *) { return 0; }
int pthread_rwlock_rdlock(pthread_rwlock_t *lock) { return !change(&lock->__holders, 0, INT32_MAX, 1, true); }
int pthread_rwlock_wrlock(pthread_rwlock_t *lock) { return !change(&lock->__holders, 0, 0, WRITER, true); }
int pthread_rwlock_tryrdlock(pthread_rwlock_t *lock) { return change(&lock->__holders, 0, INT32_MAX, 1, false) ? 0 : EBUSY; }
int pthread_rwlock_trywrlock(pthread_rwlock_t *lock) { return change(&lock->__holders, 0, 0, WRITER, false) ? 0 : EBUSY; }

int pthread_rwlock_unlock(pthread_rwlock_t *lock) {
    if (!__sync_sub_and_fetch(&lock->__holders, LOAD(&lock->__holders) == WRITER ? WRITER : 1)) __trilane_wake(&lock->__holders);
    return 0;
}

// Spinning would keep out a holder that shares the hardware thread.
int pthread_spin_init(pthread_spinlock_t *state, int) { return *state = FREE; }
int pthread_spin_destroy(pthread_spinlock_t *) { return 0; }
int pthread_spin_lock(pthread_spinlock_t *state) { return acquire(state), 0; }
int pthread_spin_trylock(pthread_spinlock_t *state) { return try_acquire(state) ? 0 : EBUSY; }
int pthread_spin_unlock(pthread_spinlock_t *state) { return release(state), 0; }

int sem_init(sem_t *semaphore, int, unsigned count) { return semaphore->__count = count, 0; }
int sem_destroy(sem_t *) { return 0; }
int sem_wait(sem_t *semaphore) { return !change(&semaphore->__count, 1, INT32_MAX, -1, true); }
int sem_trywait(sem_t *semaphore) { return change(&semaphore->__count, 1, INT32_MAX, -1, false) ? 0 : (errno = EAGAIN, -1); }
int sem_getvalue(sem_t *semaphore, int *count) { return *count = LOAD(&semaphore->__count), 0; }

int sem_post(sem_t *semaphore) {
    __sync_fetch_and_add(&semaphore->__count, 1);
    return __trilane_wake(&semaphore->__count), 0;
}
