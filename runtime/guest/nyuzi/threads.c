// POSIX threads on the hardware threads, which are called processors here.
//
// A new thread goes to the processor with the fewest, and stays there. Those of one processor form a
// ring, and take turns whenever one waits. A processor whose threads all wait suspends itself. A
// wake-up that comes just before that is lost, so whoever wakes it goes on until it has stirred.
#include <errno.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include "../libc/waiting.h"
#include "devices.h"

enum { RUNNING, DETACHED, ENDED };
// Words of a context; see setjmp.s.
enum { STACK_POINTER = 6, RETURN_ADDRESS = 7 };

typedef struct Thread {
    jmp_buf context;
    struct Thread *next;
    // It cannot run while this word, if it has one, holds this value.
    int *word, value;
    int state, number;
    uint32_t stack_limit;
    void *(*start)(void *), *datum, *stack;
} Thread;

typedef struct {
    // Odd while it sleeps. The filter then has the bit of each word that its threads wait for.
    _Alignas(64) int naps;
    uint32_t filter;
    int load;
    Thread *arrivals, *current, *ended;
    // What it ran before there were threads.
    Thread first;
} Processor;

void __trilane_switch(uint32_t from, uint32_t to);
void __trilane_destroy_keys(void);
void __trilane_destroy_objects(unsigned thread);
void __trilane_free_thread_locals(unsigned thread);

static Processor *volatile processors;
static int processor_count, living;
static bool numbers_in_use[MAX_THREADS];
static Lock guard;

INLINE uint32_t bit_of(int *word) { return 1u << (uint32_t)(uintptr_t)word * 0x9e3779b1u / (1u << 27); }
INLINE Processor *own_processor(void) { return &processors[get_current_thread_id()]; }

INLINE void resume(int id) {
    bool is_near = id / HARDWARE_THREADS == get_current_thread_id() / HARDWARE_THREADS;
    __builtin_nyuzi_write_control_reg(RESUME, is_near ? 1u << id % HARDWARE_THREADS : -1);
}

static void rouse(int id) {
    int *naps = &processors[id].naps, seen = LOAD(naps);
    while (seen % 2 && LOAD(naps) == seen) resume(id);
}

void __trilane_wake(int *word) {
    __sync_synchronize();
    Processor *all = processors;
    // All get their call before any is waited for.
    for (int pass = 0; all && pass < 2; pass++)
        for (int id = 0; id < processor_count; id++)
            if (LOAD(&all[id].naps) % 2 && LOAD(&all[id].filter) & bit_of(word)) pass ? rouse(id) : resume(id);
}

// A thread cannot free the stack that it is on, so the next one does.
static void bury(Processor *own) {
    Thread *ended = own->ended;
    if (!ended) return;
    own->ended = NULL;
    free(ended->stack);
    lock(&guard);
    own->load--, numbers_in_use[ended->number] = false;
    unlock(&guard);
    if (__atomic_exchange_n(&ended->state, ENDED, __ATOMIC_SEQ_CST) == DETACHED) free(ended);
    else __trilane_wake(&ended->state);
    if (!__sync_sub_and_fetch(&living, 1)) __trilane_wake(&living);
}

static void switch_to(Processor *own, Thread *next) {
    Thread *self = own->current;
    int id = own - processors;
    own->current = next, __trilane_thread_offsets[id] = next->number - id;
    STACK_LIMIT = 0;
    __trilane_switch((uintptr_t)self->context, (uintptr_t)next->context);
    STACK_LIMIT = self->stack_limit;
    bury(own);
}

// The next thread that can run, with the current one last; or else null, and the filter is set.
static Thread *next_ready(Processor *own) {
    Thread *self = own->current, *thread = self;
    if (LOAD(&own->arrivals)) {
        lock(&guard);
        while ((thread = own->arrivals)) own->arrivals = thread->next, thread->next = self->next, self->next = thread;
        unlock(&guard);
        thread = self;
    }
    uint32_t filter = 0;
    do {
        thread = thread->next;
        if (!thread->word || LOAD(thread->word) != thread->value) return thread;
        filter |= bit_of(thread->word);
    } while (thread != self);
    return own->filter = filter, NULL;
}

static void give_way(Processor *own) {
    if (own->naps % 2) own->naps++;
    Thread *next = next_ready(own);
    if (!next) {
        __sync_fetch_and_add(&own->naps, 1);
        if (!(next = next_ready(own))) suspend();
        __sync_fetch_and_add(&own->naps, 1);
    }
    if (next && next != own->current) switch_to(own, next);
}

void __trilane_wait(int *word, int value) {
    if (!processors) return;
    Processor *own = own_processor();
    Thread *self = own->current;
    self->word = word, self->value = value;
    do give_way(own);
    while (LOAD(word) == value);
    self->word = NULL;
}

