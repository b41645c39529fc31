//! Builds and runs programs for the PTX target.
//!
//! A program with kernels has a native host. One with none runs on the device whole, as one thread.
//! The device is a GPU if the CUDA driver finds one, and otherwise the SIMT executor, which reads
//! the same text that the driver would get.

mod device;
mod driver;
mod executor;

mod kernels;
mod library;
mod limits;
#[cfg(target_family = "wasm")]
mod no_library;
mod printf;
mod whole;

use trilane_codegen::{self as codegen, Architecture, Compiled, Kernels, Options};
use trilane_ir::{self as ir, Module, Symbol};
use trilane_isa::ptx::{self, ParseError};
use trilane_sim::ptx::{self as executed, Launch, LaunchError, LoadError};

use crate::device::Device;
use crate::host::Hosting;
use crate::lines::Lines;
use crate::{BuildOptions, Outcome, Program, RunOptions};
use device::Ptx;
use limits::Limits;

/// Why a program could not be built, or did not run to its end.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    /// The program cannot be compiled or linked.
    #[error(transparent)]
    Program(#[from] ir::Error),

    /// The emitted text does not parse, which is a fault of the compiler.
    #[error("the emitted PTX is malformed at {0}")]
    Syntax(#[from] ParseError),
    /// The file of another compiler's PTX cannot be read.
    #[error("{0}: {1}")]
    DeviceCode(String, String),
    /// The executor cannot load the text.
    #[error("the executor cannot load the PTX at {0}")]
    Load(#[from] LoadError),
    /// A launch was impossible, or a thread faulted in the executor.
    #[error(transparent)]
    Launch(#[from] LaunchError),
    /// A thread faulted in the executor, on this source line.
    #[error("{0}: {1}")]
    At(String, Box<executed::Fault>),
    /// The executor ran as many instructions as it may.
    #[error("the limit of {limit} instructions was reached in `{function}`")]
    Limit {
        /// The bound.
        limit: u64,
        /// The function that was running.
        function: String,
    },
    /// The CUDA driver's library cannot be loaded.
    #[error("cannot load the CUDA driver: {0}")]
    NoDriver(String),
    /// The CUDA driver reported a failure.
    #[error("the CUDA driver's {function} failed: {message}")]
    Driver {
        /// The function that failed.
        function: &'static str,
        /// The driver's own message.
        message: String,
    },

    /// The program released what it had not allocated.
    #[error("anydsl_release was given {0:#x}, which is not allocated")]
    BadRelease(u64),
    /// The device lacks a variable that the host shares.
    #[error("the device has no variable `{0}`")]
    NoVariable(String),
    /// The device has no room for the program's arguments.
    #[error("the device is out of memory")]
    OutOfMemory,
    /// Standard output is closed or full.
    #[error("cannot write the output: {0}")]
    Output(#[source] std::io::Error),
    /// Standard input cannot be read.
    #[error("cannot read the input: {0}")]
    Input(#[source] std::io::Error),
}

impl From<Error> for crate::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Program(error) => Self::Ir(error),
            Error::Output(cause) => Self::Output(std::io::Error::new(
                cause.kind(),
                format!("cannot write the output: {cause}"),
            )),
            other => Self::Ptx(other.to_string()),
        }
    }
}

/// A GPU or the executor.
trait Machine {
    /// Loads one more module, whose lines came from `lines`.
    fn load(&mut self, text: &ptx::Module, limits: Limits, lines: &Lines) -> Result<(), Error>;

    /// Memory that host and device both see, aligned to 256 bytes.
    fn allocate(&mut self, bytes: u64) -> Option<u64>;
    fn release(&mut self, address: u64) -> Result<(), Error>;
    /// The address of a managed variable of the latest module.
    fn address_of(&mut self, variable: &str) -> Result<u64, Error>;
    /// Writes within what `allocate` gave.
    fn write(&mut self, address: u64, bytes: &[u8]);
    /// Reads within what `allocate` gave.
    fn read(&mut self, address: u64, bytes: &mut [u8]);
    /// Runs a kernel to its end. Modules count from 0.
    fn launch(
        &mut self,
        module: usize,
        kernel: &str,
        shape: &Launch,
        arguments: &[&[u8]],
    ) -> Result<(), Error>;

    fn counts(&self) -> Option<executed::Statistics> {
        None
    }
}

/// Compiles a program's device code: its kernels; or with none, the whole program as one kernel;
/// or with no `main` either, its functions. What they use of the C library is included.
pub(crate) fn compile(mut module: Module, options: &Options<'_>) -> Result<Compiled, Error> {
    let kernels = kernels::mark(&mut module);
    Ok(compile_device(module, &kernels, &[], options)?.1)
}

/// Compiles and runs a program. It prints to this process's standard output.
pub(crate) fn run(
    program: Program,
    build: &BuildOptions<'_>,
    options: &RunOptions,
) -> Result<Outcome, crate::Error> {
    let (name, mut device) = (program.name.clone(), Ptx::open(build, options)?);
    let status = if program.is_split {
        let (host, code) = program.split(build)?;
        let code = device.load(code)?;
        host.run(&mut device, &code, Hosting { name: &name, options, overlay: None })?.unwrap_or(1)
    } else {
        let module = program.into_module()?;
        main_of(&module).ok_or_else(|| ir::Error::new("the program has no `main`", None))?;
        (device.is_whole, device.launches) = (true, 1);
        let reads = device.install(module, &[])?;
        whole::run(&mut *device.machine, &options.argv(&name), reads)?
    };
    Ok(Outcome {
        status: Ok(status),
        measures: device.measures(),
        compilation: device.compilation,
        warnings: Vec::new(),
    })
}

fn main_of(module: &Module) -> Option<Symbol> {
    module.find("main").filter(|&main| module.globals[main].body().is_some())
}

/// The variables in `common` are kept for the host even if optimised kernels never use them.
fn compile_device(
    mut module: Module,
    kernels: &Kernels,
    common: &[String],
    options: &Options<'_>,
) -> Result<(Module, Compiled), ir::Error> {
    let mut options = options.clone();
    options.architecture = Architecture::Ptx;
    if module.pointer_bits != 64 {
        // The compiler's refusal is clearer than the linker's would be.
        codegen::compile(&mut module, &options)?;
    }
    limits::check(&module, kernels)?;
    let is_exported = |global: &&ir::Global| global.is_defined() && global.linkage.is_exported();
    let name = |global: &ir::Global| global.name.clone();
    let (roots, mut module): (Vec<_>, _) = match (kernels.all(), main_of(&module)) {
        ([], Some(main)) => (vec![whole::ENTRY.to_owned()], whole::link(module, main)?),
        ([], None) => (
            module.globals.values().filter(is_exported).map(name).collect(),
            library::link_for_kernels(module)?,
        ),
        (kernels, _) => (
            kernels.iter().map(|&it| name(&module.globals[it])).collect(),
            library::link_for_kernels(module)?,
        ),
    };
    module.constructors.clear();
    options.roots = Some(roots.iter().chain(common).filter_map(|name| module.find(name)).collect());
    let compiled = codegen::compile(&mut module, &options)?;
    Ok((module, compiled))
}
