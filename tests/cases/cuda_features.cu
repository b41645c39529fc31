// What the example kernels leave out: templates, struct arguments, device variables, printing,
// locks, private arrays, calls that stay calls, and warps in a block whose rows are not warps.
struct Line { float slope; int offsets[3]; };

__managed__ int total;
static __device__ int lock, guarded;

template <class T> __global__ void apply(Line line, T *out) {
    line.slope += threadIdx.x;
    T own[5];
    for (int i = 0; i < 5; i++) own[i] = line.slope * i + line.offsets[threadIdx.x % 3];
    out[threadIdx.x] = own[total] + (T)floorf(expf(threadIdx.x & 1));
}

__global__ void take_turns() {
    for (bool done = false; !done;) {
        if (atomicCAS(&lock, 0, 1) != 0) continue;
        __threadfence();
        *(volatile int *)&guarded += threadIdx.x;
        __threadfence();
        atomicExch(&lock, 0);
        done = true;
    }
}

__global__ void in_warps() {
    int own = threadIdx.y * blockDim.x + threadIdx.x;
    long long sum = own;
    for (int bit = 1; bit < warpSize; bit *= 2) sum += __shfl_xor_sync(~0u, sum, bit);
    int odd = __syncthreads_count(own & 1), all = __all_sync(~0u, own < 40);
    if (own % warpSize == 0) atomicAdd(&total, (int)sum * (all + 1));
    if (own == 33) printf("%lld %d %.1f\n", sum, odd, 0.5);
}

int main() {
    double *out;
    cudaMallocManaged(&out, 11 * sizeof *out);
    total = 3;
    apply<<<1, 11>>>(Line{0.5f, {10, 20, 30}}, out);
    cudaDeviceSynchronize();
    printf("%.1f %.1f %.1f\n", out[0], out[1], out[10]);
    take_turns<<<3, 20>>>();
    in_warps<<<1, dim3(8, 8)>>>();
    int found;
    cudaMemcpyFromSymbol(&found, guarded, sizeof found);
    printf("%d %d\n", found, total);
}
