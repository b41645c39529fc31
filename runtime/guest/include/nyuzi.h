/* Nyuzi's vector types, threads and cycle counter. */
#pragma once
#include <bits/common.h>
#include <nyuzi/builtins.h>
#include <nyuzi/types.h>

__BEGIN_DECLS
/* Calls body(closure, from, to) on ranges that cover low..high, on that many threads (0 is all). */
void anydsl_parallel_for(int __threads, int __low, int __high, void *__closure, void *__body);

/* How many hardware threads the machine has. */
int get_thread_count(void);

static __inline__ int get_current_thread_id(void) { return __builtin_nyuzi_read_control_reg(0); }
static __inline__ unsigned get_cycle_count(void) { return __builtin_nyuzi_read_control_reg(6); }

/* Makes every other thread enter `main` too. The first to return from it ends the program. */
static __inline__ void start_all_threads(void) {
    __sync_synchronize();
    __builtin_nyuzi_write_control_reg(21, -1);
}

/* The bounds of what `trilane run --region` measures. Hardware ignores them. */
static __inline__ void nyuzi_region_begin(void) { __sync_synchronize(); *(volatile int *)0xffff0320 = 1; }
static __inline__ void nyuzi_region_end(void) { __sync_synchronize(); *(volatile int *)0xffff0320 = 0; }

/* The same for a region that gets figures of its own. These may nest. */
static __inline__ void nyuzi_named_region_begin(const char *__name) { __sync_synchronize(); *(volatile int *)0xffff0340 = (__UINTPTR_TYPE__)__name; }
static __inline__ void nyuzi_named_region_end(const char *__name) { __sync_synchronize(); *(volatile int *)0xffff0344 = (__UINTPTR_TYPE__)__name; }
__END_DECLS
