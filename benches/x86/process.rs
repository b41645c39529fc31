//! Runs the two compilers and their programs, each on one core, and measures them.

use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;
use std::process::Command;

use wait4::Wait4;

/// What a finished process took.
pub struct Usage {
    /// Processor time, which depends less on the host's load than the clock's does.
    pub seconds: f64,
    pub megabytes: f64,
    pub output: String,
}

fn on_one_core(program: &str) -> Command {
    let mut command = Command::new("taskset");
    command.args(["--cpu-list", "0", program]);
    command
}

pub fn trilane(subcommand: &str) -> Command {
    let other = std::env::var("TRILANE");
    let mut command = on_one_core(other.as_deref().unwrap_or(env!("CARGO_BIN_EXE_trilane")));
    command.args([subcommand, "--target", "x86"]);
    command
}

/// Our command and LLVM's, each to compile `source` into its one of `objects`.
pub fn compilers(level: &str, source: &Path, objects: [&Path; 2]) -> [Command; 2] {
    let mut commands = [trilane("compile"), on_one_core("llc-19")];
    commands[0].args(["--emit", "obj"]);
    commands[1].args(["-filetype=obj", "-relocation-model=pic"]);
    for (command, object) in commands.iter_mut().zip(objects) {
        command.arg(level).arg(source).arg("-o").arg(object);
    }
    commands
}

pub fn measure(command: &mut Command) -> Usage {
    let files = [(); 2].map(|()| tempfile::tempfile().unwrap());
    command.stdout(files[0].try_clone().unwrap()).stderr(files[1].try_clone().unwrap());
    let ending = command.spawn().and_then(Wait4::wait4).unwrap();
    let [output, errors] = files.map(contents);
    assert!(ending.status.success(), "{command:?}: {errors}");
    let seconds = (ending.rusage.utime + ending.rusage.stime).as_secs_f64();
    Usage { seconds, megabytes: ending.rusage.maxrss as f64 / 1e6, output }
}

fn contents(mut file: File) -> String {
    let mut text = String::new();
    file.rewind().and_then(|()| file.read_to_string(&mut text)).unwrap();
    text
}

/// Runs the two in turns, and keeps the run of each with the least `cost`.
pub fn best_of(rounds: usize, commands: &mut [Command; 2], cost: fn(&Usage) -> f64) -> [Usage; 2] {
    let mut best = commands.each_mut().map(measure);
    for _ in 1..rounds {
        for (best, next) in best.iter_mut().zip(commands.each_mut().map(measure)) {
            if cost(&next) < cost(best) {
                *best = next;
            }
        }
    }
    best
}
