//! Builds a relocatable object.

use cranelift_entity::SecondaryMap;
use trilane_ir::{self as ir, Module, Variable};
use trilane_isa::object::{
    Binding, Definition, Object, Relocation, RelocationKind, Section, SectionId, SectionKind,
    Symbol, SymbolId, SymbolKind,
};
use trilane_isa::{SourceLine, dwarf};

use super::names::{binding, loader_entries, pool_name, visibility};
use super::sections::Sections;
use super::{Dialect, FunctionCode, Referent, Unit};

pub(super) fn build(unit: &Unit<'_, FunctionCode>, dialect: &Dialect) -> Object {
    let object = Object::new(dialect.machine);
    let mut builder = Builder {
        module: unit.module,
        dialect,
        sections: Sections::new(unit.module, dialect),
        object,
        ids: SecondaryMap::new(),
    };
    let mut subprograms = Vec::new();
    for (symbol, code) in &unit.functions {
        let text = builder.add_function(*symbol, code);
        subprograms.extend(
            dialect.is_hosted.then(|| builder.describe(*symbol, text, code, unit.wants_lines)),
        );
    }
    for &symbol in &unit.variables {
        if let ir::Definition::Variable(Some(variable)) = &unit.module.globals[symbol].definition {
            builder.add_variable(symbol, variable);
        }
    }
    for &symbol in &unit.variables {
        if let ir::Definition::Alias(target, addend) = unit.module.globals[symbol].definition {
            builder.add_alias(symbol, target, addend);
        }
    }
    for (name, function) in loader_entries(unit.module) {
        let width = dialect.pointer.width();
        let kind =
            if name.starts_with(".init") { SectionKind::InitArray } else { SectionKind::Data };
        let mut section = Section::new(name, kind, width as u64, vec![0; width]);
        let symbol = builder.id(function);
        section.relocations.push(Relocation {
            offset: 0,
            kind: dialect.pointer,
            symbol,
            addend: 0,
        });
        builder.object.add_section(section);
    }
    dwarf::describe(&mut builder.object, &subprograms);
    builder.object
}

struct Builder<'a> {
    module: &'a Module,
    dialect: &'a Dialect,
    sections: Sections<'a>,
    object: Object,
    ids: SecondaryMap<ir::Symbol, Option<SymbolId>>,
}

impl<'a> Builder<'a> {
    fn id(&mut self, symbol: ir::Symbol) -> SymbolId {
        *self.ids[symbol].get_or_insert_with(|| {
            let global = &self.module.globals[symbol];
            let (binding, visibility) = (binding(global.linkage), visibility(global, self.dialect));
            let kind = global
                .placement
                .thread_local
                .map_or(SymbolKind::Label, |_| SymbolKind::ThreadLocal);
            self.object.add_symbol(Symbol {
                binding,
                visibility,
                kind,
                ..Symbol::undefined(&global.name)
            })
        })
    }

    fn define(&mut self, id: SymbolId, kind: SymbolKind, section: Section) -> SectionId {
        let size = section.size();
        let section = self.object.add_section(section);
        let symbol = &mut self.object.symbols[id.0];
        symbol.definition = Definition::InSection { section, offset: 0, size };
        if symbol.kind == SymbolKind::Label {
            symbol.kind = kind;
        }
        section
    }

    fn add_local(&mut self, name: String) -> SymbolId {
        self.object.add_symbol(Symbol { binding: Binding::Local, ..Symbol::undefined(name) })
    }

    fn add_function(&mut self, symbol: ir::Symbol, code: &FunctionCode) -> SectionId {
        let mut text = Section { bytes: code.text.clone(), ..self.sections.function(symbol) };
        let mut pool = None;
        for fixup in &code.fixups {
            let target = match fixup.referent {
                Referent::Symbol(target) => self.id(target),
                Referent::Pool => *pool.get_or_insert_with(|| self.add_local(pool_name(symbol))),
            };
            let (offset, kind, addend) = (fixup.offset.into(), fixup.kind, fixup.addend);
            text.relocations.push(Relocation { offset, kind, symbol: target, addend });
        }
        let id = self.id(symbol);
        let text = self.define(id, SymbolKind::Function, text);
        if let Some(pool) = pool {
            self.add_pool(pool, symbol, text, code);
        }
        text
    }

