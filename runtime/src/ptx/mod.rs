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
mod printf;
mod whole;

use std::fmt;
use std::path::PathBuf;

use trilane_codegen::{self as codegen, Architecture, Compiled, Kernels, Options, Statistics};
use trilane_ir::{self as ir, Module, Symbol};
use trilane_isa::ptx::{self, Item, ParseError, symbol_name};
use trilane_sim::ptx::{self as executed, Launch, LaunchError, LoadError, Memory};

use crate::native;
use driver::{Gpu, Limit};
use executor::Executor;

/// Why a program could not be built, or did not run to its end.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The program cannot be compiled or linked.
    #[error(transparent)]
    Program(#[from] ir::Error),
    /// The host code cannot run.
    #[error(transparent)]
    Host(#[from] native::Error),
    /// The emitted text does not parse, which is a fault of the compiler.
    #[error("the emitted PTX is malformed at {0}")]
    Syntax(#[from] ParseError),
    /// The executor cannot load the text.
    #[error("the executor cannot load the PTX at {0}")]
    Load(#[from] LoadError),
    /// A launch was impossible, or a thread faulted in the executor.
    #[error(transparent)]
    Launch(#[from] LaunchError),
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

/// What runs device code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Engine {
    /// A GPU if there is one, else the executor.
    #[default]
    Automatic,
    /// A GPU, or fail.
    Gpu,
    /// The SIMT executor.
    Executor,
}

/// How to run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RunOptions {
    /// The arguments of `main`, starting with the program's name.
    pub arguments: Vec<String>,
    /// A bound on the instructions of all device threads together. Only the executor can count
    /// them, so with a bound [`Engine::Automatic`] means the executor.
    pub max_instructions: Option<u64>,
    /// The stack of one device thread.
    pub stack_bytes: Option<u64>,
    /// What runs device code.
    pub engine: Engine,
    /// The CUDA driver's library.
    pub driver: PathBuf,
    /// Whether the executor lets threads race in shared memory.
    pub allows_races: bool,
    /// PTX from another compiler, to run in place of what ours makes of the kernels.
    pub device_code: Option<ptx::Module>,
}

impl Default for RunOptions {
    fn default() -> Self {
        RunOptions {
            arguments: Vec::new(),
            max_instructions: None,
            stack_bytes: None,
            engine: Engine::Automatic,
            allows_races: false,
            device_code: None,
            driver: if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" }.into(),
        }
    }
}

/// A program's device code.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Build {
    /// The PTX.
    pub text: String,
    /// The compiler's counts.
    pub statistics: Statistics,
}

/// What ran the device code.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Runner {
    /// The GPU of this name.
    Gpu(String),
    /// The executor. If a GPU was looked for, this says why there is none.
    Executor(Option<String>),
}

/// A finished run. It prints as one line that says where the device code ran.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// The program's exit status.
    pub status: i32,
    /// What ran the device code.
    pub runner: Runner,
    /// Whether the whole program ran on the device, as one thread.
    pub is_whole: bool,
    /// How many kernels were launched.
    pub launches: u64,
    /// What the executor counted, if it ran the device code.
    pub counts: Option<executed::Statistics>,
    /// The compiler's counts for the device code.
    pub statistics: Statistics,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.is_whole, self.launches) {
            (true, _) => write!(f, "ptx: the whole program ran as one thread")?,
            (false, 1) => write!(f, "ptx: 1 launch ran")?,
            (false, launches) => write!(f, "ptx: {launches} launches ran")?,
        }
        match &self.runner {
            Runner::Gpu(name) => write!(f, " on the GPU ({name})"),
            Runner::Executor(reason) => {
                let counts = self.counts.unwrap_or_default();
                write!(f, " in the SIMT executor, {} instructions", counts.thread_instructions)?;
                if let Some(percent) =
                    (100 * counts.fewest_sectors).checked_div(counts.global_sectors)
                {
                    write!(
                        f,
                        ", {} divergent branches, {percent}% coalesced",
                        counts.divergent_branches
                    )?;
                }
                reason.iter().try_for_each(|reason| write!(f, " (no GPU: {reason})"))
            }
        }
    }
}

/// A GPU or the executor, with a program loaded.
trait Machine: Send {
    /// Memory that host and device both see, aligned to 64 bytes.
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

