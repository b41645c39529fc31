//! What users do with trilane's compiler and simulators: watch and debug a run, compare, sweep,
//! explain, study register allocators, fuzz and reduce.
//!
//! WebAssembly has no files or processes, so there it has only [`explain`].
//!
//! ```
//! // Shrink a program for as long as it still divides.
//! let text = "define i8 @f(i8 %x) {\n  %a = add i8 %x, 1\n  %b = udiv i8 7, %a\n  ret i8 %b\n}\n";
//! let small = trilane_lab::reduce::reduce(text, "e", |text| Ok(text.contains("udiv")))?;
//! assert!(small.contains("udiv") && !small.contains("add"));
//! # Ok::<(), std::io::Error>(())
//! ```

#[cfg(not(target_family = "wasm"))]
pub mod allocation;

pub mod explain;
#[cfg(not(target_family = "wasm"))]
pub mod fuzz;
#[cfg(not(target_family = "wasm"))]
pub mod grade;
#[cfg(not(target_family = "wasm"))]
pub mod reduce;
#[cfg(not(target_family = "wasm"))]
pub mod suggest;
#[cfg(not(target_family = "wasm"))]
pub mod sweep;

#[cfg(not(target_family = "wasm"))]
mod arrays;
#[cfg(not(target_family = "wasm"))]
mod compare;
#[cfg(not(target_family = "wasm"))]
mod debugger;
#[cfg(not(target_family = "wasm"))]
mod destination;
#[cfg(not(target_family = "wasm"))]
mod difference;
#[cfg(not(target_family = "wasm"))]
mod emulator;
#[cfg(not(target_family = "wasm"))]
mod instruments;
mod loading;
#[cfg(not(target_family = "wasm"))]
mod pass_check;
#[cfg(not(target_family = "wasm"))]
mod trial;

#[cfg(not(target_family = "wasm"))]
pub use arrays::Arrays;
#[cfg(not(target_family = "wasm"))]
pub use compare::Comparison;
#[cfg(not(target_family = "wasm"))]
pub use debugger::DebugSession;
#[cfg(not(target_family = "wasm"))]
pub use destination::Destination;
#[cfg(not(target_family = "wasm"))]
pub use emulator::Emulator;
#[cfg(not(target_family = "wasm"))]
pub use instruments::Instruments;
#[cfg(not(target_family = "wasm"))]
pub use pass_check::check_passes;
#[cfg(not(target_family = "wasm"))]
pub use trial::Runner;
