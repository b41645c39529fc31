//! Takes an address apart into what a memory instruction can add up by itself.

use trilane_ir::{BinaryOp, Constant, Flags, Global, Op, Symbol, Value};

use super::facts::Facts;
use crate::machine::{Area, FrameOperand, Reach};

/// The addresses that an instruction can encode.
#[derive(Clone, Debug)]
pub(crate) struct AddressMode {
    /// Its constant offsets.
    pub reach: Reach,
    /// Whether it can add a second register times 1, 2, 4 or 8.
    pub indexed: bool,
    /// Whether its base may be a part of the frame.
    pub frame: bool,
    /// The symbols that it can name; such an address has no index.
    pub symbols: fn(&Global) -> bool,
}

/// What an [`Address`] counts from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Base {
    /// The pattern has no address.
    #[default]
    None,
    /// A value, which the rule reads from a register.
    Value(Value),
    /// A part of the frame. The offset may be out of reach: the scavenger sees to that.
    Frame(Area),
    Symbol(Symbol),
}

/// `base + index * scale + offset`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Address {
    pub base: Base,
    /// A value that the rule reads from a register, and its scale.
    pub index: Option<(Value, u8)>,
    pub offset: i32,
}

impl Address {
    /// The instruction's frame operand, if the base is in the frame.
    pub(crate) fn frame_operand(&self, reach: Reach) -> Option<FrameOperand> {
        let Base::Frame(area) = self.base else { return None };
        Some(FrameOperand { area, offset: self.offset, reach })
    }
}

/// How many additions are looked through; a longer chain is left to the optimiser.
const DEPTH: usize = 4;
/// Keeps a frame offset plus the frame's own size within `i32`.
const FRAME_OFFSETS: Reach = -(1 << 28)..=1 << 28;

impl Facts<'_> {
    /// The parts of `value`, as the instruction `user` should compute it.
    pub(super) fn take_apart(&self, value: Value, mode: &AddressMode, user: Value) -> Address {
        let mut parts = Address { base: Base::Value(value), index: None, offset: 0 };
        let mut base = value;
        for _ in 0..DEPTH {
            let Some([left, right]) = self.addends(base) else { break };
            if let Some(step) = self.function.as_signed(right) {
                let in_frame = mode.frame && self.slots[left].is_some();
                let reach = if in_frame { &FRAME_OFFSETS } else { &mode.reach };
                let Some(offset) = add_within(parts.offset, step, reach) else { break };
                (base, parts.offset) = (left, offset);
            } else if mode.indexed && parts.index.is_none() && self.is_near(base, user) {
                let is_index = |value| self.scaled(value, user).1 > 1;
                let swap = is_index(left) || self.slots[right].is_some();
                let (kept, index) = if swap { (right, left) } else { (left, right) };
                (base, parts.index) = (kept, Some(self.scaled(index, user)));
            } else {
                break;
            }
        }
        parts.base = Base::Value(base);
        if let Some(slot) = self.slots[base].filter(|_| mode.frame) {
            parts.base = Base::Frame(Area::Slot(slot));
        } else if let Some(&Constant::Address(symbol, addend)) = self.function.as_constant(base)
            && parts.index.is_none()
            && (mode.symbols)(&self.module.globals[symbol])
            && let Some(offset) = add_within(parts.offset, addend, &FRAME_OFFSETS)
            && mode.reach.contains(&offset)
        {
            (parts.base, parts.offset) = (Base::Symbol(symbol), offset);
        }
        parts
    }

    fn addends(&self, value: Value) -> Option<[Value; 2]> {
        let node = &self.function[value];
        let is_sum = node.op == Op::Binary(BinaryOp::Add)
            || node.op == Op::Binary(BinaryOp::Or) && node.flags.contains(Flags::DISJOINT);
        is_sum.then(|| [node.args[0], node.args[1]])
    }

    /// A sum made outside the user's loop stays there: two registers would cost more than one.
    fn is_near(&self, value: Value, user: Value) -> bool {
        let innermost = |value| self.block(value).and_then(|block| self.loops.innermost(block));
        self.block(value) == self.block(user)
            || innermost(value) == innermost(user) && self.uses[value] == 1
    }

    fn scaled(&self, index: Value, user: Value) -> (Value, u8) {
        let node = &self.function[index];
        let amount = node.args.get(1).and_then(|&it| self.function.as_bits(it));
        match (&node.op, amount) {
            (Op::Binary(BinaryOp::Shl), Some(shift @ 1..=3)) if self.is_near(index, user) => {
                (node.args[0], 1 << shift)
            }
            (Op::Binary(BinaryOp::Mul), Some(scale @ (2 | 4 | 8))) if self.is_near(index, user) => {
                (node.args[0], scale as u8)
            }
            _ => (index, 1),
        }
    }
}

fn add_within(offset: i32, step: i64, reach: &Reach) -> Option<i32> {
    i32::try_from(step.checked_add(offset.into())?).ok().filter(|sum| reach.contains(sum))
}
