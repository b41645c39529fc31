//! OpenCL's functions by name, and in the order of the table that a driver's loader calls through.

use std::sync::LazyLock;

use super::constants::CL_INVALID_OPERATION;
use super::context::{self, Context, Queue};
use super::event::{self, Event};
use super::kernel::{self, Kernel};
use super::memory::{self, Buffer};
use super::objects::{Handle, check, release, retain};
use super::platform::{self, Device, Platform};
use super::pointers::{In, Out};
use super::program::{self, Program};
use super::{Status, transfers};

/// More than any version of OpenCL has. Those that are not listed below refuse.
const SLOTS: usize = 256;

macro_rules! functions {
    ($($slot:literal $name:ident $function:expr;)*) => {
        [$(($slot, stringify!($name), $function as *const () as usize)),*]
    };
}

/// Each one's slot, name and address.
fn all() -> impl Iterator<Item = (usize, &'static str, usize)> {
    let all = functions! {
        0 clGetPlatformIDs platform::platform_ids;
        1 clGetPlatformInfo platform::platform_info;
        2 clGetDeviceIDs platform::device_ids;
        3 clGetDeviceInfo platform::device_info;
        4 clCreateContext context::create_context;
        5 clCreateContextFromType context::create_context_from_type;
        6 clRetainContext retain::<Context>;
        7 clReleaseContext release::<Context>;
        8 clGetContextInfo context::context_info;
        9 clCreateCommandQueue context::create_queue;
        10 clRetainCommandQueue retain::<Queue>;
        11 clReleaseCommandQueue release::<Queue>;
        12 clGetCommandQueueInfo context::queue_info;
        13 clSetCommandQueueProperty refuse;
        14 clCreateBuffer memory::create_buffer;
        15 clCreateImage2D refuse_after::<7>;
        16 clCreateImage3D refuse_after::<9>;
        17 clRetainMemObject retain::<Buffer>;
        18 clReleaseMemObject release::<Buffer>;
        19 clGetSupportedImageFormats memory::image_formats;
        20 clGetMemObjectInfo memory::info;
        21 clGetImageInfo refuse;
        22 clCreateSampler refuse_after::<4>;
        23 clRetainSampler refuse;
        24 clReleaseSampler refuse;
        25 clGetSamplerInfo refuse;
        26 clCreateProgramWithSource program::with_source;
        27 clCreateProgramWithBinary program::with_binary;
        28 clRetainProgram retain::<Program>;
        29 clReleaseProgram release::<Program>;
        30 clBuildProgram program::build;
        31 clUnloadCompiler succeed;
        32 clGetProgramInfo program::info;
        33 clGetProgramBuildInfo program::build_info;
        34 clCreateKernel kernel::create_kernel;
        35 clCreateKernelsInProgram kernel::create_all;
        36 clRetainKernel retain::<Kernel>;
        37 clReleaseKernel release::<Kernel>;
        38 clSetKernelArg kernel::set_argument;
        39 clGetKernelInfo kernel::info;
        40 clGetKernelWorkGroupInfo kernel::work_group_info;
        41 clWaitForEvents event::wait;
        42 clGetEventInfo event::info;
        43 clRetainEvent retain::<Event>;
        44 clReleaseEvent release::<Event>;
        45 clGetEventProfilingInfo event::profiling_info;
        46 clFlush check::<Queue>;
        47 clFinish event::finish;
        48 clEnqueueReadBuffer transfers::read_or_write::<false>;
        49 clEnqueueWriteBuffer transfers::read_or_write::<true>;
        50 clEnqueueCopyBuffer transfers::copy;
        51 clEnqueueReadImage refuse;
        52 clEnqueueWriteImage refuse;
        53 clEnqueueCopyImage refuse;
        54 clEnqueueCopyImageToBuffer refuse;
        55 clEnqueueCopyBufferToImage refuse;
        56 clEnqueueMapBuffer transfers::map;
        57 clEnqueueMapImage refuse_after::<11>;
        58 clEnqueueUnmapMemObject transfers::unmap;
        59 clEnqueueNDRangeKernel kernel::enqueue_range;
        60 clEnqueueTask kernel::enqueue_task;
        61 clEnqueueNativeKernel refuse;
        62 clEnqueueMarker event::marker;
        63 clEnqueueWaitForEvents event::enqueue_wait;
        64 clEnqueueBarrier event::barrier;
        65 clGetExtensionFunctionAddress extension;
        66 clCreateFromGLBuffer refuse_after::<3>;
        81 clSetEventCallback event::set_callback;
        82 clCreateSubBuffer memory::create_sub_buffer;
        83 clSetMemObjectDestructorCallback memory::set_destructor;
        84 clCreateUserEvent event::create_user_event;
        85 clSetUserEventStatus event::set_user_status;
        86 clEnqueueReadBufferRect transfers::read_or_write_box::<false>;
        87 clEnqueueWriteBufferRect transfers::read_or_write_box::<true>;
        88 clEnqueueCopyBufferRect transfers::copy_box;
        93 clCreateSubDevices platform::create_sub_devices;
        94 clRetainDevice check::<Device>;
        95 clReleaseDevice check::<Device>;
        96 clCreateImage refuse_after::<5>;
        97 clCreateProgramWithBuiltInKernels program::with_built_in_kernels;
        98 clCompileProgram program::compile;
        99 clLinkProgram program::link;
        100 clUnloadPlatformCompiler check::<Platform>;
        101 clGetKernelArgInfo kernel::argument_info;
        102 clEnqueueFillBuffer transfers::fill;
        103 clEnqueueFillImage refuse;
        104 clEnqueueMigrateMemObjects transfers::migrate;
        105 clEnqueueMarkerWithWaitList event::marker_with_list;
        106 clEnqueueBarrierWithWaitList event::barrier_with_list;
        107 clGetExtensionFunctionAddressForPlatform platform_extension;
        108 clCreateFromGLTexture refuse_after::<5>;
        123 clCreateCommandQueueWithProperties context::create_queue_with_properties;
        124 clCreatePipe refuse_after::<5>;
        126 clSVMAlloc succeed;
        133 clCreateSamplerWithProperties refuse_after::<2>;
        137 clCloneKernel refuse_after::<1>;
        138 clCreateProgramWithIL refuse_after::<3>;
        146 clCreateBufferWithProperties refuse_after::<5>;
        147 clCreateImageWithProperties refuse_after::<6>;
    };
    all.into_iter()
}

