// What CUDA promises of barriers, warps, shared memory and errors.
extern __shared__ float reals[];
extern __shared__ unsigned patterns[];
__managed__ int counted = 100;
__constant__ int table[2];

__global__ void __launch_bounds__(96) early_exits(int *out, int *count) {
    int t = threadIdx.x;
    if (t % 3 == 0) return;
    reals[t] = t;
    int odd = __syncthreads_count(t & 1);
    if (t == 1) out[0] = odd, out[1] = patterns[2] >> 23, atomicAdd(count, table[1]);
}

__global__ void two_branches(int *out) {
    int lane = threadIdx.x;
    if (lane % 2) out[lane] = __shfl_xor_sync(~0u, lane * lane, 1);
    else out[lane] = -__shfl_xor_sync(~0u, lane + 50, 1);
}

__device__ __attribute__((noinline)) void finish(volatile int *sums, int t) {
    for (int step = 16; step; step /= 2) sums[t] += sums[t + step];
}

__global__ void in_step(int *out) {
    __shared__ int sums[48];
    int t = threadIdx.x;
    sums[t] = t < 32 ? t * t : 0;
    __syncthreads();
    if (t < 32) finish(sums, t);
    if (t == 0) *out = sums[0];
}

__global__ void conversions(int *out, float huge) {
    out[0] = __float2int_rn(2.5f), out[1] = __float2int_ru(huge), out[2] = __float2uint_rd(-huge);
    out[3] = __int2float_ru(16777217), out[4] = __int2float_rz(-16777219);
}

int main() {
    int *out, *none, given[] = {1, 7};
    cudaMallocManaged(&out, 32 * sizeof *out);
    cudaMemcpyToSymbol((const void *)table, given, sizeof given);
    early_exits<<<1, 96, 96 * 4>>>(out, &counted);
    printf("%d %d %d, aligned %d\n", out[0], out[1], counted, (size_t)out % 256 == 0);
    two_branches<<<1, 32>>>(out);
    printf("%d %d\n", out[4], out[5]);
    in_step<<<1, 48>>>(out);
    printf("%d\n", out[0]);
    conversions<<<1, 1>>>(out, 1e20f);
    printf("%d %d %d %d %d\n", out[0], out[1], out[2], out[3], out[4]);
    early_exits<<<1, 97>>>(out, &counted);
    puts(cudaGetErrorName(cudaGetLastError()));
    two_branches<<<0, 32>>>(out);
    puts(cudaGetErrorName(cudaGetLastError()));
    two_branches<<<1, 32, 49 << 10>>>(out);
    puts(cudaGetErrorName(cudaGetLastError()));
    puts(cudaGetErrorName(cudaMalloc(&none, (size_t)1 << 60)));
    puts(cudaGetErrorName(cudaMemcpyToSymbol(table, given, sizeof given, 4)));
}
