//! The Nyuzi simulator, through its public interface.

mod accuracy;
mod devices;
mod instructions;
mod random;
mod running;
mod support;
mod system;
