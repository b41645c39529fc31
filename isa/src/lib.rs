//! Instruction sets, object files and the linker of trilane.

pub mod elf;
pub mod hex;
pub mod link;
pub mod nyuzi;
pub mod object;
pub mod ptx;
pub mod x86;

mod image;
mod text;

pub use image::{BootError, Image, ImageSymbol, Segment};
pub use text::TextError;
