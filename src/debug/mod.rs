//! `trilane debug`: a terminal debugger for Nyuzi, whose commands come from standard input.

mod session;

use std::io::{self, BufRead, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use trilane_runtime::Target;
use trilane_sim::nyuzi::Debugger;

use self::session::Session;
use crate::failure::Failure;
use crate::simulate::{machine::Hardware, on_interrupt};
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
}

/// A VALUE is a sum or difference, with no spaces, of numbers, symbols and registers: main+8, sp-0x40.
#[derive(Parser)]
#[command(multicall = true, help_template = "{subcommands}\n\n{about}\n")]
enum Command {
    /// Run all threads
    #[command(visible_aliases = ["c", "run"])]
    Continue,
    /// Run instructions of the current thread alone
    #[command(visible_alias = "s")]
    Step {
        #[arg(default_value_t = 1)]
        count: u32,
    },
    /// Step, and run a call to its return
    #[command(visible_alias = "n")]
    Next,
    /// Run until the current function returns
    Finish,
    /// Stop before the instruction at an address, or list the breakpoints and watchpoints
    #[command(visible_alias = "b")]
    Break { address: Option<String> },
    /// Stop after a store to some bytes
    Watch {
        address: String,
        #[arg(default_value_t = 4)]
        size: u32,
        /// Stop after a load too
        #[arg(long)]
        loads: bool,
    },
    /// Remove the breakpoint or watchpoint at an address, or all of them
    #[command(visible_alias = "d")]
    Delete { address: Option<String> },
    /// Show the scalar registers
    #[command(visible_aliases = ["r", "regs"])]
    Registers,
    /// Show a value, a vector register, or a control register such as cr4
    #[command(visible_alias = "p")]
    Print { value: String },
    /// Change a register, the pc, or the word at an address
    Set {
        place: String,
        #[arg(allow_hyphen_values = true)]
        value: String,
    },
    /// Show words of memory
    #[command(visible_alias = "x")]
    Memory {
        address: String,
        #[arg(default_value_t = 16, value_parser = clap::value_parser!(u32).range(..=1 << 20))]
        words: u32,
    },
    /// Show instructions
    #[command(visible_aliases = ["l", "disasm"])]
    Disassemble {
        #[arg(default_value = "pc")]
        address: String,
        #[arg(default_value_t = 8, value_parser = clap::value_parser!(u32).range(..=1 << 20))]
        count: u32,
    },
    /// Show the calls that led here
    #[command(visible_alias = "bt")]
    Backtrace,
    /// Choose the current thread, or list the threads
    #[command(visible_aliases = ["t", "threads"])]
    Thread { number: Option<usize> },
    /// Leave the debugger
    #[command(visible_alias = "q")]
    Quit,
}

/// A script fails if one of its commands does; at a terminal, a slip is no failure.
pub fn debug(arguments: Arguments, allocators: &Registry) -> Result<ExitCode, Failure> {
    let build = &arguments.build;
    if build.target != Target::Nyuzi {
        return Err(Failure::Usage(format!("the debugger is for nyuzi, not {}", build.target)));
    }
    let executable = build.program()?.executable(&build.options(allocators)?)?;
    let argv = [&[executable.name][..], &arguments.arguments].concat();
    let mut machine = arguments.hardware.machine(&executable.image, &argv)?;
    if let Some(path) = &arguments.input {
        machine.devices_mut().set_input(std::fs::File::open(path).map_err(Failure::at(path))?);
    }
    let (mut console, interactive, mut failed) = (output::Stdout, io::stdin().is_terminal(), false);
    let mut session = Session::new(Debugger::new(&mut machine, &mut console), on_interrupt()?);
    let prompt = || output::print(if interactive { b"(trilane) " } else { b"" });
    output::print(session.location().as_bytes())?;
    prompt()?;
    let mut previous = String::new();
    for line in io::stdin().lock().lines() {
        let mut line = line.map_err(Failure::at("standard input"))?;
        if interactive && line.trim().is_empty() {
            line.clone_from(&previous);
        }
        let words: Vec<_> = line.trim_start_matches('\u{feff}').split_whitespace().collect();
        let reply = match Command::try_parse_from(&words) {
            _ if words.first().is_none_or(|first| first.starts_with('#')) => Ok(String::new()),
            Ok(Command::Quit) => break,
            Ok(command) => session.obey(command).map_err(|failure| failure.render()),
            Err(help) if !help.use_stderr() => Ok(help.to_string()),
            Err(error) => Err(error.to_string().trim_end().to_owned()),
        };
        match reply {
            Ok(text) => output::print(text.as_bytes())?,
            Err(message) => {
                output::note(&message);
                failed = true;
            }
        }
        previous = line;
        prompt()?;
    }
    if let Some(stats) = build.stats()? {
        stats.write_json(&machine.stats())?;
    }
    Ok(ExitCode::from(u8::from(failed && !interactive)))
}
