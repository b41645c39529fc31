// y = a * x + y, with one GPU thread for each element. It runs on every target:
//
//   trilane run examples/saxpy.cu --target nyuzi --remarks
#include <stdio.h>

__global__ void saxpy(int n, float a, const float *x, float *y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = a * x[i] + y[i];
}

int main() {
    const int n = 1000;
    static float x[n], y[n];
    for (int i = 0; i < n; i++) x[i] = i, y[i] = 1;

    float *device_x, *device_y;
    cudaMalloc(&device_x, sizeof x);
    cudaMalloc(&device_y, sizeof y);
    cudaMemcpy(device_x, x, sizeof x, cudaMemcpyHostToDevice);
    cudaMemcpy(device_y, y, sizeof y, cudaMemcpyHostToDevice);
    saxpy<<<(n + 127) / 128, 128>>>(n, 3.0f, device_x, device_y);
    cudaMemcpy(y, device_y, sizeof y, cudaMemcpyDeviceToHost);
    cudaFree(device_x);
    cudaFree(device_y);

    float sum = 0;
    for (float element : y) sum += element;
    printf("sum %.0f\n", sum);
}
