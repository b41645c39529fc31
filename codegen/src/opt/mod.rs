//! The optimiser.
//!
//! Every pass takes well-formed IR to well-formed IR, keeps origins, and takes about linear time,
//! so passes may run alone or in any order. [`PASSES`] names them, and [`run`] runs them.

mod align;
mod balance;
mod branches;
mod context;
mod copies;
mod cost;
mod demand;
mod division;
mod external;
mod flatten;
mod gvn;
mod hoist;
mod inline;
mod passes;
mod phis;
mod predict;
mod preheader;
mod promote;
mod rewrite;
mod sequence;
mod simplify;
mod sink;
mod slots;
mod split;
mod ssa;
mod strength;
mod thread;
mod unroll;

pub use crate::run_passes::{run, try_run};
pub(crate) use context::{Context, PassObserver};
pub(crate) use inline::inline;
pub use passes::{JsonPass, PASSES, Pass};
pub(crate) use preheader::loops_with_preheaders;
pub(crate) use promote::promote_silently;
pub(crate) use sequence::{optimize, reduce, reduce_variables, sweep, tidy};
