//! The Nyuzi simulator, through its public interface.

mod accuracy;
mod support;
