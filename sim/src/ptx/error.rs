//! What can go wrong in loading and launching.

use trilane_isa::ptx::Position;

use super::Launch;

/// Why a module cannot run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{position}: {message}")]
#[non_exhaustive]
pub struct LoadError {
    /// Where in the PTX text.
    pub position: Position,
    /// What is wrong there.
    pub message: String,
}

/// Why a launch did not finish.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LaunchError {
    /// The module has no kernel of this name.
    #[error("there is no kernel `{0}`")]
    NoKernel(String),
    /// No GPU takes this shape.
    #[error("cannot launch grid {:?} with block {:?}: {problem}", launch.grid, launch.block)]
    Shape {
        /// The shape.
        launch: Launch,
        /// The limit that it breaks.
        problem: &'static str,
    },
    /// The arguments do not match the parameters.
    #[error("`{kernel}` takes arguments of {expected:?} bytes, not {given:?}")]
    Arguments {
        /// The kernel.
        kernel: String,
        /// The size of each parameter.
        expected: Vec<usize>,
        /// The size of each argument.
        given: Vec<usize>,
    },
    /// A thread did something wrong.
    #[error(transparent)]
    Fault(#[from] Box<Fault>),
}

/// A thread's wrong step.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "{cause}: thread {thread:?} of block {block:?} in `{function}`, \
     at `{instruction}` (PTX line {line})"
)]
#[non_exhaustive]
pub struct Fault {
    /// What happened.
    pub cause: Cause,
    /// The block's place in the grid.
    pub block: [u32; 3],
    /// The thread's place in the block.
    pub thread: [u32; 3],
    /// The function that it was in.
    pub function: String,
    /// The instruction's text.
    pub instruction: String,
    /// The instruction's line.
    pub line: u32,
}

/// The kinds of [`Fault`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum Cause {
    #[error("{bytes}-byte access at {space} address {address:#x} is out of bounds")]
    OutOfBounds { space: &'static str, address: u64, bytes: u64 },
    #[error("address {address:#x} is not a multiple of {alignment}")]
    Misaligned { address: u64, alignment: u64 },
    #[error("store to read-only address {0:#x}")]
    ReadOnly(u64),
    #[error("atomic access to local memory")]
    LocalAtomic,
    #[error("{0:#x} is freed but not allocated")]
    BadFree(u64),
    #[error("call to {0:#x}, which is no device function")]
    NotAFunction(u64),
    #[error("the call does not match the parameters of `{0}`")]
    Signature(String),
    #[error("index {0} is beyond the branch table")]
    BranchIndex(u64),
    #[error("stack overflow")]
    StackOverflow,
    #[error("trap")]
    Trap,
    #[error("printf cannot go on: {0}")]
    Format(String),
    #[error("assertion failed: {0}")]
    Assertion(String),
    #[error("divergent barrier, which thread {other:?} misses because it {whereabouts}")]
    DivergentBarrier { other: [u32; 3], whereabouts: String },
    #[error("race at shared address {address:#x} with thread {other:?} at {whereabouts}")]
    Race { address: u64, other: [u32; 3], whereabouts: String },
    #[error("the instruction limit was reached")]
    InstructionLimit,
    #[error("cannot write the output: {0}")]
    Output(std::io::ErrorKind),
}

/// A cause, and the lane of the running warp that met it.
pub(super) type LaneFault = (usize, Cause);
