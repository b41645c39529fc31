//! Writes a unit as GNU assembly that gives the same object.

use std::fmt::{self, Write};

use trilane_ir::{Definition, Module, Symbol, Variable};
use trilane_isa::object::{Binding, Section, SectionKind, Storage, Visibility};

use super::names::{
    binding, handlers_name, label_name, loader_entries, pool_name, quoted, symbol_name, visibility,
};
use super::sections::Sections;
use super::{Dialect, FunctionCode, Unit};

pub(super) fn write(unit: &Unit<'_, FunctionCode>, dialect: &Dialect) -> String {
    let mut writer = Writer {
        module: unit.module,
        dialect,
        sections: Sections::new(unit.module, dialect),
        out: dialect.preamble.into(),
    };
    writer.unit(unit).expect("a string takes any text");
    writer.out
}

struct Writer<'a> {
    module: &'a Module,
    dialect: &'a Dialect,
    sections: Sections<'a>,
    out: String,
}

impl Writer<'_> {
    fn unit(&mut self, unit: &Unit<'_, FunctionCode>) -> fmt::Result {
        self.out += &self.module.assembly;
        for (symbol, code) in &unit.functions {
            self.section(&self.sections.function(*symbol))?;
            let name = self.declare(*symbol)?;
            writeln!(self.out, "\t.type {name},@function\n{name}:\n{}", code.assembly.trim_end())?;
            writeln!(self.out, "\t.size {name}, .-{name}")?;
            self.pool(*symbol, code)?;
            if let Some(handlers) = &code.handlers {
                self.section(&self.sections.beside(
                    *symbol,
                    ".gcc_except_table",
                    SectionKind::ReadOnly,
                    4,
                ))?;
                write!(self.out, "{}:\n{}", handlers_name(*symbol), handlers.assembly)?;
            }
        }
        for &symbol in &unit.variables {
            match &self.module.globals[symbol].definition {
                Definition::Variable(Some(variable)) => self.variable(symbol, variable)?,
                &Definition::Alias(target, addend) => {
                    let (name, target) = (self.declare(symbol)?, symbol_name(self.module, target));
                    writeln!(self.out, "\t.set {name}, {target}{addend:+}")?;
                }
                _ => {}
            }
        }
        for (name, function) in loader_entries(self.module) {
            let align = self.dialect.pointer.width() as u64;
            self.section(&Section::new(name, SectionKind::InitArray, align, Vec::new()))?;
            self.address(function, 0)?;
        }
        for &symbol in &unit.undefined {
            let global = &self.module.globals[symbol];
            if binding(global.linkage) == Binding::Weak
                || visibility(global, self.dialect) != Visibility::Default
            {
                self.declare(symbol)?;
            }
        }
        Ok(())
    }

    fn section(&mut self, section: &Section) -> fmt::Result {
        let (flags, contents) = match section.kind {
            SectionKind::Text => ("ax", "progbits"),
            SectionKind::ReadOnly => ("a", "progbits"),
            SectionKind::InitArray if section.name.starts_with(".fini") => ("aw", "fini_array"),
            SectionKind::InitArray => ("aw", "init_array"),
            SectionKind::Data => ("aw", "progbits"),
            SectionKind::Zeroed => ("aw", "nobits"),
        };
        let word = |text: &str| match text
            .bytes()
            .all(|it| it.is_ascii_alphanumeric() || b"_.".contains(&it))
        {
            true => text.to_owned(),
            false => quoted(text.as_bytes()),
        };
        let storage = if section.storage == Storage::ThreadLocal { "T" } else { "" };
        let (member, group) = section
            .group
            .as_ref()
            .map_or(("", String::new()), |it| ("G", format!(",{},comdat", word(it))));
        writeln!(
            self.out,
            "\n\t.section {},\"{flags}{storage}{member}\",@{contents}{group}",
            word(&section.name)
        )?;
        writeln!(self.out, "\t.p2align {}", section.alignment.ilog2())
    }

    /// States who sees `symbol`, and returns its name.
    fn declare(&mut self, symbol: Symbol) -> Result<String, fmt::Error> {
        let name = symbol_name(self.module, symbol);
        match binding(self.module.globals[symbol].linkage) {
            Binding::Local => {}
            Binding::Global => writeln!(self.out, "\t.globl {name}")?,
            Binding::Weak => writeln!(self.out, "\t.weak {name}")?,
        }
        match visibility(&self.module.globals[symbol], self.dialect) {
            Visibility::Default => {}
            Visibility::Hidden => writeln!(self.out, "\t.hidden {name}")?,
            Visibility::Protected => writeln!(self.out, "\t.protected {name}")?,
        }
        Ok(name)
    }

    fn pool(&mut self, owner: Symbol, code: &FunctionCode) -> fmt::Result {
        let (pool, name) = (&code.pool, pool_name(owner));
        if pool.bytes.is_empty() {
            return Ok(());
        }
        self.section(&self.sections.beside(owner, ".rodata", SectionKind::ReadOnly, pool.align))?;
        writeln!(self.out, "{name}:")?;
        let mut written = 0;
        for (table, targets) in &pool.tables {
            self.bytes(&pool.bytes[written..*table as usize])?;
            for &target in targets {
                write!(self.out, "\t.long {}", label_name(owner, target))?;
                if self.dialect.position_independent {
                    write!(self.out, "-{name}-{table}")?;
                }
                writeln!(self.out)?;
            }
            written = *table as usize + 4 * targets.len();
        }
        self.bytes(&pool.bytes[written..])
    }

    fn variable(&mut self, symbol: Symbol, variable: &Variable) -> fmt::Result {
        let (section, size) = (self.sections.variable(symbol, variable), variable.size.max(1));
        if section.name == Section::COMMON {
            return writeln!(
                self.out,
                "\n\t.comm {}, {size}, {}",
                symbol_name(self.module, symbol),
                section.alignment
            );
        }
        self.section(&section)?;
        let (name, kind) = (self.declare(symbol)?, section.kind);
        writeln!(self.out, "\t.type {name},@object\n\t.size {name}, {size}\n{name}:")?;
        let bytes = if kind == SectionKind::Zeroed { &[] } else { &variable.bytes[..] };
        let mut written = 0;
        for field in &variable.pointers {
            self.bytes(&bytes[written..field.offset as usize])?;
            self.address(field.target, field.addend)?;
            written = field.offset as usize + self.dialect.pointer.width();
        }
        self.bytes(&bytes[written..])?;
        match size - bytes.len() as u64 {
            0 => Ok(()),
            rest => writeln!(self.out, "\t.zero {rest}"),
        }
    }

    fn address(&mut self, target: Symbol, addend: i64) -> fmt::Result {
        let directive = if self.dialect.pointer.width() == 8 { ".quad" } else { ".long" };
        write!(self.out, "\t{directive} {}", symbol_name(self.module, target))?;
        if addend != 0 {
            write!(self.out, "{addend:+}")?;
        }
        writeln!(self.out)
    }

    fn bytes(&mut self, bytes: &[u8]) -> fmt::Result {
        let is_text = |line: &[u8]| {
            let text = line.strip_suffix(&[0]).unwrap_or(line);
            text.iter().all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace())
        };
        for line in bytes.chunks(64) {
            if line.iter().all(|&byte| byte == 0) {
                writeln!(self.out, "\t.zero {}", line.len())?;
            } else if is_text(line) {
                writeln!(self.out, "\t.ascii {}", quoted(line))?;
            } else {
                for row in line.chunks(16) {
                    let numbers: Vec<_> = row.iter().map(u8::to_string).collect();
                    writeln!(self.out, "\t.byte {}", numbers.join(", "))?;
                }
            }
        }
        Ok(())
    }
}
