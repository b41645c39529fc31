#pragma once
#include <sys/types.h>
#include <time.h>

__BEGIN_DECLS
struct timezone {
    int tz_minuteswest, tz_dsttime;
};

int gettimeofday(struct timeval *, void *);
__END_DECLS

#define __TIMEVAL_SUM(left, right, result, sign) do {                                                       \
    long long __micro = ((left)->tv_sec sign (right)->tv_sec) * 1000000 + (left)->tv_usec sign (right)->tv_usec; \
    (result)->tv_sec = __micro / 1000000 - (__micro % 1000000 < 0);                                         \
    (result)->tv_usec = __micro - (result)->tv_sec * 1000000;                                               \
} while (0)
#define timeradd(left, right, result) __TIMEVAL_SUM(left, right, result, +)
#define timersub(left, right, result) __TIMEVAL_SUM(left, right, result, -)
