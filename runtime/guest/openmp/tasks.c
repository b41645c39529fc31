// Tasks. Each runs at once on the thread that makes it, which OpenMP allows, and which meets every dependence.
#include <stdlib.h>

#include "team.h"

typedef struct Task {
    void *shared;
    int (*body)(int, struct Task *);
    int part;
    int (*destructor)(int, struct Task *);
} Task;

// It lies before its task, whose private variables may need this alignment.
typedef struct {
    _Alignas(64) int flags;
    // An untied task hands itself in again, from within, for each of its parts.
    int depth;
} Header;

enum { HAS_DESTRUCTOR = 8 };

INLINE Header *header_of(Task *task) { return (Header *)task - 1; }

Task *__kmpc_omp_task_alloc(CALLER, int flags, size_t bytes, size_t shared_bytes, int (*body)(int, Task *)) {
    bytes = (bytes + 63) & -64;
    Header *header = aligned_alloc(64, sizeof *header + bytes + ((shared_bytes + 63) & -64));
    if (!header) abort();
    *header = (Header){.flags = flags};
    Task *task = (Task *)(header + 1);
    task->shared = (char *)task + bytes, task->body = body, task->part = 0;
    return task;
}

void __kmpc_omp_task_begin_if0(CALLER, Task *task) { header_of(task)->depth++; }

void __kmpc_omp_task_complete_if0(CALLER, Task *task) {
    if (--header_of(task)->depth) return;
    if (header_of(task)->flags & HAS_DESTRUCTOR) task->destructor(0, task);
    free(header_of(task));
}

int __kmpc_omp_task(CALLER, Task *task) {
    __kmpc_omp_task_begin_if0(NULL, 0, task);
    task->body(0, task);
    return __kmpc_omp_task_complete_if0(NULL, 0, task), 0;
}

int __kmpc_omp_task_with_deps(CALLER, Task *task, int, void *, int, void *) { return __kmpc_omp_task(NULL, 0, task); }
void __kmpc_omp_wait_deps(CALLER, int, void *, int, void *) {}
void __kmpc_omp_taskwait_deps_51(CALLER, int, void *, int, void *, int) {}
int __kmpc_omp_taskwait(CALLER) { return 0; }
int __kmpc_omp_taskyield(CALLER, int) { return 0; }
void __kmpc_taskgroup(CALLER) {}
void __kmpc_end_taskgroup(CALLER) {}