    /// Adds a function's table of landing pads, and gives what DWARF is to say of it.
    fn describe(
        &mut self,
        symbol: ir::Symbol,
        text: SectionId,
        code: &'a FunctionCode,
        wants_lines: bool,
    ) -> dwarf::Subprogram<'a> {
        let handlers = code.handlers.as_ref().map(|handlers| {
            let mut table =
                self.sections.beside(symbol, ".gcc_except_table", SectionKind::ReadOnly, 4);
            table.bytes.clone_from(&handlers.bytes);
            for &(offset, word) in &handlers.references {
                let (offset, kind, symbol) =
                    (offset.into(), RelocationKind::X86Pc32, self.id(word));
                table.relocations.push(Relocation { offset, kind, symbol, addend: 0 });
            }
            let table = self.object.add_section(table);
            [self.id(handlers.personality), self.object.add_symbol(Symbol::start_of(table))]
        });
        let line = |origin| {
            let place = self.module.place(origin)?.debug.as_ref()?;
            Some(SourceLine { file: place.file.clone(), line: place.line })
        };
        let marks = code.marks.iter().filter(|_| wants_lines);
        let mut lines: Vec<_> =
            marks.filter_map(|mark| Some((mark.offset, line(mark.origin)?))).collect();
        lines.dedup_by(|later, earlier| later.1 == earlier.1);
        lines.first_mut().into_iter().for_each(|first| first.0 = 0);
        let (name, start) =
            (&self.module.globals[symbol].name, self.object.add_symbol(Symbol::start_of(text)));
        dwarf::Subprogram {
            name,
            start,
            size: code.text.len() as u32,
            frame: &code.frame,
            handlers,
            lines,
        }
    }

    fn add_pool(&mut self, id: SymbolId, owner: ir::Symbol, text: SectionId, code: &FunctionCode) {
        let pool = &code.pool;
        let mut section = self.sections.beside(owner, ".rodata", SectionKind::ReadOnly, pool.align);
        section.bytes.clone_from(&pool.bytes);
        for (table, targets) in &pool.tables {
            // Not the function's own symbol, which another definition may override.
            let symbol = self.add_local(format!(".Ltext{}_{table}", owner.as_u32()));
            self.object.symbols[symbol.0].definition =
                Definition::InSection { section: text, offset: 0, size: 0 };
            for (&target, within) in targets.iter().zip((0..).step_by(4)) {
                let (offset, place) = (u64::from(table + within), i64::from(code.labels[target]));
                let (kind, addend) = match self.dialect.position_independent {
                    true => (RelocationKind::X86Pc32, place + i64::from(within)),
                    false => (RelocationKind::Absolute32, place),
                };
                section.relocations.push(Relocation { offset, kind, symbol, addend });
            }
        }
        self.define(id, SymbolKind::Data, section);
    }

    fn add_variable(&mut self, symbol: ir::Symbol, variable: &Variable) {
        let mut section = self.sections.variable(symbol, variable);
        // Even an empty variable has an address of its own.
        let size = variable.size.max(1);
        if section.kind == SectionKind::Zeroed {
            section.zeroed_size = size;
        } else {
            section.bytes.clone_from(&variable.bytes);
            section.bytes.resize(size as usize, 0);
        }
        for field in &variable.pointers {
            let (offset, kind, addend) = (field.offset, self.dialect.pointer, field.addend);
            section.relocations.push(Relocation {
                offset,
                kind,
                symbol: self.id(field.target),
                addend,
            });
        }
        let id = self.id(symbol);
        self.define(id, SymbolKind::Data, section);
    }

    fn add_alias(&mut self, alias: ir::Symbol, target: ir::Symbol, addend: i64) {
        let (alias, target) = (self.id(alias), self.id(target));
        let Symbol { kind, mut definition, .. } = self.object.symbols[target.0];
        if let Definition::InSection { offset, size, .. } = &mut definition {
            *offset = offset.wrapping_add_signed(addend);
            *size = size.saturating_sub(addend.unsigned_abs());
        }
        let alias = &mut self.object.symbols[alias.0];
        (alias.kind, alias.definition) = (kind, definition);
    }
}
