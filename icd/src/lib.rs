//! trilane as an installable OpenCL driver. A loader looks up one name in it, and through that finds
//! the rest, which is in `trilane_runtime::opencl`.
#![allow(unsafe_code, reason = "a driver has a C interface")]

use std::ffi::{CStr, c_char};

/// The address of the OpenCL function called `name`, or null.
///
/// # Safety
///
/// `name` must be a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetExtensionFunctionAddress(name: *const c_char) -> usize {
    // SAFETY: the caller promises that.
    trilane_runtime::opencl::address_of(&unsafe { CStr::from_ptr(name) }.to_string_lossy())
}
