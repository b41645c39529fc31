// The kernels that both trilane and PoCL compile. Each takes a size, two inputs and an output.
#pragma OPENCL FP_CONTRACT OFF
#define KERNEL(name, In, Out) \
    __kernel void name(int n, __global const In *a, __global const In *b, __global Out *out)

KERNEL(saxpy, float, float) {
    int i = get_global_id(0);
    if (i < n) out[i] = 3 * a[i] + b[i];
}

KERNEL(stencil, float, float) {
    int x = get_global_id(0), y = get_global_id(1), i = y * n + x;
    if (x < 1 || y < 1 || x >= n - 1 || y >= n - 1) return;
    out[i] = 0.5f * a[i] + 0.125f * (a[i - 1] + a[i + 1] + a[i - n] + a[i + n]);
}

KERNEL(matmul, float, float) {
    __local float a_tile[16][16], b_tile[16][16];
    int x = get_local_id(0), y = get_local_id(1), column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int start = 0; start < n; start += 16) {
        a_tile[y][x] = a[row * n + start + x];
        b_tile[y][x] = b[(start + y) * n + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 16; k++) sum += a_tile[y][k] * b_tile[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[row * n + column] = sum;
}

KERNEL(transpose, float, float) {
    __local float tile[16][17];
    int x = get_local_id(0), y = get_local_id(1), left = get_group_id(0) * 16, top = get_group_id(1) * 16;
    tile[y][x] = a[(top + y) * n + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[(left + y) * n + top + x] = tile[x][y];
}

KERNEL(reduce, int, int) {
    __local int partial[128];
    int own = get_local_id(0);
    partial[own] = a[get_global_id(0)] >> 8;
    for (int rest = 64; rest > 0; rest /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (own < rest) partial[own] += partial[own + rest];
    }
    if (own == 0) out[get_group_id(0)] = partial[0];
}

KERNEL(scan, int, int) {
    __local int buffers[2][128];
    int own = get_local_id(0), side = 0, sum = a[get_global_id(0)] >> 8;
    for (int distance = 1; distance < 128; distance *= 2, side ^= 1) {
        buffers[side][own] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (own >= distance) sum += buffers[side][own - distance];
    }
    out[get_global_id(0)] = sum;
}

KERNEL(histogram, float, int) {
    __local int bins[64];
    int own = get_local_id(0);
    if (own < 64) bins[own] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) atomic_inc(&bins[clamp((int)(a[i] * 0.3f), 0, 63)]);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (own < 64) out[get_group_id(0) * 64 + own] = bins[own];
}

KERNEL(mandelbrot, float, int) {
    int x = get_global_id(0), y = get_global_id(1), count = 0;
    float c_real = x * (2.5f / 256) - 2, c_imaginary = y * (2.0f / 256) - 1, real = 0, imaginary = 0;
    for (; count < n && real * real + imaginary * imaginary < 4; count++) {
        float next = real * real - imaginary * imaginary + c_real;
        imaginary = 2 * real * imaginary + c_imaginary;
        real = next;
    }
    out[y * 256 + x] = count;
}

KERNEL(nearest, float4, int) {
    int i = get_global_id(0), label = 0;
    float best = INFINITY;
    for (int k = 0; k < n; k++) {
        float4 away = a[i] - b[k], squares = away * away;
        float distance = squares.x + squares.y + squares.z + squares.w;
        if (distance < best) best = distance, label = k;
    }
    out[i] = label;
}
