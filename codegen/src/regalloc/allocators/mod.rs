//! The allocators that linear scan is compared with.

mod board;
mod coloring;
mod external;
mod graph;
mod greedy;
mod simple;

pub use coloring::Coloring;
pub use external::External;
pub use greedy::Greedy;
pub use simple::{Classic, SpillAll};
