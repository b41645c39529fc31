//! All of a kernel's `extern __shared__` arrays start at one address, so they become one array.

use trilane_ir::{Definition, Error, Linkage, Module, SHARED_SPACE, Symbol};

pub(super) fn merge(module: &mut Module) -> Result<(), Error> {
    let is_dynamic = |it: &Symbol| {
        module.globals[*it].space == SHARED_SPACE
            && matches!(module.globals[*it].definition, Definition::Variable(None))
    };
    let arrays = Vec::from_iter(module.globals.keys().filter(is_dynamic));
    let [first, _, ..] = arrays[..] else { return Ok(()) };
    module.globals[first].placement.align =
        arrays.iter().filter_map(|&it| module.globals[it].placement.align).max();
    for &other in &arrays[1..] {
        (module.globals[other].definition, module.globals[other].linkage) =
            (Definition::Alias(first, 0), Linkage::Internal);
    }
    module.replace_aliases(|it| it.space == SHARED_SPACE)
}
