//! The allocators that linear scan is compared with.

mod board;
mod coloring;
mod external;
mod graph;
mod greedy;
#[cfg(feature = "regalloc2")]
mod ion;
mod region;
mod simple;
mod ssa;

pub use coloring::Coloring;
pub use external::External;
pub use greedy::Greedy;
#[cfg(feature = "regalloc2")]
pub use ion::Regalloc2;
pub use simple::{Classic, SpillAll};
pub use ssa::Ssa;
