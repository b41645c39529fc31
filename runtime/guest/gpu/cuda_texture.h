// Textures, as references and as objects. They are sampled in software, by the rules in the
// appendix "Texture Fetching" of the CUDA guide.
#pragma once

// The channels of a texel's type. A type that has none can only be copied.
template <class T> struct __channels { typedef void Scalar; enum { count = 0 }; };
#define __CHANNELS_OF(Type, T, n) template <> struct __channels<Type> { typedef T Scalar; enum { count = n }; };
#define __CHANNELS(name, T) \
    __CHANNELS_OF(T, T, 1) __CHANNELS_OF(name##1, T, 1) __CHANNELS_OF(name##2, T, 2) __CHANNELS_OF(name##3, T, 3) __CHANNELS_OF(name##4, T, 4)
__EACH_VECTOR(__CHANNELS) __CHANNELS_OF(char, signed char, 1)

template <class T> cudaChannelFormatDesc cudaCreateChannelDesc() {
    typedef typename __channels<T>::Scalar S;
    int count = __channels<T>::count, bits = count ? 8 * sizeof(T) / count : 0;
    bool is_unsigned = __is_unsigned(S), is_float = __is_floating_point(S);
    cudaChannelFormatKind kind = is_float ? cudaChannelFormatKindFloat : is_unsigned ? cudaChannelFormatKindUnsigned : cudaChannelFormatKindSigned;
    return cudaCreateChannelDesc(bits, count > 1 ? bits : 0, count > 2 ? bits : 0, count > 3 ? bits : 0, count ? kind : cudaChannelFormatKindNone);
}
inline cudaChannelFormatDesc cudaCreateChannelDescHalf() { return cudaCreateChannelDesc(16, 0, 0, 0, cudaChannelFormatKindFloat); }

#ifdef __CUDA__
template <class T, int dimensions = 1, cudaTextureReadMode mode = cudaReadModeElementType>
struct __attribute__((device_builtin_texture_type)) texture : textureReference {
    __host__ texture(int is_normalized = 0, cudaTextureFilterMode filter = cudaFilterModePoint, cudaTextureAddressMode address = cudaAddressModeClamp)
        : textureReference{is_normalized, filter, {address, address, address}, cudaCreateChannelDesc<T>()} {}
};

#define __TEXTURE template <class T, int n, cudaTextureReadMode mode>
#define __REFERENCE const texture<T, n, mode> &reference
__TEXTURE cudaError_t cudaBindTexture(size_t *offset, __REFERENCE, const void *start, const cudaChannelFormatDesc &format, size_t bytes = ~0u) {
    return cudaBindTexture(offset, &reference, start, &format, bytes);
}
__TEXTURE cudaError_t cudaBindTexture(size_t *offset, __REFERENCE, const void *start, size_t bytes = ~0u) {
    return cudaBindTexture(offset, reference, start, reference.channelDesc, bytes);
}
__TEXTURE cudaError_t cudaBindTexture2D(size_t *offset, __REFERENCE, const void *start, const cudaChannelFormatDesc &format, size_t width, size_t height, size_t pitch) {
    return cudaBindTexture2D(offset, &reference, start, &format, width, height, pitch);
}
__TEXTURE cudaError_t cudaBindTexture2D(size_t *offset, __REFERENCE, const void *start, size_t width, size_t height, size_t pitch) {
    return cudaBindTexture2D(offset, reference, start, reference.channelDesc, width, height, pitch);
}
__TEXTURE cudaError_t cudaBindTextureToArray(__REFERENCE, cudaArray_const_t array, const cudaChannelFormatDesc &format) {
    return cudaBindTextureToArray(&reference, array, &format);
}
__TEXTURE cudaError_t cudaBindTextureToArray(__REFERENCE, cudaArray_const_t array) { return cudaBindTextureToArray(&reference, array, 0); }
__TEXTURE cudaError_t cudaUnbindTexture(__REFERENCE) { return cudaUnbindTexture(&reference); }

// To clang a reference on the device has 8 bytes. This hides that; trilane makes it the identity.
extern "C" __device__ __attribute__((const)) const textureReference *__trilane_texture(const void *);

// Samples a texture as `R`. Narrower channels are converted if `R` has floats.
template <class R> struct __sampler {
    enum { count = __channels<R>::count, is_float = __is_same(typename __channels<R>::Scalar, float) };
    const textureReference &texture;

    __DEVICE R at(int x, int y, int z) const {
        const cudaChannelFormatDesc &format = texture.channelDesc;
        const char *row = texture.__texels + (size_t)(z * texture.__size[1] + y) * texture.__pitch;
        if (!is_float || format.x == 32) return ((const R *)row)[x];
        R texel;
        for (int k = 0; k < count; k++) {
            int index = x * count + k;
            float &channel = ((float *)&texel)[k];
            if (format.f == cudaChannelFormatKindFloat) channel = ((const __fp16 *)row)[index];
            else if (format.f == cudaChannelFormatKindUnsigned) channel = format.x == 8 ? ((const unsigned char *)row)[index] / 255.0f : ((const unsigned short *)row)[index] / 65535.0f;
            else channel = max(-1.0f, format.x == 8 ? ((const signed char *)row)[index] / 127.0f : ((const short *)row)[index] / 32767.0f);
        }
        return texel;
    }

    __DEVICE R fetch(int index) const { return (unsigned)index < (unsigned)texture.__size[0] ? at(index, 0, 0) : R(); }

    // The index that `index` stands for along an axis, or -1 for the border.
    __DEVICE int address(int index, int axis) const {
        int size = texture.__size[axis], mode = texture.addressMode[axis];
        if (mode == cudaAddressModeBorder) return (unsigned)index < (unsigned)size ? index : -1;
        if (mode == cudaAddressModeClamp || !texture.normalized) return min(max(index, 0), size - 1);
        int period = mode == cudaAddressModeWrap ? size : 2 * size, within = (index % period + period) % period;
        return within < size ? within : period - 1 - within;
    }

    template <int axes> __DEVICE R texel(const int *index) const {
        int x = address(index[0], 0), y = axes > 1 ? address(index[1], 1) : 0, z = axes > 2 ? address(index[2], 2) : 0;
        if ((x | y | z) >= 0) return at(x, y, z);
        R border = R();
        for (int k = 0; is_float && k < count; k++) ((float *)&border)[k] = texture.__border[k];
        return border;
    }

    template <int axes> __DEVICE R sample(float x, float y, float z) const {
        bool blends = is_float && texture.filterMode == cudaFilterModeLinear;
        float place[] = {x, y, z}, share[3];
        int first[3] = {};
        for (int axis = 0; axis < axes; axis++) {
            if (texture.normalized) place[axis] *= texture.__size[axis];
            if (blends) place[axis] -= 0.5f;
            first[axis] = __float2int_rd(place[axis]);
        }
        if (!blends) return texel<axes>(first);
        // A weight has 8 fractional bits.
        for (int axis = 0; axis < axes; axis++) share[axis] = rintf((place[axis] - first[axis]) * 256) / 256;
        R sum = R();
        for (int corner = 0; corner < 1 << axes; corner++) {
            int index[3] = {};
            float weight = 1;
            for (int axis = 0; axis < axes; axis++) index[axis] = first[axis] + (corner >> axis & 1), weight *= corner >> axis & 1 ? share[axis] : 1 - share[axis];
            R part = texel<axes>(index);
            for (int k = 0; k < count; k++) ((float *)&sum)[k] += weight * ((float *)&part)[k];
        }
        return sum;
    }
};

template <class T, cudaTextureReadMode mode, int count = __channels<T>::count> struct __fetched { typedef T Type; };
#define __NORMALIZED(count, Floats) template <class T> struct __fetched<T, cudaReadModeNormalizedFloat, count> { typedef Floats Type; };
__NORMALIZED(1, float) __NORMALIZED(2, float2) __NORMALIZED(4, float4)

#define __FETCH(name, call, ...)                                                                                   \
    __TEXTURE __DEVICE typename __fetched<T, mode>::Type name(__REFERENCE, __VA_ARGS__) {                          \
        return __sampler<typename __fetched<T, mode>::Type>{*__trilane_texture(&reference)}.call;            \
    }                                                                                                              \
    template <class T> __DEVICE T name(cudaTextureObject_t object, __VA_ARGS__) {                                  \
        return __sampler<T>{*(const textureReference *)object}.call;                                         \
    }
__FETCH(tex1Dfetch, fetch(x), int x)
__FETCH(tex1D, template sample<1>(x, 0, 0), float x)
__FETCH(tex2D, template sample<2>(x, y, 0), float x, float y)
__FETCH(tex3D, template sample<3>(x, y, z), float x, float y, float z)
#endif
