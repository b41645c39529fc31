// What the parts of CUDA's runtime share. It is the same for every device, which it reaches through
// the functions declared here. A launch waits for its kernel, so streams have nothing to order.
#pragma once
#include <cuda_runtime_api.h>

#include "../libc/internal.h"

#pragma clang diagnostic ignored "-Wc23-extensions"

// Memory for the device alone, and for both sides. Each is aligned to 256 bytes, or null.
void *trilane_device_alloc(uint64_t bytes);
void *trilane_device_share(uint64_t bytes);
void trilane_device_free(void *memory);

// Rows of bytes. With no `from`, they are filled with `byte`. runtime/src/device/host.rs has the same.
typedef struct {
    char *to;
    const char *from;
    size_t to_pitch, from_pitch, width, height;
    int byte;
    enum cudaMemcpyKind kind;
} Copy;

void trilane_device_copy(const Copy *copy);

enum { MEMORY_BYTES, CORES, CLOCK_KHZ, CACHE_BYTES, BUS_BITS };
int64_t trilane_device_fact(int which);
int64_t trilane_device_nanoseconds(void);

void trilane_launch_shared(const void *kernel, const unsigned sizes[6], void **arguments, unsigned bytes);

// A call that fails says so on standard error too, since many programs never look at its code.
cudaError_t __cuda_fail(cudaError_t error, const char *cause);
#define FAIL(error) __cuda_fail(error, __func__)

typedef struct {
    char *start;
    size_t bytes;
    enum cudaMemoryType type;
    bool is_variable;
} Allocation;

// The allocation or variable that holds `address`, or one of no type.
Allocation __cuda_find(const void *address);
void __cuda_add(Allocation allocation);
void __cuda_free_all(void);

// The limits of `sm_70`, on every device. They say what may be launched, and not what runs it.
enum { MOST_THREADS = 1024, SHARED_BYTES = 48 << 10, MOST_SHARED_BYTES = 96 << 10, RESIDENT_THREADS = 2048, RESIDENT_BLOCKS = 32 };
#define MOST_SIZES 0x7fffffff, 65535, 65535
