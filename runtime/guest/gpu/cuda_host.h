// The basic calls of CUDA's runtime. Host and device share memory, and a launch waits for its
// kernel, so a copy is `memcpy` and streams do nothing. A call that fails says so on standard error
// too, since many programs never look at its code.
#pragma once

extern "C" {
void *trilane_device_alloc(unsigned long long bytes);
void trilane_device_free(void *memory);
void *anydsl_alloc(int device, long long bytes);
void anydsl_release(int device, void *memory);
long long anydsl_get_micro_time();
void trilane_launch_shared(const void *kernel, const unsigned sizes[6], void **arguments, unsigned bytes);
}

#define __CUDA_ERRORS(f)                                                     \
    f(cudaSuccess, 0, "no error")                                            \
    f(cudaErrorInvalidValue, 1, "invalid argument")                          \
    f(cudaErrorMemoryAllocation, 2, "out of memory")                         \
    f(cudaErrorInvalidConfiguration, 9, "invalid configuration argument")    \
    f(cudaErrorInvalidSymbol, 13, "invalid device symbol")                   \
    f(cudaErrorInvalidDeviceFunction, 98, "invalid device function")         \
    f(cudaErrorNoDevice, 100, "no CUDA-capable device is detected")          \
    f(cudaErrorInvalidDevice, 101, "invalid device ordinal")                 \
    f(cudaErrorNotReady, 600, "device not ready")
#define __CUDA_CODE(name, code, text) name = code,
#define __CUDA_TEXT(name, code, text) error == name ? text:
#define __CUDA_NAME(name, code, text) error == name ? #name:
typedef enum cudaError { __CUDA_ERRORS(__CUDA_CODE) } cudaError_t;
inline const char *cudaGetErrorString(cudaError_t error) { return __CUDA_ERRORS(__CUDA_TEXT) "unrecognized error code"; }
inline const char *cudaGetErrorName(cudaError_t error) { return __CUDA_ERRORS(__CUDA_NAME) "unrecognized error code"; }
enum cudaMemcpyKind {
    cudaMemcpyHostToHost,
    cudaMemcpyHostToDevice,
    cudaMemcpyDeviceToHost,
    cudaMemcpyDeviceToDevice,
    cudaMemcpyDefault,
};
typedef struct __cuda_stream *cudaStream_t;
typedef struct __cuda_event { long long microseconds; } *cudaEvent_t;

// At start-up clang registers each kernel's stub, and each device variable. For a kernel's name,
// trilane substitutes its address, and adds its launch bound and its static shared memory.
struct __cuda_symbol {
    const void *on_host, *kernel;
    unsigned most_threads;
    size_t bytes, most_dynamic_bytes;
    __cuda_symbol *next;
};
inline __cuda_symbol *&__cuda_symbols() {
    static __cuda_symbol *first;
    return first;
}
inline __cuda_symbol *__cuda_find(const void *on_host, bool is_kernel) {
    __cuda_symbol *symbol = __cuda_symbols();
    while (symbol && (symbol->on_host != on_host || !symbol->kernel == is_kernel)) symbol = symbol->next;
    return symbol;
}

// What each host thread has for itself. The arguments of a launch may launch too.
struct __cuda_configuration { uint3 grid, block; size_t bytes; };
struct __cuda_thread {
    cudaError_t last_error;
    unsigned depth;
    __cuda_configuration pending[16];
};
inline __cuda_thread &__cuda_own() {
    static __thread __cuda_thread own;
    return own;
}
inline cudaError_t &__cuda_last_error() { return __cuda_own().last_error; }
__attribute__((noinline)) inline cudaError_t __cuda_fail(cudaError_t error, const char *cause = __builtin_FUNCTION()) {
    for (const char *part : (const char *[]){"warning: ", cause, ": ", cudaGetErrorName(error), "\n"}) fputs(part, stderr);
    return __cuda_last_error() = error;
}
inline cudaError_t cudaPeekAtLastError() { return __cuda_last_error(); }
inline cudaError_t cudaGetLastError() {
    cudaError_t last = __cuda_last_error();
    __cuda_last_error() = cudaSuccess;
    return last;
}


