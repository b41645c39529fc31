//! Random programs that every target must agree on.

mod generate;

pub use generate::generate;
