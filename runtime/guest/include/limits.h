/* Clang's own header, and POSIX's limits. */
#pragma once
#include_next <limits.h>

#ifndef __STRICT_ANSI__
#define PATH_MAX 4096
#define NAME_MAX 255
#define SSIZE_MAX __PTRDIFF_MAX__
#define PTHREAD_STACK_MIN 16384
#endif
