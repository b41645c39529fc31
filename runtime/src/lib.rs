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

mod build;
mod error;
mod guest;
mod input;
pub mod interp;
pub mod native;
mod program;
pub mod ptx;
mod run;
mod target;

pub use build::{Artifact, BuildOptions, Emit};
pub use error::Error;
pub use guest::Abi;
pub use input::Input;
pub use program::Program;
pub use run::{Measures, Outcome, RunOptions};
pub use target::Target;
