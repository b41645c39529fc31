//! Runs kernels on a GPU, through the CUDA driver's library, which is loaded at run time.
//!
//! Memory is managed memory, so one address serves host and device. Any thread of the program may
//! call, so each entry point first makes the context current on its thread.
#![allow(unsafe_code, reason = "the driver has a C interface")]
#![cfg_attr(target_family = "wasm", allow(unused_unsafe, unreachable_code))]

use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::path::Path;
use std::ptr;

#[cfg(not(target_family = "wasm"))]
use libloading::{Error as LoadError, Library};
use trilane_sim::ptx::Launch;

#[cfg(target_family = "wasm")]
use super::no_library::{Library, LoadError};
use super::{Error, Limits, Lines, Machine, ptx};

/// A context, module, function or stream.
type Handle = usize;

/// What one launch may print before the oldest lines are lost.
const OUTPUT_BYTES: u64 = 64 << 20;

const ATTACH_GLOBAL: c_uint = 1;
const ERROR_LOG_BUFFER: c_uint = 5;
const ERROR_LOG_BUFFER_SIZE: c_uint = 6;
const MAX_DYNAMIC_SHARED_BYTES: c_uint = 8;

/// What `cuCtxSetLimit` can set, in bytes.
#[derive(Clone, Copy)]
enum Limit {
    Stack = 0,
    Output = 1,
    Heap = 2,
}

macro_rules! functions {
    ($($name:ident($($parameter:ty),*);)*) => {
        #[allow(non_snake_case, reason = "these are the driver's names")]
        struct Functions {
            $($name: unsafe extern "C" fn($($parameter),*) -> c_int,)*
        }

        impl Functions {
            fn find(library: &Library) -> Result<Functions, LoadError> {
                // SAFETY: each type is that of the function in the driver's `cuda.h`.
                unsafe { Ok(Functions { $($name: *library.get(stringify!($name).as_bytes())?,)* }) }
            }
        }
    };
}

functions! {
    cuGetErrorName(c_int, *mut *const c_char);
    cuGetErrorString(c_int, *mut *const c_char);
    cuInit(c_uint);
    cuDeviceGet(*mut c_int, c_int);
    cuDeviceGetName(*mut c_char, c_int, c_int);
    cuDevicePrimaryCtxRetain(*mut Handle, c_int);
    cuDevicePrimaryCtxRelease_v2(c_int);
    cuCtxSetCurrent(Handle);
    cuCtxSetLimit(c_uint, usize);
    cuCtxSynchronize();
    cuModuleLoadDataEx(*mut Handle, *const c_char, c_uint, *mut c_uint, *mut *mut c_void);
    cuModuleGetFunction(*mut Handle, Handle, *const c_char);
    cuModuleGetGlobal_v2(*mut u64, *mut usize, Handle, *const c_char);
    cuMemAllocManaged(*mut u64, usize, c_uint);
    cuMemFree_v2(u64);
    cuFuncSetAttribute(Handle, c_uint, c_int);
    cuLaunchKernel(
        Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle,
        *mut *const u8, *mut *mut c_void
    );
}

/// Calls the driver, and turns a failure into an error with the driver's own words.
macro_rules! call {
    ($gpu:expr, $name:ident($($argument:expr),*)) => {{
        // SAFETY: each use passes handles that the driver gave out, and pointers that are valid
        // for the call as the driver's documentation describes it.
        let status = unsafe { ($gpu.functions.$name)($($argument),*) };
        $gpu.check(stringify!($name), status)
    }};
}

pub(super) struct Gpu {
    functions: Functions,
    device: c_int,
    context: Handle,
    modules: Vec<Handle>,
}

fn text_of(buffer: &[u8]) -> String {
    let text = buffer.split(|byte| *byte == 0).next().unwrap_or_default();
    String::from_utf8_lossy(text).trim().to_owned()
}

fn c_string(text: &str) -> CString {
    CString::new(text).expect("PTX text has no zero byte")
}

