//! What symbols, labels and sections are called, in objects and in assembly alike.

use super::Dialect;
use crate::machine::Label;
use std::fmt::{self, Display};
use trilane_ir::{self as ir, Linkage};
use trilane_ir::{Module, Symbol, Variable};
use trilane_isa::object::{Binding, SectionKind};

pub(crate) fn label_name(function: Symbol, label: Label) -> impl Display {
    fmt::from_fn(move |out| write!(out, ".Lblock{}_{}", function.as_u32(), label.as_u32()))
}

pub(super) fn pool_name(function: Symbol) -> String {
    format!(".Lpool{}", function.as_u32())
}

/// A symbol as one token. In quotes, nothing in a name can end the statement.
pub(super) fn symbol_name(module: &Module, symbol: Symbol) -> String {
    let name = &module.globals[symbol].name;
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(&byte))
        && name.bytes().any(|byte| byte != b'.')
        && !name.starts_with(|first: char| first.is_ascii_digit())
        && trilane_isa::nyuzi::Register::from_name(name).is_none();
    if is_plain { name.clone() } else { quoted(name.as_bytes()) }
}

pub(super) fn quoted(bytes: &[u8]) -> String {
    let escape = |&byte: &u8| match byte {
        b'"' | b'\\' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", bytes.iter().map(escape).collect::<String>())
}

pub(super) fn constructor_section(priority: u32) -> String {
    const DEFAULT_PRIORITY: u32 = 65535;
    match priority {
        DEFAULT_PRIORITY.. => ".init_array".into(),
        _ => format!(".init_array.{priority:05}"),
    }
}

pub(super) fn binding(linkage: Linkage) -> Binding {
    match linkage {
        Linkage::Private | Linkage::Internal => Binding::Local,
        Linkage::External => Binding::Global,
        _ => Binding::Weak,
    }
}

/// The kind of section that a variable goes in, and how that section's name starts.
pub(super) fn home(variable: &Variable, dialect: &Dialect) -> (SectionKind, &'static str) {
    let has_addresses = !variable.pointers.is_empty();
    match variable.constant {
        true if has_addresses && dialect.position_independent => {
            (SectionKind::Data, ".data.rel.ro")
        }
        true => (SectionKind::ReadOnly, ".rodata"),
        false if has_addresses || variable.bytes.iter().any(|&byte| byte != 0) => {
            (SectionKind::Data, ".data")
        }
        false => (SectionKind::Zeroed, ".bss"),
    }
}

/// A section name that needs no quotes, whatever the symbol is called.
pub(super) fn section_name(prefix: &str, module: &Module, symbol: ir::Symbol) -> String {
    let plain = |letter: char| if letter.is_ascii_alphanumeric() { letter } else { '_' };
    format!("{prefix}.{}", module.globals[symbol].name.chars().map(plain).collect::<String>())
}
