// The running sums of each block's part of an array, by Hillis and Steele's doubling.
#include "example.h"

const int BLOCK = 128;

__global__ void scan(const int *values, int *sums) {
    __shared__ int buffers[2][BLOCK];
    int own = threadIdx.x, i = blockIdx.x * BLOCK + own, side = 0, sum = values[i];
    for (int distance = 1; distance < BLOCK; distance *= 2, side ^= 1) {
        buffers[side][own] = sum;
        __syncthreads();
        if (own >= distance) sum += buffers[side][own - distance];
    }
    sums[i] = sum;
}

int main(int argc, char **argv) {
    Example example(argc, argv);
    int count = 4 * BLOCK * example.scale;
    int *values = random_array<int>(count, -100, 256), *sums = zeroed_array<int>(count);
    example.run([&] { scan<<<count / BLOCK, BLOCK>>>(values, sums); });
    print_checksum(sums, count);
}
