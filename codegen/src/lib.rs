//! The optimiser, instruction selector and register allocator of trilane.
//!
//! [`compile`] is the way in, and `pipeline.rs` lists the stages.

pub mod case;
pub mod frame;
pub mod kernel;
pub mod machine;
pub mod opt;
pub mod regalloc;

mod analysis;
mod compile;
mod emit;
mod legalize;
mod parallel;
mod pipeline;
mod refusal;
mod returns_twice;
mod schedule;
mod select;
mod statistics;
mod stored;
mod tail_calls;
mod target;

pub use analysis::activity::Activity;
pub use compile::{Architecture, Compiled, CompiledFunction, Inspector, Options, compile};
pub use emit::Mark;
pub use statistics::Statistics;
