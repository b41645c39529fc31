//! The optimiser, instruction selector and register allocator of trilane.

pub mod machine;
pub mod opt;

mod legalize;
mod refusal;
mod target;
