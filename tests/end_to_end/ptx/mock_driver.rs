//! A stand-in for the CUDA driver, which the tests build as a shared library. It checks the order
//! of calls, and knows one kernel, `probe`, which it runs as native code.
#![allow(non_snake_case)]

use std::alloc::{Layout, alloc_zeroed};
use std::cell::Cell;
use std::ffi::{CStr, c_char};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};

const CONTEXT: usize = 0xc0;
const MODULE: usize = 0xd0;
const FUNCTION: usize = 0xe0;

const INVALID_VALUE: i32 = 1;
const INVALID_CONTEXT: i32 = 201;
const INVALID_PTX: i32 = 218;
const NOT_FOUND: i32 = 500;
const ILLEGAL_ADDRESS: i32 = 700;

static STARTED: AtomicBool = AtomicBool::new(false);
static FAULTED: AtomicBool = AtomicBool::new(false);
static MANAGED: AtomicBool = AtomicBool::new(false);
static BIAS: AtomicU32 = AtomicU32::new(0);
thread_local!(static CURRENT: Cell<usize> = const { Cell::new(0) });

/// Defines entry points. Each fails unless its condition holds, and needs a current context if
/// the condition says `current()`.
macro_rules! entry_points {
    ($($name:ident($($parameter:ident: $ty:ty),*) if $valid:expr => $body:expr;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($parameter: $ty),*) -> i32 {
            #[allow(unused_unsafe)]
            unsafe {
                match $valid {
                    true => $body,
                    false if current() => INVALID_VALUE,
                    false => INVALID_CONTEXT,
                }
            }
        }
    )*};
}

fn current() -> bool {
    CURRENT.get() == CONTEXT
}

unsafe fn give<T>(to: *mut T, value: T) -> i32 {
    unsafe { to.write(value) };
    0
}

fn description(error: i32) -> [&'static CStr; 2] {
    match error {
        INVALID_PTX => [c"CUDA_ERROR_INVALID_PTX", c"the mock dislikes this module"],
        ILLEGAL_ADDRESS => [c"CUDA_ERROR_ILLEGAL_ADDRESS", c"the mock saw a null pointer"],
        _ => [c"CUDA_ERROR_UNKNOWN", c"the mock was misused"],
    }
}

entry_points! {
    cuGetErrorName(error: i32, text: *mut *const c_char) if true =>
        give(text, description(error)[0].as_ptr());
    cuGetErrorString(error: i32, text: *mut *const c_char) if true =>
        give(text, description(error)[1].as_ptr());
    cuInit(flags: u32) if flags == 0 => give(STARTED.as_ptr(), true);
    cuDeviceGet(device: *mut i32, ordinal: i32) if STARTED.load(SeqCst) && ordinal == 0 =>
        give(device, 7);
    cuDeviceGetName(name: *mut [u8; 5], room: i32, device: i32) if room >= 5 && device == 7 =>
        give(name, *b"Mock\0");
    cuDevicePrimaryCtxRetain(context: *mut usize, device: i32) if device == 7 =>
        give(context, CONTEXT);
    cuDevicePrimaryCtxRelease_v2(device: i32) if device == 7 => give(FAULTED.as_ptr(), false);
    cuCtxSetCurrent(context: usize) if context == CONTEXT => { CURRENT.set(context); 0 };
    cuCtxSetLimit(limit: u32, bytes: usize) if current() && limit < 3 && bytes > 0 => 0;
    cuCtxSynchronize() if current() => if FAULTED.load(SeqCst) { ILLEGAL_ADDRESS } else { 0 };
    cuModuleLoadDataEx(
        module: *mut usize, text: *const c_char, count: u32, options: *const [u32; 2],
        values: *const [usize; 2]
    ) if current() && count == 2 && *options == [5, 6] && (*values)[1] >= 16 => {
        let text = CStr::from_ptr(text).to_string_lossy();
        MANAGED.store(text.contains(".attribute(.managed)"), SeqCst);
        if text.contains(".entry probe(") {
            give(module, MODULE)
        } else {
            give((*values)[0] as *mut [u8; 16], *b"no probe in it\n\0");
            INVALID_PTX
        }
    };
    cuModuleGetFunction(function: *mut usize, module: usize, name: *const c_char)
    if current() && module == MODULE =>
        if CStr::from_ptr(name) == c"probe" { give(function, FUNCTION) } else { NOT_FOUND };
    cuModuleGetGlobal_v2(address: *mut usize, bytes: *mut usize, module: usize, name: *const c_char)
    if current() && module == MODULE && CStr::from_ptr(name) == c"bias" && MANAGED.load(SeqCst) =>
        give(bytes, 4) | give(address, BIAS.as_ptr() as usize);
    cuMemAllocManaged(address: *mut usize, bytes: usize, flags: u32)
    if current() && bytes > 0 && flags == 1 =>
        give(address, alloc_zeroed(Layout::from_size_align_unchecked(bytes, 256)) as usize);
    cuMemFree_v2(address: usize) if current() && address % 256 == 0 => 0;
    cuFuncSetAttribute(function: usize, attribute: u32, bytes: i32)
    if current() && function == FUNCTION && attribute == 8 && bytes > 0 => 0;
    cuLaunchKernel(
        function: usize, x: u32, y: u32, z: u32, width: u32, height: u32, depth: u32,
        shared: u32, stream: usize, parameters: *const [*const u8; 2], extra: usize
    ) if current() && function == FUNCTION && (shared, stream, extra) == (0, 0, 0) => {
        let [out, value] = *parameters;
        let out = out.cast::<*mut u32>().read_unaligned();
        if out.is_null() {
            give(FAULTED.as_ptr(), true)
        } else if [x, y, z, width, height, depth] == [1, 2, 3, 4, 5, 6] {
            give(out, value.cast::<u32>().read_unaligned() + BIAS.load(SeqCst))
        } else {
            INVALID_VALUE
        }
    };
}
