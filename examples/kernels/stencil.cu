// One step of heat flow on a plate: each inner point becomes a mean of itself and its neighbours.
#include "example.h"

__global__ void stencil(int width, int height, const float *old, float *next) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < 1 || y < 1 || x >= width - 1 || y >= height - 1) return;
    int i = y * width + x;
    next[i] = 0.5f * old[i] + 0.125f * (old[i - 1] + old[i + 1] + old[i - width] + old[i + width]);
}

int main(int argc, char **argv) {
    Example example(argc, argv);
    int width = 128, height = 8 * example.scale;
    float *old = random_array<float>(width * height, 0, 256), *next = zeroed_array<float>(width * height);
    example.run([&] { stencil<<<dim3(width / 64, height / 4), dim3(64, 4)>>>(width, height, old, next); });
    print_checksum(next, width * height);
}
