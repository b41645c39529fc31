//! `trilane grade`.

use std::path::PathBuf;
use std::process::ExitCode;

use trilane_lab::Destination;
use trilane_lab::grade::{self, Assignment};
use trilane_runtime::Error;

use crate::{options, output};

#[derive(clap::Args)]
pub struct Arguments {
    /// An assignment's TOML file, or the folder of its assignment.toml
    assignment: PathBuf,
    /// The student's program: a .py or .js file, an executable, or a command in quotes
    submission: String,
    /// Write the results as Gradescope's JSON, and exit with 0 whatever the score
    #[arg(short, long, value_name = "FILE", visible_alias = "gradescope")]
    output: Option<PathBuf>,
}

pub fn grade(arguments: Arguments) -> Result<ExitCode, Error> {
    let assignment = Assignment::read(&arguments.assignment)?;
    // A missing submission is marked, but no result may take the place of one that is there.
    _ = trilane_runtime::files::note(arguments.submission.as_ref());
    let destination = Destination::optional(arguments.output.as_deref())?;
    let report = grade::grade(&assignment, &arguments.submission, options::runner()?, |mark| {
        _ = output::print(mark.to_string().as_bytes());
    })?;
    output::save_json(destination, &report)?;
    output::print(report.to_string().as_bytes())?;
    let succeeds = report.is_perfect() || arguments.output.is_some();
    Ok(if succeeds { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
