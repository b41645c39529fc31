//! Generated programs that range over the whole language, through the command, on every target.
//!
//! `TRILANE_SEEDS` and `TRILANE_FIRST_SEED` choose the programs, and `TRILANE` another build of the command.

mod estimates;
mod operations;
#[path = "../../codegen/src/legalize/tests/programs.rs"]
mod programs;
mod stress;
mod variadic;

use std::process::Command;

const TARGETS: [&str; 3] = ["nyuzi", "x86", "ptx"];

fn trilane() -> Command {
    Command::new(std::env::var_os("TRILANE").unwrap_or(env!("CARGO_BIN_EXE_trilane").into()))
}

/// What a command prints, and its complaint if it fails.
fn run(command: &mut Command) -> (String, Option<String>) {
    let output = command.output().expect("the command starts");
    let complaint = format!("{}: {}", output.status, String::from_utf8_lossy(&output.stderr));
    let printed = String::from_utf8_lossy(&output.stdout).into_owned();
    (printed, (!output.status.success()).then_some(complaint))
}
