//! `trilane cc`, `trilane c++` and `trilane nvcc`, which stand in for the compilers of a suite's own
//! build; and `trilane toolkit`, which gives them those compilers' names.

mod flags;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use trilane_lab::Destination;
use trilane_runtime::toolchain::{self, Translation};
use trilane_runtime::{BuildOptions, Emit, Error, Input, Program, files};

use self::flags::{Request, Stage};
use crate::{options, output};

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    C,
    Cxx,
    Nvcc,
}

#[derive(clap::Args)]
#[command(disable_version_flag = true)]
pub struct Arguments {
    /// Files and the usual flags; and --target, --host, --abi and --clang, as for `run`
    #[arg(value_name = "ARGUMENT", trailing_var_arg = true, allow_hyphen_values = true)]
    words: Vec<String>,
}

#[derive(clap::Args)]
pub struct Toolkit {
    /// Where to put bin/nvcc, bin/gcc, bin/g++, bin/cc, bin/c++ and toolchain.cmake
    folder: PathBuf,
}

fn own_path() -> Result<String, Error> {
    Ok(options::runner()?.command.to_string_lossy().into_owned())
}

pub fn toolkit(Toolkit { folder }: Toolkit) -> Result<ExitCode, Error> {
    for part in ["bin", "include", "lib64"].map(|it| folder.join(it)) {
        std::fs::create_dir_all(&part).map_err(Error::at(&part))?;
    }
    let own = own_path()?;
    let quoted = shlex::try_quote(&own).map_err(Error::at(&own))?;
    const MARK: &str = "# Written by `trilane toolkit`.\n";
    let scripts = [("nvcc", "nvcc"), ("gcc", "cc"), ("cc", "cc"), ("g++", "c++"), ("c++", "c++")]
        .map(|(name, command)| (folder.join("bin").join(name), command));
    let cmake = folder.join("toolchain.cmake");
    let is_foreign = |path: &&PathBuf| {
        std::fs::read(path).is_ok_and(|old| !String::from_utf8_lossy(&old).contains(MARK))
    };
    if let Some(path) = scripts.iter().map(|it| &it.0).chain([&cmake]).find(is_foreign) {
        return Err(Error::at(path)("another file is there already"));
    }
    for (path, command) in scripts {
        Destination::new(&path)?.write_executable(
            format!("#!/bin/sh\n{MARK}exec {quoted} {command} \"$@\"\n").as_bytes(),
        )?;
    }
    Destination::new(&cmake)?.write(include_bytes!("toolchain.cmake"))?;
    Ok(ExitCode::SUCCESS)
}

pub fn drive(dialect: Dialect, arguments: Arguments) -> Result<ExitCode, Error> {
    let request = Request::parse(dialect, arguments.words)?;
    match request.stage {
        Stage::Version => {
            let release =
                if dialect == Dialect::Nvcc { ", for CUDA release 11.0, V11.0.0" } else { "" };
            output::print(format!("trilane {}{release}\n", env!("CARGO_PKG_VERSION")).as_bytes())?;
        }
        _ if request.files.is_empty() => {
            return Err(Error::Request("there are no input files".to_owned()));
        }
        Stage::DeviceLink => request.destination("a_dlink.o")?.write(b"!<arch>\n")?,
        Stage::Library | Stage::Program => request.link()?,
        _ if request.files.len() > 1 && request.output.is_some() => {
            return Err(Error::Request(
                "-o names one output, and there are several files".to_owned(),
            ));
        }
        _ => request
            .files
            .iter()
            .try_for_each(|(path, language)| request.translate(path, read(path, *language)?))?,
    }
    Ok(ExitCode::SUCCESS)
}

fn read(path: &Path, language: Option<&str>) -> Result<Input, Error> {
    // An empty source file is a valid one.
    let input = match files::read(path).map_err(Error::at(path))?.trim_ascii() {
        [] if path.extension().is_some_and(|it| it != "o") => {
            Input::new(path.display().to_string(), "/* */")?
        }
        _ => Input::read(path)?,
    };
    language
        .filter(|_| input.text().is_some())
        .map_or_else(|| Ok(input.clone()), |it| input.clone().with_language_of(it))
}