    /// The executor's memory.
    fn memory(&mut self) -> Option<&mut Memory> {
        None
    }

    fn counts(&self) -> Option<executed::Statistics> {
        None
    }
}

/// Compiles a program's device code: its kernels; or with none, the whole program as one kernel;
/// or with no `main` either, its functions. What they use of the C library is included.
pub fn compile(mut module: Module, options: &Options<'_>) -> Result<Build, Error> {
    let kernels = kernels::mark(&mut module);
    let (_, compiled) = compile_device(module, &kernels, &[], options)?;
    Ok(Build { statistics: compiled.statistics(), text: compiled.assembly.unwrap_or_default() })
}

/// Compiles and runs a program. It prints to this process's standard output.
pub fn run(mut module: Module, options: &Options<'_>, how: &RunOptions) -> Result<Outcome, Error> {
    let main = main_of(&module).ok_or_else(|| ir::Error::new("the program has no `main`", None))?;
    let kernels = kernels::mark(&mut module);
    let is_whole = kernels.all().is_empty();
    let host = (!is_whole).then(|| compile_host(&mut module, &kernels, main, options));
    let common = host.iter().flatten().flat_map(|host| &host.common).cloned().collect::<Vec<_>>();
    let (module, compiled) = compile_device(module, &kernels, &common, options)?;
    library::check_undefined(&module, &compiled)?;
    let host = host.transpose()?;
    let own = || ptx::parse(compiled.assembly.as_deref().unwrap_or_default());
    let mut device = how.device_code.clone().map_or_else(own, Ok)?;
    let common: rustc_hash::FxHashSet<_> = common.iter().map(|name| symbol_name(name)).collect();
    for item in &mut device.items {
        if let Item::Variable(variable) = item {
            variable.managed = common.contains(&variable.name);
        }
    }
    let (mut machine, runner) = start(&device, how, is_whole)?;
    let (status, launches, counts) = match host {
        None => {
            let reads = module
                .find(whole::READ)
                .is_some_and(|read| compiled.functions.iter().any(|it| it.symbol == read));
            (whole::run(&mut *machine, &how.arguments, reads)?, 1, machine.counts())
        }
        Some(host) => {
            let (status, session) = host.run(machine, &device, &how.arguments)?;
            (status, session.launches, session.machine.counts())
        }
    };
    let statistics = compiled.statistics();
    Ok(Outcome { status, runner, is_whole, launches, counts, statistics })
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

/// Chooses the machine, and loads the device code.
fn start(
    device: &ptx::Module,
    how: &RunOptions,
    is_whole: bool,
) -> Result<(Box<dyn Machine>, Runner), Error> {
    let mut reason = None;
    if how.engine == Engine::Gpu
        || how.engine == Engine::Automatic && how.max_instructions.is_none()
    {
        match Gpu::open(&how.driver) {
            Ok((mut gpu, name)) => {
                if let Some(bytes) = how.stack_bytes.or(is_whole.then_some(whole::GPU_STACK_BYTES))
                {
                    gpu.set_limit(Limit::Stack, bytes)?;
                }
                if is_whole {
                    gpu.set_limit(Limit::Heap, whole::GPU_HEAP_BYTES)?;
                }
                gpu.set_limit(Limit::Output, GPU_OUTPUT_BYTES)?;
                gpu.load(&device.to_string())?;
                return Ok((Box::new(gpu), Runner::Gpu(name)));
            }
            Err(error) if how.engine == Engine::Gpu => return Err(error),
            Err(Error::NoDriver(_)) => reason = Some("no CUDA driver".to_owned()),
            Err(error) => reason = Some(error.to_string()),
        }
    }
    let usual = if is_whole { whole::EXECUTOR_STACK_BYTES } else { KERNEL_STACK_BYTES };
    let executor = Executor::load(device, how, how.stack_bytes.unwrap_or(usual))?;
    Ok((Box::new(executor), Runner::Executor(reason)))
}

/// The most local memory that a GPU gives a thread.
const KERNEL_STACK_BYTES: u64 = 512 << 10;
/// What one launch may print on a GPU before the oldest lines are lost.
const GPU_OUTPUT_BYTES: u64 = 64 << 20;
