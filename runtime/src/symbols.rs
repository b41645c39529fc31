//! The names that an object gives and takes.

use trilane_isa::object::{Binding, Definition, Object};

/// The names that `object` defines for others.
pub(crate) fn exports(object: &Object) -> impl Iterator<Item = &str> {
    let visible = object.symbols.iter().filter(|symbol| symbol.binding != Binding::Local);
    visible.filter(|symbol| symbol.definition != Definition::Undefined).map(|symbol| &*symbol.name)
}

/// The names that `object` cannot do without.
pub(crate) fn imports(object: &Object) -> impl Iterator<Item = &str> {
    let strong = object.symbols.iter().filter(|symbol| symbol.binding == Binding::Global);
    strong.filter(|symbol| symbol.definition == Definition::Undefined).map(|symbol| &*symbol.name)
}
