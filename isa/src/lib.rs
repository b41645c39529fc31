//! Instruction sets, object files and the linker of trilane.

pub mod nyuzi;
