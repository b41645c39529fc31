//! Instruction sets, object files and the linker of trilane.

pub mod nyuzi;
pub mod object;

mod image;

pub use image::{Image, ImageSymbol, Segment};