/// A name as a makefile has it.
fn for_make(name: &Path) -> String {
    name.to_string_lossy().replace('$', "$$").replace(' ', "\\ ").replace('#', "\\#")
}

impl Request {
    fn destination(&self, otherwise: impl AsRef<Path>) -> Result<Destination, Error> {
        Destination::new(self.output.as_deref().unwrap_or(otherwise.as_ref()))
    }

    fn compile(&self, input: &Input) -> Result<Translation, Error> {
        toolchain::compile(input, self.target, &self.source)
            .inspect(|it| it.warnings.lines().for_each(output::note))
    }

    /// Takes one file as far as the stage says.
    fn translate(&self, path: &Path, input: Input) -> Result<(), Error> {
        let beside =
            |extension| Path::new(path.file_name().unwrap_or_default()).with_extension(extension);
        let named = Destination::optional(
            self.output
                .as_deref()
                .filter(|it| matches!(self.stage, Stage::Preprocess) && *it != Path::new("-")),
        )?;
        let made = match self.stage {
            Stage::Preprocess | Stage::Intermediate | Stage::Dependencies => {
                toolchain::preprocess(&input, self.target, &self.source)?
            }
            Stage::Object if input.is_source() => self.compile(&input)?,
            _ => {
                let (emit, extension) = if self.stage == Stage::Object {
                    (Emit::Object, "o")
                } else {
                    (Emit::Assembly, "s")
                };
                let program = Program::with_options(vec![input], self.target, &self.source)?;
                return self
                    .destination(beside(extension))?
                    .write(&program.compile(emit, &BuildOptions::default())?.bytes);
            }
        };
        match self.stage {
            Stage::Preprocess => output::deliver(named, &made.bytes)?,
            Stage::Intermediate => self.destination(beside("cu.cpp.ii"))?.write(&made.bytes)?,
            Stage::Object => self.destination(beside("o"))?.write(&made.bytes)?,
            _ => {}
        }
        if !self.wants_dependencies {
            return Ok(());
        }
        let object = self
            .output
            .clone()
            .filter(|_| self.stage == Stage::Object)
            .unwrap_or_else(|| beside("o"));
        let targets = if self.dependency_targets.is_empty() {
            for_make(&object)
        } else {
            self.dependency_targets.join(" ")
        };
        let headers = Vec::from_iter(made.headers.iter().map(|it| for_make(it)));
        let phony = String::from_iter(
            headers.iter().filter(|_| self.has_phony_rules).map(|it| format!("{it}:\n")),
        );
        let file = if self.stage == Stage::Dependencies {
            self.output.clone()
        } else {
            Some(object.with_extension("d"))
        };
        let file = Destination::optional(self.dependency_file.as_deref().or(file.as_deref()))?;
        output::deliver(
            file,
            format!("{targets}: {} {}\n{phony}", for_make(path), headers.join(" \\\n  "))
                .as_bytes(),
        )
    }

    fn link(&self) -> Result<(), Error> {
        let (destination, mut parts) = (self.destination("a.out")?, Vec::new());
        for (path, language) in &self.files {
            let (name, input) = (path.display().to_string(), read(path, *language)?);
            let bytes = if input.is_source() {
                self.compile(&input)?.bytes
            } else {
                files::read(path).map_err(Error::at(path))?
            };
            // A file that is named twice, as archives often are, counts once.
            parts.extend(Some((name, bytes)).filter(|it| !parts.contains(it)));
        }
        let bytes = toolchain::link(parts, &self.source, &own_path()?, &self.own_flags)?;
        if self.stage == Stage::Program {
            let (name, mut source) = (
                self.output.as_deref().unwrap_or("a.out".as_ref()).display().to_string(),
                self.source.clone(),
            );
            source.libraries.clear();
            let mut quickly = BuildOptions::default();
            quickly.optimize = false;
            Program::with_options(vec![Input::new(name, &bytes[..])?], self.target, &source)?
                .check(&quickly)?;
        }
        destination.write_executable(&bytes)
    }
}
