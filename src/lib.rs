//! The `trilane` command as a library, so that a program with a register allocator of its own gets
//! the whole command line.
//!
//! ```no_run
//! # use trilane_codegen::regalloc::LinearScan as MyAllocator;
//! fn main() -> std::process::ExitCode {
//!     let mut allocators = trilane::Registry::default();
//!     allocators.add("mine", MyAllocator::default());
//!     trilane::main(&allocators)
//! }
//! ```

mod c_options;
mod compile;
mod disasm;
mod failure;
mod fuzz;
mod options;
mod output;
mod reduce;
mod run;

use std::process::ExitCode;

use clap::Parser;
pub use trilane_codegen::regalloc::Registry;

#[derive(Parser)]
#[command(name = "trilane", version, about)]
enum Command {
    /// Build a program and run it
    Run(run::Arguments),
    /// Compile a program to assembly, an object, an executable or a hex image
    Compile(compile::Arguments),
    /// List the Nyuzi code of an ELF file or a hex image
    Disasm(disasm::Arguments),
    /// Compare each target with the interpreter on random programs
    Fuzz(fuzz::Arguments),
    /// Shrink IR that shows a fault
    Reduce(reduce::Arguments),
}

/// Does what this process's command line says. `--allocator` chooses among `allocators`.
pub fn main(allocators: &Registry) -> ExitCode {
    let result = match Command::parse() {
        Command::Run(arguments) => run::run(arguments, allocators),
        Command::Compile(arguments) => compile::compile(arguments, allocators),
        Command::Disasm(arguments) => disasm::disasm(arguments),
        Command::Fuzz(arguments) => fuzz::fuzz(arguments, allocators),
        Command::Reduce(arguments) => reduce::reduce(arguments, allocators),
    };
    result.unwrap_or_else(|failure| {
        output::note(&failure.render());
        ExitCode::FAILURE
    })
}
