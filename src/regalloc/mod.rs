//! `trilane regalloc`.

mod faults;
mod report;

use std::path::PathBuf;
use std::process::ExitCode;

use trilane_codegen::regalloc::Optimal;
use trilane_lab::Destination;
use trilane_lab::allocation::{self, Report};
use trilane_runtime::Error;

use crate::output;
use crate::{Registry, options};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show what allocation costs each function, and with --run what it costs in cycles
    Report(Box<report::Arguments>),
    /// Save each function's allocation problem as JSON
    Dump(Box<Dump>),
    /// Allocate saved problems, and check and score the results
    Replay(Replay),
    /// Try allocators on generated problems
    Fuzz(faults::Fuzz),
    /// Shrink a saved problem on which an allocator fails
    Shrink(faults::Shrink),
}

#[derive(clap::Args)]
pub struct Dump {
    /// Where to put the files
    #[arg(short, long, value_name = "FOLDER")]
    output: PathBuf,
    /// Only this function
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    #[command(flatten)]
    build: options::Build,
    /// Arguments for an OpenCL program, which must run to compile its kernels
    #[arg(last = true, value_name = "ARGUMENT")]
    arguments: Vec<String>,
}

#[derive(clap::Args)]
pub struct Replay {
    /// Files from `dump`, `fuzz` or `shrink`
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// The register allocator
    #[arg(long, value_name = "NAME", default_value = Registry::DEFAULT)]
    allocator: String,
    /// Choose among N registers of each class [default: as the file says]
    #[arg(long, value_name = "N")]
    regs: Option<u32>,
    /// How many of those registers are callee-saved [default: as the file says]
    #[arg(long, value_name = "N")]
    callee_saved: Option<u32>,
    /// List each function with its registers and added instructions
    #[arg(long)]
    print: bool,
    /// Write the table as one JSON object
    #[arg(long, value_name = "FILE")]
    stats: Option<PathBuf>,
    #[command(flatten)]
    scoring: Scoring,
}

#[derive(clap::Args)]
struct Scoring {
    /// Also prove a lower bound on the memory cost, with about so many seconds' work for each function
    /// and class
    #[arg(long, value_name = "BUDGET", num_args = 0..=1, require_equals = true)]
    bound: Option<Option<u32>>,
}

impl Scoring {
    fn report(&self) -> Report {
        Report::new(self.bound.map(|budget| Optimal::new(budget.unwrap_or(Optimal::BUDGET))))
    }
}

fn print(report: &Report, stats: Option<Destination>) -> Result<(), Error> {
    output::save_json(stats, report)?;
    output::print(report.text().as_bytes())
}

pub fn regalloc(command: Command, allocators: &Registry) -> Result<ExitCode, Error> {
    match command {
        Command::Report(arguments) => report::report(*arguments, allocators),
        Command::Dump(arguments) => dump(*arguments, allocators),
        Command::Replay(arguments) => replay(arguments, allocators),
        Command::Fuzz(arguments) => faults::fuzz(arguments, allocators),
        Command::Shrink(arguments) => faults::shrink(arguments, allocators),
    }
    .map(|()| ExitCode::SUCCESS)
}

fn dump(arguments: Dump, registry: &Registry) -> Result<(), Error> {
    let Dump { output: folder, function, build, arguments } = arguments;
    let mut run = build.run_options(registry)?;
    run.arguments = arguments;
    let (program, options) = (build.program()?, build.options(registry)?);
    let count = allocation::dump(program, &options, function.as_deref(), &folder, &run)?;
    output::summary(&format!("functions saved in {}: {count}", folder.display()));
    Ok(())
}

fn replay(arguments: Replay, allocators: &Registry) -> Result<(), Error> {
    let allocator = options::allocator(allocators, &arguments.allocator)?;
    let stats = Destination::optional(arguments.stats.as_deref())?;
    let mut rows = arguments.scoring.report();
    for path in &arguments.files {
        let mut case = allocation::read(path)?;
        case.limit = arguments.regs.or(case.limit);
        case.callee_saved = arguments.callee_saved.or(case.callee_saved);
        let solution = case.solve(&*allocator);
        if arguments.print {
            output::print(
                (case.listing(solution.as_ref().ok().map(|it| &it.code)) + "\n").as_bytes(),
            )?;
        }
        rows.add(&case, solution.map_err(Error::at(path))?);
    }
    print(&rows, stats)
}
