// What the library's files share. It reaches the machine only through the functions declared here,
// `sbrk` and `_Exit`.
#pragma once
#include <stddef.h>

#include "../builtins/bits.h"

enum { MAX_THREADS = 512 };

// Writes to standard output (1) or standard error (2), in one piece.
void __trilane_write(int stream, const char *bytes, size_t count);
// The next byte of standard input, or -1 at its end.
int __trilane_read(void);
// The calling thread's number, below MAX_THREADS.
unsigned __trilane_thread(void);
int64_t anydsl_get_micro_time(void);

// Prints `message` on standard error and aborts.
_Noreturn void __trilane_fail(const char *message);

typedef int Lock;

INLINE void lock(Lock *taken) {
    while (__atomic_exchange_n(taken, 1, __ATOMIC_ACQUIRE))
        while (__atomic_load_n(taken, __ATOMIC_RELAXED)) {}
}

INLINE void unlock(Lock *taken) {
    __sync_synchronize();
    __atomic_store_n(taken, 0, __ATOMIC_RELAXED);
}

INLINE bool is_digit(int c) { return c >= '0' && c <= '9'; }
INLINE bool is_space(int c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
INLINE int lower_case(int c) { return c >= 'A' && c <= 'Z' ? c + 32 : c; }

// What `c` counts in bases up to 36, or else 36.
INLINE int digit_value(int c) {
    if (is_digit(c)) return c - '0';
    return (c | 32) >= 'a' && (c | 32) <= 'z' ? (c | 32) - 'a' + 10 : 36;
}

// An unbuffered stream. Only standard input can be read.
struct __stream {
    int number, pushed_back;
    bool has_pushed_back, ended, failed;
};
