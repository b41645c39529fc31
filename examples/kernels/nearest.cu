// A step of k-means: gives each point the number of the nearest centre. The centres are in constant
// memory, and every thread reads the same one at a time.
#include "example.h"

const int CENTRES = 24;
__constant__ float4 centres[CENTRES];

__global__ void nearest(int count, const float4 *points, int *labels) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, label = 0;
    if (i >= count) return;
    float4 point = points[i];
    float best = INFINITY;
    for (int k = 0; k < CENTRES; k++) {
        float x = point.x - centres[k].x, y = point.y - centres[k].y;
        float z = point.z - centres[k].z, w = point.w - centres[k].w;
        float distance = x * x + y * y + z * z + w * w;
        if (distance < best) best = distance, label = k;
    }
    labels[i] = label;
}

int main(int argc, char **argv) {
    Example example(argc, argv);
    int count = 200 * example.scale;
    float *points = random_array<float>(4 * count, 0, 256);
    int *labels = zeroed_array<int>(count);
    cudaMemcpyToSymbol(centres, random_array<float>(4 * CENTRES, 0, 256), sizeof centres);
    example.run([&] { nearest<<<(count + 127) / 128, 128>>>(count, (float4 *)points, labels); });
    print_checksum(labels, count);
}
