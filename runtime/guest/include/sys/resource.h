#pragma once
#include <sys/time.h>

#define RUSAGE_SELF 0

__BEGIN_DECLS
struct rusage {
    struct timeval ru_utime, ru_stime;
    long ru_maxrss, ru_ixrss, ru_idrss, ru_isrss, ru_minflt, ru_majflt, ru_nswap, ru_inblock, ru_oublock;
    long ru_msgsnd, ru_msgrcv, ru_nsignals, ru_nvcsw, ru_nivcsw;
};

/* Only `ru_utime` counts. */
int getrusage(int, struct rusage *);
__END_DECLS
