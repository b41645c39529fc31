//! What shared code asks of a target.

mod legality;

pub(crate) use legality::{CallStyle, Head, Legality, Types};
