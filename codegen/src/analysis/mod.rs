//! Facts about a function that several passes need.

mod loops;

pub(crate) use loops::Loops;
