//! `trilane disasm`.

use std::path::PathBuf;
use std::process::ExitCode;

use trilane_runtime::{Error, Input};

use crate::output;

#[derive(clap::Args)]
pub struct Arguments {
    /// An ELF object, archive or executable, a hex image, or assembly
    file: PathBuf,
    #[command(flatten)]
    machine: crate::machine::Description,
}

pub fn disasm(arguments: Arguments) -> Result<ExitCode, Error> {
    output::print(
        Input::read(arguments.file)?.disassemble(&arguments.machine.config()?)?.as_bytes(),
    )?;
    Ok(ExitCode::SUCCESS)
}
