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

int16_t __trilane_thread_offsets[MOST_HARDWARE_THREADS];

INLINE int send(int byte) {
    while (!(CONSOLE_STATUS & CAN_SEND)) {}
    CONSOLE_OUTPUT = (uint8_t)byte;
    return (uint8_t)byte;
}

int putchar(int byte) { return RARELY(stdout->put) ? fputc(byte, stdout) : send(byte); }

void __trilane_write(int stream, const char *bytes, size_t count) {
    static Lock console;
    bool apart = stream == STDERR_FILENO && ERROR_OUTPUT != ABSENT;
    lock(&console);
    for (uint32_t left = count; left; left--) {
        if (apart) ERROR_OUTPUT = (uint8_t)*bytes++;
        else send(*bytes++);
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

unsigned __trilane_thread(void) {
    int own = get_current_thread_id();
    return own + __trilane_thread_offsets[own];
}

int64_t __trilane_system(int call, int64_t first, int64_t second, int64_t third) {
    if (SERVICE == ABSENT) return -ENOSYS;
    volatile int64_t request[] = {call, first, second, third};
    __sync_synchronize();
    SERVICE = (uintptr_t)request;
    __sync_synchronize();
    return request[0];
}

void _Exit(int status) {
    __sync_synchronize();
    EXIT = status;
    for (;;) __builtin_nyuzi_write_control_reg(SUSPEND, -1);
}

// The heap starts between the program and the stacks, and goes on wherever the simulator finds more.
void *sbrk(ptrdiff_t bytes) {
    static Lock guard;
    static uint32_t start, end, limit;
    lock(&guard);
    if (!start) {
        uint32_t threads = THREAD_COUNT;
        int32_t stacks = __trilane_stack_top(threads == ABSENT ? HARDWARE_THREADS : threads);
        start = end = (uintptr_t)_end;
        limit = stacks > (int32_t)end ? (uint32_t)stacks : end;
    }
    if (bytes > (int64_t)(limit - end)) {
        int64_t size, more = __trilane_system(MORE_MEMORY, bytes, (uintptr_t)&size, 0);
        if (more > 0 && more != limit) start = end = more;
        if (more > 0) limit = more + size;
    }
    uint32_t old = end;
    bool fits = bytes >= -(int64_t)(end - start) && bytes <= (int64_t)(limit - end);
    if (fits) end += bytes;
    unlock(&guard);
    if (fits) return (void *)(uintptr_t)old;
    errno = ENOMEM;
    return (void *)-1;
}

// Hardware has only a cycle counter of 32 bits, so there this must be called every 85 seconds.
int64_t anydsl_get_micro_time(void) {
    for (uint32_t high; (high = MICROSECONDS_HIGH) != ABSENT;) {
        uint32_t low = MICROSECONDS_LOW;
        if (high == MICROSECONDS_HIGH) return (uint64_t)high << 32 | low;
    }
    static Lock guard;
    static uint64_t total;
    lock(&guard);
    uint64_t cycles = total += get_cycle_count() - (uint32_t)total;
    unlock(&guard);
    return cycles / CYCLES_PER_MICROSECOND;
}
