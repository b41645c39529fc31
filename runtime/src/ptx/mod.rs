//! Builds and runs programs for the PTX target.
//!
//! A program with kernels is split by reachability: what `main` reaches runs natively, and what the
//! kernels reach runs on the device. A program with none runs on the device whole, as one thread.
//! The device is a GPU if the CUDA driver finds one, and otherwise the SIMT executor, which reads
//! the same text that the driver would get.

mod driver;
mod executor;
mod host;
mod kernels;
mod library;
mod limits;
mod printf;
mod whole;

use std::path::Path;

use trilane_codegen::{self as codegen, Architecture, Compiled, Kernels, Options};
use trilane_ir::{self as ir, Module, Symbol};
use trilane_isa::ptx::{self, Item, ParseError, symbol_name};
use trilane_sim::ptx::{self as executed, Launch, LaunchError, LoadError};

use crate::{BuildOptions, Engine, Measures, Outcome, RunOptions, native};
use driver::{Gpu, Limit};
use executor::Executor;
use limits::Limits;

/// Why a program could not be built, or did not run to its end.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    /// The program cannot be compiled or linked.
    #[error(transparent)]
    Program(#[from] ir::Error),
    /// The host code cannot run.
    #[error(transparent)]
    Host(#[from] native::Error),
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
    /// The program launched something else than a kernel.
    #[error("trilane_launch was given {0:#x}, which is not the address of a kernel")]
    NotAKernel(u64),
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

/// A GPU or the executor, with a program loaded.
trait Machine: Send {
    /// Memory that host and device both see, aligned to 256 bytes.
    fn allocate(&mut self, bytes: u64) -> Option<u64>;
    fn release(&mut self, address: u64) -> Result<(), Error>;
    /// The address of a managed variable.
    fn address_of(&mut self, variable: &str) -> Result<u64, Error>;
    /// Writes within what `allocate` gave.
    fn write(&mut self, address: u64, bytes: &[u8]);
    /// Reads within what `allocate` gave.
    fn read(&mut self, address: u64, bytes: &mut [u8]);
    /// Runs a kernel to its end.
    fn launch(&mut self, kernel: &str, shape: &Launch, arguments: &[&[u8]]) -> Result<(), Error>;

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
    mut module: Module,
    build: &BuildOptions<'_>,
    how: &RunOptions,
    arguments: &[String],
) -> Result<Outcome, Error> {
    let options = &build.for_architecture(Architecture::Ptx);
    let main = main_of(&module).ok_or_else(|| ir::Error::new("the program has no `main`", None))?;
    let kernels = kernels::mark(&mut module);
    let is_whole = kernels.all().is_empty();
    let host = (!is_whole).then(|| compile_host(&mut module, &kernels, main, options));
    let common = host.iter().flatten().flat_map(|host| &host.common).cloned().collect::<Vec<_>>();
    let (module, compiled) = compile_device(module, &kernels, &common, options)?;
    library::check_undefined(&module, &compiled)?;
    let host = host.transpose()?;
    let mut device = match &how.device_code {
        Some(path) => read_device_code(path)?,
        None => ptx::parse(compiled.assembly.as_deref().unwrap_or_default())?,
    };
    let common: rustc_hash::FxHashSet<_> = common.iter().map(|name| symbol_name(name)).collect();
    for item in &mut device.items {
        if let Item::Variable(variable) = item {
            variable.managed = common.contains(&variable.name);
        }
    }
    let mut limits = Limits::new(&module, &compiled, is_whole, build.stack_bytes, &device.target);
    let (mut machine, gpu): (Box<dyn Machine>, _) = match open_gpu(&device, how, &limits)? {
        Ok((gpu, name)) => (Box::new(gpu), Some(name)),
        Err(reason) => {
            if is_whole && build.stack_bytes.is_none() {
                limits.stack_bytes = Some(whole::EXECUTOR_STACK_BYTES);
            }
            let lines = how.device_code.is_none().then(|| crate::lines::of(&compiled, &module));
            (Box::new(Executor::load(&device, how, limits, &lines.unwrap_or_default())?), reason)
        }
    };
    let (status, launches, executor) = match host {
        None => {
            let reads = module
                .find(whole::READ)
                .is_some_and(|read| compiled.functions.iter().any(|it| it.symbol == read));
            (whole::run(&mut *machine, arguments, reads)?, 1, machine.counts())
        }
        Some(host) => {
            let (status, session) = host.run(machine, &device, arguments)?;
            (status, session.launches, session.machine.counts())
        }
    };
    let engine = if executor.is_some() { Engine::Executor } else { Engine::Gpu };
    let instructions = executor.map(|counts| counts.thread_instructions);
    let measures =
        Measures::Ptx { engine, launches, executor, instructions, cycles: (), is_whole, gpu };
    Ok(Outcome { status: Ok(status), measures, compilation: Some(compiled.statistics()) })
}

fn read_device_code(path: &Path) -> Result<ptx::Module, Error> {
    let text = crate::files::read_to_string(path).map_err(|cause| cause.to_string());
    let module = text.and_then(|text| ptx::parse(&text).map_err(|cause| cause.to_string()));
    module.map_err(|cause| Error::DeviceCode(path.display().to_string(), cause))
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

fn compile_host(
    device: &mut Module,
    kernels: &Kernels,
    main: Symbol,
    options: &Options<'_>,
) -> Result<host::Host, Error> {
    let (mut module, common) = kernels::split_off_host(device, kernels, main);
    let mut options = options.clone();
    (options.architecture, options.assembly) = (Architecture::X86, false);
    options.roots = Some(vec![main]);
    options.launches_kernels = false;
    let object = codegen::compile(&mut module, &options)?.object.expect("x86 makes an object");
    let names =
        |symbols: &[Symbol]| symbols.iter().map(|&it| module.globals[it].name.clone()).collect();
    Ok(host::Host { object, kernels: names(kernels.all()), common: names(&common) })
}

/// A GPU with the device code loaded, and its name; or why there is none, if one was looked for.
fn open_gpu(
    device: &ptx::Module,
    how: &RunOptions,
    limits: &Limits,
) -> Result<Result<(Gpu, String), Option<String>>, Error> {
    let mut reason = None;
    if how.engine == Engine::Gpu || how.engine == Engine::Auto && how.max_instructions.is_none() {
        match Gpu::open(how.cuda_driver.as_deref().unwrap_or(DRIVER.as_ref())) {
            Ok((mut gpu, name)) => {
                if let Some(bytes) = limits.stack_bytes {
                    gpu.set_limit(Limit::Stack, bytes)?;
                }
                if limits.is_whole {
                    gpu.set_limit(Limit::Heap, whole::GPU_HEAP_BYTES)?;
                }
                gpu.set_limit(Limit::Output, GPU_OUTPUT_BYTES)?;
                gpu.load(&device.to_string())?;
                return Ok(Ok((gpu, name)));
            }
            Err(error) if how.engine == Engine::Gpu => return Err(error),
            Err(Error::NoDriver(_)) => reason = Some("no CUDA driver".to_owned()),
            Err(error) => reason = Some(error.to_string()),
        }
    }
    Ok(Err(reason))
}

/// What one launch may print on a GPU before the oldest lines are lost.
const GPU_OUTPUT_BYTES: u64 = 64 << 20;

const DRIVER: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };
