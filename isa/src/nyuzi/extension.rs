//! The instructions that the RTL lacks: those of the optional units, and the user's own.
//!
//! All are pure functions of up to four words, lane by lane. They lie in the three register formats
//! that the hardware reserves, so a machine without them traps. A row here gives one its mnemonic,
//! encoding, forms and timing; what it computes is the simulator's affair.

use super::form::{self, Form};

/// How many instructions of its own a machine may have.
pub const MAX_CUSTOM: usize = 16;

/// A part that a machine may have or lack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Unit {
    /// Fused multiplication and addition of floats.
    Fma,
    /// Integer division.
    Divide,
    /// Division of floats.
    FloatDivide,
    /// Square roots of floats.
    Sqrt,
    /// Arithmetic on doubles, each in two registers.
    Double,
    /// Vector accesses with a byte for each lane.
    Bytes,
    /// Vector accesses at any word's address.
    Unaligned,
    /// The user's instruction at this place in the machine's list.
    Custom(u8),
}

impl Unit {
    /// Those that have a key under `units`.
    pub const OPTIONAL: [Unit; 7] = {
        use Unit::*;
        [Fma, Divide, FloatDivide, Sqrt, Double, Bytes, Unaligned]
    };

    /// One more than the largest [`index`](Self::index).
    pub const COUNT: usize = Self::OPTIONAL.len() + MAX_CUSTOM;

    /// Every unit, in order.
    pub fn all() -> impl Iterator<Item = Unit> {
        Self::OPTIONAL.into_iter().chain((0..MAX_CUSTOM as u8).map(Unit::Custom))
    }

    /// Its place among [`all`](Self::all).
    pub fn index(self) -> usize {
        match self {
            Unit::Custom(slot) => Self::OPTIONAL.len() + usize::from(slot),
            _ => Self::OPTIONAL.iter().take_while(|&&it| it != self).count(),
        }
    }

    /// Its key under `units`, `latency` and `interval`; or the mnemonic that any machine accepts.
    pub const fn name(self) -> &'static str {
        match self {
            Unit::Fma => "fma",
            Unit::Divide => "divide",
            Unit::FloatDivide => "float_divide",
            Unit::Sqrt => "sqrt",
            Unit::Double => "double",
            Unit::Bytes => "bytes",
            Unit::Unaligned => "unaligned",
            Unit::Custom(slot) => CUSTOM_NAMES[slot as usize % MAX_CUSTOM],
        }
    }
}

#[rustfmt::skip]
const CUSTOM_NAMES: [&str; MAX_CUSTOM] = [
    "custom0", "custom1", "custom2", "custom3", "custom4", "custom5", "custom6", "custom7",
    "custom8", "custom9", "custom10", "custom11", "custom12", "custom13", "custom14", "custom15",
];

/// Some units, as a set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct UnitSet(u32);

impl UnitSet {
    /// Whether `unit` is a member.
    pub fn contains(self, unit: Unit) -> bool {
        self.0 >> unit.index() & 1 != 0
    }

    /// The members, in order.
    pub fn iter(self) -> impl Iterator<Item = Unit> {
        Unit::all().filter(move |&it| self.contains(it))
    }
}

impl FromIterator<Unit> for UnitSet {
    fn from_iter<I: IntoIterator<Item = Unit>>(units: I) -> Self {
        Self(units.into_iter().fold(0, |set, it| set | 1 << it.index()))
    }
}

/// One such instruction. Its number is its opcode.
///
/// With three sources, the last is the destination's old value. With four, the first is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Extension(u8);

#[derive(Clone, Copy)]
struct Row {
    mnemonic: &'static str,
    sources: usize,
    unit: Unit,
    timed_as: Unit,
}

