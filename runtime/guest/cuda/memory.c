// Allocations, and the table of them against which copies are checked.
#include <stdlib.h>
#include <string.h>

#include "runtime.h"

enum { PITCH_ALIGNMENT = 256 };

// In order of address.
static Allocation *table;
static size_t count, room, bytes_in_use;
static Lock guard;

// How many start at or before `address`.
static size_t rank(const void *address) {
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if ((uintptr_t)table[middle].start <= (uintptr_t)address) low = middle + 1;
        else high = middle;
    }
    return low;
}

Allocation __cuda_find(const void *address) {
    lock(&guard);
    size_t after = rank(address);
    Allocation found = after && (uintptr_t)address - (uintptr_t)table[after - 1].start < table[after - 1].bytes ? table[after - 1] : (Allocation){0};
    unlock(&guard);
    return found;
}

void __cuda_add(Allocation allocation) {
    lock(&guard);
    if (count == room && !(table = realloc(table, (room = 2 * room + 16) * sizeof *table))) abort();
    size_t index = rank(allocation.start);
    memmove(table + index + 1, table + index, (count++ - index) * sizeof *table);
    table[index] = allocation, bytes_in_use += allocation.bytes;
    unlock(&guard);
}

// The caller holds the lock, and frees the memory without it.
static void *forget(size_t index) {
    void *start = table[index].start;
    bytes_in_use -= table[index].bytes;
    memmove(table + index, table + index + 1, (--count - index) * sizeof *table);
    return start;
}

void __cuda_free_all(void) {
    for (void *start;; trilane_device_free(start)) {
        lock(&guard);
        size_t index = count;
        while (index && table[index - 1].is_variable) index--;
        start = index ? forget(index - 1) : NULL;
        unlock(&guard);
        if (!start) return;
    }
}

static cudaError_t allocate(void **memory, size_t bytes, enum cudaMemoryType type, const char *caller) {
    if (!memory) return __cuda_fail(cudaErrorInvalidValue, caller);
    *memory = !bytes ? NULL : type == cudaMemoryTypeDevice ? trilane_device_alloc(bytes) : trilane_device_share(bytes);
    if (*memory) __cuda_add((Allocation){*memory, bytes, type, false});
    return *memory || !bytes ? cudaSuccess : __cuda_fail(cudaErrorMemoryAllocation, caller);
}

cudaError_t cudaMalloc(void **memory, size_t bytes) { return allocate(memory, bytes, cudaMemoryTypeDevice, __func__); }
cudaError_t cudaMallocAsync(void **memory, size_t bytes, cudaStream_t) { return cudaMalloc(memory, bytes); }
cudaError_t cudaMallocManaged(void **memory, size_t bytes, unsigned) { return allocate(memory, bytes, cudaMemoryTypeManaged, __func__); }
cudaError_t cudaMallocHost(void **memory, size_t bytes) { return allocate(memory, bytes, cudaMemoryTypeHost, __func__); }
cudaError_t cudaHostAlloc(void **memory, size_t bytes, unsigned) { return cudaMallocHost(memory, bytes); }

INLINE size_t product(size_t left, size_t right) { return __builtin_mul_overflow(left, right, &left) ? SIZE_MAX : left; }

cudaError_t cudaMallocPitch(void **memory, size_t *pitch, size_t width, size_t height) {
    *pitch = width > SIZE_MAX / 2 ? width : (width + PITCH_ALIGNMENT - 1) & -PITCH_ALIGNMENT;
    return cudaMalloc(memory, product(*pitch, height));
}

cudaError_t cudaMalloc3D(struct cudaPitchedPtr *memory, struct cudaExtent size) {
    memory->xsize = size.width, memory->ysize = size.height;
    return cudaMallocPitch(&memory->ptr, &memory->pitch, size.width, product(size.height, size.depth));
}

cudaError_t cudaFree(void *memory) {
    if (!memory) return cudaSuccess;
    lock(&guard);
    size_t after = rank(memory);
    bool is_allocated = after && table[after - 1].start == memory && !table[after - 1].is_variable;
    if (is_allocated) forget(after - 1);
    unlock(&guard);
    return is_allocated ? (trilane_device_free(memory), cudaSuccess) : FAIL(cudaErrorInvalidValue);
}

cudaError_t cudaFreeAsync(void *memory, cudaStream_t) { return cudaFree(memory); }
cudaError_t cudaFreeHost(void *memory) { return cudaFree(memory); }

// Copies need no pinning. The host's own memory cannot be mapped; that of `cudaHostAlloc` always is.
cudaError_t cudaHostRegister(void *, size_t, unsigned flags) { return flags & cudaHostRegisterMapped ? FAIL(cudaErrorNotSupported) : cudaSuccess; }
cudaError_t cudaHostUnregister(void *) { return cudaSuccess; }

cudaError_t cudaHostGetDevicePointer(void **found, void *memory, unsigned) {
    return __cuda_find(memory).type == cudaMemoryTypeHost ? (*found = memory, cudaSuccess) : FAIL(cudaErrorInvalidValue);
}

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *found, const void *address) {
    enum cudaMemoryType type = __cuda_find(address).type;
    *found = (struct cudaPointerAttributes){type, 0, type ? (void *)address : NULL, type == cudaMemoryTypeDevice ? NULL : (void *)address};
    return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t *free, size_t *total) {
    *total = trilane_device_fact(MEMORY_BYTES);
    return *free = *total > bytes_in_use ? *total - bytes_in_use : 0, cudaSuccess;
}

cudaError_t cudaMemPrefetchAsync(const void *, size_t, int, cudaStream_t) { return cudaSuccess; }
cudaError_t cudaMemAdvise(const void *, size_t, enum cudaMemoryAdvise, int) { return cudaSuccess; }
