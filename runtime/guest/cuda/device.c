// Errors, and what there is to know of the one device.
#include <stdio.h>

#include "runtime.h"

static __thread cudaError_t last_error;
static size_t limits[] = {[cudaLimitStackSize] = 1024, [cudaLimitPrintfFifoSize] = 1 << 20, [cudaLimitMallocHeapSize] = 8 << 20};

#define NAME(name, code, text) error == name ? #name:
#define TEXT(name, code, text) error == name ? text:
const char *cudaGetErrorName(cudaError_t error) { return __CUDA_ERRORS(NAME) "unrecognized error code"; }
const char *cudaGetErrorString(cudaError_t error) { return __CUDA_ERRORS(TEXT) "unrecognized error code"; }

__attribute__((noinline)) cudaError_t __cuda_fail(cudaError_t error, const char *cause) {
    const char *parts[] = {"warning: ", cause, ": ", cudaGetErrorName(error), "\n"};
    for (int part = 0; part < 5; part++) fputs(parts[part], stderr);
    return last_error = error;
}

cudaError_t cudaPeekAtLastError(void) { return last_error; }

cudaError_t cudaGetLastError(void) {
    cudaError_t error = last_error;
    return last_error = cudaSuccess, error;
}

cudaError_t cudaDriverGetVersion(int *version) { return *version = CUDART_VERSION, cudaSuccess; }
cudaError_t cudaRuntimeGetVersion(int *version) { return cudaDriverGetVersion(version); }
cudaError_t cudaGetDeviceCount(int *count) { return *count = 1, cudaSuccess; }
cudaError_t cudaGetDevice(int *device) { return *device = 0, cudaSuccess; }
cudaError_t cudaChooseDevice(int *device, const struct cudaDeviceProp *) { return cudaGetDevice(device); }
cudaError_t cudaSetDevice(int device) { return device ? FAIL(cudaErrorInvalidDevice) : cudaSuccess; }
cudaError_t cudaDeviceCanAccessPeer(int *can, int one, int other) { return *can = 0, cudaSetDevice(one | other); }
cudaError_t cudaDeviceReset(void) { return __cuda_free_all(), last_error = cudaSuccess; }
cudaError_t cudaThreadExit(void) { return cudaDeviceReset(); }
cudaError_t cudaDeviceSynchronize(void) { return cudaSuccess; }
cudaError_t cudaThreadSynchronize(void) { return cudaSuccess; }

// Wishes, which a device may ignore.
cudaError_t cudaSetDeviceFlags(unsigned) { return cudaSuccess; }
cudaError_t cudaDeviceSetCacheConfig(enum cudaFuncCache) { return cudaSuccess; }
cudaError_t cudaDeviceSetSharedMemConfig(enum cudaSharedMemConfig) { return cudaSuccess; }
cudaError_t cudaProfilerStart(void) { return cudaSuccess; }
cudaError_t cudaProfilerStop(void) { return cudaSuccess; }

cudaError_t cudaDeviceGetLimit(size_t *bytes, enum cudaLimit limit) {
    return limit > cudaLimitMallocHeapSize ? FAIL(cudaErrorUnsupportedLimit) : (*bytes = limits[limit], cudaSuccess);
}

cudaError_t cudaDeviceSetLimit(enum cudaLimit limit, size_t bytes) {
    return limit > cudaLimitMallocHeapSize ? FAIL(cudaErrorUnsupportedLimit) : (limits[limit] = bytes, cudaSuccess);
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device) {
    static const struct cudaDeviceProp fixed = {
        .name = "trilane", .major = 7, .warpSize = 32, .totalConstMem = 64 << 10, .memPitch = 0x7fffffff,
        .textureAlignment = 256, .texturePitchAlignment = 32, .surfaceAlignment = 256,
        .sharedMemPerBlock = SHARED_BYTES, .sharedMemPerBlockOptin = MOST_SHARED_BYTES, .sharedMemPerMultiprocessor = MOST_SHARED_BYTES,
        .maxThreadsPerBlock = MOST_THREADS, .maxThreadsDim = {MOST_THREADS, MOST_THREADS, 64}, .maxGridSize = {MOST_SIZES},
        .maxThreadsPerMultiProcessor = RESIDENT_THREADS, .maxBlocksPerMultiProcessor = RESIDENT_BLOCKS,
        .regsPerBlock = 65536, .regsPerMultiprocessor = 65536,
        .maxTexture1D = 131072, .maxTexture1DLinear = 1 << 27, .maxTexture2D = {131072, 65536},
        .maxTexture2DLinear = {131072, 65000, 2097120}, .maxTexture3D = {16384, 16384, 16384},
        .canMapHostMemory = 1, .unifiedAddressing = 1, .managedMemory = 1, .globalL1CacheSupported = 1, .localL1CacheSupported = 1,
    };
    if (device) return FAIL(cudaErrorInvalidDevice);
    *properties = fixed;
    properties->totalGlobalMem = trilane_device_fact(MEMORY_BYTES), properties->multiProcessorCount = trilane_device_fact(CORES);
    properties->clockRate = properties->memoryClockRate = trilane_device_fact(CLOCK_KHZ);
    properties->l2CacheSize = trilane_device_fact(CACHE_BYTES), properties->memoryBusWidth = trilane_device_fact(BUS_BITS);
    return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device) {
    struct cudaDeviceProp properties;
    if (cudaGetDeviceProperties(&properties, device)) return cudaErrorInvalidDevice;
#define READ_PROPERTY(name, code, property) if (attribute == name) return *value = properties.property, cudaSuccess;
    __CUDA_ATTRIBUTES(READ_PROPERTY)
    return FAIL(cudaErrorInvalidValue);
}
