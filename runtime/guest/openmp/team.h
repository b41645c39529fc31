// What the parts of OpenMP's runtime share. Its interface is the one that clang's code calls.
#pragma once
#include "../libc/waiting.h"
#include "omp.h"

#pragma clang diagnostic ignored "-Wc23-extensions"

// The first two parameters of most calls: a place in the source, and a thread's number.
#define CALLER void *, int

// The counts only grow, and each member knows how far its own constructs have taken them. So nothing
// is reset, and a member may be any number of `nowait` constructs ahead.
typedef struct {
    pthread_barrier_t barrier;
    int guard, singles, ordered_turn;
    uint64_t iterations;
    void *broadcast;
} Team;

typedef struct {
    omp_sched_t kind;
    int chunk;
} Schedule;

// A loop whose iterations are handed out as it goes.
typedef struct {
    omp_sched_t kind;
    uint64_t first, trips, chunk, next;
    unsigned turn, turns_before;
} Loop;

typedef struct Member {
    struct Member *outer;
    Team *team;
    int number, level, active_level;
    // The size of the teams that it starts, and of the next one.
    int threads, next_threads;
    Schedule schedule;
    int singles;
    unsigned ordered_turns;
    uint64_t iterations;
    Loop loop;
} Member;

// The calling thread, in its innermost team.
Member *__trilane_member(void);
