//! Why a program could not be built or run.

use trilane_isa::{BootError, elf, link, nyuzi::AssembleError};
use trilane_sim::nyuzi::{Fault, LoadError, Pause};

use crate::{interp, native, ptx};

/// A failure. Its message names the file, and the place in it where there is one.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An input cannot be read, or is not what its name says.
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
    Interpreter(#[from] interp::Fault),
    /// The program cannot run on this host.
    #[error(transparent)]
    Native(#[from] native::Error),
    /// The program cannot be built for PTX, or went wrong there.
    #[error(transparent)]
    Ptx(ptx::Error),
    /// What the program prints cannot be written.
    #[error("{0}")]
    Output(#[source] std::io::Error),
}

impl Error {
    pub(crate) fn input(file: impl ToString, cause: impl ToString) -> Error {
        Error::Input { file: file.to_string(), cause: cause.to_string() }
    }
}

impl From<ptx::Error> for Error {
    fn from(error: ptx::Error) -> Error {
        match error {
            ptx::Error::Program(error) => Error::Ir(error),
            other => Error::Ptx(other),
        }
    }
}
