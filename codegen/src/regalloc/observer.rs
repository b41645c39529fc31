//! How allocation tells what it does, and why.

use std::fmt;

use super::{Home, LiveRange, Point, Problem};
use crate::machine::{Code, Inst, PReg, VReg};

/// A choice that an allocator made. A later one may revise it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Decision {
    /// The value takes this register.
    Assign(PReg),
    /// The value leaves its register to this other value.
    EvictFor(VReg),
    /// The value's life is cut here, and the parts find their homes apart.
    Split,
    /// The value goes without a register.
    Spill,
}

/// A need for scratch space that arose after allocation, and how the scavenger met it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Scavenge {
    /// The instruction that it serves.
    pub inst: Inst,
    /// The register that was lent. A move cycle can do without one.
    pub register: Option<PReg>,
    /// Whether a value waited in an emergency slot meanwhile.
    pub is_emergency: bool,
    /// What it was needed for.
    pub reason: &'static str,
}

/// Hears how one function is allocated, in the order of these methods. `()` ignores it all.
pub trait Observer {
    /// If not, what takes work to find out is left unsaid.
    fn is_listening(&self) -> bool {
        true
    }

    /// The allocator is about to get this problem.
    fn analyzed(&mut self, _problem: &Problem) {}

    /// A scan has come to `point`, and will decide for `value` next. The `active` values are live
    /// there in their registers; the `inactive` hold theirs for later, and are in a lifetime hole.
    fn scanned(
        &mut self,
        _value: VReg,
        _point: Point,
        _active: &[(VReg, PReg)],
        _inactive: &[(VReg, PReg)],
    ) {
    }

    /// The next decision is about just these ranges, and not the rest of a web.
    fn considered(&mut self, _ranges: &[LiveRange]) {}

    /// The allocator decided this for `value`, and for the rest of its web, from `point` on.
    fn decided(&mut self, value: VReg, point: Point, decision: Decision, reason: fmt::Arguments);

    /// In the end, a value has this home during `range`. Each live point is told once.
    fn settled(&mut self, _range: LiveRange, _home: Home) {}

    /// The scavenger did this.
    fn scavenged(&mut self, _scavenge: Scavenge) {}

    /// The checker found this code wrong.
    fn rejected(&mut self, _code: &Code) {}
}

impl Observer for () {
    fn is_listening(&self) -> bool {
        false
    }

    fn decided(&mut self, _: VReg, _: Point, _: Decision, _: fmt::Arguments) {}
}
