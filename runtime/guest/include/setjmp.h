#pragma once
#include <bits/common.h>

__BEGIN_DECLS
/* Six vector registers and eight scalar ones, with room to align them to 64 bytes. */
typedef unsigned jmp_buf[120];

int setjmp(jmp_buf) __attribute__((__returns_twice__));
__NORETURN void longjmp(jmp_buf, int);
__END_DECLS
