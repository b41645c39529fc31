//! Writes a unit as GNU assembly that gives the same object.

use std::fmt::{self, Write};

use trilane_ir::{Definition, Module, Symbol, Variable};
use trilane_isa::object::{Binding, SectionKind};

use super::names::{
    binding, constructor_section, home, label_name, pool_name, quoted, section_name, symbol_name,
};
use super::{Dialect, FunctionCode, Unit};

pub(super) fn write(unit: &Unit<'_, FunctionCode>, dialect: &Dialect) -> String {
    let mut writer = Writer { module: unit.module, dialect, out: dialect.preamble.into() };
    writer.unit(unit).expect("a string takes any text");
    writer.out
}

struct Writer<'a> {
    module: &'a Module,
    dialect: &'a Dialect,
    out: String,
}

impl Writer<'_> {
    fn unit(&mut self, unit: &Unit<'_, FunctionCode>) -> fmt::Result {
        self.out += &self.module.assembly;
        for (symbol, code) in &unit.functions {
            let section = section_name(".text", self.module, *symbol);
            self.section(&section, SectionKind::Text, self.dialect.text_align)?;
            let name = self.declare(*symbol)?;
            writeln!(self.out, "\t.type {name},@function\n{name}:\n{}", code.assembly.trim_end())?;
            writeln!(self.out, "\t.size {name}, .-{name}")?;
            self.pool(*symbol, code)?;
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
        for &(priority, constructor) in &self.module.constructors {
            let align = self.dialect.pointer.width() as u64;
            self.section(&constructor_section(priority), SectionKind::InitArray, align)?;
            self.address(constructor, 0)?;
        }
        for &symbol in &unit.undefined {
            if binding(self.module.globals[symbol].linkage) == Binding::Weak {
                self.declare(symbol)?;
            }
        }
        Ok(())
    }

    fn section(&mut self, name: &str, kind: SectionKind, align: u64) -> fmt::Result {
        let (flags, contents) = match kind {
            SectionKind::Text => ("ax", "progbits"),
            SectionKind::ReadOnly => ("a", "progbits"),
            SectionKind::InitArray => ("aw", "init_array"),
            SectionKind::Data => ("aw", "progbits"),
            SectionKind::Zeroed => ("aw", "nobits"),
        };
        writeln!(self.out, "\n\t.section {name},\"{flags}\",@{contents}")?;
        writeln!(self.out, "\t.p2align {}", align.max(1).ilog2())
    }

    /// States who sees `symbol`, and returns its name.
    fn declare(&mut self, symbol: Symbol) -> Result<String, fmt::Error> {
        let name = symbol_name(self.module, symbol);
        match binding(self.module.globals[symbol].linkage) {
            Binding::Local => {}
            Binding::Global => writeln!(self.out, "\t.globl {name}")?,
            Binding::Weak => writeln!(self.out, "\t.weak {name}")?,
        }
        Ok(name)
    }

    fn pool(&mut self, owner: Symbol, code: &FunctionCode) -> fmt::Result {
        let (pool, name) = (&code.pool, pool_name(owner));
        if pool.bytes.is_empty() {
            return Ok(());
        }
        let section = section_name(".rodata", self.module, owner);
        self.section(&section, SectionKind::ReadOnly, pool.align.into())?;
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
        let (kind, prefix) = home(variable, self.dialect);
        self.section(&section_name(prefix, self.module, symbol), kind, variable.align.into())?;
        let (name, size) = (self.declare(symbol)?, variable.size.max(1));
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
