//! The optimiser, instruction selector and register allocator of trilane.

pub mod frame;
pub mod machine;
pub mod opt;
pub mod regalloc;

mod analysis;
mod emit;
mod legalize;
mod refusal;
mod select;
mod target;
