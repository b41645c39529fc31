//! The `trilane` command as a library, so that a program with an allocator, pass or [`policy`] of its own gets
//! the whole command line.
//!
//! ```no_run
//! # use trilane_codegen::regalloc::LinearScan as MyAllocator;
//! fn main() -> std::process::ExitCode {
//!     let mut registry = trilane::Registry::default();
//!     registry.add("mine", MyAllocator::default());
//!     trilane::main(&registry)
//! }
//! ```

mod analyze;
mod c_options;
mod compare;
mod compile;
mod completions;
mod config;
mod debug;
mod disasm;
mod driver;
mod examples;
mod explain;
mod failure;
mod fuzz;
mod grade;
mod launch;
mod machine;
mod opt;
mod options;
mod output;
mod reduce;
mod regalloc;
mod run;
mod suggest;
mod sweep;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
pub use trilane_runtime::Registry;
use trilane_runtime::leftovers;
pub use trilane_sim::nyuzi::policy;

use self::driver::Dialect;

/// What a shell reports for a process that SIGPIPE ended, as it does a native program.
const CLOSED_PIPE: u8 = 141;
/// The name of upstream's emulator.
const EMULATOR: &str = "nyuzi_emulator";

#[derive(Parser)]
#[command(name = "trilane", version, about, after_help = examples::ALL)]
struct Line {
    /// Print no summary, note or progress; warnings and errors stay
    #[arg(short, long, global = true, help_heading = "Output")]
    quiet: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Build a program and run it
    #[command(after_help = examples::RUN)]
    Run(Box<run::Arguments>),
    /// Run one GPU kernel on numbers and .npy arrays
    #[command(after_help = examples::LAUNCH)]
    Launch(Box<launch::Arguments>),
    /// Compile a program to assembly, an object, an executable or a hex image
    #[command(after_help = examples::COMPILE)]
    Compile(compile::Arguments),
    /// Compile and link C as gcc would, into a program that runs on Nyuzi
    #[command(after_help = examples::CC)]
    Cc(driver::Arguments),
    /// The same for C++
    #[command(name = "c++")]
    Cxx(driver::Arguments),
    /// The same for CUDA, as nvcc would
    #[command(after_help = examples::NVCC)]
    Nvcc(driver::Arguments),
    /// Write a folder in which those three have the names of gcc, g++ and nvcc
    Toolkit(driver::Toolkit),
    /// Run a program on every target, and tabulate agreement and cost
    #[command(after_help = examples::COMPARE)]
    Compare(compare::Arguments),
    /// Show every stage of a compilation, and the cycles of a run, on one page or as text
    #[command(after_help = examples::EXPLAIN)]
    Explain(Box<explain::Arguments>),
    /// List the Nyuzi code of an ELF file or a hex image
    #[command(after_help = examples::DISASM)]
    Disasm(disasm::Arguments),
    /// Run passes of the optimiser, and print the IR
    #[command(after_help = examples::OPT)]
    Opt(opt::Arguments),
    /// Report on a program without changing it
    #[command(subcommand)]
    Analyze(analyze::Analysis),
    /// Measure, replay and test register allocators
    #[command(subcommand)]
    Regalloc(regalloc::Command),
    /// Compare each target with the interpreter on random programs
    #[command(after_help = examples::FUZZ)]
    Fuzz(fuzz::Arguments),
    /// Shrink IR that shows a fault
    #[command(after_help = examples::REDUCE)]
    Reduce(reduce::Arguments),
    /// Mark a student's pass or register allocator
    #[command(after_help = examples::GRADE)]
    Grade(grade::Arguments),
    /// Run a Nyuzi program under a terminal debugger
    #[command(after_help = examples::DEBUG)]
    Debug(debug::Arguments),
    /// Run a Nyuzi image with the flags and output of upstream's nyuzi_emulator
    #[command(after_help = examples::EMULATOR)]
    Emulator(trilane_lab::Emulator),
    /// Print every key of the Nyuzi machine, with its value and meaning, as a TOML file
    #[command(after_help = examples::CONFIG)]
    Config(config::Arguments),
    /// Run a program, and list the instructions that would save it most cycles, as C
    #[command(after_help = examples::SUGGEST)]
    Suggest(Box<suggest::Arguments>),
    /// Simulate programs on many machines, and write tables and plots
    #[command(after_help = examples::SWEEP)]
    Sweep(Box<sweep::Arguments>),
    /// Print a script that completes trilane's commands in a shell
    #[command(after_help = examples::COMPLETIONS)]
    Completions(completions::Arguments),
    #[command(hide = true)]
    SweepTask(sweep::Task),
    #[command(hide = true)]
    SweepJob(sweep::Job),
}