macro_rules! extensions {
    ($($name:ident, $number:literal, $mnemonic:literal, $sources:literal, $unit:ident, $timed_as:ident;)*) => {
        impl Extension {
            $(#[doc = concat!("`", $mnemonic, "`")] pub const $name: Self = Self($number);)*
        }

        const ROWS: &[Row] = &[$(Row {
            mnemonic: $mnemonic, sources: $sources, unit: Unit::$unit, timed_as: Unit::$timed_as
        }),*];
    };
}

extensions! {
    // name    code  mnemonic     sources  unit         timed as
    FMA_F,     0,    "fma_f",     3,       Fma,         Fma;
    DIV_I,     1,    "div_i",     2,       Divide,      Divide;
    DIV_U,     2,    "div_u",     2,       Divide,      Divide;
    REM_I,     3,    "rem_i",     2,       Divide,      Divide;
    REM_U,     4,    "rem_u",     2,       Divide,      Divide;
    DIV_F,     5,    "div_f",     2,       FloatDivide, FloatDivide;
    SQRT_F,    6,    "sqrt_f",    1,       Sqrt,        Sqrt;
    ADD_D_LO,  7,    "add_d_lo",  4,       Double,      Double;
    ADD_D_HI,  8,    "add_d_hi",  4,       Double,      Double;
    SUB_D_LO,  9,    "sub_d_lo",  4,       Double,      Double;
    SUB_D_HI,  10,   "sub_d_hi",  4,       Double,      Double;
    MUL_D_LO,  11,   "mul_d_lo",  4,       Double,      Double;
    MUL_D_HI,  12,   "mul_d_hi",  4,       Double,      Double;
    DIV_D_LO,  13,   "div_d_lo",  4,       Double,      FloatDivide;
    DIV_D_HI,  14,   "div_d_hi",  4,       Double,      FloatDivide;
    SQRT_D_LO, 15,   "sqrt_d_lo", 2,       Double,      Sqrt;
    SQRT_D_HI, 16,   "sqrt_d_hi", 2,       Double,      Sqrt;
    CMP_D,     17,   "cmp_d",     4,       Double,      Double;
    DTOF,      18,   "dtof",      2,       Double,      Double;
    DTOI,      19,   "dtoi",      2,       Double,      Double;
    FTOD_LO,   20,   "ftod_lo",   1,       Double,      Double;
    FTOD_HI,   21,   "ftod_hi",   1,       Double,      Double;
    ITOD_LO,   22,   "itod_lo",   1,       Double,      Double;
    ITOD_HI,   23,   "itod_hi",   1,       Double,      Double;
    UTOD_LO,   24,   "utod_lo",   1,       Double,      Double;
    UTOD_HI,   25,   "utod_hi",   1,       Double,      Double;
}

/// The first number of the user's instructions with two or three sources, and of those with one.
const CUSTOM: u8 = 32;
const CUSTOM_UNARY: u8 = CUSTOM + MAX_CUSTOM as u8;

impl Extension {
    /// Every one.
    pub fn all() -> impl Iterator<Item = Extension> {
        (0..64).filter_map(Self::numbered)
    }

    /// The one with this number.
    pub fn numbered(number: u8) -> Option<Extension> {
        (usize::from(number) < ROWS.len() || (CUSTOM..64).contains(&number)).then_some(Self(number))
    }

    /// The user's instruction at `slot`, if it has this many sources.
    pub const fn custom(slot: u8, sources: usize) -> Extension {
        Self(slot % MAX_CUSTOM as u8 + if sources == 1 { CUSTOM_UNARY } else { CUSTOM })
    }

    /// Its number, below 64.
    pub const fn number(self) -> u8 {
        self.0
    }

    const fn row(self) -> Row {
        if self.0 < CUSTOM {
            return ROWS[self.0 as usize];
        }
        let unit = Unit::Custom(self.0 % MAX_CUSTOM as u8);
        let sources = if self.0 < CUSTOM_UNARY { 3 } else { 1 };
        Row { mnemonic: unit.name(), sources, unit, timed_as: unit }
    }

    pub(super) const fn mnemonic(self) -> &'static str {
        self.row().mnemonic
    }

    /// The words that it reads. A user's instruction that has two ignores a third.
    pub const fn sources(self) -> usize {
        self.row().sources
    }

    /// What a machine needs for it.
    pub const fn unit(self) -> Unit {
        self.row().unit
    }

    /// The unit whose latency and interval it has.
    pub const fn timed_as(self) -> Unit {
        self.row().timed_as
    }

    pub(super) const fn forms(self) -> &'static [Form] {
        match self.sources() {
            1 => form::EXTENSION_UNARY,
            4 => form::EXTENSION_OF_FOUR,
            _ => form::EXTENSION,
        }
    }
}
