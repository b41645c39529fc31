// Arrays, and the binding of textures. An array is device memory whose rows lie end to end.
#include <stdlib.h>

#include "runtime.h"

typedef enum cudaMemcpyKind Kind;
typedef struct cudaChannelFormatDesc Format;
typedef struct textureReference Texture;

struct cudaArray {
    struct cudaPitchedPtr texels;
    size_t depth;
    Format format;
};

INLINE size_t bytes_of(const Format *format) { return (format->x + format->y + format->z + format->w) / 8u; }
INLINE char *place_in(struct cudaPitchedPtr rows, size_t x, size_t y) { return (char *)rows.ptr + y * rows.pitch + x; }

cudaError_t cudaMalloc3DArray(cudaArray_t *made, const Format *format, struct cudaExtent size, unsigned flags) {
    enum { LAYERED_OR_CUBE = 5, LONGEST_SIDE = 1 << 20 };
    if (flags & LAYERED_OR_CUBE) return FAIL(cudaErrorNotSupported);
    if (!bytes_of(format)) return FAIL(cudaErrorInvalidChannelDescriptor);
    if (!size.width || (size.width | size.height | size.depth) >= LONGEST_SIDE) return FAIL(cudaErrorInvalidValue);
    struct cudaArray *array = *made = malloc(sizeof *array);
    if (!array) return FAIL(cudaErrorMemoryAllocation);
    *array = (struct cudaArray){{NULL, size.width * bytes_of(format), size.width, size.height ?: 1}, size.depth ?: 1, *format};
    return cudaMalloc(&array->texels.ptr, array->texels.pitch * array->texels.ysize * array->depth);
}

cudaError_t cudaMallocArray(cudaArray_t *made, const Format *format, size_t width, size_t height, unsigned flags) {
    return cudaMalloc3DArray(made, format, (struct cudaExtent){width, height, 0}, flags);
}

cudaError_t cudaFreeArray(cudaArray_t array) {
    cudaError_t error = array ? cudaFree(array->texels.ptr) : cudaSuccess;
    return free(array), error;
}

cudaError_t cudaGetChannelDesc(Format *format, cudaArray_const_t array) { return *format = array->format, cudaSuccess; }

cudaError_t cudaMemcpyToArray(cudaArray_t to, size_t x, size_t y, const void *from, size_t bytes, Kind kind) {
    return cudaMemcpy(place_in(to->texels, x, y), from, bytes, kind);
}

cudaError_t cudaMemcpyFromArray(void *to, cudaArray_const_t from, size_t x, size_t y, size_t bytes, Kind kind) {
    return cudaMemcpy(to, place_in(from->texels, x, y), bytes, kind);
}

cudaError_t cudaMemcpy2DToArray(cudaArray_t to, size_t x, size_t y, const void *from, size_t pitch, size_t width, size_t height, Kind kind) {
    return cudaMemcpy2D(place_in(to->texels, x, y), to->texels.pitch, from, pitch, width, height, kind);
}

cudaError_t cudaMemcpy2DFromArray(void *to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width, size_t height, Kind kind) {
    return cudaMemcpy2D(to, pitch, place_in(from->texels, x, y), from->texels.pitch, width, height, kind);
}

// Widths count an array's elements where there is one, and else bytes.
cudaError_t cudaMemcpy3D(const struct cudaMemcpy3DParms *copy) {
    struct cudaPitchedPtr to = copy->dstArray ? copy->dstArray->texels : copy->dstPtr, from = copy->srcArray ? copy->srcArray->texels : copy->srcPtr;
    size_t to_unit = copy->dstArray ? bytes_of(&copy->dstArray->format) : 1, from_unit = copy->srcArray ? bytes_of(&copy->srcArray->format) : 1;
    cudaError_t error = cudaSuccess;
    for (size_t z = 0; z < copy->extent.depth && !error; z++) {
        char *to_plane = place_in(to, copy->dstPos.x * to_unit, (copy->dstPos.z + z) * to.ysize + copy->dstPos.y);
        char *from_plane = place_in(from, copy->srcPos.x * from_unit, (copy->srcPos.z + z) * from.ysize + copy->srcPos.y);
        size_t width = copy->extent.width * (copy->dstArray ? to_unit : from_unit);
        error = cudaMemcpy2D(to_plane, to.pitch, from_plane, from.pitch, width, copy->extent.height, copy->kind);
    }
    return error;
}

