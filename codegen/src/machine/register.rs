//! Physical registers, as data.

use std::fmt;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::stored::{self, Name};

/// A set of interchangeable registers: an index into [`RegisterFile::classes`], below 4.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Class(pub u8);

/// A physical register.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PReg(u32);

impl PReg {
    /// Register number `index` of `class`. Only an unbounded class has numbers above 63.
    pub const fn new(class: Class, index: u32) -> PReg {
        PReg((class.0 as u32) << 30 | index)
    }

    /// Its class.
    pub const fn class(self) -> Class {
        Class((self.0 >> 30) as u8)
    }

    /// Its number in its class.
    pub const fn index(self) -> u32 {
        self.0 & ((1 << 30) - 1)
    }
}

impl fmt::Debug for PReg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "r{}.{}", self.class().0, self.index())
    }
}

impl Serialize for PReg {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{self:?}"))
    }
}

impl<'de> Deserialize<'de> for PReg {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<PReg, D::Error> {
        let text = String::deserialize(deserializer)?;
        let parse = || {
            let (class, index) = text.strip_prefix('r')?.split_once('.')?;
            let (class, index) = (class.parse().ok()?, index.parse().ok()?);
            (class < 4 && index < 1 << 30).then(|| PReg::new(Class(class), index))
        };
        parse().ok_or_else(|| D::Error::custom(format!("{text:?} is not a register like \"r0.5\"")))
    }
}

/// A set of registers numbered below 64.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct RegisterSet([u64; 4]);

impl RegisterSet {
    /// Adds a register.
    pub fn insert(&mut self, register: PReg) {
        self.0[usize::from(register.class().0)] |= 1 << register.index();
    }

    /// Takes a register out.
    pub fn remove(&mut self, register: PReg) {
        self.0[usize::from(register.class().0)] &= !1_u64.unbounded_shl(register.index());
    }

    /// Whether it has this register.
    pub fn contains(&self, register: PReg) -> bool {
        register.index() < 64 && self.of_class(register.class()) >> register.index() & 1 == 1
    }

    /// The members of one class: bit `n` is register `n`.
    pub fn of_class(&self, class: Class) -> u64 {
        self.0[usize::from(class.0)]
    }

    pub(crate) fn without(self, other: &RegisterSet) -> RegisterSet {
        RegisterSet(std::array::from_fn(|class| self.0[class] & !other.0[class]))
    }

    pub(crate) fn union(self, other: &RegisterSet) -> RegisterSet {
        RegisterSet(std::array::from_fn(|class| self.0[class] | other.0[class]))
    }

    /// Whether it has no register.
    pub fn is_empty(&self) -> bool {
        self.0 == [0; 4]
    }

    /// Its registers, by class and number.
    pub fn iter(self) -> impl Iterator<Item = PReg> {
        (0..4).map(Class).flat_map(move |class| {
            let nonzero = |bits: u64| (bits != 0).then_some(bits);
            std::iter::successors(nonzero(self.of_class(class)), move |bits| {
                nonzero(bits & (bits - 1))
            })
            .map(move |bits| PReg::new(class, bits.trailing_zeros()))
        })
    }
}

impl FromIterator<PReg> for RegisterSet {
    fn from_iter<I: IntoIterator<Item = PReg>>(registers: I) -> RegisterSet {
        let mut set = RegisterSet::default();
        registers.into_iter().for_each(|register| set.insert(register));
        set
    }
}

impl Serialize for RegisterSet {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

impl<'de> Deserialize<'de> for RegisterSet {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<RegisterSet, D::Error> {
        let registers = Vec::<PReg>::deserialize(deserializer)?;
        match registers.iter().find(|register| register.index() >= 64) {
            Some(high) => Err(D::Error::custom(format!("{high:?} is not numbered below 64"))),
            None => Ok(registers.into_iter().collect()),
        }
    }
}

/// The registers of one class.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RegisterClass {
    /// What messages call it.
    #[serde(deserialize_with = "stored::name")]
    pub name: Name,
    /// Bytes in a whole register; also the alignment that a spill of it likes.
    pub bytes: u32,
    /// What allocator and scavenger may choose, best first. `None` means as many as they like,
    /// numbered from 0; such a class has no fixed operands and no clobbers.
    pub allocatable: Option<Vec<PReg>>,
    /// The caller-saved ones that a smaller machine would keep, the most needed first: mostly
    /// those of arguments and results. The rest follow in their order above.
    #[serde(default, skip_serializing_if = "stored::is_default")]
    pub essential: Vec<PReg>,
}

/// A target's registers.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RegisterFile {
    /// Its classes.
    pub classes: Vec<RegisterClass>,
    /// Those that a function must restore if it writes them.
    pub callee_saved: RegisterSet,
    /// Those to take only if no other is free, or to save a move.
    #[serde(default, skip_serializing_if = "RegisterSet::is_empty")]
    pub last_resort: RegisterSet,
    /// For how many instructions a write may be in flight, and hold up another to its register.
    #[serde(default = "unstated_write_shadow")]
    pub write_shadow: u32,
}

/// What every target had when a saved problem did not say.
fn unstated_write_shadow() -> u32 {
    4
}

/// How much of a [`RegisterFile`] allocator and scavenger may choose among. By default, all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Limit {
    /// The most registers of each class.
    pub registers: Option<u32>,
    /// How many of them are callee-saved, in a class that has as many. Otherwise about a third are.
    pub callee_saved: Option<u32>,
}

impl Limit {
    /// So many registers of each class.
    pub fn of(registers: Option<u32>) -> Limit {
        Limit { registers, callee_saved: None }
    }

    /// How many are left of a class with so many caller-saved and callee-saved registers.
    pub(crate) fn share(self, [scratch, saved]: [usize; 2]) -> [usize; 2] {
        let total = (scratch + saved).min(self.registers.unwrap_or(u32::MAX) as usize);
        let third = ((total + 1) / 3).max(total.saturating_sub(scratch));
        let saved = self.callee_saved.map_or(third, |count| count as usize).min(saved).min(total);
        [scratch.min(total - saved), saved]
    }
}
