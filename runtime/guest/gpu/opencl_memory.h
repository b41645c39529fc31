// OpenCL C's functions that move data: halves in memory, copies by a whole group, and shuffles.
#pragma once

// What to add to the bits of the nearest float, to round away from zero or towards it instead.
__BUILTIN int __correction(bool is_away, bool is_smaller, bool is_larger) { return is_away ? is_smaller : -is_larger; }

__BUILTIN float __from_half(ushort bits) { return __builtin_load_halff((const half *)&bits); }
#define __TO_HALF(T, store)                                                                           \
    __BUILTIN ushort __to_half_rte(T a) { ushort bits; return store(a, (half *)&bits), bits; }           \
    __BUILTIN ushort __to_half_directed(T a, bool is_away) {                                             \
        T size = fabs(__from_half(__to_half_rte(a)));                                                    \
        return __to_half_rte(a) + __correction(is_away, size < fabs(a), size > fabs(a));                 \
    }                                                                                                 \
    __BUILTIN ushort __to_half(T a) { return __to_half_rte(a); }                                            \
    __BUILTIN ushort __to_half_rtz(T a) { return __to_half_directed(a, false); }                            \
    __BUILTIN ushort __to_half_rtp(T a) { return __to_half_directed(a, a > 0); }                            \
    __BUILTIN ushort __to_half_rtn(T a) { return __to_half_directed(a, a < 0); }
__TO_HALF(float, __builtin_store_halff) __TO_HALF(double, __builtin_store_half)

// The aligned forms give three elements the room of four.
#define __LOAD_HALVES(n, space)                                                                       \
    __BUILTIN float##n vload_half##n(size_t index, const space half *from) __EACH(n, float, vload_half(index * n + i, from)) \
    __BUILTIN float##n vloada_half##n(size_t index, const space half *from) { return vload_half##n(0, from + index * (n + n % 2)); }
#define __LOAD_HALF(space)                                                                            \
    __BUILTIN float vload_half(size_t index, const space half *from) { return __from_half(((const space ushort *)from)[index]); } \
    __LENGTHS(__LOAD_HALVES, space)
__LOAD_HALF(__global) __LOAD_HALF(__local) __LOAD_HALF(__constant) __LOAD_HALF(__private)
#define __STORE_HALVES(n, T, mode, space)                                                             \
    __BUILTIN void vstore_half##n##mode(T##n a, size_t index, space half *to) {                       \
        for (int i = 0; i < n; i++) vstore_half##mode(a[i], index * n + i, to);                       \
    }                                                                                                 \
    __BUILTIN void vstorea_half##n##mode(T##n a, size_t index, space half *to) { vstore_half##n##mode(a, 0, to + index * (n + n % 2)); }
#define __STORE_HALF_IN(T, mode, space)                                                               \
    __BUILTIN void vstore_half##mode(T a, size_t index, space half *to) { ((space ushort *)to)[index] = __to_half##mode(a); } \
    __LENGTHS(__STORE_HALVES, T, mode, space)
#define __STORE_HALF(T, mode) __STORE_HALF_IN(T, mode, __global) __STORE_HALF_IN(T, mode, __local) __STORE_HALF_IN(T, mode, __private)
#define __STORE_HALF_MODES(T) __STORE_HALF(T, ) __STORE_HALF(T, _rte) __STORE_HALF(T, _rtz) __STORE_HALF(T, _rtp) __STORE_HALF(T, _rtn)
__STORE_HALF_MODES(float) __STORE_HALF_MODES(double)

// Each work-item copies its share at once, so waiting for a copy is a barrier.
__BUILTIN size_t __group_items(void) { return get_local_size(0) * get_local_size(1) * get_local_size(2); }
__BUILTIN size_t __own_item(void) { return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0); }
__BUILTIN void wait_group_events(int count, event_t *events) { barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); }
#define __COPY(T, to_space, from_space, move)                                                         \
    __BUILTIN event_t async_work_group_strided_copy(to_space T *to, const from_space T *from, size_t count, size_t stride, event_t event) { \
        for (size_t i = __own_item(); i < count; i += __group_items()) move;                          \
        return event;                                                                                 \
    }                                                                                                 \
    __BUILTIN event_t async_work_group_copy(to_space T *to, const from_space T *from, size_t count, event_t event) { \
        return async_work_group_strided_copy(to, from, count, 1, event);                              \
    }
#define __COPIES(n, T) __COPY(T##n, __local, __global, to[i] = from[i * stride]) __COPY(T##n, __global, __local, to[i * stride] = from[i])
__BUILTIN void prefetch(const __global void *from, size_t count) {}

#define __SHUFFLE(n, m, T, U)                                                                         \
    __BUILTIN T##n shuffle(T##m a, U##n picks) __EACH(n, T, a[picks[i] % m])                          \
    __BUILTIN T##n shuffle2(T##m a, T##m b, U##n picks) __EACH(n, T, picks[i] & m ? b[picks[i] % m] : a[picks[i] % m])
#define __SHUFFLES(m, T, U) __SHUFFLE(2, m, T, U) __SHUFFLE(4, m, T, U) __SHUFFLE(8, m, T, U) __SHUFFLE(16, m, T, U)
#define __MOVES(T, S, ...)                                                                            \
    __COPIES(, T) __LENGTHS(__COPIES, T)                                                              \
    __SHUFFLES(2, T, u##S) __SHUFFLES(4, T, u##S) __SHUFFLES(8, T, u##S) __SHUFFLES(16, T, u##S)
__INTEGERS(__MOVES) __MOVES(float, int, ) __MOVES(double, long, )
