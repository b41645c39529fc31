// y = a * x + y. A kernel with no host code runs on arrays from .npy files:
//
//   trilane launch examples/kernels/saxpy.cl --grid 8 --block 128 -- 1000 3.0 x.npy y.npy:result.npy
__kernel void saxpy(int n, float a, __global const float *x, __global float *y) {
    int i = get_global_id(0);
    if (i < n) y[i] = a * x[i] + y[i];
}
