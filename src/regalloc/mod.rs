//! `trilane regalloc`.

mod faults;
mod report;
mod table;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use trilane_codegen::case::Case;
use trilane_lab::allocation::Collector;

use self::table::Rows;
use crate::failure::Failure;
use crate::output::{self, Destination};
use crate::{Registry, options};

/// No file name has more of a function's name than this.
const LONGEST_STEM: usize = 100;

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
    /// List each function with its registers and added instructions
    #[arg(long)]
    print: bool,
    /// Write the table as one JSON object
    #[arg(long, value_name = "FILE")]
    stats: Option<PathBuf>,
    #[command(flatten)]
    scoring: table::Scoring,
}

pub fn regalloc(command: Command, allocators: &Registry) -> Result<ExitCode, Failure> {
    match command {
        Command::Report(arguments) => report::report(*arguments, allocators),
        Command::Dump(arguments) => dump(*arguments, allocators),
        Command::Replay(arguments) => replay(arguments, allocators),
        Command::Fuzz(arguments) => faults::fuzz(arguments, allocators),
        Command::Shrink(arguments) => faults::shrink(arguments, allocators),
    }
    .map(|()| ExitCode::SUCCESS)
}

fn in_file(path: &Path, cause: impl std::fmt::Display) -> Failure {
    Failure::Usage(format!("{}: {cause}", path.display()))
}

fn read_case(path: &Path) -> Result<Case, Failure> {
    let text = std::fs::read_to_string(path).map_err(Failure::at(path))?;
    Case::from_json(&text).map_err(|cause| in_file(path, cause))
}

/// A name that is safe in any file system. One that had to change ends in `index`, to stay distinct.
fn file_name(name: &str, index: usize) -> String {
    let is_plain = |it: &char| it.is_ascii_alphanumeric() || matches!(it, '_' | '-');
    let stem: String = name.chars().filter(is_plain).take(LONGEST_STEM).collect();
    if stem == name && !name.is_empty() {
        format!("{stem}.json")
    } else {
        format!("{stem}_.{index}.json")
    }
}

fn save(case: &Case, folder: &Path, name: &str) -> Result<PathBuf, Failure> {
    std::fs::create_dir_all(folder).map_err(Failure::at(folder))?;
    let path = folder.join(name);
    Destination::new(&path, &[])?.write(case.to_json().as_bytes()).map(|()| path)
}

fn dump(arguments: Dump, allocators: &Registry) -> Result<(), Failure> {
    let (collector, program) = (Collector::default(), arguments.build.program()?);
    let mut options = arguments.build.options(allocators)?;
    options.inspector = Some(&collector);
    // The problem on which an allocator fails is the one most wanted, so failure comes last.
    let form = program.natural_form();
    let outcome = program.compile(form, &options);
    let mut cases = collector.take().cases;
    cases.retain(|name, _| arguments.function.as_ref().is_none_or(|wanted| wanted == name));
    for (index, (name, case)) in cases.iter().enumerate() {
        save(case, &arguments.output, &file_name(name, index))?;
    }
    if cases.is_empty() {
        outcome?;
        let which = arguments.function.map(|name| format!(" `{name}`")).unwrap_or_default();
        return Err(Failure::Usage(format!("no function{which} was compiled")));
    }
    output::note(&format!("functions saved in {}: {}", arguments.output.display(), cases.len()));
    Ok(outcome.map(drop)?)
}

fn replay(arguments: Replay, allocators: &Registry) -> Result<(), Failure> {
    let allocator = options::allocator(allocators, &arguments.allocator)?;
    let stats =
        arguments.stats.as_ref().map(|it| Destination::new(it, &arguments.files)).transpose()?;
    let mut rows = Rows::default();
    for path in &arguments.files {
        let mut case = read_case(path)?;
        case.limit = arguments.regs.or(case.limit);
        let solution = case.solve(&*allocator);
        if arguments.print {
            output::print(
                (case.listing(solution.as_ref().ok().map(|it| &it.code)) + "\n").as_bytes(),
            )?;
        }
        rows.add(&case, solution.map_err(|cause| in_file(path, cause))?, &arguments.scoring);
    }
    stats.map_or(Ok(()), |stats| stats.write_json(&rows))?;
    output::print(rows.text().as_bytes())
}
