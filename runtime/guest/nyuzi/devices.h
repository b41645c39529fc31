// Device and control registers. Hardware lacks those from EXIT on, and reads them as all ones.
#pragma once
#include <nyuzi.h>

#include "../libc/internal.h"

#define DEVICE(offset) (*(volatile uint32_t *)(uintptr_t)(0xffff0000u + (offset)))
#define CONSOLE_STATUS DEVICE(0x40)
#define CONSOLE_INPUT DEVICE(0x44)
#define CONSOLE_OUTPUT DEVICE(0x48)
#define EXIT DEVICE(0x300)
#define THREAD_COUNT DEVICE(0x304)
#define THREADS_PER_CORE DEVICE(0x308)
#define MEMORY_SIZE DEVICE(0x30c)
#define ARGUMENTS_SIZE DEVICE(0x310)
#define NEXT_ARGUMENT_BYTE DEVICE(0x314)
#define NEXT_INPUT_BYTE DEVICE(0x318)
#define STACK_LIMIT DEVICE(0x31c)
#define ERROR_OUTPUT DEVICE(0x324)
#define GUARD_START DEVICE(0x328)
#define GUARD DEVICE(0x32c)
#define RELEASE DEVICE(0x330)
#define SERVICE DEVICE(0x334)
#define MICROSECONDS_LOW DEVICE(0x338)
#define MICROSECONDS_HIGH DEVICE(0x33c)
#define ABSENT 0xffffffffu

enum { CAN_SEND = 1, HAS_INPUT = 2 };
enum { SUSPEND = 20, RESUME = 21, HARDWARE_THREADS = 32, MOST_HARDWARE_THREADS = 512 };

extern char _end[];

// The address above a thread's stack. It is negative if the stacks do not fit in memory.
int32_t __trilane_stack_top(uint32_t thread);

// What to add to each hardware thread's number to get that of the thread which it runs.
extern int16_t __trilane_thread_offsets[MOST_HARDWARE_THREADS];

// Readies the other hardware threads for work. While they have none they call `wait`, or else suspend.
void __trilane_start_workers(void (*wait)(int *word, int value));

INLINE void suspend(void) { __builtin_nyuzi_write_control_reg(SUSPEND, 1u << get_current_thread_id() % HARDWARE_THREADS); }
