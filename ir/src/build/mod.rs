//! The one way to make instructions.
//!
//! [`Build`] is the vocabulary. [`Builder`] puts instructions where it is told to; the optimiser
//! and the legaliser supply an `emit` of their own, which folds or legalises on the way.

mod builder;
mod inline;
mod vocabulary;

pub use builder::{Builder, Local};
pub use vocabulary::{Build, Operand};
