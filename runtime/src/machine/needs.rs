//! Gives a linked program its record of what it needs, and the code that checks it at start-up.
//!
//! The simulator reads the record before it runs anything. The code is for the machines that do not:
//! the RTL, an FPGA and upstream's emulator.

use trilane_isa::nyuzi::config::Config;
use trilane_isa::nyuzi::{Needs, Unit, assemble_for};
use trilane_isa::object::Object;

use crate::Error;

const CHECK: &str = include_str!("../../guest/nyuzi/needs.s");

/// The object to link beside `objects`, if `machine` has other instructions than the default one.
/// Refuses one that was made for another machine.
pub(crate) fn record_needs<'a>(
    objects: impl Iterator<Item = (&'a str, &'a Object)>,
    machine: &Config,
) -> Result<Option<Object>, Error> {
    let mut all = Needs::used_by(&Object::new(trilane_isa::object::Machine::Nyuzi), machine);
    for (name, object) in objects {
        let needs = Needs::of_object(object);
        needs.check(machine).map_err(|cause| Error::input(name, format!("this code {cause}")))?;
        all = all.and(needs);
    }
    if Needs::all_of(machine) == Needs::default() {
        return Ok(None);
    }
    let probe = |unit| match unit {
        Unit::Fma => "fma_f s0, s0, s0".to_owned(),
        Unit::Divide => "div_u s0, s1, s1".to_owned(),
        Unit::FloatDivide => "div_f s0, s0, s0".to_owned(),
        Unit::Sqrt => "sqrt_f s0, s0".to_owned(),
        Unit::Double => "ftod_lo s0, s0".to_owned(),
        Unit::Bytes => "load_vb v0, (s1)".to_owned(),
        Unit::Unaligned => "load_vu v0, (s1)".to_owned(),
        Unit::Custom(_) => {
            let sources = machine.custom(unit).map_or(1, |it| it.sources.min(2));
            format!("{} s0{}", unit.name(), ", s0".repeat(sources))
        }
    };
    let probes = Vec::from_iter(all.unit_set().iter().map(probe)).join("; ");
    let text = (CHECK.replace("SECTION", Needs::SECTION).replace("PROBES", &probes))
        .replace("MESSAGE", &format!("{}{all}", Needs::MAGIC.replace('\x7f', "\\177")));
    Ok(Some(assemble_for("needs.s", &text, machine)?))
}
