//! The Nyuzi simulator and the PTX executor of trilane.

pub mod nyuzi;
pub mod ptx;
