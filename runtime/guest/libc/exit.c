// The ways in which a program ends.
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

typedef struct Handler {
    struct Handler *earlier;
    void (*function)(void *);
    void *argument;
    unsigned thread;
} Handler;

enum { SIGNALS = 32 };

static Handler *latest, *latest_of_threads;
static Lock guard;
// Going through a pointer keeps the list out of programs that register nothing.
static void (*before_exit)(void);
static void (*signal_handlers[SIGNALS])(int);

void *__dso_handle;

static void run_handlers(void) {
    for (;;) {
        lock(&guard);
        Handler **list = latest_of_threads ? &latest_of_threads : &latest, *handler = *list;
        if (handler) *list = handler->earlier;
        unlock(&guard);
        if (!handler) return;
        handler->function(handler->argument);
    }
}

static int add_handler(Handler **list, void (*function)(void *), void *argument) {
    Handler *handler = malloc(sizeof *handler);
    if (!handler) return -1;
    lock(&guard);
    *handler = (Handler){*list, function, argument, __trilane_thread()};
    *list = handler;
    before_exit = run_handlers;
    unlock(&guard);
    return 0;
}

int __cxa_atexit(void (*function)(void *), void *argument, void *library) {
    (void)library;
    return add_handler(&latest, function, argument);
}

// The objects of the threads that are left when the program ends go before the static ones.
int __cxa_thread_atexit(void (*function)(void *), void *argument, void *library) {
    (void)library;
    return add_handler(&latest_of_threads, function, argument);
}

void __trilane_destroy_objects(unsigned thread) {
    for (;;) {
        lock(&guard);
        Handler **link = &latest_of_threads;
        while (*link && (*link)->thread != thread) link = &(*link)->earlier;
        Handler *handler = *link;
        if (handler) *link = handler->earlier;
        unlock(&guard);
        if (!handler) return;
        handler->function(handler->argument);
        free(handler);
    }
}

static void call_plain(void *function) { ((void (*)(void))function)(); }

int atexit(void (*function)(void)) { return __cxa_atexit(call_plain, function, NULL); }

void exit(int status) {
    void (*run)(void) = *(void (*volatile *)(void)) & before_exit;
    if (run) run();
    _Exit(status);
}

void _exit(int status) { _Exit(status); }

void (*signal(int number, void (*handler)(int)))(int) {
    if (number <= 0 || number >= SIGNALS) return errno = EINVAL, SIG_ERR;
    void (*before)(int) = signal_handlers[number];
    signal_handlers[number] = handler;
    return before;
}

int raise(int number) {
    if (number <= 0 || number >= SIGNALS) return errno = EINVAL, -1;
    void (*handler)(int) = signal_handlers[number];
    if (handler == SIG_DFL) __builtin_trap();
    if (handler != SIG_IGN) handler(number);
    return 0;
}

__attribute__((noinline)) void abort(void) {
    if (signal_handlers[SIGABRT] != SIG_DFL) raise(SIGABRT);
    __builtin_trap();
}

void __trilane_fail(const char *message) {
    __trilane_write(2, message, strlen(message));
    abort();
}

void __assert_fail(const char *condition, const char *file, unsigned line, const char *function) {
    // The first thread ends the program, which must not cut another's message short.
    static Lock failing;
    if (signal_handlers[SIGABRT] == SIG_DFL) lock(&failing);
    fprintf(stderr, "%s:%u: %s: assertion `%s` failed\n", file, line, function, condition);
    abort();
}

// It has the bytes that end a string or a line, so an overflowing one cannot restore it.
_Alignas(8) const uint32_t __stack_chk_guard[2] = {0xff0d0a00, 0xff0d0a00};

void __stack_chk_fail(void) { __trilane_fail("a buffer on the stack overflowed\n"); }
