//! What programs are: trilane's SSA IR, LLVM's text as the way in, and the reference interpreter.
//!
//! The IR is LLVM's with the data layout resolved: addresses are byte arithmetic, aggregates know
//! their offsets, initialisers are bytes, and intrinsics are ordinary [`Op`]s.

mod assembly;
mod cfg;
mod constant;
mod error;
pub mod eval;
mod float;
mod function;
pub mod interp;
mod layout;
mod link;
mod module;
mod op;
mod parse;
mod print;
mod reach;
mod spelling;
mod types;
mod verify;

pub use assembly::InlineAssembly;
pub use cfg::{ControlFlow, Dominators};
pub use constant::Constant;
pub use error::Error;
pub use function::{Block, Function, Node, Value};
pub use link::link;
pub use module::{
    DebugLocation, Definition, Global, Linkage, Module, Origin, Place, PointerField, Symbol,
    Variable,
};
pub use op::{
    Access, AtomicOp, Axis, BinaryOp, CastOp, Extension, Flags, FloatPredicate, GridQuery,
    IntPredicate, Op, Ordering, OverflowOp, PackedOp, Parameter, Signature, SwitchCases, UnaryOp,
    WarpOp,
};
pub use parse::{Header, header, parse};
pub use types::{Aggregate, AggregateLayout, Aggregates, Scalar, Type};
pub use verify::{verify, verify_function};
