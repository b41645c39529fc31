//! The choices that an architect may want to make differently. Each is a small trait, with a
//! function that builds the one that a [`Config`](crate::nyuzi::Config) names. The hardware's own
//! choice is built into the pipelines, where it costs no call, and is `None` here.

pub mod predictor;
pub mod prefetcher;
pub mod replacement;
pub mod scheduler;
