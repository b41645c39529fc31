//! What users do with trilane's compiler and simulators: watch and debug a run, compare, sweep,
//! explain, study register allocators, fuzz and reduce.
//!
//! ```
//! // Shrink a program for as long as it still divides.
//! let text = "define i8 @f(i8 %x) {\n  %a = add i8 %x, 1\n  %b = udiv i8 7, %a\n  ret i8 %b\n}\n";
//! let small = trilane_lab::reduce::reduce(text, "e", |text| Ok(text.contains("udiv")))?;
//! assert!(small.contains("udiv") && !small.contains("add"));
//! # Ok::<(), std::io::Error>(())
//! ```

pub mod allocation;

pub mod explain;
pub mod fuzz;
pub mod reduce;
pub mod suggest;
pub mod sweep;

mod arrays;
mod compare;
mod debugger;
mod destination;
mod difference;
mod emulator;
mod instruments;
mod loading;
mod trial;

pub use arrays::Arrays;
pub use compare::Comparison;
pub use debugger::DebugSession;
pub use destination::Destination;
pub use emulator::Emulator;
pub use instruments::Instruments;
pub use trial::Runner;
