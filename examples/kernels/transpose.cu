// Transposes a matrix through a tile in shared memory, so that reads and writes both go along rows.
#include "example.h"

const int TILE = 16;

__global__ void transpose(int rows, int columns, const float *from, float *to) {
    // The spare column puts the elements of a column in different banks.
    __shared__ float tile[TILE][TILE + 1];
    int x = threadIdx.x, y = threadIdx.y, left = blockIdx.x * TILE, top = blockIdx.y * TILE;
    tile[y][x] = from[(top + y) * columns + left + x];
    __syncthreads();
    to[(left + y) * rows + top + x] = tile[x][y];
}

int main(int argc, char **argv) {
    Example example(argc, argv);
    int rows = 16 * example.scale, columns = 48;
    float *from = random_array<float>(rows * columns, 0, 256), *to = zeroed_array<float>(rows * columns);
    example.run([&] { transpose<<<dim3(columns / TILE, rows / TILE), dim3(TILE, TILE)>>>(rows, columns, from, to); });
    print_checksum(to, rows * columns);
}
