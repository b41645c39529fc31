// Textures as references and as objects: filters, address modes, and read modes.
#include <stdio.h>

texture<float> line;
texture<float, 2> plane;
texture<uchar4, 1, cudaReadModeNormalizedFloat> colours;

__global__ void sample(float *out, cudaTextureObject_t wrapped) {
    int i = threadIdx.x;
    out[i] = tex1Dfetch(line, i + 1);
    out[4 + i] = tex2D(plane, 0.5f * i + 0.5f, 1.0f);
    out[8 + i] = tex2D<float>(wrapped, 0.5f * i + 0.125f, 0.75f);
    out[12 + i] = tex1Dfetch(colours, i % 2).y;
}

int main() {
    float texels[8] = {0, 1, 2, 3, 10, 11, 12, 13}, found[16], *linear, *out;
    uchar4 bytes[2] = {{0, 51, 0, 0}, {0, 255, 0, 0}}, *on_device;
    cudaMalloc(&linear, sizeof texels), cudaMalloc(&out, sizeof found), cudaMalloc(&on_device, sizeof bytes);
    cudaMemcpy(linear, texels, sizeof texels, cudaMemcpyHostToDevice);
    cudaMemcpy(on_device, bytes, sizeof bytes, cudaMemcpyHostToDevice);
    cudaBindTexture(0, line, linear, sizeof texels);
    cudaBindTexture(0, colours, on_device, sizeof bytes);

    cudaArray_t array;
    cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    cudaMallocArray(&array, &format, 4, 2);
    cudaMemcpy2DToArray(array, 0, 0, texels, 16, 16, 2, cudaMemcpyHostToDevice);
    plane.filterMode = cudaFilterModeLinear;
    cudaBindTextureToArray(plane, array);

    cudaResourceDesc resource = {};
    resource.resType = cudaResourceTypeArray, resource.res.array.array = array;
    cudaTextureDesc reading = {};
    reading.addressMode[0] = reading.addressMode[1] = cudaAddressModeWrap, reading.normalizedCoords = 1;
    cudaTextureObject_t wrapped;
    cudaCreateTextureObject(&wrapped, &resource, &reading, 0);

    sample<<<1, 4>>>(out, wrapped);
    cudaMemcpy(found, out, sizeof found, cudaMemcpyDeviceToHost);
    for (int i = 0; i < 16; i++) printf("%g%c", found[i], i % 4 == 3 ? '\n' : ' ');
    return cudaGetLastError();
}
