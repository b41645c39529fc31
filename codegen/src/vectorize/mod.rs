//! Runs one piece of scalar code in every lane of a vector.
//!
//! The engine takes a function, and what is known of how its parameters differ between lanes. It
//! serves three callers: [`kernel`](crate::kernel), where a lane is a GPU thread; [`loops`], where it
//! is an iteration; and [`forms`], where it is a call of a maths function.
//!
//! ```text
//! canonical  two-way branches, and loops with one way in and one way round
//! shape      which values differ between lanes, and so which branches
//! plan       the order of the blocks, and which of them need a mask
//! widen      the vector code
//! ```

mod canonical;
mod edit;
mod forms;
mod loops;
mod plan;
mod processor;
mod shape;
mod widen;

pub(crate) use canonical::canonicalize;
pub(crate) use edit::{editing, finish};
pub(crate) use forms::declare_forms;
pub use forms::{define_vector_form, scalar_name};
pub(crate) use loops::{NO_LOOPS, align_arrays, vectorize_loops};
pub(crate) use processor::Processor;
pub(crate) use shape::{Seed, Shape, Shapes};
pub(crate) use widen::{Run, Widener, widen};
