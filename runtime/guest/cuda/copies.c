// Copying and filling, in one, two and three dimensions.
#include "runtime.h"

typedef enum cudaMemcpyKind Kind;

enum { OUT_OF_BOUNDS = -1 };

// Whether some rows lie on the device. They must if `must`.
static int is_on_device(const char *start, size_t pitch, const Copy *copy, bool must) {
    Allocation found = __cuda_find(start);
    size_t span;
    if (__builtin_mul_overflow(pitch, copy->height - 1, &span) || __builtin_add_overflow(span, copy->width, &span)) return OUT_OF_BOUNDS;
    if (found.type ? span > found.bytes - (start - found.start) : must || !start) return OUT_OF_BOUNDS;
    return found.type == cudaMemoryTypeDevice || (found.type == cudaMemoryTypeManaged && must);
}

static cudaError_t carry_out(Copy copy, bool fills, const char *caller) {
    if (copy.kind > cudaMemcpyDefault) return __cuda_fail(cudaErrorInvalidMemcpyDirection, caller);
    if (!copy.width || !copy.height) return cudaSuccess;
    if (copy.width > copy.to_pitch || copy.width > copy.from_pitch) return __cuda_fail(cudaErrorInvalidPitchValue, caller);
    int to = is_on_device(copy.to, copy.to_pitch, &copy, copy.kind & cudaMemcpyHostToDevice);
    int from = fills ? to : is_on_device(copy.from, copy.from_pitch, &copy, copy.kind & cudaMemcpyDeviceToHost);
    if (to == OUT_OF_BOUNDS || from == OUT_OF_BOUNDS) return __cuda_fail(cudaErrorInvalidValue, caller);
    copy.kind = to * cudaMemcpyHostToDevice | from * cudaMemcpyDeviceToHost;
    return trilane_device_copy(&copy), cudaSuccess;
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, Kind kind) {
    return carry_out((Copy){to, from, bytes, bytes, bytes, 1, .kind = kind}, false, __func__);
}

cudaError_t cudaMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height, Kind kind) {
    return carry_out((Copy){to, from, to_pitch, from_pitch, width, height, .kind = kind}, false, __func__);
}

cudaError_t cudaMemset2D(void *to, size_t pitch, int byte, size_t width, size_t height) {
    return carry_out((Copy){to, NULL, pitch, pitch, width, height, byte, cudaMemcpyDeviceToDevice}, true, "cudaMemset");
}

cudaError_t cudaMemset(void *to, int byte, size_t bytes) { return cudaMemset2D(to, bytes, byte, bytes, 1); }

cudaError_t cudaMemset3D(struct cudaPitchedPtr to, int byte, struct cudaExtent size) {
    cudaError_t error = cudaSuccess;
    for (size_t z = 0; z < size.depth && !error; z++) error = cudaMemset2D((char *)to.ptr + z * to.ysize * to.pitch, to.pitch, byte, size.width, size.height);
    return error;
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, Kind kind, cudaStream_t) { return cudaMemcpy(to, from, bytes, kind); }
cudaError_t cudaMemsetAsync(void *to, int byte, size_t bytes, cudaStream_t) { return cudaMemset(to, byte, bytes); }
cudaError_t cudaMemset2DAsync(void *to, size_t pitch, int byte, size_t width, size_t height, cudaStream_t) { return cudaMemset2D(to, pitch, byte, width, height); }

cudaError_t cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height, Kind kind, cudaStream_t) {
    return cudaMemcpy2D(to, to_pitch, from, from_pitch, width, height, kind);
}

void __cudaRegisterVar(void *, char *address, void *, void *, int, size_t bytes, int, int) {
    __cuda_add((Allocation){address, bytes, cudaMemoryTypeDevice, true});
}

static cudaError_t check_symbol(const void *symbol, size_t bytes, size_t offset, const char *caller) {
    Allocation found = __cuda_find(symbol);
    if (!found.is_variable || found.start != symbol) return __cuda_fail(cudaErrorInvalidSymbol, caller);
    return offset > found.bytes || bytes > found.bytes - offset ? __cuda_fail(cudaErrorInvalidValue, caller) : cudaSuccess;
}

cudaError_t cudaMemcpyToSymbol(const void *symbol, const void *from, size_t bytes, size_t offset, Kind kind) {
    return check_symbol(symbol, bytes, offset, __func__) ?: cudaMemcpy((char *)symbol + offset, from, bytes, kind);
}

cudaError_t cudaMemcpyFromSymbol(void *to, const void *symbol, size_t bytes, size_t offset, Kind kind) {
    return check_symbol(symbol, bytes, offset, __func__) ?: cudaMemcpy(to, (const char *)symbol + offset, bytes, kind);
}

cudaError_t cudaMemcpyToSymbolAsync(const void *symbol, const void *from, size_t bytes, size_t offset, Kind kind, cudaStream_t) {
    return cudaMemcpyToSymbol(symbol, from, bytes, offset, kind);
}

cudaError_t cudaMemcpyFromSymbolAsync(void *to, const void *symbol, size_t bytes, size_t offset, Kind kind, cudaStream_t) {
    return cudaMemcpyFromSymbol(to, symbol, bytes, offset, kind);
}

cudaError_t cudaGetSymbolAddress(void **address, const void *symbol) {
    return check_symbol(symbol, 0, 0, __func__) ?: (*address = (void *)symbol, cudaSuccess);
}

cudaError_t cudaGetSymbolSize(size_t *bytes, const void *symbol) {
    return check_symbol(symbol, 0, 0, __func__) ?: (*bytes = __cuda_find(symbol).bytes, cudaSuccess);
}
