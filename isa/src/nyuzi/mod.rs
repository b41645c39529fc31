//! Nyuzi's instruction set.
//!
//! Every instruction is one row of the table behind [`Opcode`]. A row lists the operand forms that
//! it accepts, and each form says where its operands lie in the word. Encoding, decoding, printing,
//! assembling and simulating all read those rows, so they cannot drift apart.
//!
//! ```
//! use trilane_isa::nyuzi::{Instruction, Opcode, Scalar, Vector};
//!
//! let add = Instruction::binary(Opcode::AddI, Vector::new(1), Vector::new(2), 7).masked(Scalar::new(3));
//! assert_eq!(add.to_string(), "add_i_mask v1, s3, v2, 7");
//! assert_eq!(Instruction::decode(add.encode().unwrap()), Some(add));
//! ```

pub mod config;

mod assembler;
mod decode;
mod disassembler;
mod encode;
mod extension;
mod fields;
mod form;
mod instruction;
mod needs;
mod register;
mod table;

pub use assembler::{AssembleError, assemble, assemble_for, assemble_with_lines};
pub use disassembler::{disassemble_image, disassemble_object};
pub use encode::EncodeError;
pub use extension::{Extension, MAX_CUSTOM, Unit, UnitSet};
pub use form::ImmediateField;
pub use instruction::{Instruction, Operand};
pub use needs::Needs;
pub use register::{MAX_LANES, Register, Scalar, Vector};
pub use table::{Opcode, Pipeline, Properties};
