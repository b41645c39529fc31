//! `trilane completions`.

use std::process::ExitCode;
use trilane_runtime::Error;

use crate::output;

#[derive(clap::Args)]
pub struct Arguments {
    /// The shell that will read the script
    shell: clap_complete::Shell,
}

pub fn completions(arguments: Arguments, mut command: clap::Command) -> Result<ExitCode, Error> {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut command, "trilane", &mut script);
    output::print(&script).map(|()| ExitCode::SUCCESS)
}
