//! The optimiser, instruction selector and register allocator of trilane.

pub mod machine;
pub mod opt;
