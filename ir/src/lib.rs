//! What programs are: trilane's SSA IR, LLVM's text as the way in, and the reference interpreter.
//!
//! The IR is LLVM's with the data layout resolved: addresses are byte arithmetic, aggregates know
//! their offsets, initialisers are bytes, and intrinsics are ordinary [`Op`]s.

mod cfg;
mod constant;
pub mod eval;
mod function;
pub mod interp;
mod module;
mod op;
mod types;

pub use cfg::{ControlFlow, Dominators};
pub use constant::Constant;
pub use function::{Block, Function, Node, Value};
pub use module::{
    DebugLocation, Definition, Global, Linkage, Module, Origin, Place, PointerField, Symbol,
    Variable,
};
pub use op::{
    Access, AtomicOp, Axis, BinaryOp, CastOp, Extension, Flags, FloatPredicate, GridQuery,
    IntPredicate, Op, Ordering, OverflowOp, Parameter, Signature, SwitchCases, UnaryOp,
};
pub use types::{Aggregate, AggregateLayout, Aggregates, Scalar, Type};
