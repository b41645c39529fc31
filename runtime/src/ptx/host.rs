//! Runs host code natively, and serves the calls with which it reaches the device.
//!
//! Those calls carry no context, so the running program's device is in a static.
#![allow(unsafe_code, reason = "native code calls these functions with raw pointers")]

use std::sync::{Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;
use trilane_isa::object::Object;
use trilane_isa::ptx::{self, symbol_name};
use trilane_sim::ptx::Launch;

use super::{Error, Machine};
use crate::native;

pub(super) struct Session {
    pub machine: Box<dyn Machine>,
    pub launches: u64,
    /// By the address that the host knows it by: a kernel's name and the sizes of its parameters.
    kernels: FxHashMap<usize, (String, Vec<usize>)>,
    failure: Option<Error>,
}

static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
static SESSION: Mutex<Option<Session>> = Mutex::new(None);

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The host's side of a program.
pub(super) struct Host {
    pub object: Object,
    /// The names of the kernels.
    pub kernels: Vec<String>,
    /// The names of the variables that live on the device.
    pub common: Vec<String>,
}

impl Host {
    /// Runs `main` to its end, and gives the exit status.
    pub fn run(
        self,
        mut machine: Box<dyn Machine>,
        device: &ptx::Module,
        arguments: &[String],
    ) -> Result<(i32, Session), Error> {
        let mut overrides = vec![
            ("trilane_launch", launch as *const () as usize),
            ("trilane_launch_shared", launch_shared as *const () as usize),
            ("anydsl_alloc", allocate as *const () as usize),
            ("anydsl_release", release as *const () as usize),
            ("trilane_device_alloc", allocate_for_cuda as *const () as usize),
            ("trilane_device_free", release_for_cuda as *const () as usize),
        ];
        for name in &self.common {
            overrides.push((name, machine.address_of(&symbol_name(name))? as usize));
        }
        // SAFETY: the functions have the signatures that the manual gives, and the variables are the device's.
        let program = unsafe { native::Program::load_with(&[self.object], &overrides) }?;
        let sizes: FxHashMap<&str, Vec<usize>> = (device.functions())
            .map(|it| {
                (&*it.name, it.signature.parameters.iter().map(|it| it.bytes() as usize).collect())
            })
            .collect();
        let entry = |name: &String| {
            let identifier = symbol_name(name);
            let sizes = sizes.get(identifier.as_str())?.clone();
            Some((program.address_of(name)?, (identifier, sizes)))
        };
        let kernels = self.kernels.iter().filter_map(entry).collect();
        let _turn = lock(&ONE_AT_A_TIME);
        *lock(&SESSION) = Some(Session { machine, launches: 0, kernels, failure: None });
        let status = program.run(arguments, native::Program::DEFAULT_STACK_BYTES);
        let mut session = lock(&SESSION).take().expect("only this function ends a session");
        session.failure.take().map_or(Ok((status?, session)), Err)
    }
}

/// Runs one of the program's calls. A failure ends the program.
fn serve<T>(work: impl FnOnce(&mut Session) -> Result<T, Error>) -> T {
    if let Some(session) = lock(&SESSION).as_mut().filter(|session| session.failure.is_none()) {
        match work(session) {
            Ok(result) => return result,
            Err(error) => session.failure = Some(error),
        }
    }
    // The lock is free by now, as exit handlers may call again.
    native::exit(1)
}

extern "C" fn allocate(_device: i32, bytes: i64) -> u64 {
    serve(|session| {
        Ok(bytes.try_into().ok().and_then(|it| session.machine.allocate(it)).unwrap_or(0))
    })
}

extern "C" fn release(_device: i32, address: u64) {
    serve(|session| if address == 0 { Ok(()) } else { session.machine.release(address) });
}

extern "C" fn allocate_for_cuda(bytes: i64) -> u64 {
    allocate(0, bytes)
}

extern "C" fn release_for_cuda(address: u64) {
    release(0, address)
}

unsafe extern "C" fn launch(kernel: usize, sizes: *const [[u32; 3]; 2], values: *const *const u8) {
    // SAFETY: the program makes the same promises to both.
    unsafe { launch_shared(kernel, sizes, values, 0) }
}

unsafe extern "C" fn launch_shared(
    kernel: usize,
    sizes: *const [[u32; 3]; 2],
    values: *const *const u8,
    shared_bytes: u32,
) {
    // SAFETY: the program passes six sizes.
    let [grid, block] = unsafe { sizes.read_unaligned() };
    // SAFETY: null asks for every stream. What the host has printed belongs before the kernel's.
    unsafe { libc::fflush(std::ptr::null_mut()) };
    let copy = |(index, &bytes): (usize, &usize)| {
        // SAFETY: the program passes a pointer to a value of each parameter's type.
        unsafe { std::slice::from_raw_parts(values.add(index).read_unaligned(), bytes) }.to_vec()
    };
    serve(|Session { machine, kernels, launches, .. }| {
        let (name, sizes) = kernels.get(&kernel).ok_or(Error::NotAKernel(kernel as u64))?;
        let mut shape = Launch::new(grid, block);
        shape.shared_bytes = shared_bytes;
        shape.check()?;
        let arguments: Vec<_> = sizes.iter().enumerate().map(copy).collect();

        *launches += 1;
        machine.launch(name, &shape, &arguments.iter().map(Vec::as_slice).collect::<Vec<_>>())
    });
}
