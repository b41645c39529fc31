// Parallel regions. One pool of threads serves the outermost; a region inside or beside it has one thread.
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "team.h"

enum { MOST_THREADS = 1024, MOST_ARGUMENTS = 128 };

typedef struct {
    void (*body)();
    int count;
    void *arguments[MOST_ARGUMENTS];
} Region;

static struct {
    // A region's number times 2 * MOST_THREADS, plus its team's size.
    int order;
    int is_taken, workers, unfinished;
    Region *region;
    Member *parent;
    Team team;
} pool;

static __thread Member *own;

static Member *new_member(Member *outer) {
    struct { Member member; Team team; } *both = calloc(1, sizeof *both);
    if (!both) abort();
    both->team.barrier.__size = 1;
    both->member = (Member){.outer = outer, .team = &both->team};
    return &both->member;
}

Member *__trilane_member(void) {
    if (!own) {
        const char *threads = getenv("OMP_NUM_THREADS"), *schedule = getenv("OMP_SCHEDULE") ?: "static", *comma = strchr(schedule, ',');
        own = new_member(NULL);
        own->threads = threads && atoi(threads) > 0 ? atoi(threads) : omp_get_num_procs();
        own->schedule.kind = strstr(schedule, "dynamic") ? omp_sched_dynamic : strstr(schedule, "guided") ? omp_sched_guided : omp_sched_static;
        own->schedule.chunk = comma ? atoi(comma + 1) : 0;
    }
    return own;
}

static void enter(Member *member, const Member *parent) {
    member->level = parent->level + 1, member->active_level = parent->active_level + (member->team->barrier.__size > 1);
    member->threads = parent->threads, member->schedule = parent->schedule;
    own = member;
}

// Every argument is as wide as a pointer, and a function ignores those that it does not have.
#pragma clang diagnostic ignored "-Wdeprecated-non-prototype"
#define FOUR(at) values[at], values[at + 1], values[at + 2], values[at + 3]
#define SIXTEEN(at) FOUR(at), FOUR(at + 4), FOUR(at + 8), FOUR(at + 12)
#define SIXTY_FOUR(at) SIXTEEN(at), SIXTEEN(at + 16), SIXTEEN(at + 32), SIXTEEN(at + 48)

static void run(const Region *region, int number) {
    void *const *values = region->arguments;
    if (region->count <= 4) region->body(&number, &number, FOUR(0));
    else if (region->count <= 16) region->body(&number, &number, SIXTEEN(0));
    else region->body(&number, &number, SIXTY_FOUR(0), SIXTY_FOUR(64));
}

static void take_part(int number) {
    Member member = {.outer = own, .team = &pool.team, .number = number};
    enter(&member, pool.parent);
    run(pool.region, number);
    own = member.outer;
}

static void *work(void *argument) {
    for (int number = (intptr_t)argument, order = 0;;) {
        await_change(&pool.order, order);
        order = LOAD(&pool.order);
        if (number >= (order & (2 * MOST_THREADS - 1))) continue;
        take_part(number);
        if (!__sync_sub_and_fetch(&pool.unfinished, 1)) __trilane_wake(&pool.unfinished);
    }
    return NULL;
}

// Gives the size of the largest team, up to `wanted`, that the pool can make.
static int hire(int wanted) {
    for (pthread_t thread; pool.workers + 1 < wanted; pool.workers++)
        if (pthread_create(&thread, NULL, work, (void *)(intptr_t)(pool.workers + 1))) return pool.workers + 1;
    return wanted;
}

void __kmpc_serialized_parallel(CALLER) {
    Member *parent = __trilane_member();
    parent->next_threads = 0;
    enter(new_member(parent), parent);
}

void __kmpc_end_serialized_parallel(CALLER) {
    Member *member = own;
    own = member->outer;
    free(member);
}

void __kmpc_fork_call(void *, int count, void (*body)(), ...) {
    if (count > MOST_ARGUMENTS) abort();
    Region region;
    region.body = body, region.count = count;
    va_list values;
    va_start(values, body);
    for (int index = 0; index < count; index++) region.arguments[index] = va_arg(values, void *);
    va_end(values);

    Member *parent = __trilane_member();
    int size = parent->next_threads ?: parent->threads;
    if (size <= 1 || parent->active_level || !__trilane_processors() || !try_acquire(&pool.is_taken)) {
        __kmpc_serialized_parallel(NULL, 0);
        run(&region, 0);
        return __kmpc_end_serialized_parallel(NULL, 0);
    }
    size = hire(size < MOST_THREADS ? size : MOST_THREADS), parent->next_threads = 0;
    pool.region = &region, pool.parent = parent, pool.unfinished = size - 1;
    pool.team = (Team){.barrier.__size = size};
    announce(&pool.order, (pool.order | (2 * MOST_THREADS - 1)) + 1u + size);
    take_part(0);
    await_value(&pool.unfinished, 0);
    release(&pool.is_taken);
}

int __kmpc_global_thread_num(void *) { return 0; }
void __kmpc_push_num_threads(CALLER, int count) { __trilane_member()->next_threads = count; }
void __kmpc_push_proc_bind(CALLER, int) {}

void omp_set_num_threads(int count) { __trilane_member()->threads = count > 0 ? count : 1; }
int omp_get_num_threads(void) { return __trilane_member()->team->barrier.__size; }
int omp_get_max_threads(void) { return __trilane_member()->threads; }
int omp_get_thread_num(void) { return __trilane_member()->number; }
int omp_get_num_procs(void) { return __trilane_processors() ?: 1; }
int omp_get_thread_limit(void) { return __trilane_processors() ? MOST_THREADS : 1; }
int omp_in_parallel(void) { return omp_get_active_level() > 0; }
int omp_get_level(void) { return __trilane_member()->level; }
int omp_get_active_level(void) { return __trilane_member()->active_level; }
void omp_set_schedule(omp_sched_t kind, int chunk) { __trilane_member()->schedule = (Schedule){kind & 7, chunk}; }
void omp_get_schedule(omp_sched_t *kind, int *chunk) { *kind = __trilane_member()->schedule.kind, *chunk = own->schedule.chunk; }
void omp_set_dynamic(int) {}
int omp_get_dynamic(void) { return 0; }
void omp_set_nested(int) {}
int omp_get_nested(void) { return 0; }
void omp_set_max_active_levels(int) {}
int omp_get_max_active_levels(void) { return 1; }
int omp_get_num_devices(void) { return 0; }
int omp_is_initial_device(void) { return 1; }
double omp_get_wtick(void) { return 1e-6; }

double omp_get_wtime(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + now.tv_nsec * 1e-9;
}
