//! The part of native execution that touches the processor, the kernel and the C library.

#![allow(unsafe_code, reason = "loading and calling machine code has no safe interface")]

mod anydsl;
mod capture;
mod fault;
mod process;
mod thread_local;

use std::ffi::{CStr, CString};
use std::io;
use std::sync::Once;

use memmap2::MmapOptions;

use super::Error;
use super::link::{Linked, Plan};
pub use capture::Capture;
pub use process::{exit, run};

unsafe extern "C" {
    /// Tells libgcc's unwinder of code that no library holds.
    fn __register_frame(table: usize);
}

pub fn check() -> Result<(), Error> {
    let features = [
        ("AVX2", is_x86_feature_detected!("avx2")),
        ("FMA", is_x86_feature_detected!("fma")),
        ("BMI1", is_x86_feature_detected!("bmi1")),
        ("BMI2", is_x86_feature_detected!("bmi2")),
        ("LZCNT", is_x86_feature_detected!("lzcnt")),
        ("POPCNT", is_x86_feature_detected!("popcnt")),
    ];
    let missing: Vec<_> = features.iter().filter(|(_, has)| !has).map(|&(name, _)| name).collect();
    if missing.is_empty() { Ok(()) } else { Err(Error::MissingFeatures(missing)) }
}

/// The address of a function or variable of our runtime, libc, libm or libstdc++.
pub fn find(name: &str) -> Option<usize> {
    let ours = anydsl::find(name).or_else(|| process::find(name));
    ours.map(|pointer| pointer as usize).or_else(|| find_in_libraries(name))
}

fn find_in_libraries(name: &str) -> Option<usize> {
    static OPEN_LIBM: Once = Once::new();
    static OPEN_LIBSTDCXX: Once = Once::new();
    let open = |library: &CStr| {
        // SAFETY: the name is a C string, and these libraries may be loaded at any time. If one is
        // missing, so are its symbols.
        unsafe { libc::dlopen(library.as_ptr(), libc::RTLD_NOW | libc::RTLD_GLOBAL) };
    };
    OPEN_LIBM.call_once(|| open(c"libm.so.6"));
    if name.starts_with("GOMP_") || name.starts_with("omp_") {
        open(c"libgomp.so.1");
    }
    if name.starts_with("__atomic_") {
        open(c"libatomic.so.1");
    }
    if ["_Z", "__cxa_", "__dynamic_cast", "__gxx_", "__once_proxy"]
        .iter()
        .any(|prefix| name.starts_with(prefix))
    {
        OPEN_LIBSTDCXX.call_once(|| open(c"libstdc++.so.6"));
    }
    let name = CString::new(name).ok()?;
    // SAFETY: the name is a C string, and the default handle is always valid.
    let address = unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) };
    (!address.is_null()).then_some(address as usize)
}

pub fn open_library(path: &std::path::Path) -> Result<(), String> {
    use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_NOW};
    // SAFETY: the user links this library with a program, and trusts it as much.
    let library = unsafe { Library::open(Some(path), RTLD_NOW | RTLD_GLOBAL) };
    library.map(std::mem::forget).map_err(|cause| cause.to_string())
}

pub fn flush() {
    // SAFETY: null asks for every open stream.
    unsafe { libc::fflush(std::ptr::null_mut()) };
}

pub fn memory_bytes() -> u64 {
    // SAFETY: it only reads settings.
    unsafe {
        (libc::sysconf(libc::_SC_PHYS_PAGES) * libc::sysconf(libc::_SC_PAGESIZE)).max(0) as u64
    }
}

/// Carries out a plan in fresh memory, which is never freed.
pub fn load(plan: &Plan) -> Result<Linked, Error> {
    let mut mapping = MmapOptions::new().len(plan.bytes + plan.alignment).map_anon()?;
    let start = mapping.as_ptr().align_offset(plan.alignment);
    let memory = &mut mapping[start..start + plan.bytes];
    let linked = plan.write(memory)?;
    let protections =
        [(&plan.executable, libc::PROT_READ | libc::PROT_EXEC), (&plan.read_only, libc::PROT_READ)];
    for (range, protection) in protections {
        let pages = &mut memory[range.clone()];
        // SAFETY: these are whole pages of our own mapping, and Rust writes to them no more.
        if unsafe { libc::mprotect(pages.as_mut_ptr().cast(), pages.len(), protection) } != 0 {
            return Err(io::Error::last_os_error().into());
        }
    }
    for &table in &linked.frame_tables {
        // SAFETY: it is an `.eh_frame` with a word of zeros after it, and is never unloaded.
        unsafe { __register_frame(table) };
    }
    std::mem::forget(mapping);
    Ok(linked)
}