int sched_yield(void) {
    if (processors) give_way(own_processor());
    return 0;
}

static bool set_up(void) {
    int count = processor_count = get_thread_count();
    Processor *all = aligned_alloc(64, count * sizeof *all);
    if (!all) return false;
    memset(all, 0, count * sizeof *all);
    for (int id = 0; id < count; id++) {
        Thread *first = all[id].current = &all[id].first;
        first->next = first, first->number = id, first->stack_limit = __trilane_stack_top(id + 1);
        all[id].load = id == 0 || id == get_current_thread_id();
        all[id].naps = !all[id].load;
    }
    __trilane_is_threaded = true;
    __sync_synchronize();
    processors = all;
    __trilane_start_workers(__trilane_wait);
    return true;
}

static void begin(void) {
    Processor *own = own_processor();
    Thread *self = own->current;
    STACK_LIMIT = self->stack_limit;
    bury(own);
    pthread_exit(self->start(self->datum));
}

// Cores fill evenly, and the first thread's processor comes last.
static int least_loaded(void) {
    uint32_t each = THREADS_PER_CORE;
    if (each == ABSENT) each = processor_count;
    int best = -1;
    for (uint32_t within = 0; within < each; within++)
        for (int id = within ?: each; id < processor_count; id += each)
            if (best < 0 || processors[id].load < processors[best].load) best = id;
    return best < 0 || processors[0].load <= processors[best].load ? 0 : best;
}

// By default a stack is as large as the first thread's, or as memory allows.
static void *allocate_stack(size_t *bytes) {
    if (*bytes) return malloc(*bytes += 4096);
    void *stack;
    for (*bytes = __trilane_stack_top(0) - __trilane_stack_top(1); !(stack = malloc(*bytes)) && *bytes > 32768;) *bytes /= 2;
    return stack;
}

int pthread_create(pthread_t *handle, const pthread_attr_t *how, void *(*start)(void *), void *argument) {
    size_t bytes = how ? how->__stack_bytes : 0;
    Thread *thread = calloc(1, sizeof *thread);
    char *stack = allocate_stack(&bytes);
    lock(&guard);
    int number = thread && stack && (processors || set_up()) ? processor_count : MAX_THREADS;
    while (number < MAX_THREADS && numbers_in_use[number]) number++;
    if (number == MAX_THREADS) return unlock(&guard), free(thread), free(stack), EAGAIN;
    numbers_in_use[number] = true;
    thread->start = start, thread->datum = argument, thread->number = number;
    thread->stack = stack, thread->stack_limit = (uintptr_t)stack, thread->state = how && how->__is_detached ? DETACHED : RUNNING;
    __trilane_switch((uintptr_t)thread->context, (uintptr_t)thread->context);
    // The stacks start in different cache sets.
    thread->context[STACK_POINTER] = ((uintptr_t)stack + bytes - number * 0x440 % 4096 % (bytes / 2)) & -64;
    thread->context[RETURN_ADDRESS] = (uintptr_t)begin;
    *handle = (uintptr_t)thread;
    __sync_fetch_and_add(&living, 1);
    int id = least_loaded();
    processors[id].load++, thread->next = processors[id].arrivals, processors[id].arrivals = thread;
    unlock(&guard);
    __sync_synchronize();
    rouse(id);
    return 0;
}

// A processor's first thread is known by its number, so that its name is the same before there are others.
pthread_t pthread_self(void) {
    Processor *own = processors ? own_processor() : NULL;
    return own && own->current != &own->first ? (uintptr_t)own->current : 1u + get_current_thread_id();
}

void pthread_exit(void *result) {
    __trilane_destroy_objects(__trilane_thread());
    __trilane_destroy_keys();
    if (pthread_self() <= MOST_HARDWARE_THREADS) await_value(&living, 0), exit(0);
    Processor *own = own_processor();
    Thread *self = own->current, *before = self;
    __trilane_free_thread_locals(self->number);
    while (before->next != self) before = before->next;
    self->datum = result, before->next = self->next, own->ended = self;
    switch_to(own, self->next);
    __builtin_unreachable();
}

int pthread_join(pthread_t handle, void **result) {
    if (handle == pthread_self()) return EDEADLK;
    Thread *thread = (Thread *)handle;
    if (handle <= MOST_HARDWARE_THREADS || LOAD(&thread->state) == DETACHED) return EINVAL;
    await_value(&thread->state, ENDED);
    if (result) *result = thread->datum;
    return free(thread), 0;
}

int pthread_detach(pthread_t handle) {
    Thread *thread = (Thread *)handle;
    if (handle > MOST_HARDWARE_THREADS && __atomic_exchange_n(&thread->state, DETACHED, __ATOMIC_SEQ_CST) == ENDED) free(thread);
    return 0;
}
