// OpenCL's host API on each device: a build log, errors, local memory, an offset, and events.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <string.h>

static const char *broken = "kernel void k(global int *out) {\n  *out = missing;\n}\n";
static const char *source =
    "kernel void reverse(global int *values, local int *tile, int step) {\n"
    "  tile[get_local_id(0)] = values[get_global_id(0)] + step;\n"
    "  barrier(CLK_LOCAL_MEM_FENCE);\n"
    "  values[get_global_id(0)] = tile[get_local_size(0) - 1 - get_local_id(0)];\n"
    "}\n";

static void try(cl_platform_id platform, cl_device_type type) {
    cl_device_id device;
    char log[4096];
    clGetDeviceIDs(platform, type, 1, &device, 0);
    cl_context context = clCreateContext(0, 1, &device, 0, 0, 0);
    cl_command_queue queue = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, 0);
    cl_program program = clCreateProgramWithSource(context, 1, &broken, 0, 0);
    printf("%d", clBuildProgram(program, 0, 0, 0, 0, 0));
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, 0);
    printf(" %d", strstr(log, ":2:10") != 0);

    program = clCreateProgramWithSource(context, 1, &source, 0, 0);
    clBuildProgram(program, 0, 0, 0, 0, 0);
    cl_int status, values[10] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9}, step = 10;
    clCreateKernel(program, "absent", &status);
    cl_kernel kernel = clCreateKernel(program, "reverse", 0);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, 0);
    size_t offset = 2, global = 8, local = 4, uneven = 3;
    printf(" %d %d", status, clEnqueueNDRangeKernel(queue, kernel, 1, 0, &global, 0, 0, 0, 0));
    clSetKernelArg(kernel, 0, sizeof buffer, &buffer), clSetKernelArg(kernel, 1, 16, 0);
    printf(" %d", clSetKernelArg(kernel, 2, 8, &global));
    clSetKernelArg(kernel, 2, sizeof step, &step);
    printf(" %d:", clEnqueueNDRangeKernel(queue, kernel, 1, 0, &global, &uneven, 0, 0, 0));

    cl_event gate = clCreateUserEvent(context, 0), ran;
    clEnqueueNDRangeKernel(queue, kernel, 1, &offset, &global, &local, 1, &gate, &ran);
    clSetUserEventStatus(gate, CL_COMPLETE);
    clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof values, values, 0, 0, 0);
    for (int i = 0; i < 10; i++) printf(" %d", values[i]);
    cl_ulong start, end;
    clGetEventProfilingInfo(ran, CL_PROFILING_COMMAND_START, sizeof start, &start, 0);
    clGetEventProfilingInfo(ran, CL_PROFILING_COMMAND_END, sizeof end, &end, 0);
    puts("");
    if (type == CL_DEVICE_TYPE_GPU) fprintf(stderr, "%lu ns\n", (unsigned long)(end - start));
}

int main(void) {
    cl_platform_id platform;
    clGetPlatformIDs(1, &platform, 0);
    try(platform, CL_DEVICE_TYPE_GPU), try(platform, CL_DEVICE_TYPE_CPU);
}
