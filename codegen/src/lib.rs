//! The optimiser, instruction selector and register allocator of trilane.
//!
//! [`compile`] is the way in, and `pipeline.rs` lists the stages.
//!
//! ```
//! use trilane_codegen::{Architecture, Options, compile};
//!
//! let text = "define i32 @times8(i32 %x) {\n %y = mul i32 %x, 8\n ret i32 %y\n}";
//! let mut module = trilane_ir::parse("times8.ll", text, "e-p:32:32")?;
//! let mut options = Options::new(Architecture::Nyuzi);
//! options.assembly = true;
//! let compiled = compile(&mut module, &options)?;
//! assert!(compiled.assembly.unwrap().contains("shl s0, s0, 3"));
//! # Ok::<(), trilane_ir::Error>(())
//! ```

#![cfg_attr(target_family = "wasm", allow(dead_code, reason = "it has no `optimal` allocator"))]

pub mod case;
pub mod dump;
pub mod frame;
pub mod machine;
pub mod opt;
pub mod process;
pub mod regalloc;

mod analysis;
mod compile;
mod custom;
mod description;
mod emit;
#[cfg(test)]
mod file_tests;
mod kernel;
mod legalize;
mod lower;
mod options;
mod parallel;
mod pipeline;
mod refusal;
mod registry;
mod remark;
mod returns_twice;
mod run_passes;
mod schedule;
mod select;
mod stack_protector;
mod statistics;
mod stored;
mod tail_calls;
mod target;
mod timing;
mod vectorize;

pub use analysis::activity::Activity;
pub use compile::{Compiled, compile, lower};
pub use custom::{Expression, Formula, define_instructions, expressions};
pub use emit::Mark;
pub use kernel::Kernels;
pub use lower::expand_newer_intrinsics;
pub use options::{Architecture, CompiledFunction, Inspector, Options};
pub use registry::Registry;
pub use remark::Remark;
pub use statistics::Statistics;
pub use timing::{PassTimes, Stopwatch};
pub use vectorize::{define_vector_form, scalar_name};
