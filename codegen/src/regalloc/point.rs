//! Moments in a function's linear order.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::machine::Inst;

/// One of three moments of an instruction. Moves run between the first and the second.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Point(u32);

impl Point {
    pub(super) const FIRST: Point = Point(0);
    /// Later than every instruction.
    pub const END: Point = Point(u32::MAX);

    /// Before the moves that lead up to `inst`; at the head of a block, after those of the edge.
    pub fn before(inst: Inst) -> Point {
        Point(inst.as_u32() * 3)
    }

    /// When `inst` reads its operands and writes its early definitions.
    pub fn reading(inst: Inst) -> Point {
        Point(inst.as_u32() * 3 + 1)
    }

    /// When `inst` writes its definitions and clobbers.
    pub fn writing(inst: Inst) -> Point {
        Point(inst.as_u32() * 3 + 2)
    }

    /// Its instruction.
    pub fn inst(self) -> Inst {
        Inst::from_u32(self.0 / 3)
    }

    /// The moment after it.
    pub fn next(self) -> Point {
        Point(self.0.saturating_add(1))
    }

    pub(super) fn previous(self) -> Point {
        Point(self.0 - 1)
    }

    /// How many moments come before it.
    pub fn index(self) -> u32 {
        self.0
    }

    /// Whether it is the third moment of its instruction.
    pub fn is_writing(self) -> bool {
        self.0 % 3 == 2
    }
}

impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.inst(), ["before", "read", "write"][self.0 as usize % 3])
    }
}

impl fmt::Debug for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
