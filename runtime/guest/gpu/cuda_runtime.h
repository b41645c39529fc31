// What a .cu file gets without asking, and what C and C++ can include: CUDA, with no toolkit.
#pragma once

#if defined __CUDA__ && !defined __CUDACC__
#define __CUDACC__
#endif
#include <cuda_runtime_api.h>

#ifdef __CUDA__
#include <cuda_library.h>
#include <cuda_device.h>
#include <new>

extern "C" {
void *anydsl_alloc(int device, long long bytes);
void anydsl_release(int device, void *memory);
long long anydsl_get_micro_time();
void trilane_launch_shared(const void *kernel, const unsigned sizes[6], void **arguments, unsigned bytes);
}
#endif

#ifdef __cplusplus
#include <cuda_texture.h>

// The forms for C++, which need no casts.
template <class T> cudaError_t cudaMalloc(T **memory, size_t bytes) { return cudaMalloc((void **)memory, bytes); }
template <class T> cudaError_t cudaMallocAsync(T **memory, size_t bytes, cudaStream_t) { return cudaMalloc(memory, bytes); }
template <class T> cudaError_t cudaMallocManaged(T **memory, size_t bytes, unsigned flags = 1) { return cudaMallocManaged((void **)memory, bytes, flags); }
template <class T> cudaError_t cudaHostAlloc(T **memory, size_t bytes, unsigned flags) { return cudaHostAlloc((void **)memory, bytes, flags); }
template <class T> cudaError_t cudaMallocHost(T **memory, size_t bytes, unsigned flags = 0) { return cudaHostAlloc(memory, bytes, flags); }
template <class T> cudaError_t cudaHostGetDevicePointer(T **found, void *memory, unsigned flags) { return cudaHostGetDevicePointer((void **)found, memory, flags); }
template <class T> cudaError_t cudaMallocPitch(T **memory, size_t *pitch, size_t width, size_t height) {
    return cudaMallocPitch((void **)memory, pitch, width, height);
}
inline cudaError_t cudaEventCreate(cudaEvent_t *event, unsigned flags) { return cudaEventCreateWithFlags(event, flags); }

template <class T>
cudaError_t cudaMemcpyToSymbol(T &symbol, const void *from, size_t bytes, size_t offset = 0, cudaMemcpyKind kind = cudaMemcpyHostToDevice) {
    return cudaMemcpyToSymbol((const void *)&symbol, from, bytes, offset, kind);
}
template <class T>
cudaError_t cudaMemcpyFromSymbol(void *to, T &symbol, size_t bytes, size_t offset = 0, cudaMemcpyKind kind = cudaMemcpyDeviceToHost) {
    return cudaMemcpyFromSymbol(to, (const void *)&symbol, bytes, offset, kind);
}
template <class T>
cudaError_t cudaMemcpyToSymbolAsync(T &symbol, const void *from, size_t bytes, size_t offset = 0, cudaMemcpyKind kind = cudaMemcpyHostToDevice, cudaStream_t = 0) {
    return cudaMemcpyToSymbol(symbol, from, bytes, offset, kind);
}
template <class T>
cudaError_t cudaMemcpyFromSymbolAsync(void *to, T &symbol, size_t bytes, size_t offset = 0, cudaMemcpyKind kind = cudaMemcpyDeviceToHost, cudaStream_t = 0) {
    return cudaMemcpyFromSymbol(to, symbol, bytes, offset, kind);
}
template <class T> cudaError_t cudaGetSymbolAddress(void **address, T &symbol) { return cudaGetSymbolAddress(address, (const void *)&symbol); }
template <class T> cudaError_t cudaGetSymbolSize(size_t *bytes, T &symbol) { return cudaGetSymbolSize(bytes, (const void *)&symbol); }

template <class T> cudaError_t cudaLaunchKernel(T *kernel, dim3 grid, dim3 block, void **arguments, size_t bytes = 0, cudaStream_t stream = 0) {
    return cudaLaunchKernel((const void *)kernel, grid, block, arguments, bytes, stream);
}
template <class T> cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *found, T *kernel) { return cudaFuncGetAttributes(found, (const void *)kernel); }
template <class T> cudaError_t cudaFuncSetAttribute(T *kernel, cudaFuncAttribute name, int value) { return cudaFuncSetAttribute((const void *)kernel, name, value); }
template <class T> cudaError_t cudaFuncSetCacheConfig(T *kernel, cudaFuncCache wish) { return cudaFuncSetCacheConfig((const void *)kernel, wish); }
template <class T> cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, T *kernel, int threads, size_t bytes) {
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (const void *)kernel, threads, bytes);
}
template <class T> cudaError_t cudaOccupancyMaxPotentialBlockSize(int *blocks, int *threads, T *kernel, size_t bytes = 0, int limit = 0) {
    cudaFuncAttributes found;
    int processors;
    if (cudaError_t error = cudaFuncGetAttributes(&found, kernel)) return error;
    *threads = limit && limit < found.maxThreadsPerBlock ? limit : found.maxThreadsPerBlock;
    cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0);
    cudaError_t error = cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel, *threads, bytes);
    return *blocks *= processors, error;
}
#endif
