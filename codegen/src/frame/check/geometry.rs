//! What a frame's addresses mean, worked out from its description alone.

use std::ops::Range;

use super::Violation;
use crate::machine::{Area, Body, Frame, FrameOperand, FrameRules, PReg, RegisterFile};

/// An address, from one of the points whose distances apart are not known until run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Address {
    /// From the stack pointer as the prologue leaves it.
    Local(i64),
    /// From the top of a realigned frame.
    Top(i64),
    /// From a stack pointer that has moved.
    Moving(i64),
}

impl Address {
    pub fn plus(self, bytes: i32) -> Address {
        match self {
            Address::Local(offset) => Address::Local(offset + i64::from(bytes)),
            Address::Top(offset) => Address::Top(offset + i64::from(bytes)),
            Address::Moving(offset) => Address::Moving(offset + i64::from(bytes)),
        }
    }
}

pub(super) struct Geometry<'a> {
    body: &'a Body,
    rules: &'a FrameRules,
    frame: &'a Frame,
    /// The bytes of the variables, in order.
    variables: Vec<Range<i64>>,
    /// Where the saved registers start.
    ceiling: i64,
}

impl<'a> Geometry<'a> {
    pub fn new(
        body: &'a Body,
        file: &RegisterFile,
        rules: &'a FrameRules,
        frame: &'a Frame,
    ) -> Result<Geometry<'a>, Violation> {
        let require =
            |holds: bool, problem| holds.then_some(()).ok_or(Violation::BadFrame(problem));
        require(frame.slots.len() == body.slots.len(), "does not place every variable")?;
        let align = frame.realign.unwrap_or(rules.stack_align);
        let mut variables = Vec::new();
        for (size, &offset) in body.slots.values().zip(frame.slots.values()) {
            let is_aligned = size.align <= align && offset.is_multiple_of(size.align.max(1));
            require(is_aligned, "misaligns a variable")?;
            let start = i64::from(offset);
            variables.extend((size.bytes > 0).then(|| start..start + size.bytes as i64));
        }
        variables.sort_by_key(|bytes| bytes.start);
        let mut floor = i64::from(frame.outgoing_bytes);
        require(frame.outgoing_bytes >= body.outgoing_bytes, "has too little room for arguments")?;
        for bytes in &variables {
            require(std::mem::replace(&mut floor, bytes.end) <= bytes.start, "overlaps variables")?;
        }
        let mut depth = rules.return_address_bytes;
        for &(register, below_top) in &frame.saves {
            let least = depth + file.classes[usize::from(register.class().0)].bytes;
            require((least..=frame.save_bytes).contains(&below_top), "overlaps saved registers")?;
            depth = below_top;
        }
        depth = frame.save_bytes;
        for &(register, below_top) in &frame.wrapped {
            let least = depth + file.classes[usize::from(register.class().0)].bytes;
            require(least <= below_top, "overlaps saved registers")?;
            depth = below_top;
        }
        let ceiling = i64::from(frame.save_bytes + frame.local_bytes) - i64::from(depth);
        require(floor <= ceiling, "is too small for its variables")?;
        let is_aligned = (frame.save_bytes + frame.local_bytes).is_multiple_of(rules.stack_align);
        require(is_aligned || frame.local_bytes == 0 && !body.makes_calls, "misaligns the stack")?;
        let needs_pointer =
            frame.realign.is_some() || body.moves_stack_pointer || body.keeps_frame_pointer;
        require(frame.frame_pointer || !needs_pointer, "lacks a frame pointer")?;
        let geometry = Geometry { body, rules, frame, variables, ceiling };
        let pointers = [rules.frame_pointer, rules.base_pointer].into_iter();
        let pointers = pointers.filter(|&it| rules.saves_pointers && geometry.base(it).is_some());
        let link =
            rules.link_register.filter(|&it| body.makes_calls && geometry.slot_of(it).is_none());
        let mut overwritten = pointers.chain(link);
        require(overwritten.all(|it| geometry.saves(it)), "does not save a pointer")?;
        Ok(geometry)
    }

    pub fn saves(&self, register: PReg) -> bool {
        self.frame.saves.iter().any(|&(saved, _)| saved == register)
    }

    /// Where steps save `register`.
    pub fn slot_of(&self, register: PReg) -> Option<Address> {
        let &(_, depth) = self.frame.wrapped.iter().find(|it| it.0 == register)?;
        Some(self.top().plus(-(depth as i32)))
    }

    fn top(&self) -> Address {
        match self.frame.realign {
            Some(_) => Address::Top(0),
            None => Address::Local(i64::from(self.frame.save_bytes + self.frame.local_bytes)),
        }
    }

    fn stack_pointer(&self) -> Address {
        if self.body.moves_stack_pointer { Address::Moving(0) } else { Address::Local(0) }
    }

    /// Where `register` points, if it is one of the frame's own.
    pub fn base(&self, register: PReg) -> Option<Address> {
        if register == self.rules.stack_pointer {
            Some(self.stack_pointer())
        } else if register == self.rules.frame_pointer && self.frame.frame_pointer {
            Some(self.top().plus(-(self.rules.frame_pointer_drop as i32)))
        } else {
            let above = self.frame.base_pointer.filter(|_| register == self.rules.base_pointer);
            above.map(|above| Address::Local(above.into()))
        }
    }

    pub fn operand(&self, operand: &FrameOperand) -> Address {
        let start = match operand.area {
            Area::Slot(slot) => Address::Local(self.frame.slots[slot].into()),
            Area::Incoming => self.top(),
            Area::Outgoing => self.stack_pointer(),
        };
        start.plus(operand.offset)
    }

    /// The offset of `address`, if those bytes are aligned and the frame keeps nothing else there.
    pub fn spill_offset(&self, address: Address, bytes: u32) -> Option<i64> {
        let Address::Local(start) = address else { return None };
        let end = start + i64::from(bytes);
        let next = self.variables.partition_point(|variable| variable.end <= start);
        let ceiling = self.variables.get(next).map_or(self.ceiling, |it| it.start);
        let is_aligned = start % i64::from(bytes.clamp(1, self.rules.stack_align)) == 0;
        (is_aligned && start >= self.frame.outgoing_bytes.into() && end <= ceiling).then_some(start)
    }
}
