//! `trilane config`.

use std::process::ExitCode;

use crate::failure::Failure;
use crate::output;
use crate::simulate::machine::Description;

pub fn config(description: &Description) -> Result<ExitCode, Failure> {
    output::print(description.config()?.describe().as_bytes()).map(|()| ExitCode::SUCCESS)
}
