//! Runs host code natively, and serves the calls with which it reaches its device.
//!
//! Those calls carry no context, so the running program's device is in a static.
#![allow(unsafe_code, reason = "native code calls these functions with raw pointers")]

mod isolation;
mod split;

use std::path::PathBuf;
use std::ptr::{with_exposed_provenance, with_exposed_provenance_mut};
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crossbeam::channel::RecvTimeoutError;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use trilane_isa::object::Object;
use trilane_sim::ptx::Launch;

use crate::device::{Code, Device, Kernel, Port, Way};
use crate::libraries::Libraries;
use crate::system::{Overlay, lock};
use crate::{Error, RunOptions, native, opencl};

const CANCEL_POLL: Duration = Duration::from_millis(100);

/// The host's side of a program.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct HostCode {
    pub objects: Vec<Object>,
    /// What it names in the device code that was built with it.
    pub code: Code,
    pub libraries: Libraries,
    /// What compiles its OpenCL programs.
    pub clang: Option<PathBuf>,
}

/// How to run it.
pub(crate) struct Hosting<'a> {
    pub name: &'a str,
    pub options: &'a RunOptions,
    pub overlay: Option<Arc<Mutex<Overlay>>>,
}

struct Session {
    port: Port,
    /// By the address that the host knows each by.
    kernels: FxHashMap<usize, Arc<Kernel>>,
    failure: Option<Error>,
}

static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
static SESSION: Mutex<Option<Session>> = Mutex::new(None);

/// The functions that stand in for the C library's and for CUDA's, each with its address.
fn hooks(has_opencl: bool) -> Vec<(&'static str, usize)> {
    let own = [
        ("trilane_launch", launch as *const ()),
        ("trilane_launch_shared", launch_shared as _),
        ("trilane_device_alloc", allocate as _),
        ("trilane_device_share", share as _),
        ("trilane_device_free", release as _),
        ("trilane_device_copy", copy as _),
        ("trilane_device_fact", fact as _),
        ("trilane_device_nanoseconds", nanoseconds as _),
        ("anydsl_alloc", anydsl_alloc as _),
        ("anydsl_release", anydsl_release as _),
        ("anydsl_get_micro_time", microseconds as _),
    ];
    let own = own.into_iter().map(|(name, function)| (name, function as usize));
    own.chain(opencl::functions().filter(|_| has_opencl)).collect()
}

impl HostCode {
    /// Runs `main` while this thread works `device`, on which `code` is loaded. Gives the exit
    /// status, or `None` if the run was cancelled.
    pub fn run(
        &self,
        device: &mut dyn Device,
        code: &Code,
        how: Hosting<'_>,
    ) -> Result<Option<i32>, Error> {
        let _turn = lock(&ONE_AT_A_TIME);
        let mut overrides: Vec<(&str, usize)> = hooks(self.libraries.has_opencl);
        overrides.extend(isolation::start(how.overlay));
        overrides.extend(code.variables.iter().map(|(name, address)| (&**name, *address as usize)));
        self.libraries.open()?;
        // SAFETY: the functions have the signatures of those that they stand for, and the variables
        // are the device's, which outlives the program's threads' use of it.
        let program = unsafe { native::Program::load_with(&self.objects, &overrides) }?;
        let known =
            |kernel: &Kernel| Some((program.address_of(&kernel.name)?, Arc::new(kernel.clone())));
        let ((port, jobs), kernels) =
            (Port::new(), code.kernels.iter().filter_map(known).collect());
        if self.libraries.has_opencl {
            opencl::start_in_process(port.clone(), device.facts(), self.clang.clone(), fail);
        }
        *lock(&SESSION) = Some(Session { port: port.clone(), kernels, failure: None });

        let arguments = how.options.argv(how.name);
        let main = std::thread::Builder::new().spawn(move || {
            let status = program.run(&arguments, native::Program::DEFAULT_STACK_BYTES);
            port.close();
            status
        })?;
        let is_cancelled =
            || how.options.cancel.as_ref().is_some_and(|it| it.load(Ordering::Relaxed));
        let has_ended = loop {
            match jobs.recv_timeout(CANCEL_POLL) {
                Ok(Some(job)) => job(device),
                Ok(None) | Err(RecvTimeoutError::Disconnected) => break true,
                Err(RecvTimeoutError::Timeout) if is_cancelled() => break false,
                Err(RecvTimeoutError::Timeout) => {}
            }
        };
        drop(jobs);
        let failure = lock(&SESSION).take().and_then(|it| it.failure);
        isolation::start(None);
        if !has_ended {
            return Ok(None);
        }
        opencl::stop();
        let status = main.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        failure.map_or(Ok(Some(status)), Err)
    }
}

