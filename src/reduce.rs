//! `trilane reduce`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use indicatif::ProgressBar;
use trilane_lab::Destination;
use trilane_lab::reduce::{self, Fault, Test};
use trilane_runtime::{Error, Target};

use crate::{Registry, options, output};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("fault"))]
pub struct Arguments {
    /// LLVM IR that shows a fault. With no test named, a crash is looked for, then a mismatch
    file: PathBuf,
    /// Keep the compiler failing with the same message
    #[arg(long, group = "fault")]
    crash: bool,
    /// Keep the target disagreeing with the interpreter
    #[arg(long, group = "fault")]
    mismatch: bool,
    /// Keep this program, given a file's path, exiting with the same status
    #[arg(long, value_name = "PROGRAM", group = "fault", visible_alias = "test")]
    script: Option<PathBuf>,
    /// The machine
    #[arg(long, default_value = "nyuzi", value_parser = options::target())]
    target: Target,
    /// Whether to optimise
    #[arg(short = 'O', default_value = "2", value_parser = ["0", "2"])]
    level: String,
    /// Let the allocator choose among only N registers of each class
    #[arg(long, value_name = "N")]
    regs: Option<u32>,
    /// The register allocator
    #[arg(long, value_name = "NAME", default_value = Registry::DEFAULT)]
    allocator: String,
    /// How long one run may take
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    /// Where to write the result [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    machine: crate::machine::Description,
}

impl Arguments {
    fn test(&self, text: &str) -> Result<Test, Error> {
        let mut runner = options::runner()?;
        runner.time_limit = Duration::from_secs(self.timeout.into());
        let mut options = vec![
            format!("--target={}", self.target),
            format!("-O{}", self.level),
            format!("--allocator={}", self.allocator),
            "--verify".to_owned(),
        ];
        options.extend(
            self.regs
                .map(|count| format!("--regs={count}"))
                .into_iter()
                .chain(self.machine.words()),
        );
        let test = |fault| Test::new(fault, runner.clone(), options.clone(), &self.file, text);
        match &self.script {
            Some(script) => test(Fault::Script(script.clone())),
            None if self.mismatch => test(Fault::Mismatch),
            None => match test(Fault::Crash) {
                Err(Error::Request(_)) if !self.crash => test(Fault::Mismatch),
                outcome => outcome,
            },
        }
    }
}

pub fn reduce(arguments: Arguments, allocators: &Registry) -> Result<ExitCode, Error> {
    options::allocator(allocators, &arguments.allocator)?;
    let file = &arguments.file;
    let text = trilane_runtime::files::read_to_string(file).map_err(Error::at(&file))?;
    let destination = Destination::optional(arguments.output.as_deref())?;
    let test = arguments.test(&text)?;
    let (progress, mut tries) = (output::progress(ProgressBar::new_spinner()), 0);
    let reduced = reduce::reduce(&text, arguments.target.data_layout(), |candidate| {
        let passes = test.passes(candidate)?;
        tries += 1;
        progress.tick();
        if passes {
            progress.set_message(format!("{} lines", candidate.lines().count()));
        }
        Ok(passes)
    });
    progress.finish_and_clear();
    let reduced = reduced?;
    output::deliver(destination, reduced.as_bytes())?;
    let (before, after) = (text.lines().count(), reduced.lines().count());
    output::summary(&format!("reduced {before} lines to {after} in {tries} tries"));
    Ok(ExitCode::SUCCESS)
}
