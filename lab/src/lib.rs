//! What users do with trilane's compiler and simulators: compare, fuzz and reduce.

pub mod allocation;
pub mod compare;
pub mod fuzz;
pub mod reduce;
pub mod sweep;
pub mod trial;
