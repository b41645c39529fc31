"""Runs a kernel on NumPy arrays through pyopencl, and prints its cycles on Nyuzi.

Needs trilane's OpenCL driver: see docs/opencl.md.
"""

import numpy as np
import pyopencl as cl

SOURCE = """
kernel void saxpy(float a, global const float *x, global float *y) {
    int i = get_global_id(0);
    y[i] += a * x[i];
}
"""


def main() -> None:
    platform = next(it for it in cl.get_platforms() if it.name == "trilane")
    nyuzi = platform.get_devices(cl.device_type.GPU)[0]
    context = cl.Context([nyuzi])
    queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)

    x, y = np.arange(4096, dtype=np.float32), np.ones(4096, dtype=np.float32)
    buffers = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=it) for it in (x, y)]
    saxpy = cl.Kernel(cl.Program(context, SOURCE).build(), "saxpy")
    launch = saxpy(queue, x.shape, None, np.float32(3), *buffers)
    cl.enqueue_copy(queue, y, buffers[1])

    np.testing.assert_array_equal(y, 3 * x + 1)
    nanoseconds = launch.profile.end - launch.profile.start
    print(f"saxpy: {nanoseconds * nyuzi.max_clock_frequency // 1000} cycles")


if __name__ == "__main__":
    main()
