//! What a caller says of a compilation, and what it may watch.

use crate::Statistics;
use crate::case::{Case, Solution};
use crate::description::Description;
use crate::dump::FunctionDump;
use crate::emit::Mark;
use crate::machine::Limit;
use crate::opt::Pass;
use crate::regalloc::{Allocator, LinearScan, Profile};
use crate::select::InstructionSet;
use crate::target::{nyuzi::Nyuzi, ptx::Ptx, x86::X86};
use crate::timing::PassTimes;
use trilane_ir::{Function, Global, Module, Symbol};
use trilane_isa::nyuzi::config::Config;

/// A machine to compile for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Architecture {
    /// Nyuzi.
    Nyuzi,
    /// x86-64 with AVX2, under the System V ABI.
    X86,
    /// NVIDIA's PTX.
    Ptx,
}

/// How to compile. Start from [`Options::new`].
#[derive(Clone)]
#[non_exhaustive]
pub struct Options<'a> {
    /// The instruction set.
    pub architecture: Architecture,
    /// The Nyuzi machine. The code needs its lanes and instructions, and is only tuned for its timing.
    pub machine: Config,
    /// Whether to run the optimiser; on by default.
    pub optimize: bool,
    /// How many registers of each class the allocator may choose among.
    pub registers: Option<u32>,
    /// How many of those are callee-saved.
    pub callee_saved: Option<u32>,
    /// The register allocator; linear scan by default.
    pub allocator: &'a dyn Allocator,
    /// Measured block frequencies for the allocator.
    pub profile: Option<&'a Profile>,
    /// Who is shown each function on its way.
    pub inspector: Option<&'a dyn Inspector>,
    /// Passes to run on each function before the optimiser's own.
    pub passes: &'a [Pass],
    /// Where to add up the time that each pass takes.
    pub times: Option<&'a PassTimes>,
    /// Whether to check the legal IR and the register allocation.
    pub verify: bool,
    /// Whether loops, and the threads of GPU kernels, use vector lanes on Nyuzi and x86, when optimising.
    pub vectorize: bool,
    /// Whether Nyuzi and x86 code runs the module's kernels itself, as it does by default. If not,
    /// `trilane_launch` is left for someone else to define.
    pub launches_kernels: bool,
    /// The oldest GPU that PTX is for, as the number in `sm_90`. By default, the oldest that can run it.
    pub gpu: Option<u32>,
    /// Whether to write assembly beside the object. PTX is always text.
    pub assembly: bool,
    /// Whether no other code than the system's libraries will be linked with the output, and no
    /// debugger will read it.
    pub is_whole_program: bool,
    /// The symbols to compile, with all that they and the constructors use. By default, every
    /// definition that another module could name.
    pub roots: Option<Vec<Symbol>>,
}

impl Options<'_> {
    /// The defaults for a machine.
    pub fn new(architecture: Architecture) -> Self {
        static LINEAR_SCAN: std::sync::LazyLock<LinearScan> =
            std::sync::LazyLock::new(LinearScan::default);
        Options {
            architecture,
            machine: Config::default(),
            optimize: true,
            registers: None,
            callee_saved: None,
            allocator: &*LINEAR_SCAN,
            profile: None,
            inspector: None,
            passes: &[],
            times: None,
            verify: false,
            vectorize: true,
            launches_kernels: true,
            gpu: None,
            assembly: false,
            is_whole_program: false,
            roots: None,
        }
    }

    pub(crate) fn limit(&self) -> Limit {
        Limit { registers: self.registers, callee_saved: self.callee_saved }
    }

    pub(crate) fn target(&self) -> Description {
        match self.architecture {
            Architecture::Nyuzi => Nyuzi::new(&self.machine).description().clone(),
            Architecture::X86 => X86::new().description().clone(),
            Architecture::Ptx => Ptx::new(self.gpu).description().clone(),
        }
    }
}

/// Is shown functions as they are compiled, in any order and from any thread.
pub trait Inspector: Sync {
    /// Whether to dump every stage of this function, which takes several times as long.
    fn wants_dump(&self, _module: &Module, _function: &Global) -> bool {
        false
    }

    /// The function of this name has been optimised.
    fn optimized(&self, _name: &str, _function: &Function) {}

    /// A function is about to have its registers allocated.
    fn allocating(&self, _case: Case) {}

    /// The function of this name has had them allocated.
    fn allocated(&self, _name: &str, _solution: &Solution) {}

    /// The allocator has failed on the function of this name, or its answer is wrong.
    fn rejected(&self, _name: &str) {}

    /// A dump that was asked for is complete. These come in the module's order, but for those
    /// whose allocation is rejected: they come at once, and the compilation then fails.
    fn dumped(&self, _record: FunctionDump) {}

    /// The function of this name is finished.
    fn compiled(&self, _name: &str, _function: &CompiledFunction) {}
}

/// What is known of one compiled function.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CompiledFunction {
    /// Its symbol in the module.
    pub symbol: Symbol,
    /// Its counts.
    pub statistics: Statistics,
    /// Where each part of its code came from, in order of offset.
    pub marks: Vec<Mark>,
}