/// Ends the running program, whose run then fails with the first such error.
fn fail(error: Error) -> ! {
    if let Some(session) = lock(&SESSION).as_mut() {
        session.failure.get_or_insert(error);
    }
    native::exit(1)
}

/// Has the device do some work. No lock is held meanwhile, as exit handlers may call again.
fn ask<T: Send + 'static>(
    work: impl FnOnce(&mut dyn Device) -> Result<T, Error> + Send + 'static,
) -> T {
    let port = lock(&SESSION).as_ref().filter(|it| it.failure.is_none()).map(|it| it.port.clone());
    port.map_or_else(|| native::exit(1), |port| port.call(work).unwrap_or_else(|error| fail(error)))
}

extern "C" fn allocate(bytes: u64) -> u64 {
    ask(move |device| Ok(device.allocate(bytes, false).unwrap_or(0)))
}

extern "C" fn share(bytes: u64) -> u64 {
    ask(move |device| Ok(device.allocate(bytes, true).unwrap_or(0)))
}

extern "C" fn release(address: u64) {
    ask(move |device| if address == 0 { Ok(()) } else { device.release(address) });
}

extern "C" fn anydsl_alloc(_device: i32, bytes: u64) -> u64 {
    share(bytes)
}

extern "C" fn anydsl_release(_device: i32, address: u64) {
    release(address);
}

extern "C" fn nanoseconds() -> u64 {
    ask(|device| Ok(device.nanoseconds()))
}

extern "C" fn microseconds() -> u64 {
    nanoseconds() / 1000
}

/// The facts are in the order of `cuda/runtime.h`.
extern "C" fn fact(which: u32) -> u64 {
    let it = ask(|device| Ok(device.facts()));
    let facts = [
        it.memory_bytes,
        it.cores.into(),
        1000 * u64::from(it.clock_mhz),
        it.cache_bytes,
        it.bus_bits.into(),
    ];
    facts.get(which as usize).copied().unwrap_or(0)
}

/// `Copy` in `cuda/runtime.h`.
#[derive(Clone, Copy)]
#[repr(C)]
struct Rows {
    to: u64,
    from: u64,
    to_pitch: usize,
    from_pitch: usize,
    width: usize,
    height: usize,
    byte: i32,
    kind: u32,
}

extern "C" fn copy(&rows: &Rows) {
    let [to, from] = ask(move |device| {
        let way = [None, Some(Way::ToDevice), Some(Way::ToHost), Some(Way::OnDevice)]
            [rows.kind as usize % 4];
        way.into_iter().for_each(|way| device.copied(way, (rows.width * rows.height) as u64));
        Ok([rows.to, rows.from].map(|it| device.on_host(it) as usize))
    });
    for row in 0..rows.height {
        let to = with_exposed_provenance_mut::<u8>(to + row * rows.to_pitch);
        // SAFETY: the runtime has checked the device's side, and the program answers for its own.
        unsafe {
            match from {
                0 => to.write_bytes(rows.byte as u8, rows.width),
                _ => {
                    to.copy_from(with_exposed_provenance(from + row * rows.from_pitch), rows.width)
                }
            }
        }
    }
}

unsafe extern "C" fn launch(kernel: usize, sizes: *const [[u32; 3]; 2], values: *const *const u8) {
    // SAFETY: the program makes the same promises to both.
    unsafe { launch_shared(kernel, sizes, values, 0) }
}

unsafe extern "C" fn launch_shared(
    address: usize,
    sizes: *const [[u32; 3]; 2],
    values: *const *const u8,
    shared_bytes: u32,
) {
    // SAFETY: the program passes six sizes.
    let [grid, block] = unsafe { sizes.read_unaligned() };
    let mut shape = Launch::new(grid, block);
    shape.shared_bytes = shared_bytes;
    let kernel = lock(&SESSION).as_ref().and_then(|it| it.kernels.get(&address).cloned());
    let Some(kernel) = kernel else {
        fail(Error::Request(format!(
            "trilane_launch was given {address:#x}, which is not the address of a kernel"
        )))
    };
    let arguments = Vec::from_iter(kernel.parameters.iter().enumerate().map(|(index, it)| {
        // SAFETY: the program passes a pointer to a value of each parameter's type.
        unsafe { std::slice::from_raw_parts(values.add(index).read_unaligned(), it.bytes) }.to_vec()
    }));
    native::flush();
    ask(move |device| {
        shape.check().map_err(|error| Error::Request(error.to_string()))?;
        device.launch(&kernel, &shape, arguments)
    });
}
