//! The optimiser, instruction selector and register allocator of trilane.

pub mod machine;
pub mod opt;

mod analysis;
mod emit;
mod legalize;
mod refusal;
mod select;
mod target;
