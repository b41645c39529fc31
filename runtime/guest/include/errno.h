/* The numbers are Linux's, so that IR made there means the same here. */
#pragma once
#include <bits/common.h>

__BEGIN_DECLS
int *__errno_location(void) __attribute__((__const__));
__END_DECLS

#define errno (*__errno_location())

#define EPERM 1
#define ENOENT 2
#define EINTR 4
#define EIO 5
#define EBADF 9
#define EAGAIN 11
#define ENOMEM 12
#define EACCES 13
#define EEXIST 17
#define EINVAL 22
#define ENOSPC 28
#define ESPIPE 29
#define EDOM 33
#define ERANGE 34
#define ENOSYS 38
#define EOVERFLOW 75
#define EILSEQ 84