// The limits of `sm_70`, on every target: they say what may be launched, and not what runs it.
struct cudaDeviceProp {
    char name[256] = "trilane";
    int major = 7, minor = 0, multiProcessorCount = 1, warpSize = 32, maxThreadsPerBlock = 1024;
    int maxThreadsDim[3] = {1024, 1024, 64}, maxGridSize[3] = {0x7fffffff, 65535, 65535};
    size_t sharedMemPerBlock = 48 << 10, sharedMemPerBlockOptin = 96 << 10;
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
    *memory = bytes ? (T *)trilane_device_alloc(bytes) : 0;
    return *memory || !bytes ? cudaSuccess : __cuda_fail(cudaErrorMemoryAllocation);
}
template <class T> cudaError_t cudaMallocManaged(T **memory, size_t bytes, unsigned = 1) { return cudaMalloc(memory, bytes); }
template <class T> cudaError_t cudaMallocHost(T **memory, size_t bytes) { return cudaMalloc(memory, bytes); }
enum { cudaHostAllocDefault };
template <class T> cudaError_t cudaHostAlloc(T **memory, size_t bytes, unsigned) { return cudaMalloc(memory, bytes); }
template <class T> cudaError_t cudaMallocPitch(T **memory, size_t *pitch, size_t width, size_t height) {
    return *pitch = (width + 255) / 256 * 256, cudaMalloc(memory, height && *pitch > ~0ul / height ? ~0ul : *pitch * height);
}
inline cudaError_t cudaMemPrefetchAsync(const void *, size_t, int, cudaStream_t = 0) { return cudaSuccess; }
inline cudaError_t cudaFree(void *memory) { return trilane_device_free(memory), cudaSuccess; }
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
inline cudaError_t __cuda_check_symbol(const void *address, size_t bytes, size_t offset, const char *caller = __builtin_FUNCTION()) {
    __cuda_symbol *symbol = __cuda_find(address, false);
    if (!symbol) return __cuda_fail(cudaErrorInvalidSymbol, caller);
    return offset > symbol->bytes || bytes > symbol->bytes - offset ? __cuda_fail(cudaErrorInvalidValue, caller) : cudaSuccess;
}
inline cudaError_t cudaMemcpyToSymbol(const void *symbol, const void *from, size_t bytes, size_t offset = 0, cudaMemcpyKind kind = cudaMemcpyDefault) {
    if (cudaError_t error = __cuda_check_symbol(symbol, bytes, offset)) return error;
    return cudaMemcpy((char *)symbol + offset, from, bytes, kind);
}
inline cudaError_t cudaMemcpyFromSymbol(void *to, const void *symbol, size_t bytes, size_t offset = 0, cudaMemcpyKind kind = cudaMemcpyDefault) {
    if (cudaError_t error = __cuda_check_symbol(symbol, bytes, offset)) return error;
    return cudaMemcpy(to, (const char *)symbol + offset, bytes, kind);
}
inline cudaError_t cudaGetSymbolAddress(void **address, const void *symbol) {
    if (cudaError_t error = __cuda_check_symbol(symbol, 0, 0)) return error;
    return *address = (void *)symbol, cudaSuccess;
}
template <class T>
cudaError_t cudaMemcpyToSymbol(T &symbol, const void *from, size_t bytes, size_t offset = 0, cudaMemcpyKind kind = cudaMemcpyDefault) {
    return cudaMemcpyToSymbol((const void *)&symbol, from, bytes, offset, kind);
}
template <class T>
cudaError_t cudaMemcpyFromSymbol(void *to, T &symbol, size_t bytes, size_t offset = 0, cudaMemcpyKind kind = cudaMemcpyDefault) {
    return cudaMemcpyFromSymbol(to, (const void *)&symbol, bytes, offset, kind);
}
template <class T> cudaError_t cudaGetSymbolAddress(void **address, T &symbol) { return cudaGetSymbolAddress(address, (const void *)&symbol); }