impl Gpu {
    /// Opens the first GPU, and gives its name.
    pub fn open(path: &Path) -> Result<(Gpu, String), Error> {
        let missing = |error: LoadError| Error::NoDriver(error.to_string());
        // SAFETY: the user names a CUDA driver, whose initialisers may run at any time.
        let library = unsafe { Library::new(path) }.map_err(missing)?;
        let functions = Functions::find(&library).map_err(missing)?;
        // The driver starts threads of its own, so it must stay loaded.
        std::mem::forget(library);
        let mut gpu = Gpu { functions, device: 0, context: 0, modules: Vec::new() };
        let mut name = [0_u8; 256];
        call!(gpu, cuInit(0))?;
        call!(gpu, cuDeviceGet(&mut gpu.device, 0))?;
        call!(gpu, cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as c_int, gpu.device))?;
        call!(gpu, cuDevicePrimaryCtxRetain(&mut gpu.context, gpu.device))?;
        Ok((gpu, text_of(&name)))
    }

    fn check(&self, function: &'static str, status: c_int) -> Result<(), Error> {
        if status == 0 {
            return Ok(());
        }
        let Functions { cuGetErrorName, cuGetErrorString, .. } = self.functions;
        let [name, meaning] = [cuGetErrorName, cuGetErrorString].map(|describe| {
            let mut text = ptr::null();
            // SAFETY: the driver leaves null, or the address of a C string that lasts.
            unsafe {
                describe(status, &mut text);
                (!text.is_null()).then(|| CStr::from_ptr(text).to_string_lossy())
            }
        });
        let name = name.unwrap_or_else(|| format!("error {status}").into());
        let message = format!("{} ({name})", meaning.unwrap_or("unknown error".into()));
        Err(Error::Driver { function, message })
    }

    fn enter(&self) -> Result<(), Error> {
        call!(self, cuCtxSetCurrent(self.context))
    }

    fn set_limit(&self, limit: Limit, bytes: u64) -> Result<(), Error> {
        self.enter()?;
        call!(self, cuCtxSetLimit(limit as c_uint, bytes as usize))
    }

    fn load_text(&mut self, text: &str) -> Result<(), Error> {
        let mut module = 0;
        self.enter()?;
        let (text, mut log) = (c_string(text), vec![0_u8; 16 << 10]);
        let mut options = [ERROR_LOG_BUFFER, ERROR_LOG_BUFFER_SIZE];
        let mut values = [log.as_mut_ptr().cast(), ptr::without_provenance_mut(log.len())];
        let (options, values) = (options.as_mut_ptr(), values.as_mut_ptr());
        let mut outcome =
            call!(self, cuModuleLoadDataEx(&mut module, text.as_ptr(), 2, options, values));
        if let Err(Error::Driver { message, .. }) = &mut outcome
            && log[0] != 0
        {
            *message += &format!("\n{}", text_of(&log));
        }
        outcome.map(|()| self.modules.push(module))
    }
}

impl Machine for Gpu {
    fn load(&mut self, text: &ptx::Module, limits: Limits, _: &Lines) -> Result<(), Error> {
        if let Some(bytes) = limits.stack_bytes {
            self.set_limit(Limit::Stack, bytes)?;
        }
        if limits.is_whole {
            self.set_limit(Limit::Heap, super::whole::GPU_HEAP_BYTES)?;
        }
        // This cannot change once a kernel has printed.
        if self.modules.is_empty() {
            self.set_limit(Limit::Output, OUTPUT_BYTES)?;
        }
        self.load_text(&text.to_string())
    }

    fn allocate(&mut self, bytes: u64) -> Option<u64> {
        self.enter().ok()?;
        let (mut address, bytes) = (0, bytes.max(1).try_into().ok()?);
        call!(self, cuMemAllocManaged(&mut address, bytes, ATTACH_GLOBAL)).ok()?;
        Some(address)
    }

    fn release(&mut self, address: u64) -> Result<(), Error> {
        self.enter()?;
        call!(self, cuMemFree_v2(address))
    }

    fn address_of(&mut self, variable: &str) -> Result<u64, Error> {
        self.enter()?;
        let (mut address, mut bytes, name) = (0, 0, c_string(variable));
        call!(
            self,
            cuModuleGetGlobal_v2(
                &mut address,
                &mut bytes,
                self.modules[self.modules.len() - 1],
                name.as_ptr()
            )
        )?;
        Ok(address)
    }

    fn write(&mut self, address: u64, bytes: &[u8]) {
        let to = ptr::with_exposed_provenance_mut(address as usize);
        // SAFETY: the caller allocated this managed memory, and no kernel is running.
        unsafe { ptr::copy(bytes.as_ptr(), to, bytes.len()) };
    }

    fn read(&mut self, address: u64, bytes: &mut [u8]) {
        let from = ptr::with_exposed_provenance(address as usize);
        // SAFETY: as for `write`.
        unsafe { ptr::copy(from, bytes.as_mut_ptr(), bytes.len()) };
    }

    fn launch(
        &mut self,
        module: usize,
        kernel: &str,
        shape: &Launch,
        arguments: &[&[u8]],
    ) -> Result<(), Error> {
        self.enter()?;
        let (mut function, name) = (0, c_string(kernel));
        call!(self, cuModuleGetFunction(&mut function, self.modules[module], name.as_ptr()))?;
        let mut pointers: Vec<_> = arguments.iter().map(|bytes| bytes.as_ptr()).collect();
        let Launch { grid: [x, y, z], block: [width, height, depth], shared_bytes, .. } = *shape;
        if shared_bytes > 0 {
            // Beyond 48 KiB a kernel must ask.
            call!(
                self,
                cuFuncSetAttribute(function, MAX_DYNAMIC_SHARED_BYTES, shared_bytes as c_int)
            )?;
        }
        let (pointers, extra) = (pointers.as_mut_ptr(), ptr::null_mut());
        call!(
            self,
            cuLaunchKernel(
                function,
                x,
                y,
                z,
                width,
                height,
                depth,
                shared_bytes,
                0,
                pointers,
                extra
            )
        )?;
        call!(self, cuCtxSynchronize())
    }
}

impl Drop for Gpu {
    /// Releasing the context frees its module and its memory.
    fn drop(&mut self) {
        if self.context != 0 {
            // After a kernel's fault the driver refuses this too, and that has been reported.
            let _ = call!(self, cuDevicePrimaryCtxRelease_v2(self.device));
        }
    }
}
