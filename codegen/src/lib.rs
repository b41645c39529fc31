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

pub mod case;
pub mod frame;

pub mod machine;
pub mod opt;
pub mod record;
pub mod regalloc;

mod analysis;

mod compile;
mod emit;
#[cfg(test)]
mod file_tests;
mod kernel;
mod legalize;
mod lower;
mod parallel;
mod pipeline;
mod refusal;
mod remark;
mod returns_twice;
mod schedule;
mod select;
mod statistics;
mod stored;
mod tail_calls;
mod target;

pub use analysis::activity::Activity;
pub use compile::{Architecture, Compiled, CompiledFunction, Inspector, Options, compile, lower};
pub use emit::Mark;
pub use kernel::Kernels;
pub use remark::Remark;
pub use statistics::Statistics;
