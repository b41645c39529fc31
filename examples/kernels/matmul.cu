// C = A * B in 16x16 tiles, which a block copies to shared memory before it uses them.
#include "example.h"

const int TILE = 16;

__global__ void matmul(int depth, int columns, const float *a, const float *b, float *c) {
    __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y;
    int column = blockIdx.x * TILE + x, row = blockIdx.y * TILE + y;
    float sum = 0;
    for (int start = 0; start < depth; start += TILE) {
        a_tile[y][x] = a[row * depth + start + x];
        b_tile[y][x] = b[(start + y) * columns + column];
        __syncthreads();
        for (int k = 0; k < TILE; k++) sum += a_tile[y][k] * b_tile[k][x];
        __syncthreads();
    }
    c[row * columns + column] = sum;
}

int main(int argc, char **argv) {
    Example example(argc, argv);
    int rows = 16 * example.scale, depth = 48, columns = 32;
    float *a = random_array<float>(rows * depth, -4, 9), *b = random_array<float>(depth * columns, -4, 9);
    float *c = zeroed_array<float>(rows * columns);
    example.run([&] { matmul<<<dim3(columns / TILE, rows / TILE), dim3(TILE, TILE)>>>(depth, columns, a, b, c); });
    print_checksum(c, rows * columns);
}
