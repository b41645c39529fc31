//! Facts about a function that several passes need.

pub(crate) mod activity;
mod alias;
pub(crate) mod bits;

mod induction;

mod nest;
mod pressure;

pub(crate) use alias::{Aliases, Write};

pub(crate) use induction::{Counter, Test};

pub(crate) use nest::Nest;
pub(crate) use pressure::{LoopPressure, Registers};
