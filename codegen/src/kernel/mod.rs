//! Runs GPU kernels on a processor that has lanes and threads, but no grid.
//!
//! Each kernel becomes an ordinary function that runs one block, and `trilane_launch` spreads the
//! blocks with `anydsl_parallel_for`. The result is plain IR, which the interpreter can run too.
//!
//! ```text
//! kernel
//!   bind       thread indices and shared memory are parameters, in callees too
//!   inline     one function, with every barrier in it
//!   elements   a thread's own vectors are scalars                              \
//!   canonical  two-way branches, and loops with one way in and one way round    |
//!   shape      which values differ between lanes, and so which branches         | vector form only
//!   widen      one call is a group of threads, a lane each                     /
//!   turns      shuffles and votes go through memory                              scalar form only
//!   schedule   a loop over the groups of a block, which take turns at barriers
//! ```
//!
//! `canonical`, `shape` and `widen` are in [`vectorize`](crate::vectorize), which loops share.

mod bind;
mod check;
mod elements;
mod find;
mod grid;
mod inline;
mod launch;
mod lockstep;
mod lower;

mod private;
mod schedule;

mod turns;
mod warp;

pub use find::Kernels;
pub(crate) use lockstep::keep_in_step;
pub(crate) use lower::lower;