enum cudaFuncAttribute { cudaFuncAttributeMaxDynamicSharedMemorySize = 8, cudaFuncAttributePreferredSharedMemoryCarveout };
enum cudaFuncCache { cudaFuncCachePreferNone, cudaFuncCachePreferShared, cudaFuncCachePreferL1, cudaFuncCachePreferEqual };
template <class T> cudaError_t cudaFuncSetCacheConfig(T *stub, cudaFuncCache) {
    return __cuda_find((const void *)stub, true) ? cudaSuccess : __cuda_fail(cudaErrorInvalidDeviceFunction);
}
inline cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache) { return cudaSuccess; }
template <class T> cudaError_t cudaFuncSetAttribute(T *stub, cudaFuncAttribute attribute, int value) {
    __cuda_symbol *kernel = __cuda_find((const void *)stub, true);
    if (!kernel) return __cuda_fail(cudaErrorInvalidDeviceFunction);
    if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize) return cudaSuccess;
    if (value < 0 || kernel->bytes + value > cudaDeviceProp().sharedMemPerBlockOptin) return __cuda_fail(cudaErrorInvalidValue);
    return kernel->most_dynamic_bytes = value, cudaSuccess;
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

// Clang makes `kernel<<<...>>>(...)` a push, and a call of a stub that pops and launches.
// These functions are weak, so that clang leaves the calls in place and several files can link.
#define __RUNTIME extern "C" __attribute__((weak))



__RUNTIME unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t bytes = 0, cudaStream_t = 0) {
    assert(__cuda_own().depth < 16);
    __cuda_own().pending[__cuda_own().depth++] = {grid, block, bytes};
    return 0;
}
__RUNTIME int __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *bytes, cudaStream_t *stream) {
    __cuda_configuration pushed = __cuda_own().pending[--__cuda_own().depth];
    *grid = pushed.grid, *block = pushed.block, *bytes = pushed.bytes, *stream = 0;
    return 0;
}
__RUNTIME cudaError_t cudaLaunchKernel(const void *stub, dim3 grid, dim3 block, void **arguments, size_t bytes, cudaStream_t) {
    __cuda_symbol *kernel = __cuda_find(stub, true);
    if (!kernel) return __cuda_fail(cudaErrorInvalidDeviceFunction, "a launch of something that is no kernel");
    const unsigned sizes[] = {grid.x, grid.y, grid.z, block.x, block.y, block.z};
    static const unsigned most[] = {0x7fffffff, 65535, 65535, 1024, 1024, 64};
    for (int i = 0; i < 6; i++)
        if (sizes[i] - 1 >= most[i]) return __cuda_fail(cudaErrorInvalidConfiguration, "a launch with a size that is 0 or too large");
    unsigned threads = block.x * block.y * block.z;
    if (threads > 1024) return __cuda_fail(cudaErrorInvalidConfiguration, "a launch with over 1024 threads in a block");
    if (threads > kernel->most_threads) return __cuda_fail(cudaErrorInvalidValue, "a launch with more threads than the kernel's launch bounds");
    if (bytes > kernel->most_dynamic_bytes) return __cuda_fail(cudaErrorInvalidValue, "a launch with too much shared memory");
    trilane_launch_shared(kernel->kernel, sizes, arguments, bytes);
    return cudaSuccess;
}
inline void __cuda_register(__cuda_symbol symbol) {
    symbol.next = __cuda_symbols();
    __cuda_symbols() = (__cuda_symbol *)malloc(sizeof symbol);
    assert(__cuda_symbols());
    *__cuda_symbols() = symbol;
}
__RUNTIME int __cudaRegisterFunction(void *, const void *stub, const void *kernel, void *, unsigned most_threads, void *shared, void *, void *, void *, void *) {
    size_t bytes = (size_t)shared, most = cudaDeviceProp().sharedMemPerBlock;
    __cuda_register({stub, kernel, most_threads, bytes, most - min(bytes, most)});
    return 0;
}
__RUNTIME void __cudaRegisterVar(void *, void *address, void *, void *, int, size_t bytes, int, int) { __cuda_register({address, 0, 0, bytes}); }
__RUNTIME void *__cudaRegisterFatBinary(void *) { return 0; }
__RUNTIME void __cudaUnregisterFatBinary(void *) {}
