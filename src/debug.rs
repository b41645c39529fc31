//! `trilane debug`: a terminal debugger for Nyuzi, whose commands come from standard input.

use std::io::{self, BufRead, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;

use trilane_lab::DebugSession;
use trilane_runtime::{Error, Simulation, Target};

use crate::machine::{Hardware, Reach};
use crate::{Registry, options, output};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    build: options::Build,
    /// The program's standard input
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    /// Arguments for the program
    #[arg(last = true, value_name = "ARGUMENT")]
    arguments: Vec<String>,
    #[command(flatten)]
    hardware: Hardware,
    #[command(flatten)]
    reach: Reach,
}

/// A script fails if one of its commands does; at a terminal, a slip is no failure.
pub fn debug(mut arguments: Arguments, allocators: &Registry) -> Result<ExitCode, Error> {
    arguments.build.require_whole_program()?;
    let build = &arguments.build;
    if build.target != Target::Nyuzi {
        return Err(Error::Request(format!("the debugger is for nyuzi, not {}", build.target)));
    }
    let executable = build.program()?.executable(&build.options(allocators)?)?;
    let mut options = arguments.hardware.options(build, allocators)?;
    arguments.reach.apply(&mut options);
    // Standard input has the commands.
    (options.arguments, options.is_detached) = (arguments.arguments, true);
    let mut machine = Simulation::new(&executable, &options)?.machine;
    machine.devices_mut().set_error_stream(io::stderr());
    if let Some(path) = &arguments.input {
        trilane_runtime::files::note(path).map_err(Error::at(path))?;
        machine.devices_mut().set_input(std::fs::File::open(path).map_err(Error::at(path))?);
    }
    let (mut console, interactive, mut failed) = (output::Stdout, io::stdin().is_terminal(), false);
    let mut session =
        DebugSession::new(&mut machine, &mut console, trilane_runtime::leftovers::interruption());
    let prompt = || output::print(if interactive { b"(trilane) " } else { b"" });
    output::print(session.location().as_bytes())?;
    prompt()?;
    let mut previous = String::new();
    for line in io::stdin().lock().lines() {
        let mut line = line.map_err(Error::at("standard input"))?;
        if interactive && line.trim().is_empty() {
            line.clone_from(&previous);
        }
        match session.obey(&line) {
            Ok(None) => break,
            Ok(Some(text)) => output::print(text.as_bytes())?,
            Err(message) => {
                output::note(&message);
                failed = true;
            }
        }
        previous = line;
        prompt()?;
    }
    output::save_json(build.stats()?, &machine.stats())?;
    Ok(ExitCode::from(u8::from(failed && !interactive)))
}
