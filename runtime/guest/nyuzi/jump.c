// The part of `longjmp` that depends on the width of a pointer. The rest is in setjmp.s.
#include <setjmp.h>
#include <stdint.h>

_Noreturn void __trilane_jump(uint32_t buffer, int value);

void longjmp(jmp_buf buffer, int value) { __trilane_jump((uintptr_t)buffer, value ? value : 1); }
void _longjmp(jmp_buf buffer, int value) { longjmp(buffer, value); }
void __longjmp_chk(jmp_buf buffer, int value) { longjmp(buffer, value); }
