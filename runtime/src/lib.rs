//! Builds a program from its inputs and runs it on each target of trilane.

pub mod interp;
pub mod native;
pub mod ptx;
