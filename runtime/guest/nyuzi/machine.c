// What the portable library asks of the machine: console, heap, clock and the end of the program.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "devices.h"

enum { CYCLES_PER_MICROSECOND = 50 };

int main(int, char **, char **);

// If this is not 0, it is the function that threads enter instead of `main`.
uint32_t __trilane_thread_entry;

int putchar(int byte) {
    while (!(CONSOLE_STATUS & CAN_SEND)) {}
    CONSOLE_OUTPUT = (uint8_t)byte;
    return (uint8_t)byte;
}

void __trilane_write(int stream, const char *bytes, size_t count) {
    static Lock console;
    bool apart = stream == STDERR_FILENO && ERROR_OUTPUT != ABSENT;
    lock(&console);
    for (uint32_t left = count; left; left--) {
        if (apart) ERROR_OUTPUT = (uint8_t)*bytes++;
        else putchar(*bytes++);
    }
    unlock(&console);
}

int __trilane_read(void) {
    if (THREAD_COUNT != ABSENT) return NEXT_INPUT_BYTE;
    // A serial line never ends, and the RTL's testbench has none.
    uint32_t status;
    while (!((status = CONSOLE_STATUS) & HAS_INPUT)) {}
    return status == ABSENT ? EOF : (uint8_t)CONSOLE_INPUT;
}

void __trilane_main_with_arguments(void) {
    uint32_t size = ARGUMENTS_SIZE, count = 0;
    if (size == ABSENT) size = 0;
    char *text = alloca(size);
    for (uint32_t at = 0; at < size; at++) count += !(text[at] = NEXT_ARGUMENT_BYTE);
    char **arguments = alloca((count + 1) * sizeof *arguments);
    for (uint32_t index = 0; index < count; index++)
        for (arguments[index] = text; *text++;) {}
    // The null that ends the arguments is also an empty environment.
    arguments[count] = NULL;
    exit(main(count, arguments, arguments + count));
}

unsigned __trilane_thread(void) { return get_current_thread_id(); }

void _Exit(int status) {
    __sync_synchronize();
    EXIT = status;
    for (;;) __builtin_nyuzi_write_control_reg(SUSPEND, -1);
}

void *sbrk(ptrdiff_t bytes) {
    static Lock guard;
    static uint32_t used;
    uint32_t threads = THREAD_COUNT, start = (uintptr_t)_end;
    int64_t limit = __trilane_stack_top(threads == ABSENT ? HARDWARE_THREADS : threads);
    lock(&guard);
    uint32_t end = start + used;
    bool fits = bytes >= -(int64_t)used && bytes <= limit - end;
    if (fits) used += bytes;
    unlock(&guard);
    if (fits) return (void *)(uintptr_t)end;
    errno = ENOMEM;
    return (void *)-1;
}

// The cycle counter has 32 bits, so this must be called every 85 seconds to notice each wrap.
int64_t anydsl_get_micro_time(void) {
    static Lock guard;
    static uint64_t total;
    lock(&guard);
    uint64_t cycles = total += get_cycle_count() - (uint32_t)total;
    unlock(&guard);
    return cycles / CYCLES_PER_MICROSECOND;
}
