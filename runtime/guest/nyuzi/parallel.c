// Parallel loops on the hardware threads. A loop is cut into chunks, which threads claim by
// counting one word down. An idle thread suspends itself, and so takes no issue slots.
//
// A thread can miss a wake-up that comes just before it suspends. That costs no correctness, since
// the caller waits for chunks and not for threads, and little speed, since each claim wakes all.
#include "devices.h"

enum { CHUNKS_PER_THREAD = 4, ROLL_CALL_POLLS = 2000 };

typedef void Body(void *closure, int from, int to);

extern uint32_t __trilane_thread_entry;

// It changes only while no chunk is unfinished.
static struct {
    Body *body;
    void *closure;
    uint32_t low, chunks, length, longer_chunks;
} job;

static _Alignas(64) int unclaimed;
static _Alignas(64) int unfinished;
static int answered, busy;
static void (*volatile wait_idly)(int *word, int value);

static void wake_all(void) {
    __sync_synchronize();
    __builtin_nyuzi_write_control_reg(RESUME, -1);
}

static void run_chunks(void) {
    while (__atomic_load_n(&unclaimed, __ATOMIC_RELAXED) > 0) {
        int left = __sync_fetch_and_sub(&unclaimed, 1);
        if (left <= 0) return;
        if (left > 1) wake_all();
        uint32_t index = job.chunks - left;
        bool is_longer = index < job.longer_chunks;
        uint32_t from = job.low + index * job.length + (is_longer ? index : job.longer_chunks);
        job.body(job.closure, from, from + job.length + is_longer);
        __sync_synchronize();
        __sync_fetch_and_sub(&unfinished, 1);
    }
}

static void work(void) {
    __sync_fetch_and_add(&answered, 1);
    for (;;) {
        run_chunks();
        int left = __atomic_load_n(&unclaimed, __ATOMIC_RELAXED);
        if (!wait_idly) suspend();
        else if (left <= 0) wait_idly(&unclaimed, left);
    }
}

int get_thread_count(void) {
    static int count;
    uint32_t known = THREAD_COUNT;
    if (known != ABSENT) return known;
    if (count) return count;
    // Hardware does not tell, so call the roll. Threads that have started are not started again.
    __trilane_thread_entry = (uintptr_t)work;
    wake_all();
    for (int quiet = 0; quiet < ROLL_CALL_POLLS; quiet++) {
        int present = 1 + __atomic_load_n(&answered, __ATOMIC_RELAXED);
        if (present != count) count = present, quiet = 0;
    }
    return count;
}

int __trilane_processors(void) { return get_thread_count(); }

void __trilane_start_workers(void (*wait)(int *, int)) {
    if (wait) wait_idly = wait;
    if (__trilane_stack_top(get_thread_count()) < (int32_t)(uintptr_t)_end)
        __trilane_fail("the threads' stacks do not fit in memory\n");
    __trilane_thread_entry = (uintptr_t)work;
}

void anydsl_parallel_for(int threads, int low, int high, void *closure, void *body) {
    if (low >= high) return;
    // A loop inside another, or beside another, stays on its caller's thread.
    if (threads == 1 || __sync_lock_test_and_set(&busy, 1)) return ((Body *)body)(closure, low, high);
    uint32_t count = (uint32_t)high - low, machine = get_thread_count();
    __trilane_start_workers(NULL);
    uint32_t chunks = threads > 0 && (uint32_t)threads < machine ? (uint32_t)threads : CHUNKS_PER_THREAD * machine;
    if (chunks > count) chunks = count;
    job = (typeof(job)){body, closure, low, chunks, count / chunks, count % chunks};
    unfinished = chunks;
    __sync_synchronize();
    __sync_lock_test_and_set(&unclaimed, chunks);
    run_chunks();
    while (__atomic_load_n(&unfinished, __ATOMIC_RELAXED)) {}
    unlock(&busy);
}
