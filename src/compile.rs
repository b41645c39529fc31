//! `trilane compile`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use trilane_codegen::{PassTimes, Stopwatch};
use trilane_lab::Destination;
use trilane_runtime::{Emit, Error};

use crate::{Registry, options, output};

#[derive(clap::Args)]
pub struct Arguments {
    /// The form of the output [default: by the extension of -o, else the fullest that the inputs
    /// allow; asm with no -o]
    #[arg(long)]
    emit: Option<Form>,
    /// The output file; text goes to standard output without it
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Say on standard error how long each pass took
    #[arg(long)]
    time_passes: bool,
    #[command(flatten)]
    build: options::Build,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Form {
    Llvm,
    Asm,
    Obj,
    Exe,
    Hex,
    Bin,
}

fn emit(form: Option<Form>, output: Option<&Path>) -> Option<Emit> {
    let extension = output.map(|path| path.extension().and_then(|extension| extension.to_str()));
    match (form, extension) {
        (Some(Form::Llvm), _) | (None, Some(Some("ll"))) => Some(Emit::Llvm),
        (Some(Form::Asm), _) | (None, None | Some(Some("s" | "ptx"))) => Some(Emit::Assembly),
        (Some(Form::Obj), _) | (None, Some(Some("o"))) => Some(Emit::Object),
        (Some(Form::Exe), _) | (None, Some(Some("elf"))) => Some(Emit::Executable),
        (Some(Form::Hex), _) | (None, Some(Some("hex"))) => Some(Emit::Hex),
        (Some(Form::Bin), _) | (None, Some(Some("bin"))) => Some(Emit::Binary),
        (None, Some(_)) => None,
    }
}

pub fn compile(arguments: Arguments, allocators: &Registry) -> Result<ExitCode, Error> {
    let Arguments { emit: form, output: path, time_passes, mut build } = arguments;
    build.require_whole_program()?;
    let times = time_passes.then(PassTimes::default);
    let mut options = build.options(allocators)?;
    options.times = times.as_ref();
    let (destination, stats) = (Destination::optional(path.as_deref())?, build.stats()?);

    if destination.is_none() && matches!(form, Some(Form::Obj | Form::Exe | Form::Bin)) {
        return Err(Error::Request("a binary file needs a name: give it with -o".to_owned()));
    }
    let mut stopwatch = Stopwatch::start(options.times);
    let program = build.program()?;
    stopwatch.lap("read");
    let scripted = options.script.map(|_| Emit::Executable);
    let emit = emit(form, path.as_deref()).or(scripted).unwrap_or(program.natural_form());
    let artifact = program.compile(emit, &options)?;
    output::save_json(stats, &artifact.statistics)?;
    output::deliver(destination, &artifact.bytes)?;
    times.iter().for_each(|times| output::note(&times.to_string()));
    Ok(ExitCode::SUCCESS)
}
