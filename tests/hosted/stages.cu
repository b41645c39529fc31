// Two kernels, launched from host code that reads a file and uses the C++ library.
#include <fstream>
#include <iostream>
#include <vector>

namespace stage {
template <int step> __global__ void add(int *values) { values[threadIdx.x] += step; }
}
__global__ void square(int *values) { values[threadIdx.x] *= values[threadIdx.x]; }

int main(int argc, char **argv) {
    std::vector<int> values(32);
    std::ifstream("input.txt") >> values[31];
    int *on_device;
    cudaMalloc(&on_device, 128);
    cudaMemcpy(on_device, values.data(), 128, cudaMemcpyHostToDevice);
    cudaEvent_t start, end;
    cudaEventCreate(&start), cudaEventCreate(&end);
    for (int i = 0; i < 3; i++) stage::add<2><<<1, 32>>>(on_device);
    if (argc > 1) cudaEventRecord(start);
    square<<<1, 32>>>(on_device);
    cudaMemcpy(values.data(), on_device, 128, cudaMemcpyDeviceToHost);
    std::ofstream("output.txt", std::ios::app) << values[31] << "\n";
    if (argc > 1) {
        float milliseconds;
        cudaEventRecord(end), cudaEventElapsedTime(&milliseconds, start, end);
        std::cout << (long)(milliseconds * 1e6 + 0.5) << "\n";
    } else {
        std::cout << values[31] << "\n";
    }
}
