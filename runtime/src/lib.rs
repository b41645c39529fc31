//! Builds a program from its inputs and runs it on each target of trilane.
//!
//! ```
//! use trilane_runtime::{BuildOptions, Input, Program, RunOptions, Target};
//!
//! let input = Input::new("seven.ll", "define i32 @main() { ret i32 7 }")?;
//! let program = Program::new(vec![input], Target::Interp)?;
//! let outcome = program.run(&BuildOptions::default(), &RunOptions::default(), &mut Vec::new())?;
//! assert_eq!(outcome.status?, 7);
//! # Ok::<(), trilane_runtime::Error>(())
//! ```

pub mod files;
pub mod leftovers;
pub mod opencl;
pub mod toolchain;

mod abi;
mod build;
mod clang;
mod device;
mod elements;
mod error;
mod guest;
mod host;
mod input;
mod interp;
mod launch;
mod libraries;
mod lines;
mod machine;
mod native;
mod options;
mod outcome;
mod program;
mod ptx;
mod registry;
mod run;
mod simulation;
mod source;
mod statistics;
mod symbols;
mod system;
mod target;

pub use abi::Abi;
pub use build::{Artifact, Emit, Executable};
#[cfg(target_family = "wasm")]
pub use clang::{headers as clang_headers, process::embed_clang};
pub use error::Error;
pub use input::Input;
pub use launch::{Argument, Launch};
pub use machine::{CostTable, apply_machine_file, read_instructions};
pub use options::{BuildOptions, Engine, RunOptions};
pub use outcome::Outcome;
pub use program::Program;
pub use registry::Registry;
pub use simulation::Simulation;
pub use source::SourceOptions;
pub use statistics::{Measures, RunStatistics};
pub use system::Reading;
pub use target::Target;
pub use trilane_sim::nyuzi::Host;
