//! A Nyuzi program for those who drive the simulator themselves.

use std::collections::BTreeMap;
use std::sync::Arc;

use trilane_codegen::{Compiled, Mark, Statistics};
use trilane_ir::Module;
use trilane_isa::Image;

use super::BuildOptions;
use crate::{Error, Program, Target};

/// A program that is ready for a [`Machine`](trilane_sim::nyuzi::Machine).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Executable {
    /// The first input's name, which is the program's `argv[0]`.
    pub name: String,
    /// The program, with start-up code and the library.
    pub image: Image,
    /// The counts from compiling its own IR, if it had any.
    pub statistics: Option<Statistics>,
    /// The line from each of these addresses up to the next.
    lines: BTreeMap<u32, Option<Line>>,
}

/// A file and a line in it.
type Line = (Arc<str>, u32);

/// For each function, by name, the line from each of some offsets on.
pub(super) type Lines = Vec<(String, Vec<(u32, Option<Line>)>)>;

pub(super) fn lines(compiled: &Compiled, module: &Module) -> Lines {
    let line = |mark: &Mark| {
        let line = module.place(mark.origin).map(|place| match &place.debug {
            Some(source) => (source.file.clone(), source.line),
            None => (place.file.clone(), place.line),
        });
        (mark.offset, line)
    };
    compiled
        .functions
        .iter()
        .map(|it| (module.globals[it.symbol].name.clone(), it.marks.iter().map(line).collect()))
        .collect()
}

impl Executable {
    /// The `file:line` that the code at `address` was compiled from: the front end's, if the IR has
    /// debug locations, and else the IR's own. The library and machine-code inputs have none.
    pub fn source_line(&self, address: u32) -> Option<String> {
        let (file, line) = self.lines.range(..=address).next_back()?.1.as_ref()?;
        Some(format!("{file}:{line}"))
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
        let symbols: rustc_hash::FxHashMap<_, _> =
            image.symbols.iter().rev().map(|it| (&it.name, it)).collect();
        let mut lines = BTreeMap::new();
        for (name, marks) in compilation.lines {
            if let Some(symbol) = symbols.get(&name) {
                lines.extend(
                    marks.into_iter().map(|(offset, line)| (symbol.address + offset, line)),
                );
                lines.entry(symbol.address + symbol.size).or_insert(None);
            }
        }
        Ok(Executable { name, image, statistics: has_ir.then_some(compilation.statistics), lines })
    }
}
