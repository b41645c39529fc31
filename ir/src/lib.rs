//! What programs are: trilane's SSA IR, LLVM's text as the way in, and the reference interpreter.
//!
//! The IR is LLVM's with the data layout resolved: addresses are byte arithmetic, aggregates know
//! their offsets, initialisers are bytes, and the common intrinsics are [`Op`]s. It keeps all else that the text means.
//!
//! ```
//! let text = "define ptr @third(ptr %p) {\n %q = getelementptr i32, ptr %p, i32 2\n ret ptr %q\n}";
//! let module = trilane_ir::parse("third.ll", text, "e-p:32:32")?;
//! let function = module.globals[module.find("third").unwrap()].body().unwrap();
//! let address = &function[function.instructions().next().unwrap()];
//! assert_eq!(address.op, trilane_ir::Op::Offset { stride: 1 });
//! assert_eq!(function.as_bits(address.args[1]), Some(8));
//! # Ok::<(), trilane_ir::Error>(())
//! ```

mod alias;
mod assembly;
mod attribute;
mod build;
mod cfg;
mod constant;
mod edit;
mod error;

pub mod eval;
mod float;
mod function;
pub mod interp;
pub mod json;
mod keywords;
mod layout;
mod link;
mod module;
mod op;
mod parse;
mod print;
mod reach;
mod short;
mod spelling;
mod text;
mod types;
mod verify;

pub use alias::AliasTag;
pub use assembly::InlineAssembly;
pub use attribute::{
    Attributes, Extension, FunctionFlags, Landing, MemoryEffects, Parameter, ParameterFlags,
    Signature,
};
pub use build::{Build, Builder, Local, Operand};
pub use cfg::{ControlFlow, Dominators, Graph, Loops};
pub use constant::Constant;

pub use edit::Replacements;
pub use error::Error;
pub use function::{Block, Function, Node, Value};
pub use link::link;
pub use module::{
    DebugLocation, Definition, Global, Linkage, Module, Origin, Place, Placement, PointerField,
    Symbol, Variable,
};
pub use op::{
    Access, AtomicOp, Axis, BinaryOp, CastOp, Flags, FloatPredicate, GridQuery, IntPredicate, Op,
    Ordering, OverflowOp, PackedOp, SHARED_SPACE, SwitchCases, UnaryOp, WarpOp,
};
pub use parse::{Header, header, parse};
pub use print::Dump;

pub use short::short_list;
pub use spelling::nearest;
pub use types::{Aggregate, AggregateLayout, Aggregates, Scalar, Type};
pub use verify::{verify, verify_function};
