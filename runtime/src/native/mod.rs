//! Runs x86-64 objects inside this process, against the host's C library.
//!
//! [`Program::load`] links objects into fresh memory, no page of which is ever both writable and
//! executable. A name is looked up in the objects, then among the caller's overrides, then in
//! our runtime (the AnyDSL functions, `exit`, `atexit`, thread-local storage), and last in libc and libm.
//!
//! A program is trusted as a shared library is. It is never unloaded, since the C library may keep
//! pointers into it. If it faults, the process reports where and ends with 128 plus the signal.

#![cfg_attr(
    not(all(feature = "native", target_arch = "x86_64", target_os = "linux")),
    allow(dead_code)
)]

#[cfg_attr(
    all(feature = "native", target_arch = "x86_64", target_os = "linux"),
    path = "host/mod.rs"
)]
#[cfg_attr(
    not(all(feature = "native", target_arch = "x86_64", target_os = "linux")),
    path = "no_host.rs"
)]
mod host;
mod link;
mod pool;
#[cfg(all(test, feature = "native", target_arch = "x86_64", target_os = "linux"))]
mod tests;

use std::ffi::CString;
use std::sync::Arc;

use trilane_isa::link::RelocationError;
use trilane_isa::object::Object;

pub use self::host::Capture;

/// Why a program cannot run here.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The host is not x86-64 Linux, or the `native` feature is off.
    #[error("running x86 code needs an x86-64 Linux host, and a build with the `native` feature")]
    UnsupportedHost,
    /// The processor lacks these extensions.
    #[error("running x86 code needs a processor with {}", .0.join(", "))]
    MissingFeatures(Vec<&'static str>),
    /// An object is for another machine.
    #[error("only x86-64 objects can run natively")]
    WrongMachine,
    /// Nothing defines these names.
    #[error("undefined symbol `{}`", .0.join("`, `"))]
    UnknownSymbols(Vec<String>),
    /// Two objects define this name.
    #[error("symbol `{0}` is defined twice")]
    DuplicateSymbol(String),
    /// A reference to a symbol cannot be filled in.
    #[error("cannot refer to `{symbol}` from section {section}: {cause}")]
    Relocation {
        /// The symbol.
        symbol: String,
        /// The section that refers to it.
        section: String,
        /// What is wrong.
        cause: RelocationError,
    },
    /// Code and data are beyond the reach of 32-bit offsets.
    #[error("the program's code and data take more than 2 GiB")]
    TooLarge,
    /// An argument for `main` is no C string.
    #[error("the argument {0:?} contains a zero byte")]
    BadArgument(String),
    /// The system refused memory or a thread.
    #[error("cannot start the program: {0}")]
    System(#[from] std::io::Error),
}

/// Checks that this host can run the code of the x86 target.
pub fn check_host() -> Result<(), Error> {
    host::check()
}

/// Ends the running program as its own call to `exit` would. For functions that the program calls.
pub fn exit(status: i32) -> ! {
    host::exit(status)
}

/// Writes out what the C library's streams hold.
pub fn flush() {
    host::flush();
}

/// The address of a function or variable of our runtime, or of the host's libraries.
pub fn find(name: &str) -> Option<usize> {
    host::find(name)
}

/// Makes a shared library's names such names.
pub fn open_library(path: &std::path::Path) -> Result<(), String> {
    host::open_library(path)
}

/// The size of the host's memory.
pub fn memory_bytes() -> u64 {
    host::memory_bytes()
}

/// Checks that `objects` would link, given overrides for the names in `supplied`.
pub fn check_symbols(objects: &[Object], supplied: &[&str]) -> Result<(), Error> {
    link::Plan::new(objects, |name| supplied.contains(&name).then_some(1).or_else(|| find(name)))
        .map(drop)
}

/// Objects that are linked and ready to run.
#[derive(Debug)]
pub struct Program {
    linked: Arc<link::Linked>,
}

impl Program {
    /// The stack of the main thread, unless the caller knows better.
    pub const DEFAULT_STACK_BYTES: usize = 256 << 20;

    /// Links `objects`.
    pub fn load(objects: &[Object]) -> Result<Program, Error> {
        Program::link(objects, &[])
    }

    /// The same. Each override is a name, and the address to use if no object defines it.
    ///
    /// # Safety
    ///
    /// The program jumps to those addresses, or reads and writes there. Each must be a function or
    /// a variable of the type that the program declares, for as long as this process lives.
    #[allow(unsafe_code, reason = "it states the caller's duty")]
    pub unsafe fn load_with(
        objects: &[Object],
        overrides: &[(&str, usize)],
    ) -> Result<Program, Error> {
        Program::link(objects, overrides)
    }

    fn link(objects: &[Object], overrides: &[(&str, usize)]) -> Result<Program, Error> {
        check_host()?;
        let plan = link::Plan::new(objects, |name| {
            let given = overrides.iter().find(|(overridden, _)| *overridden == name);
            given.map(|&(_, address)| address).or_else(|| host::find(name))
        })?;
        Ok(Program { linked: Arc::new(host::load(&plan)?) })
    }

    /// The address of a symbol that one of the objects defines, global ones first.
    pub fn address_of(&self, name: &str) -> Option<usize> {
        self.linked.symbols.iter().find(|symbol| symbol.name == name).map(|symbol| symbol.address)
    }

    /// Runs the constructors and `main`, flushes the C streams and gives the exit status.
    ///
    /// `arguments` start with the program's name. One program runs at a time; others wait.
    pub fn run(&self, arguments: &[String], stack_bytes: usize) -> Result<i32, Error> {
        let main = self.address_of("main");
        let main = main.ok_or_else(|| Error::UnknownSymbols(vec!["main".to_owned()]))?;
        let arguments = arguments.iter().map(|argument| {
            CString::new(argument.as_str()).map_err(|_| Error::BadArgument(argument.clone()))
        });
        host::run(self.linked.clone(), main, arguments.collect::<Result<_, _>>()?, stack_bytes)
    }
}
