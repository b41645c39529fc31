#pragma once
#include <sys/types.h>

__BEGIN_DECLS
struct utimbuf {
    time_t actime, modtime;
};

/* It fails with ENOSYS. */
int utime(const char *, const struct utimbuf *);
__END_DECLS
