// The sum of each block's part of an array, by halving in dynamic shared memory.
#include "example.h"

__global__ void reduce(int count, const int *values, int *sums) {
    extern __shared__ int partial[];
    int own = threadIdx.x, sum = 0;
    for (int i = blockIdx.x * blockDim.x + own; i < count; i += gridDim.x * blockDim.x) sum += values[i];
    partial[own] = sum;
    for (int half = blockDim.x / 2; half > 0; half /= 2) {
        __syncthreads();
        if (own < half) partial[own] += partial[own + half];
    }
    if (own == 0) sums[blockIdx.x] = partial[0];
}

int main(int argc, char **argv) {
    Example example(argc, argv);
    int blocks = 2 * example.scale, count = 1000 * blocks;
    int *values = random_array<int>(count, -100, 256), *sums = zeroed_array<int>(blocks);
    example.run([&] { reduce<<<blocks, 128, 128 * sizeof(int)>>>(count, values, sums); });
    print_checksum(sums, blocks);
}
