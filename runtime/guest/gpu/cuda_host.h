// The basic calls of CUDA's runtime. Host and device share memory, and a launch waits for its
// kernel, so a copy is `memcpy` and streams do nothing. A launch that fails ends the program.
#pragma once

extern "C" {
void *anydsl_alloc(int device, long long bytes);
void anydsl_release(int device, void *memory);
long long anydsl_get_micro_time();
void trilane_launch_shared(const void *kernel, const unsigned sizes[6], void **arguments, unsigned bytes);
}

typedef enum cudaError {
    cudaSuccess = 0,
    cudaErrorInvalidValue = 1,
    cudaErrorMemoryAllocation = 2,
    cudaErrorInvalidDevice = 101,
} cudaError_t;
enum cudaMemcpyKind {
    cudaMemcpyHostToHost,
    cudaMemcpyHostToDevice,
    cudaMemcpyDeviceToHost,
    cudaMemcpyDeviceToDevice,
    cudaMemcpyDefault,
};
typedef struct __cuda_stream *cudaStream_t;
typedef struct __cuda_event { long long microseconds; } *cudaEvent_t;

inline cudaError_t &__cuda_last_error() {
    static cudaError_t last;
    return last;
}
inline cudaError_t __cuda_fail(cudaError_t error) { return __cuda_last_error() = error; }
inline cudaError_t cudaPeekAtLastError() { return __cuda_last_error(); }
inline cudaError_t cudaGetLastError() {
    cudaError_t last = __cuda_last_error();
    __cuda_last_error() = cudaSuccess;
    return last;
}
inline const char *cudaGetErrorString(cudaError_t error) {
    return error == cudaSuccess                 ? "no error"
           : error == cudaErrorMemoryAllocation ? "out of memory"
           : error == cudaErrorInvalidDevice    ? "invalid device ordinal"
                                                : "invalid argument";
}
inline const char *cudaGetErrorName(cudaError_t error) {
    return error == cudaSuccess                 ? "cudaSuccess"
           : error == cudaErrorMemoryAllocation ? "cudaErrorMemoryAllocation"
           : error == cudaErrorInvalidDevice    ? "cudaErrorInvalidDevice"
                                                : "cudaErrorInvalidValue";
}

// The limits of `sm_70`, on every target: they say what may be launched, and not what runs it.
struct cudaDeviceProp {
    char name[256] = "trilane";
    int major = 7, minor = 0, multiProcessorCount = 1, warpSize = 32, maxThreadsPerBlock = 1024;
    int maxThreadsDim[3] = {1024, 1024, 64}, maxGridSize[3] = {0x7fffffff, 65535, 65535};
    size_t sharedMemPerBlock = 48 << 10;
};
inline cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device) {
    return device ? __cuda_fail(cudaErrorInvalidDevice) : (*properties = cudaDeviceProp(), cudaSuccess);
}
inline cudaError_t cudaGetDeviceCount(int *count) { return *count = 1, cudaSuccess; }
inline cudaError_t cudaGetDevice(int *device) { return *device = 0, cudaSuccess; }
inline cudaError_t cudaSetDevice(int device) { return device ? __cuda_fail(cudaErrorInvalidDevice) : cudaSuccess; }
inline cudaError_t cudaDeviceSynchronize() { return cudaSuccess; }
inline cudaError_t cudaThreadSynchronize() { return cudaSuccess; }
inline cudaError_t cudaDeviceReset() { return cudaSuccess; }
inline cudaError_t cudaStreamCreate(cudaStream_t *stream) { return *stream = 0, cudaSuccess; }
inline cudaError_t cudaStreamSynchronize(cudaStream_t) { return cudaSuccess; }
inline cudaError_t cudaStreamDestroy(cudaStream_t) { return cudaSuccess; }

template <class T> cudaError_t cudaMalloc(T **memory, size_t bytes) {
    *memory = bytes ? (T *)anydsl_alloc(0, bytes) : 0;
    return *memory || !bytes ? cudaSuccess : __cuda_fail(cudaErrorMemoryAllocation);
}
template <class T> cudaError_t cudaMallocManaged(T **memory, size_t bytes, unsigned = 1) { return cudaMalloc(memory, bytes); }
template <class T> cudaError_t cudaMallocHost(T **memory, size_t bytes) { return cudaMalloc(memory, bytes); }
enum { cudaHostAllocDefault };
template <class T> cudaError_t cudaHostAlloc(T **memory, size_t bytes, unsigned) { return cudaMalloc(memory, bytes); }
template <class T> cudaError_t cudaMallocPitch(T **memory, size_t *pitch, size_t width, size_t height) {
    return *pitch = (width + 63) / 64 * 64, cudaMalloc(memory, *pitch * height);
}
inline cudaError_t cudaMemPrefetchAsync(const void *, size_t, int, cudaStream_t = 0) { return cudaSuccess; }
inline cudaError_t cudaFree(void *memory) { return anydsl_release(0, memory), cudaSuccess; }
inline cudaError_t cudaFreeHost(void *memory) { return cudaFree(memory); }

