//! PTX as data, with a printer and a parser.
//!
//! The tree is syntax only. Names are not resolved and a mnemonic is kept as written, so the
//! parser accepts any well-formed instruction and its reader decides what it supports. Printing a
//! [`Module`] and parsing the text gives the same module back, apart from positions.
//!
//! ```
//! let text = ".version 7.3\n.target sm_60\n.address_size 64\n.entry idle() { ret; }";
//! let module = trilane_isa::ptx::parse(text)?;
//! assert_eq!(module.functions().next().unwrap().name, "idle");
//! # Ok::<(), trilane_isa::ptx::ParseError>(())
//! ```

mod lex;
mod names;
mod parse;
mod print;
mod syntax;

pub use lex::ParseError;
pub use names::{generated_name, symbol_name};
pub use parse::parse;
pub use syntax::{
    Extent, Function, Guard, Initial, Instruction, Item, Linkage, Module, Operand, Position,
    Signature, Space, Statement, Type, Variable,
};

#[cfg(test)]
mod tests;