cudaError_t cudaMemcpy3DAsync(const struct cudaMemcpy3DParms *copy, cudaStream_t) { return cudaMemcpy3D(copy); }

// A reference is a device variable, which the host can write.
void __cudaRegisterTexture(void *, void *, void *, void *, int, int, int) {}

static cudaError_t bind(const Texture *given, size_t *offset, const Format *format, struct cudaPitchedPtr rows, size_t depth) {
    Texture *texture = (Texture *)given;
    if (!bytes_of(format)) return __cuda_fail(cudaErrorInvalidChannelDescriptor, "binding a texture");
    if (!__cuda_find(rows.ptr).type) return __cuda_fail(cudaErrorInvalidValue, "binding a texture");
    if (offset) *offset = 0;
    texture->channelDesc = *format, texture->__texels = rows.ptr, texture->__pitch = rows.pitch;
    texture->__size[0] = rows.xsize, texture->__size[1] = rows.ysize, texture->__size[2] = depth;
    return cudaSuccess;
}

cudaError_t cudaBindTexture(size_t *offset, const Texture *texture, const void *start, const Format *format, size_t bytes) {
    Allocation found = __cuda_find(start);
    size_t rest = found.start + found.bytes - (const char *)start, count = (bytes < rest ? bytes : rest) / (bytes_of(format) ?: 1);
    return bind(texture, offset, format, (struct cudaPitchedPtr){(void *)start, 0, count, 1}, 1);
}

cudaError_t cudaBindTexture2D(size_t *offset, const Texture *texture, const void *start, const Format *format, size_t width, size_t height, size_t pitch) {
    return bind(texture, offset, format, (struct cudaPitchedPtr){(void *)start, pitch, width, height}, 1);
}

cudaError_t cudaBindTextureToArray(const Texture *texture, cudaArray_const_t array, const Format *format) {
    return bind(texture, NULL, format ?: &array->format, array->texels, array->depth);
}

cudaError_t cudaUnbindTexture(const Texture *texture) { return ((Texture *)texture)->__size[0] = 0, cudaSuccess; }

cudaError_t cudaCreateTextureObject(cudaTextureObject_t *object, const struct cudaResourceDesc *resource, const struct cudaTextureDesc *how, const void *view) {
    if (view || how->sRGB) return FAIL(cudaErrorNotSupported);
    Texture texture = {.normalized = how->normalizedCoords, .filterMode = how->filterMode};
    __builtin_memcpy(texture.addressMode, how->addressMode, sizeof texture.addressMode);
    __builtin_memcpy(texture.__border, how->borderColor, sizeof texture.__border);
    const typeof(resource->res) *of = &resource->res;
    cudaError_t error = resource->resType == cudaResourceTypeArray ? cudaBindTextureToArray(&texture, of->array.array, NULL)
        : resource->resType == cudaResourceTypeLinear ? cudaBindTexture(NULL, &texture, of->linear.devPtr, &of->linear.desc, of->linear.sizeInBytes)
        : cudaBindTexture2D(NULL, &texture, of->pitch2D.devPtr, &of->pitch2D.desc, of->pitch2D.width, of->pitch2D.height, of->pitch2D.pitchInBytes);
    return error ?: cudaMallocManaged((void **)object, sizeof texture, cudaMemAttachGlobal) ?: (*(Texture *)*object = texture, cudaSuccess);
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t object) { return cudaFree((void *)object); }
