// What the library's files share. It reaches the machine only through the functions declared here,
// `sbrk` and `_Exit`.
#pragma once
#include <stddef.h>
#include <sys/types.h>

#include "../builtins/bits.h"

enum { MAX_THREADS = 1024 };

// Writes to standard output (1) or standard error (2), in one piece.
void __trilane_write(int stream, const char *bytes, size_t count);
// The next byte of standard input, or -1 at its end.
int __trilane_read(void);
// The calling thread's number, below MAX_THREADS.
unsigned __trilane_thread(void);
int64_t anydsl_get_micro_time(void);

// Asks the machine for a file or for memory, and gives the result or minus an error's number. The
// calls are those of `Call` in runtime/src/system/mod.rs.
enum { OPEN, CLOSE, READ, WRITE, SEEK, TRUNCATE, STATUS, REMOVE, RENAME, MAKE_FOLDER, LIST, TEMPORARY, GET_FOLDER, SET_FOLDER, MORE_MEMORY };
int64_t __trilane_system(int call, int64_t first, int64_t second, int64_t third);

// That result, or else -1 with `errno` set.
long __trilane_result(int64_t result);

// How many threads run at once, or 0 if none can be started.
int __trilane_processors(void);

// Returns at once unless `*word` is `value`, and else perhaps not before `__trilane_wake` names it.
void __trilane_wait(int *word, int value);
void __trilane_wake(int *word);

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

// Whether the program has started a thread.
extern bool __trilane_is_threaded;

// Only a file has the two functions. It buffers what it reads, and nothing that it writes.
struct __stream {
    int number, pushed_back;
    bool has_pushed_back, ended, failed;
    size_t (*get)(struct __stream *, char *to, size_t count);
    size_t (*put)(struct __stream *, const char *from, size_t count);
    uint8_t *buffer;
    uint32_t next, filled;
    Lock guard;
};

// What streams call in place of POSIX's names, which a program in standard C may use for its own ends.
int __trilane_close_file(int);
ssize_t __trilane_read_file(int, void *, size_t), __trilane_write_file(int, const void *, size_t);
off_t __trilane_seek_file(int, off_t, int);
