//! The section that each definition goes in. Unless it names one, it has its own, so that linkers
//! can drop it.

use rustc_hash::FxHashSet;
use trilane_ir::{Linkage, Module, Symbol, Variable};
use trilane_isa::object::{Section, SectionKind, Storage};

use super::Dialect;

/// Makes sections, as yet empty.
pub(super) struct Sections<'a> {
    module: &'a Module,
    dialect: &'a Dialect,
    /// The named sections in which something is written, so that all of each is writable.
    written: FxHashSet<&'a str>,
}

impl<'a> Sections<'a> {
    pub fn new(module: &'a Module, dialect: &'a Dialect) -> Self {
        let globals = module
            .globals
            .values()
            .filter(|it| it.variable().is_some_and(|it| is_written(it, dialect)));
        Sections {
            module,
            dialect,
            written: globals.filter_map(|it| it.placement.section.as_deref()).collect(),
        }
    }

    /// One for something that is kept or dropped with `owner`.
    pub fn beside(&self, owner: Symbol, prefix: &str, kind: SectionKind, align: u32) -> Section {
        let global = &self.module.globals[owner];
        // This needs no quotes, whatever the symbol is called.
        let plain = |letter: char| if letter.is_ascii_alphanumeric() { letter } else { '_' };
        let name = format!("{prefix}.{}", global.name.chars().map(plain).collect::<String>());
        let group = global
            .placement
            .comdat
            .as_ref()
            .filter(|it| self.dialect.is_hosted && it.1 != "nodeduplicate");
        Section {
            group: group.map(|it| it.0.clone()),
            ..Section::new(name, kind, align.max(1).into(), Vec::new())
        }
    }

    pub fn function(&self, symbol: Symbol) -> Section {
        let placement = &self.module.globals[symbol].placement;
        let align = placement.align.unwrap_or(1).max(self.dialect.text_align as u32);
        let own = self.beside(symbol, ".text", SectionKind::Text, align);
        Section { name: placement.section.clone().unwrap_or(own.name), ..own }
    }

    pub fn variable(&self, symbol: Symbol, variable: &Variable) -> Section {
        use SectionKind::{Data, ReadOnly, Zeroed};
        let global = &self.module.globals[symbol];
        let is_zero = variable.pointers.is_empty() && variable.bytes.iter().all(|&byte| byte == 0);
        let is_thread_local = global.placement.thread_local.is_some();
        let (kind, prefix) = match (is_thread_local, variable.constant, is_zero) {
            (true, _, true) => (Zeroed, ".tbss"),
            (true, _, false) => (Data, ".tdata"),
            (_, true, _) if is_written(variable, self.dialect) => (Data, ".data.rel.ro"),
            (_, true, _) => (ReadOnly, ".rodata"),
            (_, false, true) => (Zeroed, ".bss"),
            (_, false, false) => (Data, ".data"),
        };
        let storage = if is_thread_local { Storage::ThreadLocal } else { Storage::Shared };
        let own = Section { storage, ..self.beside(symbol, prefix, kind, variable.align) };
        let (name, kind) = match global.placement.section.as_deref() {
            Some(name) if kind == Zeroed && name.starts_with(prefix) => (name, Zeroed),
            Some(name) => (name, if self.written.contains(name) { Data } else { ReadOnly }),
            None if global.linkage == Linkage::Common && prefix == ".bss" => {
                (Section::COMMON, Zeroed)
            }
            None => return own,
        };
        Section { name: name.to_owned(), kind, ..own }
    }
}

/// Whether the program or the loader writes it.
fn is_written(variable: &Variable, dialect: &Dialect) -> bool {
    !variable.constant || dialect.position_independent && !variable.pointers.is_empty()
}
