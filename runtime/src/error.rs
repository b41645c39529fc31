//! Why a program could not be built or run.

use trilane_isa::nyuzi::config::ConfigError;
use trilane_isa::{BootError, elf, link, nyuzi::AssembleError};
use trilane_sim::nyuzi::{Fault, LoadError, Pause};

use crate::native;

/// A failure. Its message names the file, and the place in it where there is one.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file cannot be read or written, or is not what its name says.
    #[error("{file}: {cause}")]
    Input {
        /// The file's name, with a line and column if it is text.
        file: String,
        /// What is wrong.
        cause: String,
    },
    /// The inputs, target and output do not go together.
    #[error("{0}")]
    Request(String),
    /// Some IR is wrong or unsupported.
    #[error(transparent)]
    Ir(#[from] trilane_ir::Error),
    /// Nothing defines some symbols. There is one error for each, at its first use.
    #[error("{}", .0.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"))]
    Undefined(Vec<trilane_ir::Error>),
    /// Some assembly is wrong.
    #[error(transparent)]
    Assemble(#[from] AssembleError),
    /// Nyuzi objects cannot be linked.
    #[error(transparent)]
    Link(#[from] link::Error),
    /// An ELF file cannot hold the output.
    #[error(transparent)]
    Elf(#[from] elf::Error),
    /// A hex image cannot hold the output.
    #[error(transparent)]
    Boot(#[from] BootError),
    /// A setting of the machine is wrong.
    #[error(transparent)]
    Config(#[from] ConfigError),
    /// The simulated machine cannot be built, or cannot hold the program.
    #[error(transparent)]
    Load(#[from] LoadError),
    /// The program went wrong on Nyuzi.
    #[error(transparent)]
    Fault(#[from] Fault),
    /// The program reached its limit on Nyuzi.
    #[error(transparent)]
    Limit(#[from] Pause),
    /// The program went wrong, or reached its limit, in the interpreter.
    #[error(transparent)]
    Interpreter(#[from] trilane_ir::interp::Fault),
    /// The program cannot run on this host.
    #[error("{0}")]
    Native(String),
    /// The program cannot be built for PTX, or went wrong there.
    #[error("{0}")]
    Ptx(String),
    /// A stream or file of a run failed. The message names it.
    #[error("{0}")]
    Output(#[from] std::io::Error),
}

impl Error {
    /// Turns the cause of a failure into an error that names the file at `path`.
    pub fn at<E: ToString>(path: impl AsRef<std::path::Path>) -> impl FnOnce(E) -> Error {
        move |cause| Error::input(path.as_ref().display(), cause)
    }

    pub(crate) fn input(file: impl ToString, cause: impl ToString) -> Error {
        Error::Input { file: file.to_string(), cause: cause.to_string() }
    }
}

impl From<native::Error> for Error {
    fn from(error: native::Error) -> Error {
        Error::Native(error.to_string())
    }
}
