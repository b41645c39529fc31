//! The x86 target, judged by running its code.

mod abi;
mod loader;
mod programs;
mod rules;
