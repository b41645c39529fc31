//! The Nyuzi linker: from [`Object`]s to an [`Image`].
//!
//! It picks a definition for each global name and with it the archive members (`resolve`), finds
//! the sections that the program can reach and gives them addresses (`layout`), then fills in the
//! relocations and gathers the segments (`output`). The order of the inputs matters only among
//! weak definitions and among archive members: the first wins.
//!
//! ```
//! use trilane_isa::link::{Input, Options, link};
//! use trilane_isa::nyuzi::assemble;
//!
//! let object = assemble("loop.s", ".globl _start; _start: b _start")?;
//! let image = link(&[Input::new("loop.s", object)], &Options::default())?;
//! assert_eq!(image.segments[0].bytes, 0xf600_0000u32.to_le_bytes());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod layout;
mod output;
mod relocate;
mod resolve;
mod script;

pub use script::Script;

pub use self::relocate::RelocationError;
use crate::Image;
use crate::object::Object;

/// An object to link, with the name that errors call it by.
#[derive(Clone, Debug)]
pub struct Input {
    name: String,
    object: Object,
    on_demand: bool,
}

impl Input {
    /// An object that is always linked.
    pub fn new(name: impl Into<String>, object: Object) -> Self {
        Self { name: name.into(), object, on_demand: false }
    }

    /// An archive member: it is linked only if it defines a symbol that is otherwise missing.
    pub fn on_demand(name: impl Into<String>, object: Object) -> Self {
        Self { on_demand: true, ..Self::new(name, object) }
    }
}

/// How to link.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The address at which the layout starts.
    pub image_base: u32,
    /// The layout. By default code, constants and variables each start a page, and the first word
    /// is the entry point `_start` or a branch to it.
    pub script: Option<Script>,
    /// Keeps the sections that nothing refers to.
    pub keep_unused: bool,
}

/// A symbol that reachable code or data needs, and that no input defines.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Undefined {
    /// The symbol's name.
    pub symbol: String,
    /// The first input that needs it.
    pub input: String,
    /// The function or variable there that needs it, or else the section.
    pub user: String,
}

/// Why a link fails.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Symbols are missing; each is listed once.
    #[error("{}", describe(.0))]
    Undefined(Vec<Undefined>),
    /// No input defines the entry point.
    #[error("the entry point `{0}` is not defined as a global symbol")]
    NoEntry(String),
    /// A symbol has two definitions, neither of them weak.
    #[error("`{symbol}` is defined in both {first} and {second}")]
    Duplicate {
        /// The symbol's name.
        symbol: String,
        /// The input with the first definition.
        first: String,
        /// The input with the second definition.
        second: String,
    },
    /// An input is for another machine.
    #[error("{0} is not a Nyuzi object")]
    WrongMachine(String),
    /// A field cannot hold the address that it needs.
    #[error("{place}: cannot refer to `{symbol}`: {cause}")]
    Relocation {
        /// The input, section and offset of the field.
        place: String,
        /// The symbol's name.
        symbol: String,
        /// What went wrong.
        cause: RelocationError,
    },
    /// The sections do not fit in memory as asked.
    #[error("cannot lay out the program: {0}")]
    Layout(String),
}

fn describe(missing: &[Undefined]) -> String {
    let line = |Undefined { symbol, input, user }: &Undefined| {
        format!("undefined symbol `{symbol}`, used by `{user}` in {input}")
    };
    missing.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// Links `inputs` into a program.
///
/// Unless an input does, the linker defines `__init_array_start`, `__init_array_end`,
/// `_GLOBAL_OFFSET_TABLE_`, `__bss_start`, `_etext`, `_edata` and `_end`, and `__start_NAME` and
/// `__stop_NAME` round the sections called `NAME`.
pub fn link(inputs: &[Input], options: &Options) -> Result<Image, Error> {
    let (code_first, constants_first) = (Script::code_first(), Script::constants_first());
    let mut script = options.script.as_ref().unwrap_or(&code_first);
    let mut program = resolve::Program::new(inputs, script)?;
    if options.script.is_none() && layout::leading_piece(&program).is_none() {
        script = &constants_first;
    }
    let layout = layout::Layout::new(&mut program, script, options)?;
    output::image(&program, &layout)
}
