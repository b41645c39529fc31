// The checks that many programs take from the helpers of CUDA's samples.
#pragma once
#include <cuda_runtime.h>
#include <stdio.h>
#include <stdlib.h>

static __inline__ void __check_cuda(cudaError_t error, const char *what, const char *file, int line) {
    if (!error) return;
    fprintf(stderr, "%s:%d: %s: %s\n", file, line, what, cudaGetErrorName(error));
    exit(EXIT_FAILURE);
}

#define checkCudaErrors(call) __check_cuda(call, #call, __FILE__, __LINE__)
#define getLastCudaError(what) __check_cuda(cudaGetLastError(), what, __FILE__, __LINE__)

// There is one device.
#define findCudaDevice(count, arguments) 0
#define gpuGetMaxGflopsDeviceId() 0
