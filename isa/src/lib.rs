//! Instruction sets, object files and the linker of trilane.
//!
//! ```
//! use trilane_isa::nyuzi;
//!
//! let object = nyuzi::assemble("twice.s", "twice: add_i s0, s0, s0\n ret\n")?;
//! assert!(nyuzi::disassemble_object(&object).contains("add_i s0, s0, s0"));
//! assert!(trilane_isa::elf::write_object(&object)?.starts_with(b"\x7fELF"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod dwarf;
pub mod elf;
pub mod hex;
pub mod link;
pub mod nyuzi;
pub mod object;
pub mod ptx;
pub mod x86;

mod boot;
mod field;
mod image;
mod source_name;
mod text;

pub use boot::BootError;
pub use field::Field;
pub use image::{Image, ImageSymbol, Segment, SourceLine, SourceLines, parse_address};
pub use source_name::{is_made_of, is_named, source_name, source_signature};
pub use text::TextError;
