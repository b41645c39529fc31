// The headers that CUDA files include, and the helpers that need no other thread.
#include <assert.h>
#include <cassert>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <cuda_runtime.h>
#include <sys/time.h>

__constant__ int seven;

__global__ void show(const float *rows, size_t pitch) {
    float x = *(const float *)((const char *)rows + pitch), sine, cosine;
    assert(x == -2.5f);
    printf("%d %d %d %d\n", __float2int_rn(x), __float2int_rz(x), __float2int_ru(x), __float2int_rd(x));
    printf("%d %d %d\n", __float2int_rz(x * 1e10f), __float2int_rn(x * -1e10f), __float2int_rn(sqrtf(x)));
    printf("%u %u %u\n", __float2uint_rn(x), __float2uint_ru(-x), __float2uint_rz(x * -1e10f));
    printf("%d %u %u %u\n", __mul24(0x1ffffff, seven), __umul24(0x1000002, seven), __sad(-2, seven, 1), __usad(2, seven, 1));
    printf("%08x %08x\n", __funnelshift_l(0xf0000000, seven, 36), __funnelshift_r(0x10, seven, 4));
    printf("%08x\n", __byte_perm(0x33221100, 0x77665544, 0x1040 + seven));
    __sincosf(x + 2.5f, &sine, &cosine);
    printf("%g %g %g %g %g\n", sine, cosine, __log2f(seven + 1), __frcp_rn(x), __dsub_rn(x, __fsqrt_rn(seven + 2)));
}

int main() {
    float *rows, column[] = {1, -2.5f};
    size_t pitch;
    int number = 7;
    cudaDeviceProp properties;
    printf("%s ", cudaGetErrorName(cudaGetDeviceProperties(&properties, 1)));
    cudaGetDeviceProperties(&properties, 0);
    printf("%d\n", properties.maxThreadsPerBlock);
    cudaMallocPitch(&rows, &pitch, sizeof(float), 2);
    cudaMemcpy2D(rows, pitch, column, sizeof(float), sizeof(float), 2, cudaMemcpyHostToDevice);
    cudaMemcpyToSymbol(seven, &number, sizeof number);
    show<<<1, 1>>>(rows, pitch);
    return cudaDeviceSynchronize();
}
