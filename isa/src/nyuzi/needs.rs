//! What code needs of a machine: its lanes, and the units that it uses.
//!
//! An object has its needs in a symbol's name. A linked program has them as text in its memory, so
//! that they outlast a hex file. Code that says nothing needs the RTL's machine.

use std::fmt;

use super::config::Config;
use super::{Instruction, Unit, UnitSet};
use crate::Image;
use crate::object::{Binding, Object, SectionKind, Symbol};

const SYMBOL: &str = "__trilane_needs ";

/// It prints as `lanes=8 units.fma custom0=churn:0badcafe`, with a hash of what `churn` computes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Needs {
    /// The lanes of a vector register.
    pub lanes: u32,
    /// In order, and each of the user's instructions with its name and hash.
    units: Vec<(Unit, String)>,
}

impl Default for Needs {
    fn default() -> Self {
        Self::all_of(&Config::default())
    }
}

impl Needs {
    /// The section that holds a program's needs. The linker never drops it.
    pub const SECTION: &str = ".rodata.trilane_needs";
    /// What comes before the text. A zero byte follows it.
    pub const MAGIC: &str = "\x7ferror: this program needs a machine with ";

    /// All that `machine` has.
    pub fn all_of(machine: &Config) -> Needs {
        let identity = |unit| machine.custom(unit).map_or_else(String::new, |it| it.identity());
        let units = machine.unit_set().iter().map(|unit| (unit, identity(unit))).collect();
        Needs { lanes: machine.lanes, units }
    }

    /// What the instructions in `object` use of the `machine` that they were made for.
    pub fn used_by(object: &Object, machine: &Config) -> Needs {
        let mut needs = Needs::all_of(machine);
        if !needs.units.is_empty() {
            let code = object.sections.iter().filter(|it| it.kind == SectionKind::Text);
            let words =
                code.flat_map(|it| it.bytes.as_chunks().0).map(|&it| u32::from_le_bytes(it));
            let used: UnitSet =
                words.filter_map(|word| Instruction::decode(word)?.opcode.unit()).collect();
            needs.units.retain(|it| used.contains(it.0));
        }
        needs
    }

    /// Those that an object has recorded.
    pub fn of_object(object: &Object) -> Needs {
        let recorded = object.symbols.iter().filter_map(|it| it.name.strip_prefix(SYMBOL));
        recorded.filter_map(Needs::parse).reduce(Needs::and).unwrap_or_default()
    }

    /// Those that a program has recorded.
    pub fn of_image(image: &Image) -> Needs {
        let recorded = image.segments.iter().find_map(|segment| {
            let start = memchr::memmem::find(&segment.bytes, Self::MAGIC.as_bytes())?;
            let rest = &segment.bytes[start + Self::MAGIC.len()..];
            Needs::parse(str::from_utf8(&rest[..memchr::memchr(0, rest)?]).ok()?)
        });
        recorded.unwrap_or_default()
    }

    /// Records them in `object` and its `assembly`, unless they go without saying.
    pub fn record(&self, object: &mut Object, assembly: Option<&mut String>) {
        let name = format!("{SYMBOL}{self}");
        if *self == Needs::default() {
            return;
        }
        if let Some(assembly) = assembly {
            assembly.push_str(&format!("\t.set \"{name}\", 0\n"));
        }
        if object.symbols.iter().all(|it| it.name != name) {
            object.add_symbol(Symbol { binding: Binding::Local, ..Symbol::absolute(name, 0) });
        }
    }

    /// These and the units of `other` too. The lanes stay.
    pub fn and(mut self, other: Needs) -> Needs {
        self.units.extend(other.units);
        self.units.sort();
        self.units.dedup();
        self
    }

    /// The units.
    pub fn unit_set(&self) -> UnitSet {
        self.units.iter().map(|it| it.0).collect()
    }

    /// The user's name for the instruction that `unit` stands for.
    pub fn name_of(&self, unit: Unit) -> Option<&str> {
        Some(self.units.iter().find(|it| it.0 == unit)?.1.split_once(':')?.0)
    }

    /// Says what `machine` lacks, as the rest of a sentence about the code.
    pub fn check(&self, machine: &Config) -> Result<(), String> {
        if self.lanes != machine.lanes {
            let (own, other) = (self.lanes, machine.lanes);
            return Err(format!("was built for lanes={own}, and this machine has lanes={other}"));
        }
        let has = Needs::all_of(machine);
        let Some(&(unit, _)) = self.units.iter().find(|it| !has.units.contains(it)) else {
            return Ok(());
        };
        Err(match (unit, self.name_of(unit)) {
            (Unit::Custom(_), Some(name)) if has.name_of(unit) == Some(name) => {
                format!(
                    "needs the instruction `{name}`, and this machine's computes something else"
                )
            }
            (Unit::Custom(slot), name) => format!(
                "needs the instruction `{}`, as number {} of the machine's own; see --instruction",
                name.unwrap_or_default(),
                slot + 1
            ),
            _ => format!("needs units.{}=true, which this machine lacks", unit.name()),
        })
    }

    fn parse(text: &str) -> Option<Needs> {
        let mut words = text.split(' ');
        let lanes = words.next()?.strip_prefix("lanes=")?.parse().ok()?;
        let unit = |word: &str| {
            let (name, identity) = word.split_once('=').unwrap_or((word, ""));
            let is_plain =
                identity.chars().all(|it| it.is_ascii_alphanumeric() || "_:".contains(it));
            let unit = Unit::all().find(|it| it.name() == name.trim_start_matches("units."));
            Some((unit.filter(|_| is_plain)?, identity.to_owned()))
        };
        Some(Needs { lanes, units: words.map(unit).collect::<Option<_>>()? })
    }
}

impl fmt::Display for Needs {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "lanes={}", self.lanes)?;
        self.units.iter().try_for_each(|(unit, identity)| match unit {
            Unit::Custom(_) => write!(out, " {}={identity}", unit.name()),
            _ => write!(out, " units.{}", unit.name()),
        })
    }
}
