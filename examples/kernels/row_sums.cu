// The sum of each row of a matrix, and how many of its lanes saw a negative total. A warp takes a
// row, and combines its lanes with shuffles and a vote.
#include "example.h"

__global__ void row_sums(int columns, const float *matrix, float2 *results) {
    int row = blockIdx.x * blockDim.y + threadIdx.y;
    float sum = 0;
    for (int i = threadIdx.x; i < columns; i += warpSize) sum += matrix[row * columns + i];
    int negative = __popc(__ballot_sync(~0u, sum < 0));
    for (int distance = warpSize / 2; distance > 0; distance /= 2) sum += __shfl_down_sync(~0u, sum, distance);
    if (threadIdx.x == 0) results[row] = make_float2(sum, negative);
}

int main(int argc, char **argv) {
    Example example(argc, argv);
    int rows = 8 * example.scale, columns = 304;
    float *matrix = random_array<float>(rows * columns, -8, 17), *results = zeroed_array<float>(2 * rows);
    example.run([&] { row_sums<<<rows / 4, dim3(32, 4)>>>(columns, matrix, (float2 *)results); });
    print_checksum(results, 2 * rows);
}
