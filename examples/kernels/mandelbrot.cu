// How soon each point leaves the Mandelbrot set. Neighbouring threads loop for different times.
#include "example.h"

__global__ void mandelbrot(int width, float step_x, float step_y, int limit, int *counts) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    float c_real = x * step_x - 2, c_imaginary = y * step_y - 1, real = 0, imaginary = 0;
    int count = 0;
    for (; count < limit && real * real + imaginary * imaginary < 4; count++) {
        float next = real * real - imaginary * imaginary + c_real;
        imaginary = 2 * real * imaginary + c_imaginary;
        real = next;
    }
    counts[y * width + x] = count;
}

int main(int argc, char **argv) {
    Example example(argc, argv);
    int width = 128, height = 2 * example.scale;
    int *counts = zeroed_array<int>(width * height);
    example.run([&] {
        mandelbrot<<<dim3(width / 64, height / 2), dim3(64, 2)>>>(width, 2.5f / width, 2.0f / height, 64, counts);
    });
    print_checksum(counts, width * height);
}
