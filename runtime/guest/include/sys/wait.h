#pragma once
#include <sys/types.h>

#define WIFEXITED(status) (((status) & 0x7f) == 0)
#define WEXITSTATUS(status) ((status) >> 8 & 0xff)

__BEGIN_DECLS
/* There are no children, so these fail. */
pid_t wait(int *);
pid_t waitpid(pid_t, int *, int);
__END_DECLS
