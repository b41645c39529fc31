//! The control-flow graph of a function, its dominator tree and its loops.

mod dominators;
mod flow;
mod graph;
mod loops;

pub use dominators::Dominators;
pub use flow::ControlFlow;
pub use graph::Graph;
pub use loops::Loops;