/// Under the emulator's name, the command line is that subcommand's.
fn command_line() -> Vec<OsString> {
    let mut words: Vec<_> = std::env::args_os().collect();
    if words.first().and_then(|name| Path::new(name).file_stem()) == Some(EMULATOR.as_ref()) {
        words.insert(1, "emulator".into());
    }
    words
}

/// Does what this process's command line says. `--allocator`, `--pass` and the keys of policies choose from `registry`.
pub fn main(registry: &Registry) -> ExitCode {
    if let Err(cause) = leftovers::clear_on_signals() {
        output::note(&format!("warning: a signal may leave files behind: {cause}"));
    }
    let Line { quiet, command } = Line::parse_from(command_line());
    output::set_quiet(quiet);
    let result = match command {
        Command::Run(arguments) => run::run(*arguments, registry),
        Command::Launch(arguments) => launch::launch(*arguments, registry),
        Command::Compile(arguments) => compile::compile(arguments, registry),
        Command::Compare(arguments) => compare::compare(arguments),
        Command::Explain(arguments) => explain::explain(*arguments, registry),
        Command::Disasm(arguments) => disasm::disasm(arguments),
        Command::Regalloc(command) => regalloc::regalloc(command, registry),
        Command::Fuzz(arguments) => fuzz::fuzz(arguments, registry),
        Command::Reduce(arguments) => reduce::reduce(arguments, registry),
        Command::Grade(arguments) => grade::grade(arguments),
        Command::Debug(arguments) => debug::debug(arguments, registry),
        Command::Emulator(arguments) => {
            arguments.run(output::Stdout, &output::note).map(ExitCode::from)
        }
        Command::Config(arguments) => config::config(arguments, registry),
        Command::Suggest(arguments) => suggest::suggest(*arguments, registry),
        Command::Sweep(arguments) => sweep::sweep(*arguments, registry),
        Command::SweepJob(job) => sweep::job(&job, registry),
        Command::Cc(arguments) => driver::drive(Dialect::C, arguments),
        Command::Cxx(arguments) => driver::drive(Dialect::Cxx, arguments),
        Command::Nvcc(arguments) => driver::drive(Dialect::Nvcc, arguments),
        Command::Toolkit(arguments) => driver::toolkit(arguments),
        Command::SweepTask(task) => sweep::task(&task, registry),
        Command::Completions(arguments) => completions::completions(arguments, Line::command()),
        Command::Opt(arguments) => opt::opt(arguments, registry),
        Command::Analyze(analysis) => analyze::analyze(analysis),
    };
    leftovers::yield_to_signals();
    result.unwrap_or_else(|error| {
        if failure::is_closed_pipe(&error) {
            return ExitCode::from(CLOSED_PIPE);
        }
        output::note(&failure::render(&error));
        ExitCode::FAILURE
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_examples_in_the_help_are_valid() {
        let command = Line::command();
        let texts =
            command.get_subcommands().chain([&command]).filter_map(|it| it.get_after_help());
        for text in texts.map(ToString::to_string) {
            for line in text.lines().skip(1) {
                let outcome = Line::try_parse_from(line.split_whitespace());
                assert_eq!(outcome.err().map(|error| error.to_string()), None, "{line}");
            }
        }
    }
}
