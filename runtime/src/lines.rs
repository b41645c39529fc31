//! Which source line each piece of compiled code came from.

use trilane_codegen::{Compiled, Mark};
use trilane_ir::Module;
use trilane_isa::{Image, SourceLine};

/// For each function, by name, the line from each of some offsets on.
pub(crate) type Lines = Vec<(String, Vec<(u32, Option<SourceLine>)>)>;

pub(crate) fn of(compiled: &Compiled, module: &Module) -> Lines {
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
pub(crate) fn add(image: &mut Image, lines: &Lines) {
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
