//! The headers that programs are compiled with, each as its path and its text.

/// The files of a folder of `guest`; then headers that only include another.
macro_rules! headers {
    ($($folder:literal: $($name:literal)*;)* $(=> $other:literal: $($alias:literal)*;)*) => {
        &[
            $($(($name, include_str!(concat!("../../guest/", $folder, "/", $name))),)*)*
            $($(($alias, concat!("#include <", $other, ">\n")),)*)*
        ]
    };
}

/// Those of our C library, which native code sees only where the host has none of the name. Clang
/// has the freestanding ones. The names of C++'s `<cNAME>` are in `std` in C's header already.
pub(crate) const LIBRARY: &[(&str, &str)] = headers! {
    "include":
        "alloca.h" "assert.h" "ctype.h" "dirent.h" "err.h" "errno.h" "fcntl.h" "getopt.h" "inttypes.h" "limits.h"
        "locale.h" "math.h" "nl_types.h" "pthread.h" "sched.h" "semaphore.h" "setjmp.h" "signal.h" "stdint.h" "stdio.h"
        "stdlib.h" "string.h" "strings.h" "time.h" "unistd.h" "utime.h" "netinet/in.h" "sys/mman.h" "sys/param.h"
        "sys/resource.h" "sys/stat.h" "sys/time.h" "sys/times.h" "sys/types.h" "sys/wait.h" "bits/common.h"
        "bits/getopt.h" "bits/types.h" "cstdint" "new" "nyuzi.h" "nyuzi/builtins.h" "nyuzi/types.h";
    => "assert.h": "cassert";
    => "ctype.h": "cctype";
    => "errno.h": "cerrno" "sys/errno.h";
    => "fcntl.h": "sys/fcntl.h" "sys/file.h";
    => "float.h": "cfloat";
    => "inttypes.h": "cinttypes";
    => "limits.h": "climits";
    => "locale.h": "clocale";
    => "math.h": "cmath";
    => "setjmp.h": "csetjmp";
    => "signal.h": "csignal" "sys/signal.h";
    => "stdio.h": "cstdio";
    => "stdlib.h": "cstdlib" "malloc.h";
    => "string.h": "cstring" "memory.h";
    => "time.h": "ctime";
    => "unistd.h": "sys/unistd.h";
    => "netinet/in.h": "arpa/inet.h" "sys/socket.h";
    => "bits/common.h": "cstdarg" "cstddef";
};

/// Those that stand in for a toolkit on every target.
pub(crate) const EVERYWHERE: &[(&str, &str)] = headers! {
    "openmp": "omp.h";
    "gpu":
        "bits/math_functions.h" "cuda.h" "cuda_device.h" "cuda_fp16.h" "cuda_library.h" "cuda_runtime.h"
        "cuda_runtime_api.h" "cuda_texture.h" "driver_types.h" "helper_cuda.h" "helper_timer.h" "vector_types.h"
        "bits/cuda_indices.h" "bits/opencl_types.h" "opencl.h" "opencl_maths.h" "opencl_memory.h";
    => "cuda_runtime.h":
        "builtin_types.h" "channel_descriptor.h" "cuda_gl_interop.h" "cuda_profiler_api.h" "cuda_texture_types.h" "device_functions.h"
        "device_launch_parameters.h" "math_functions.h" "texture_fetch_functions.h" "texture_types.h" "vector_functions.h";
};
