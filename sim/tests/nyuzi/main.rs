//! The Nyuzi simulator, through its public interface.

mod accuracy;
mod architecture;
mod counters;
mod devices;
mod instructions;
mod measuring;
mod overlap;
mod random;
mod robustness;
mod running;
mod support;
mod system;
mod translation;
