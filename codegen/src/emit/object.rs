//! Builds a relocatable object, with a section for each definition so that linkers can drop it.

use cranelift_entity::SecondaryMap;
use trilane_ir::{self as ir, Module, Variable};
use trilane_isa::object::{
    Binding, Definition, Object, Relocation, RelocationKind, Section, SectionId, SectionKind,
    Symbol, SymbolId, SymbolKind,
};

use super::names::{binding, constructor_section, home, pool_name, section_name};
use super::{Dialect, FunctionCode, Referent, Unit};

pub(super) fn build(unit: &Unit<'_, FunctionCode>, dialect: &Dialect) -> Object {
    let object = Object::new(dialect.machine);
    let mut builder = Builder { module: unit.module, dialect, object, ids: SecondaryMap::new() };
    for (symbol, code) in &unit.functions {
        builder.add_function(*symbol, code);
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
    for &(priority, constructor) in &unit.module.constructors {
        let width = dialect.pointer.width();
        let name = constructor_section(priority);
        let mut section = Section::new(name, SectionKind::InitArray, width as u64, vec![0; width]);
        let symbol = builder.id(constructor);
        section.relocations.push(Relocation {
            offset: 0,
            kind: dialect.pointer,
            symbol,
            addend: 0,
        });
        builder.object.add_section(section);
    }
    builder.object
}

struct Builder<'a> {
    module: &'a Module,
    dialect: &'a Dialect,
    object: Object,
    ids: SecondaryMap<ir::Symbol, Option<SymbolId>>,
}

impl Builder<'_> {
    fn id(&mut self, symbol: ir::Symbol) -> SymbolId {
        *self.ids[symbol].get_or_insert_with(|| {
            let global = &self.module.globals[symbol];
            let binding = binding(global.linkage);
            self.object.add_symbol(Symbol { binding, ..Symbol::undefined(&global.name) })
        })
    }

    fn define(&mut self, id: SymbolId, kind: SymbolKind, section: Section) -> SectionId {
        let size = section.size();
        let section = self.object.add_section(section);
        let symbol = &mut self.object.symbols[id.0];
        (symbol.kind, symbol.definition) =
            (kind, Definition::InSection { section, offset: 0, size });
        section
    }

    fn add_local(&mut self, name: String) -> SymbolId {
        self.object.add_symbol(Symbol { binding: Binding::Local, ..Symbol::undefined(name) })
    }

    fn add_function(&mut self, symbol: ir::Symbol, code: &FunctionCode) {
        let name = section_name(".text", self.module, symbol);
        let mut text =
            Section::new(name, SectionKind::Text, self.dialect.text_align, code.text.clone());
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
    }

    fn add_pool(&mut self, id: SymbolId, owner: ir::Symbol, text: SectionId, code: &FunctionCode) {
        let (name, pool) = (section_name(".rodata", self.module, owner), &code.pool);
        let mut section =
            Section::new(name, SectionKind::ReadOnly, pool.align.into(), pool.bytes.clone());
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
        let (kind, prefix) = home(variable, self.dialect);
        let name = section_name(prefix, self.module, symbol);
        let align = variable.align.max(1).into();
        // Even an empty variable has an address of its own.
        let size = variable.size.max(1);
        let mut section = Section::zeroed(&name, align, size);
        if kind != SectionKind::Zeroed {
            section = Section::new(name, kind, align, variable.bytes.clone());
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
