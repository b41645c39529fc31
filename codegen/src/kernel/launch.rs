//! Adds `trilane_launch`, and the table in which it looks kernels up.

use trilane_ir::{Definition, Error, Module, PointerField, Symbol, Variable};

use super::find::LAUNCHERS;

/// A row of the table: `%entry` in `launch.ll`, which says what the fields mean.
pub(super) struct Entry {
    pub kernel: Symbol,
    pub bodies: [Symbol; 2],
    pub lanes: u32,
    pub shared_bytes: u32,
    pub state_bytes: u32,
    pub waits: bool,
}

/// Whether the module expects us to define a launcher.
pub(super) fn is_wanted(module: &Module) -> bool {
    LAUNCHERS.iter().filter_map(|name| module.find(name)).any(|it| !module.globals[it].is_defined())
}

pub(super) fn define(module: &mut Module, entries: &[Entry]) -> Result<(), Error> {
    let turns = if super::turns::is_wanted(module) { include_str!("turns.ll") } else { "" };
    let text = [include_str!("launch.ll"), turns].concat();
    let mut launcher = trilane_ir::parse("launch.ll", &text, &module.data_layout)?;
    crate::lower::lower(&mut launcher, None, false)?;
    let program = std::mem::replace(module, Module::new(String::new(), 0));
    // The program comes first, so its symbols keep their numbers.
    *module = trilane_ir::link(vec![program, launcher])?;
    let mut table = Variable { align: 8, constant: true, ..Variable::default() };
    let pointer_bytes = module.pointer_bits as usize / 8;
    for entry in entries {
        for target in [entry.kernel, entry.bodies[0], entry.bodies[1]] {
            table.pointers.push(PointerField {
                offset: table.bytes.len() as u64,
                target,
                addend: 0,
            });
            table.bytes.extend(std::iter::repeat_n(0, pointer_bytes));
        }
        let words = [entry.lanes, entry.shared_bytes, entry.state_bytes, entry.waits.into()];
        table.bytes.extend(words.into_iter().flat_map(u32::to_le_bytes));
    }
    table.size = (table.bytes.len() + pointer_bytes) as u64;
    let is_table = |global: &&mut trilane_ir::Global| global.name.starts_with("trilane.kernels");
    let global = module.globals.values_mut().rev().find(is_table).expect("launch.ll defines it");
    global.definition = Definition::Variable(Some(table));
    Ok(())
}
