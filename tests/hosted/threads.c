// More threads than the machine has, meeting at a mutex, a condition and a barrier.
#include <pthread.h>
#include <stdio.h>

enum { THREADS = 7 };
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;
static long turn = THREADS - 1, total;
static _Thread_local long own;

static void *work(void *argument) {
    own = (long)argument;
    for (int i = 0; i < 100; i++) pthread_mutex_lock(&mutex), total += own, pthread_mutex_unlock(&mutex);
    pthread_barrier_wait(&barrier);
    pthread_mutex_lock(&mutex);
    while (turn != own) pthread_cond_wait(&changed, &mutex);
    printf("%ld sees %ld\n", turn--, total);
    pthread_cond_broadcast(&changed), pthread_mutex_unlock(&mutex);
    return (void *)(own * own);
}

int main(void) {
    pthread_t threads[THREADS];
    pthread_barrier_init(&barrier, 0, THREADS);
    for (long i = 0; i < THREADS; i++) pthread_create(&threads[i], 0, work, (void *)i);
    long sum = 0;
    for (int i = 0; i < THREADS; i++) {
        void *result;
        pthread_join(threads[i], &result), sum += (long)result;
    }
    printf("%ld\n", sum);
}
