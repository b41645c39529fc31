//! A Nyuzi program that is compiled and linked.

use trilane_codegen::{Compiled, Mark, Statistics};
use trilane_ir::Module;
use trilane_isa::{Image, SourceLine};

use crate::BuildOptions;
use crate::{Error, Program, Target};

/// A program that is ready for a [`Simulation`](crate::Simulation).
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Executable {
    /// The first input's name, which without its folder is the program's `argv[0]`.
    pub name: String,
    /// The program, with start-up code and the library. Its lines are the front end's, if the IR has debug
    /// locations, and else the IR's own; the library and objects have none.
    pub image: Image,
    /// The counts from compiling its own IR, if it had any.
    pub statistics: Option<Statistics>,
}

/// For each function, by name, the line from each of some offsets on.
pub(super) type Lines = Vec<(String, Vec<(u32, Option<SourceLine>)>)>;

pub(super) fn lines(compiled: &Compiled, module: &Module) -> Lines {
    let line = |mark: &Mark| {
        let line = module.place(mark.origin).map(|place| match &place.debug {
            Some(source) => SourceLine { file: source.file.clone(), line: source.line },
            None => SourceLine { file: place.file.clone(), line: place.line },
        });
        (mark.offset, line.filter(|it| it.line != 0))
    };
    compiled
        .functions
        .iter()
        .map(|it| (module.globals[it.symbol].name.clone(), it.marks.iter().map(line).collect()))
        .collect()
}

/// Gives `image` the `lines` of those functions that the linker has kept.
pub(super) fn add_lines(image: &mut Image, lines: &Lines) {
    let symbols: rustc_hash::FxHashMap<_, _> =
        image.symbols.iter().rev().map(|it| (&it.name, it)).collect();
    for (name, marks) in lines {
        let Some(symbol) = symbols.get(name) else { continue };
        let mut marks = marks.clone();
        marks.dedup_by(|later, earlier| later.1 == earlier.1);
        image.lines.extend(marks.into_iter().map(|(offset, line)| (symbol.address + offset, line)));
        image.lines.entry(symbol.address + symbol.size).or_insert(None);
    }
}

impl Program {
    /// Compiles and links it for Nyuzi, which must be its target.
    pub fn executable(self, options: &BuildOptions<'_>) -> Result<Executable, Error> {
        if self.target != Target::Nyuzi {
            return Err(Error::Request(format!(
                "the simulator cannot run code for {}",
                self.target
            )));
        }
        let (name, has_ir) = (self.name.clone(), self.module.is_some());
        let (image, compilation) = self.link_nyuzi(options)?;
        Ok(Executable { name, image, statistics: has_ir.then_some(compilation.statistics) })
    }
}
