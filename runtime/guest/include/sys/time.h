#pragma once
#include <time.h>

__BEGIN_DECLS
struct timeval {
    time_t tv_sec;
    long tv_usec;
};

int gettimeofday(struct timeval *, void *);
__END_DECLS
