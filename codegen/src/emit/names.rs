//! What symbols, labels and sections are called, in objects and in assembly alike.

use super::Dialect;
use crate::machine::Label;
use std::fmt::{self, Display};
use trilane_ir::Global;
use trilane_ir::Linkage;
use trilane_ir::{Module, Symbol};
use trilane_isa::object::{Binding, Visibility};

pub(crate) fn label_name(function: Symbol, label: Label) -> impl Display {
    fmt::from_fn(move |out| write!(out, ".Lblock{}_{}", function.as_u32(), label.as_u32()))
}

pub(crate) fn handlers_name(function: Symbol) -> String {
    format!(".Lhandlers{}", function.as_u32())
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

/// The entries of the loader's arrays: each function, with the name of its section.
pub(super) fn loader_entries(module: &Module) -> impl Iterator<Item = (String, Symbol)> {
    const DEFAULT_PRIORITY: u32 = 65535;
    let arrays = [(".init_array", &module.constructors), (".fini_array", &module.destructors)];
    arrays.into_iter().flat_map(|(array, entries)| {
        entries.iter().map(move |&(priority, function)| match priority {
            DEFAULT_PRIORITY.. => (array.to_owned(), function),
            _ => (format!("{array}.{priority:05}"), function),
        })
    })
}

pub(super) fn binding(linkage: Linkage) -> Binding {
    match linkage {
        Linkage::Private | Linkage::Internal => Binding::Local,
        Linkage::External => Binding::Global,
        _ => Binding::Weak,
    }
}

pub(super) fn visibility(global: &Global, dialect: &Dialect) -> Visibility {
    match global.placement.visibility.filter(|_| dialect.is_hosted) {
        None => Visibility::Default,
        Some("hidden") => Visibility::Hidden,
        Some(_) => Visibility::Protected,
    }
}
