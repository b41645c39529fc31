// Runs each kernel of kernels.cl, and prints its name, the microseconds of its quickest run and a
// checksum. trilane links this with the kernels. With -DOPENCL it asks the system's OpenCL instead,
// and reads the kernels from standard input.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { WORDS = 512 * 512, BYTES = 4 * WORDS, RUNS = 60 };

// The name, `n`, the work items along x and y, and those of a group.
#define KERNELS(X)                        \
    X(saxpy, WORDS, WORDS, 1, 128, 1)     \
    X(stencil, 512, 512, 512, 64, 4)      \
    X(matmul, 128, 128, 128, 16, 16)      \
    X(transpose, 512, 512, 512, 16, 16)   \
    X(reduce, 0, WORDS, 1, 128, 1)        \
    X(scan, 0, WORDS, 1, 128, 1)          \
    X(histogram, WORDS, 16384, 1, 128, 1) \
    X(mandelbrot, 64, 256, 256, 64, 2)    \
    X(nearest, 24, 16384, 1, 128, 1)

// Two inputs, and the output.
static _Alignas(128) float arrays[3][WORDS];

#ifdef OPENCL
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

static cl_command_queue queue;
static cl_program program;
static cl_mem buffers[3];
typedef cl_kernel Kernel;
#define FIND(name) clCreateKernel(program, #name, NULL)

static void check(cl_int status) {
    if (status != CL_SUCCESS) fprintf(stderr, "error: OpenCL status %d\n", status), exit(1);
}

static void prepare(void) {
    static char text[1 << 16];
    const char *source = text;
    size_t length = fread(text, 1, sizeof text, stdin);
    cl_platform_id platform;
    cl_device_id device;
    check(clGetPlatformIDs(1, &platform, NULL));
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, NULL));
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, NULL);
    program = clCreateProgramWithSource(context, 1, &source, &length, NULL);
    check(clBuildProgram(program, 1, &device, "", NULL, NULL));
    for (int i = 0; i < 3; i++) buffers[i] = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, BYTES, arrays[i], NULL);
}

// The nanoseconds are OpenCL's own, which leave out the time in its queue.
static long launch(Kernel kernel, int n, const size_t all[2], const size_t group[2]) {
    cl_event event;
    cl_ulong start, end;
    check(clSetKernelArg(kernel, 0, sizeof n, &n));
    for (int i = 0; i < 3; i++) check(clSetKernelArg(kernel, i + 1, sizeof(cl_mem), &buffers[i]));
    check(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, all, group, 0, NULL, &event));
    check(clFinish(queue));
    check(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL));
    check(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
    return end - start;
}
#else
void trilane_launch(void *kernel, const int grid_then_block[6], void **arguments);
#define DECLARE(name, ...) void name(void);
KERNELS(DECLARE)
typedef void *Kernel;
#define FIND(name) name

static void prepare(void) {}

static long launch(Kernel kernel, int n, const size_t all[2], const size_t group[2]) {
    int sizes[6] = {all[0] / group[0], all[1] / group[1], 1, group[0], group[1], 1};
    float *a = arrays[0], *b = arrays[1], *out = arrays[2];
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    trilane_launch(kernel, sizes, (void *[]){&n, &a, &b, &out});
    clock_gettime(CLOCK_MONOTONIC, &end);
    return (end.tv_sec - start.tv_sec) * 1000000000 + end.tv_nsec - start.tv_nsec;
}
#endif

static void measure(const char *name, Kernel kernel, int n, const size_t all[2], const size_t group[2]) {
    long best = 0;
    memset(arrays[2], 0, BYTES);
    for (int run = 0; run < RUNS; run++) {
        long time = launch(kernel, n, all, group);
        if (run == 0 || time < best) best = time;
    }
    unsigned sum = 0, word;
    for (int i = 0; i < WORDS; i++) memcpy(&word, &arrays[2][i], 4), sum = (sum ^ word) * 16777619u + (sum >> 15);
    printf("%s %.1f %08x\n", name, best / 1e3, sum);
}

int main(void) {
    unsigned state = 1;
    for (int i = 0; i < 2 * WORDS; i++) arrays[i % 2][i / 2] = (state = state * 1664525u + 1013904223u) >> 24;
    prepare();
#define MEASURE(name, n, x, y, group_x, group_y) \
    measure(#name, FIND(name), n, (size_t[]){x, y}, (size_t[]){group_x, group_y});
    KERNELS(MEASURE)
}
