//! Hosts and devices. Host code runs natively, and reaches what runs its kernels through one
//! interface, which CUDA's runtime and OpenCL are layers over.
//!
//! ```text
//! host code --> CUDA's runtime (guest/cuda) --> host/ ----+
//!          \--> opencl/ ---------------------------------+--> Port --> Device: nyuzi.rs, cores.rs, ptx/
//! ```

mod code;
mod cores;

mod nyuzi;

use crossbeam::channel::{self, Receiver, Sender};
use trilane_sim::ptx::Launch;

pub(crate) use self::code::{Code, DeviceCode, Kernel};
pub(crate) use self::cores::Cores;

pub(crate) use self::nyuzi::{Accelerator, Board};
use crate::{Error, Measures};

/// What a program may ask about a device.
#[derive(Clone, Debug)]
pub(crate) struct Facts {
    pub name: String,
    pub is_cpu: bool,
    pub cores: u32,
    /// The threads of a kernel that run as one.
    pub lanes: u32,
    pub clock_mhz: u32,
    pub memory_bytes: u64,
    pub cache_bytes: u64,
    pub bus_bits: u32,
}

/// The direction of a copy.
#[derive(Clone, Copy)]
pub(crate) enum Way {
    ToDevice,
    ToHost,
    OnDevice,
}

/// What runs kernels. Each call returns when its work is done.
pub(crate) trait Device {
    fn facts(&self) -> Facts;

    /// Memory that is aligned to 256 bytes. The host can use the address only if it `is_shared`.
    fn allocate(&mut self, bytes: u64, is_shared: bool) -> Option<u64>;

    fn release(&mut self, address: u64) -> Result<(), Error>;

    /// Where the host finds the bytes at an address, to copy them.
    fn on_host(&self, address: u64) -> u64 {
        address
    }

    /// Is told of a copy.
    fn copied(&mut self, _way: Way, _bytes: u64) {}

    fn load(&mut self, code: DeviceCode) -> Result<Code, Error>;

    /// Runs a kernel of a shape that has been checked, on the bytes of each argument.
    fn launch(
        &mut self,
        kernel: &Kernel,
        shape: &Launch,
        arguments: Vec<Vec<u8>>,
    ) -> Result<(), Error>;

    /// The time on its own clock.
    fn nanoseconds(&mut self) -> u64;

    fn measures(&self) -> Measures;
}

pub(crate) fn not_allocated(address: u64) -> Error {
    Error::Request(format!("anydsl_release was given {address:#x}, which is not allocated"))
}

/// Work for a device; or `None`, when there will be no more.
type Job = Option<Box<dyn FnOnce(&mut dyn Device) + Send>>;

/// The way to a device from any thread. A device stays with the thread that made it, since it may
/// borrow that thread's observers.
#[derive(Clone)]
pub(crate) struct Port(Sender<Job>);

impl Port {
    pub fn new() -> (Port, Receiver<Job>) {
        let (sender, receiver) = channel::unbounded();
        (Port(sender), receiver)
    }

    /// Tells the thread that works the device that no more will come.
    pub fn close(&self) {
        _ = self.0.send(None);
    }

    /// Starts a thread on which `make` makes a device, and hands it to the function that it is given.
    pub fn spawn(
        make: impl FnOnce(&mut dyn FnMut(&mut dyn Device)) -> Result<(), Error> + Send + 'static,
    ) -> Result<Port, Error> {
        const STACK_BYTES: usize = 256 << 20;
        let (port, jobs) = Port::new();
        let work = move || {
            make(&mut |device| jobs.iter().map_while(|job| job).for_each(|job| job(device)))
        };
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work)?;
        match port.call(|_| Ok(())) {
            Ok(()) => Ok(port),
            Err(gone) => Err(thread.join().ok().and_then(Result::err).unwrap_or(gone)),
        }
    }

    pub fn call<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut dyn Device) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let (sender, answer) = channel::bounded(1);
        _ = self.0.send(Some(Box::new(move |device| _ = sender.send(work(device)))));
        answer.recv().map_err(|_| Error::Request("the device has stopped".to_owned()))?
    }
}
