//! Facts about a function that several passes need.

pub(crate) mod activity;
mod alias;
pub(crate) mod bits;
mod graph;
mod induction;
mod loops;
mod nest;
mod pressure;

pub(crate) use alias::{Aliases, Write};
pub(crate) use graph::Graph;
pub(crate) use induction::{Counter, Test};
pub(crate) use loops::Loops;
pub(crate) use nest::Nest;
pub(crate) use pressure::{LoopPressure, Registers};
