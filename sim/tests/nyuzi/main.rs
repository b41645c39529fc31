//! The Nyuzi simulator, through its public interface.

mod accuracy;
mod devices;
mod instructions;
mod random;
mod robustness;
mod running;
mod support;
mod system;
mod translation;
