//! Instruction sets, object files and the linker of trilane.

pub mod nyuzi;
pub mod object;
pub mod x86;

mod image;

pub use image::{Image, ImageSymbol, Segment};
