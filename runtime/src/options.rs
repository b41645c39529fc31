//! How to build a program, and how to run it.

use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use trilane_codegen::opt::Pass;
use trilane_codegen::regalloc::{Allocator, Profile};
use trilane_codegen::{Architecture, Inspector, Options, PassTimes};
use trilane_sim::nyuzi::policy::Policies;
use trilane_sim::nyuzi::{Config, Mode, Regions, Sampling, built_for};

use crate::{CostTable, Error};

/// How to run. A target passes over what is meant for another.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RunOptions {
    /// The program's arguments, after its name.
    pub arguments: Vec<String>,
    /// How many instructions it may run. Native code is not counted, and nor is a GPU's, so with a
    /// limit [`Engine::Auto`] means the executor.
    pub max_instructions: Option<u64>,
    /// On Nyuzi and in the interpreter: it has no standard input, and its standard error goes to the
    /// console, as does what a native host of Nyuzi prints. Otherwise all are this process's.
    pub is_detached: bool,
    /// On Nyuzi, the standard input of a run that is detached.
    #[serde(skip)]
    pub input: Vec<u8>,

    /// The working folder of a simulated program, if not this process's.
    pub folder: Option<PathBuf>,
    /// The folders that it may reach besides that one and the files which its arguments name.
    pub folders: Vec<PathBuf>,
    /// On Nyuzi, whether the files that it writes are its own, and go when the run does.
    pub is_isolated: bool,
    /// Under a native host, the kernels to measure, by their names in the source. By default, all.
    pub kernels: Vec<String>,
    /// Which of their launches to measure, counting from 0. By default, all.
    pub launches: Option<std::ops::Range<u64>>,
    /// Whether the other launches, and a fast-forward, leave the caches empty. That is quicker.
    pub is_cold: bool,
    /// The policies that the machine may name, besides ours.
    #[serde(skip)]
    pub policies: Policies,
    /// The simulated Nyuzi machine.
    pub machine: Config,
    /// What its parts cost, if not as the default table says.
    pub costs: Option<CostTable>,
    /// Whether the simulator counts cycles.
    pub mode: Mode,
    /// Whether it estimates them from samples.
    pub is_sampled: bool,
    /// The lengths of those, if not the ones that suit the machine.
    pub sampling: Option<Sampling>,
    /// The cycles of each interval that gets figures of its own.
    pub interval: Option<u64>,
    /// How many cycles it may take.
    pub max_cycles: Option<u64>,
    /// The symbol or address from which it measures.
    pub fast_forward: Option<String>,
    /// Whether it measures only the regions that the program marks.
    pub regions: Regions,
    /// It stops soon after this is set.
    #[serde(skip)]
    pub cancel: Option<Arc<AtomicBool>>,
    /// A checkpoint to go on from.
    pub restore: Option<PathBuf>,
    /// The SD card's contents, which the program may change.
    pub card: Option<PathBuf>,
    /// What the PS/2 keyboard sends.
    pub scan_codes: Vec<u8>,
    /// A file that RAM is a shared mapping of.
    pub shared_memory: Option<PathBuf>,

    /// What runs PTX.
    pub engine: Engine,
    /// The CUDA driver's library, if not the usual one.
    pub cuda_driver: Option<PathBuf>,
    /// Whether the executor lets threads race in shared memory.
    pub allows_races: bool,
    /// PTX from another compiler, to run in place of what ours makes of the kernels.
    pub device_code: Option<PathBuf>,
}

impl RunOptions {
    /// The machine to compile for: the one that a checkpoint's program was, or else the one to run on.
    pub fn machine_to_build_for(&self) -> Result<Config, Error> {
        let Some(path) = &self.restore else { return Ok(self.machine.clone()) };
        built_for(&crate::files::read(path).map_err(Error::at(path))?).map_err(Error::at(path))
    }

