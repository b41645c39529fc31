//! An x86-64 encoder and printer, both driven by one table.
//!
//! An [`Instruction`] is a [`Mnemonic`], one operation [`Size`] and unsized operands in Intel
//! order. The mnemonic's row lists its forms, shortest first; the first that accepts the operands
//! gives the bytes, and the width of each operand in the text. An [`Assembler`] adds labels,
//! branch relaxation and relocations. Floats and vectors have only VEX encodings.
//!
//! ```
//! use trilane_isa::x86::{Assembler, Condition, Gpr, Memory, Mnemonic::*, Size::*};
//!
//! let mut code = Assembler::default();
//! let again = code.new_label();
//! code.bind(again);
//! code.emit(&Add.of(Dword).with(Gpr::RAX).with(Memory::at(Gpr::RDI, 4)))?;
//! code.emit(&J.of(Qword).with(Condition::NotEqual).with(again))?;
//! assert_eq!(code.finish()?.bytes, [0x03, 0x47, 0x04, 0x75, 0xfb]);
//! # Ok::<(), trilane_isa::x86::EncodeError>(())
//! ```

mod assembler;
mod encode;
mod fields;
mod form;
mod instruction;
mod print;
mod table;

pub use assembler::{Assembled, Assembler};
pub use encode::EncodeError;
pub use instruction::{
    Base, Condition, Gpr, Index, Instruction, Label, Memory, Operand, Size, Target, Vector,
};
pub use print::is_reserved_word;
pub use table::Mnemonic;
