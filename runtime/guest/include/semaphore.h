#pragma once
#include <bits/common.h>

__BEGIN_DECLS
typedef struct { int __count; } sem_t;

int sem_init(sem_t *, int, unsigned);
int sem_destroy(sem_t *);
int sem_wait(sem_t *);
int sem_trywait(sem_t *);
int sem_post(sem_t *);
int sem_getvalue(sem_t *, int *);
__END_DECLS