    pub(crate) fn argv(&self, name: &str) -> Vec<String> {
        // With its folder, a program would take more cycles for lying deeper.
        let name =
            std::path::Path::new(name).file_name().map_or(name.into(), |it| it.to_string_lossy());
        [&[name.into_owned()], &self.arguments[..]].concat()
    }
}

/// How to compile.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct BuildOptions<'a> {
    /// Whether to optimise; on by default.
    pub optimize: bool,
    /// How many registers of each class the allocator may choose among.
    pub registers: Option<u32>,
    /// How many of those are callee-saved.
    pub callee_saved: Option<u32>,
    /// The register allocator, if not the default.
    pub allocator: Option<&'a dyn Allocator>,
    /// Measured block frequencies for the allocator.
    pub profile: Option<&'a Profile>,
    /// Who is shown each function of the program's own IR.
    pub inspector: Option<&'a dyn Inspector>,
    /// Passes to run on each function of the program's own IR, before the optimiser's.
    pub passes: &'a [Pass],
    /// Where to add up the time that each pass takes.
    pub times: Option<&'a PassTimes>,
    /// Whether to check the legal IR and the register allocation.
    pub verify: bool,
    /// The bytes of each thread's stack, if not the target's default.
    pub stack_bytes: Option<u32>,
    /// Where a Nyuzi program's layout starts, and the address of a hex image's first word.
    pub image_base: u32,
    /// The linker script that lays out a Nyuzi program.
    pub script: Option<&'a std::path::Path>,
    /// Whether the Nyuzi linker keeps the sections that nothing refers to.
    pub keep_unused: bool,
    /// Whether the threads of GPU kernels share vector lanes on Nyuzi and x86; on by default.
    pub vectorize: bool,
    /// The oldest GPU that PTX is for, as the number in `sm_90`.
    pub gpu: Option<u32>,
    /// The Nyuzi machine whose lanes and instructions the code needs, and for whose timing it is tuned.
    /// Without one, [`Program::run`](crate::Program::run) takes the one that it runs on.
    pub machine: Option<&'a Config>,
    /// Whether line tables name source files with their folders, so that a debugger finds them from
    /// anywhere. If not, the output is the same under any path.
    pub keeps_folders: bool,
    /// Is told, a line at a time, what became of each kernel and why.
    pub remarks: Option<&'a (dyn Fn(&str) + Sync)>,
}

impl Default for BuildOptions<'_> {
    fn default() -> Self {
        BuildOptions {
            optimize: true,
            registers: None,
            callee_saved: None,
            allocator: None,
            profile: None,
            inspector: None,
            passes: &[],
            times: None,
            verify: false,
            stack_bytes: None,
            image_base: 0,
            script: None,
            keep_unused: false,
            vectorize: true,
            gpu: None,
            machine: None,
            keeps_folders: false,
            remarks: None,
        }
    }
}

impl<'a> BuildOptions<'a> {
    /// Gives a source file the name that a line table is to have for it.
    pub(crate) fn shorten(&self, file: &mut Arc<str>) {
        if let Some((_, name)) = file.rsplit_once('/').filter(|_| !self.keeps_folders) {
            *file = name.into();
        }
    }

    pub(crate) fn for_architecture(&self, architecture: Architecture) -> Options<'a> {
        let mut options = Options::new(architecture);
        options.optimize = self.optimize;
        (options.registers, options.callee_saved) = (self.registers, self.callee_saved);
        options.allocator = self.allocator.unwrap_or(options.allocator);
        (options.profile, options.inspector) = (self.profile, self.inspector);
        (options.passes, options.times) = (self.passes, self.times);
        options.verify = self.verify;
        options.machine = self.machine.cloned().unwrap_or_default();
        (options.vectorize, options.gpu) = (self.vectorize, self.gpu);
        options
    }
}

/// What runs device code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Engine {
    /// A GPU if there is one, else the executor.
    #[default]
    Auto,
    /// A GPU, or fail.
    Gpu,
    /// The SIMT executor.
    Executor,
}
