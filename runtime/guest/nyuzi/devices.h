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
#define ARGUMENTS_SIZE DEVICE(0x310)
#define NEXT_ARGUMENT_BYTE DEVICE(0x314)
#define NEXT_INPUT_BYTE DEVICE(0x318)
#define ERROR_OUTPUT DEVICE(0x324)
#define GUARD_START DEVICE(0x328)
#define GUARD DEVICE(0x32c)
#define RELEASE DEVICE(0x330)
#define ABSENT 0xffffffffu

enum { CAN_SEND = 1, HAS_INPUT = 2 };
enum { SUSPEND = 20, RESUME = 21, HARDWARE_THREADS = 32 };

extern char _end[];

// The address above a thread's stack. It is negative if the stacks do not fit in memory.
int32_t __trilane_stack_top(uint32_t thread);
