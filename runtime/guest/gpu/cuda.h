// Of the driver's interface, only the questions about a device.
#pragma once
#include <cuda_runtime.h>

#define CUDA_VERSION CUDART_VERSION
#define CUDA_SUCCESS cudaSuccess

typedef cudaError_t CUresult;
typedef int CUdevice;

static __inline__ CUresult cuInit(unsigned flags) { return flags ? cudaErrorInvalidValue : cudaSuccess; }
static __inline__ CUresult cuCtxSynchronize(void) { return cudaDeviceSynchronize(); }
static __inline__ CUresult cuDeviceGet(CUdevice *device, int index) { return cudaSetDevice(*device = index); }
static __inline__ CUresult cuDeviceGetCount(int *count) { return cudaGetDeviceCount(count); }
static __inline__ CUresult cuMemGetInfo(size_t *free, size_t *total) { return cudaMemGetInfo(free, total); }

static __inline__ CUresult cuDeviceComputeCapability(int *major, int *minor, CUdevice device) {
    cudaDeviceGetAttribute(major, cudaDevAttrComputeCapabilityMajor, device);
    return cudaDeviceGetAttribute(minor, cudaDevAttrComputeCapabilityMinor, device);
}

static __inline__ CUresult cuDeviceGetName(char *name, int room, CUdevice device) {
    struct cudaDeviceProp properties;
    CUresult result = cudaGetDeviceProperties(&properties, device);
    if (!result && room > 0) __builtin_strncpy(name, properties.name, room - 1), name[room - 1] = 0;
    return result;
}