pub(crate) fn functions() -> impl Iterator<Item = (&'static str, usize)> {
    all().map(|(_, name, address)| (name, address))
}

/// The address of the OpenCL function with this name, or 0.
pub fn address_of(name: &str) -> usize {
    let name = if name == "clIcdGetPlatformIDsKHR" { "clGetPlatformIDs" } else { name };
    functions().find(|it| it.0 == name).map_or(0, |it| it.1)
}

/// The address of the table.
pub(super) fn table() -> usize {
    static TABLE: LazyLock<[usize; SLOTS]> = LazyLock::new(|| {
        let mut table = [refuse as *const () as usize; SLOTS];
        all().for_each(|(slot, _, address)| table[slot] = address);
        table
    });
    TABLE.as_ptr().expose_provenance()
}

extern "C" fn extension(name: In<u8>) -> usize {
    name.text(0).filter(|it| it.ends_with("KHR")).map_or(0, |it| address_of(&it))
}

extern "C" fn platform_extension(_: Handle, name: In<u8>) -> usize {
    extension(name)
}

/// Success, and also the null pointer.
extern "C" fn succeed() -> usize {
    0
}

extern "C" fn refuse() -> Status {
    CL_INVALID_OPERATION
}

/// Refuses to make an object, in a function that has `N` parameters before its status.
extern "C" fn refuse_after<const N: usize>(
    _: usize,
    b: Out<Status>,
    c: Out<Status>,
    d: Out<Status>,
    e: Out<Status>,
    f: Out<Status>,
    g: Out<Status>,
    h: Out<Status>,
    i: Out<Status>,
    j: Out<Status>,
    k: Out<Status>,
    l: Out<Status>,
) -> Handle {
    [b, c, d, e, f, g, h, i, j, k, l][N - 1].set(CL_INVALID_OPERATION);
    0
}
