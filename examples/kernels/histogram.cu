// Counts values into bins. A block counts in shared memory, and then adds its bins to the total.
#include "example.h"

const int BINS = 64;

__global__ void histogram(int count, const float *values, float least, float per_unit, unsigned *totals) {
    __shared__ unsigned bins[BINS];
    if (threadIdx.x < BINS) bins[threadIdx.x] = 0;
    __syncthreads();
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
        int bin = (values[i] - least) * per_unit;
        atomicAdd(&bins[min(max(bin, 0), BINS - 1)], 1u);
    }
    __syncthreads();
    if (threadIdx.x < BINS) atomicAdd(&totals[threadIdx.x], bins[threadIdx.x]);
}

int main(int argc, char **argv) {
    Example example(argc, argv);
    int blocks = example.scale, count = 2000 * blocks;
    float *values = random_array<float>(count, -128, 256);
    unsigned *totals = zeroed_array<unsigned>(BINS);
    example.run([&] {
        cudaMemset(totals, 0, BINS * sizeof *totals);
        histogram<<<blocks, 128>>>(count, values, -100, 0.3125f, totals);
    });
    print_checksum(totals, BINS);
}