inline cudaError_t cudaMemset(void *to, int byte, size_t bytes) { return memset(to, byte, bytes), cudaSuccess; }
inline cudaError_t cudaMemsetAsync(void *to, int byte, size_t bytes, cudaStream_t = 0) { return cudaMemset(to, byte, bytes); }
inline cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, cudaMemcpyKind) {
    return memmove(to, from, bytes), cudaSuccess;
}
inline cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind kind, cudaStream_t = 0) {
    return cudaMemcpy(to, from, bytes, kind);
}
inline cudaError_t cudaMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height, cudaMemcpyKind) {
    for (size_t row = 0; row < height; row++) memmove((char *)to + row * to_pitch, (const char *)from + row * from_pitch, width);
    return cudaSuccess;
}
template <class T>
cudaError_t cudaMemcpyToSymbol(T &symbol, const void *from, size_t bytes, size_t offset = 0, cudaMemcpyKind kind = cudaMemcpyDefault) {
    if (offset > sizeof symbol || bytes > sizeof symbol - offset) return __cuda_fail(cudaErrorInvalidValue);
    return cudaMemcpy((char *)&symbol + offset, from, bytes, kind);
}
template <class T>
cudaError_t cudaMemcpyFromSymbol(void *to, const T &symbol, size_t bytes, size_t offset = 0, cudaMemcpyKind kind = cudaMemcpyDefault) {
    if (offset > sizeof symbol || bytes > sizeof symbol - offset) return __cuda_fail(cudaErrorInvalidValue);
    return cudaMemcpy(to, (const char *)&symbol + offset, bytes, kind);
}

inline cudaError_t cudaEventCreate(cudaEvent_t *event) {
    *event = (cudaEvent_t)calloc(1, sizeof **event);
    return *event ? cudaSuccess : __cuda_fail(cudaErrorMemoryAllocation);
}
inline cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t = 0) {
    return event->microseconds = anydsl_get_micro_time(), cudaSuccess;
}
inline cudaError_t cudaEventSynchronize(cudaEvent_t) { return cudaSuccess; }
inline cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end) {
    return *milliseconds = (end->microseconds - start->microseconds) / 1000.0f, cudaSuccess;
}
inline cudaError_t cudaEventDestroy(cudaEvent_t event) { return free(event), cudaSuccess; }

// Clang makes `kernel<<<...>>>(...)` a push, and a call of a stub that pops and launches. At start-up
// it registers each stub under its kernel's name, for which trilane substitutes the kernel's address.
// These functions are weak, so that clang leaves the calls in place and several files can link.
#define __RUNTIME extern "C" __attribute__((weak))

struct __cuda_configuration { dim3 grid, block; size_t bytes; };
struct __cuda_kernel { const void *stub, *address; __cuda_kernel *next; };
struct __cuda_launches {
    // The arguments of a launch may launch too.
    __cuda_configuration pending[16];
    unsigned depth;
    __cuda_kernel *kernels;
};
inline __cuda_launches &__cuda_state() {
    static __cuda_launches state = {};
    return state;
}

__RUNTIME unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t bytes = 0, cudaStream_t = 0) {
    assert(__cuda_state().depth < 16);
    __cuda_state().pending[__cuda_state().depth++] = {grid, block, bytes};
    return 0;
}
__RUNTIME int __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *bytes, cudaStream_t *stream) {
    __cuda_configuration pushed = __cuda_state().pending[--__cuda_state().depth];
    *grid = pushed.grid, *block = pushed.block, *bytes = pushed.bytes, *stream = 0;
    return 0;
}
__RUNTIME cudaError_t cudaLaunchKernel(const void *stub, dim3 grid, dim3 block, void **arguments, size_t bytes, cudaStream_t) {
    __cuda_kernel *kernel = __cuda_state().kernels;
    while (kernel && kernel->stub != stub) kernel = kernel->next;
    const unsigned sizes[] = {grid.x, grid.y, grid.z, block.x, block.y, block.z};
    trilane_launch_shared(kernel ? kernel->address : stub, sizes, arguments, min(bytes, (size_t)~0u));
    return cudaSuccess;
}
__RUNTIME int __cudaRegisterFunction(void *, const void *stub, const void *address, void *, int, void *, void *, void *, void *, void *) {
    __cuda_kernel *kernel = (__cuda_kernel *)malloc(sizeof *kernel);
    assert(kernel);
    *kernel = {stub, address, __cuda_state().kernels};
    __cuda_state().kernels = kernel;
    return 0;
}
__RUNTIME void __cudaRegisterVar(void *, void *, void *, void *, int, size_t, int, int) {}
__RUNTIME void *__cudaRegisterFatBinary(void *) { return 0; }
__RUNTIME void __cudaUnregisterFatBinary(void *) {}
