// Shares out the iterations of loops. Clang has made each count upwards in steps of 1.
#include "team.h"

// The kinds of schedule, less ORDERED for a loop that is, and without their modifiers.
enum { STATIC_CHUNKS = 33, STATIC, DYNAMIC, GUIDED, RUNTIME, AUTO, STATIC_SIMD = 45, GUIDED_SIMD, RUNTIME_SIMD };
enum { ORDERED = 32, KIND_MASK = 0xffff };

#define STATIC_INIT(suffix, Unsigned)                                                                        \
    void __kmpc_for_static_init_##suffix(CALLER, int kind, int *is_last, Unsigned *lower, Unsigned *upper,   \
                                         Unsigned *stride, Unsigned, Unsigned chunk) {                       \
        Member *member = __trilane_member();                                                                 \
        Unsigned size = member->team->barrier.__size, number = member->number, trips = *upper - *lower + 1;  \
        if ((kind &= KIND_MASK) == STATIC_CHUNKS || kind == STATIC_SIMD) {                                   \
            chunk = chunk > trips ? trips : chunk ?: 1;                                                      \
            *is_last = trips && number == (trips - 1) / chunk % size;                                        \
            *lower += number * chunk, *upper = *lower + chunk - 1, *stride = size * chunk;                   \
            return;                                                                                          \
        }                                                                                                    \
        Unsigned each = trips / size, longer = trips - each * size;                                          \
        *is_last = number == (each ? size : longer) - 1;                                                     \
        *lower += number * each + (number < longer ? number : longer);                                       \
        *upper = *lower + each - (number >= longer), *stride = trips;                                        \
    }

static void begin(int kind, uint64_t first, uint64_t trips, int64_t chunk) {
    Member *member = __trilane_member();
    unsigned size = member->team->barrier.__size, turns = member->ordered_turns;
    if ((kind &= KIND_MASK) >= ORDERED + STATIC_CHUNKS) kind -= ORDERED, member->ordered_turns += trips;
    omp_sched_t chosen = kind == DYNAMIC ? omp_sched_dynamic : kind == GUIDED || kind == GUIDED_SIMD ? omp_sched_guided : omp_sched_static;
    if (kind == RUNTIME || kind == RUNTIME_SIMD) chosen = member->schedule.kind, chunk = member->schedule.chunk;
    if (chosen == omp_sched_auto) chosen = omp_sched_static;
    if (kind == STATIC || kind == AUTO || chunk < 1) chunk = chosen == omp_sched_static ? (trips + size - 1) / size : 1;
    member->loop = (Loop){chosen, first, trips, chunk, member->number * chunk, .turns_before = turns};
}

// Gives how many iterations the caller gets, and the first of them.
static uint64_t claim(uint64_t *first, int *is_last) {
    Member *member = __trilane_member();
    Team *team = member->team;
    Loop *loop = &member->loop;
    bool is_shared = loop->kind != omp_sched_static;
    if (is_shared) acquire(&team->guard), loop->next = team->iterations - member->iterations;
    uint64_t start = loop->next, left = start < loop->trips ? loop->trips - start : 0, count = loop->chunk;
    if (loop->kind == omp_sched_guided) {
        uint64_t share = left / (2u * team->barrier.__size);
        if (share > count) count = share;
    }
    if (count > left) count = left;
    if (is_shared) team->iterations += count, release(&team->guard);
    else loop->next += team->barrier.__size * loop->chunk;
    if (!count && is_shared) member->iterations += loop->trips;
    if (count) *is_last = count == left;
    *first = loop->first + start, loop->turn = loop->turns_before + start;
    return count;
}

#define LOOPS(suffix, Type, Unsigned, Signed)                                                           \
    STATIC_INIT(suffix, Unsigned)                                                                       \
    void __kmpc_dispatch_init_##suffix(CALLER, int kind, Type lower, Type upper, Signed, Signed chunk) { \
        begin(kind, lower, upper < lower ? 0 : (uint64_t)upper - lower + 1, chunk);                     \
    }                                                                                                   \
    int __kmpc_dispatch_next_##suffix(CALLER, int *is_last, Type *lower, Type *upper, Signed *stride) { \
        uint64_t first, count = claim(&first, is_last);                                                 \
        if (count) *lower = first, *upper = first + count - 1, *stride = 1;                             \
        return count != 0;                                                                              \
    }                                                                                                   \
    void __kmpc_dispatch_fini_##suffix(CALLER) { end_iteration(); }

void __kmpc_ordered(CALLER) {
    Member *member = __trilane_member();
    await_value(&member->team->ordered_turn, member->loop.turn);
}

void __kmpc_end_ordered(CALLER) {}

// Only an ordered loop tells of this.
static void end_iteration(void) {
    Member *member = __trilane_member();
    __kmpc_ordered(NULL, 0);
    announce(&member->team->ordered_turn, ++member->loop.turn);
}

LOOPS(4, int32_t, uint32_t, int32_t)
LOOPS(4u, uint32_t, uint32_t, int32_t)
LOOPS(8, int64_t, uint64_t, int64_t)
LOOPS(8u, uint64_t, uint64_t, int64_t)

void __kmpc_for_static_fini(CALLER) {}
void __kmpc_dispatch_deinit(CALLER) {}
