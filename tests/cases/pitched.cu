// Pitched and 3D memory, a constant, a stream, and half precision.
#include <cuda_fp16.h>
#include <stdio.h>

__constant__ float scale;

__global__ void fill(cudaPitchedPtr box) {
    float *row = (float *)((char *)box.ptr + (threadIdx.z * box.ysize + threadIdx.y) * box.pitch);
    // A half has 11 bits, so from 2048 on it holds only even numbers.
    __half sum = __hadd(__float2half(2046), __int2half_rn(threadIdx.x + 3 * threadIdx.y));
    row[threadIdx.x] = __half2float(sum) + scale * threadIdx.z;
}

int main() {
    float value = 0.5f, box[2][2][3], corner[2][2];
    cudaMemcpyToSymbol(scale, &value, sizeof value);
    cudaPitchedPtr on_device;
    cudaExtent extent = make_cudaExtent(sizeof box[0][0], 2, 2);
    cudaMalloc3D(&on_device, extent);
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    fill<<<1, dim3(3, 2, 2), 0, stream>>>(on_device);
    cudaStreamSynchronize(stream);
    cudaMemcpy3DParms copy = {};
    copy.srcPtr = on_device, copy.dstPtr = make_cudaPitchedPtr(box, extent.width, 3, 2);
    copy.extent = extent, copy.kind = cudaMemcpyDeviceToHost;
    cudaMemcpy3D(&copy);
    for (int i = 0; i < 12; i++) printf("%g%c", box[i / 6][i / 3 % 2][i % 3], i % 6 == 5 ? '\n' : ' ');
    cudaMemcpy2D(corner, 8, on_device.ptr, on_device.pitch, 8, 2, cudaMemcpyDeviceToHost);
    printf("%g %g %g %g\n", corner[0][0], corner[0][1], corner[1][0], corner[1][1]);
    return cudaGetLastError();
}
