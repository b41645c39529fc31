// Kernels. At start-up clang's code registers each one's stub. For the kernel's name trilane
// substitutes its address, and it adds the kernel's launch bound and its static shared memory.
#include <stdlib.h>

#include "runtime.h"

typedef struct Kernel {
    struct Kernel *next;
    const void *stub, *address;
    unsigned most_threads;
    size_t bytes, most_dynamic_bytes;
} Kernel;

typedef struct {
    dim3 grid, block;
    size_t bytes;
} Configuration;

enum { DEEPEST = 16 };

static Kernel *kernels;
// The arguments of a launch may launch too.
static __thread struct { unsigned depth; Configuration pending[DEEPEST]; } own;

void *__cudaRegisterFatBinary(void *) { return NULL; }
void __cudaUnregisterFatBinary(void *) {}

int __cudaRegisterFunction(void *, const void *stub, const void *address, void *, unsigned most_threads, void *shared, void *, void *, void *, void *) {
    size_t bytes = (size_t)shared;
    Kernel *kernel = malloc(sizeof *kernel);
    if (!kernel) abort();
    *kernel = (Kernel){kernels, stub, address, most_threads, bytes, bytes < SHARED_BYTES ? SHARED_BYTES - bytes : 0};
    return kernels = kernel, 0;
}

static Kernel *find(const void *stub) {
    Kernel *kernel = kernels;
    while (kernel && kernel->stub != stub) kernel = kernel->next;
    return kernel;
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t bytes, cudaStream_t) {
    if (own.depth == DEEPEST) abort();
    return own.pending[own.depth++] = (Configuration){grid, block, bytes}, 0;
}

int __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *bytes, cudaStream_t *stream) {
    Configuration pushed = own.pending[--own.depth];
    return *grid = pushed.grid, *block = pushed.block, *bytes = pushed.bytes, *stream = NULL, 0;
}

cudaError_t cudaLaunchKernel(const void *stub, dim3 grid, dim3 block, void **arguments, size_t bytes, cudaStream_t) {
    static const unsigned most[] = {MOST_SIZES, MOST_THREADS, MOST_THREADS, 64};
    const unsigned sizes[] = {grid.x, grid.y, grid.z, block.x, block.y, block.z}, threads = block.x * block.y * block.z;
    Kernel *kernel = find(stub);
    if (!kernel) return __cuda_fail(cudaErrorInvalidDeviceFunction, "a launch of something that is no kernel");
    for (int axis = 0; axis < 6; axis++)
        if (sizes[axis] - 1 >= most[axis]) return __cuda_fail(cudaErrorInvalidConfiguration, "a launch with a size that is 0 or too large");
    if (threads > MOST_THREADS) return __cuda_fail(cudaErrorInvalidConfiguration, "a launch with over 1024 threads in a block");
    if (threads > kernel->most_threads) return __cuda_fail(cudaErrorInvalidValue, "a launch with more threads than the kernel's launch bounds");
    if (bytes > kernel->most_dynamic_bytes) return __cuda_fail(cudaErrorInvalidValue, "a launch with too much shared memory");
    return trilane_launch_shared(kernel->address, sizes, arguments, bytes), cudaSuccess;
}

cudaError_t cudaFuncSetCacheConfig(const void *stub, enum cudaFuncCache) { return find(stub) ? cudaSuccess : FAIL(cudaErrorInvalidDeviceFunction); }

cudaError_t cudaFuncSetAttribute(const void *stub, enum cudaFuncAttribute attribute, int value) {
    Kernel *kernel = find(stub);
    if (!kernel) return FAIL(cudaErrorInvalidDeviceFunction);
    if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize) return cudaSuccess;
    if (value < 0 || kernel->bytes + value > MOST_SHARED_BYTES) return FAIL(cudaErrorInvalidValue);
    return kernel->most_dynamic_bytes = value, cudaSuccess;
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *found, const void *stub) {
    Kernel *kernel = find(stub);
    if (!kernel) return FAIL(cudaErrorInvalidDeviceFunction);
    *found = (struct cudaFuncAttributes){
        .sharedSizeBytes = kernel->bytes, .maxDynamicSharedSizeBytes = kernel->most_dynamic_bytes, .numRegs = 32, .ptxVersion = 70,
        .binaryVersion = 70, .maxThreadsPerBlock = kernel->most_threads < MOST_THREADS ? kernel->most_threads : MOST_THREADS,
    };
    return cudaSuccess;
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *stub, int threads, size_t bytes) {
    Kernel *kernel = find(stub);
    if (!kernel || threads <= 0) return FAIL(kernel ? cudaErrorInvalidValue : cudaErrorInvalidDeviceFunction);
    unsigned by_threads = RESIDENT_THREADS / ((threads + 31u) & -32), by_memory = MOST_SHARED_BYTES / (kernel->bytes + bytes ?: 1);
    *blocks = by_threads < by_memory ? by_threads : by_memory;
    return *blocks = *blocks < RESIDENT_BLOCKS ? *blocks : RESIDENT_BLOCKS, cudaSuccess;
}
