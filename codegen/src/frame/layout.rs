//! Gives everything in the frame its offset.
//!
//! Emergency slots lie next to the register that addresses them, and the rest follows from small
//! to large, so that as much as possible is in reach. That register is the stack pointer or base
//! register, below the locals; only when the stack pointer moves is it the frame pointer, above.

use std::collections::BTreeSet;

use super::plan::Plan;
use super::scavenge::Demand;
use super::{Error, MAX_FRAME_BYTES};
use crate::machine::{
    Area, Class, Frame, FrameAddress, FrameOperand, PReg, Reach, RegisterSet, Slot, SlotSize,
};
use crate::regalloc::Allocation;

pub(super) struct Layout<'a> {
    plan: &'a Plan<'a>,
    pub frame: Frame,
    /// Like all offsets here, from the stack pointer as the prologue leaves it.
    spills: Vec<u32>,
    emergency: [Vec<u32>; 4],
}

#[derive(Clone, Copy)]
enum FrameObject {
    Emergency(Class),
    Spill(usize),
    Local(Slot),
}

impl<'a> Layout<'a> {
    pub fn new(
        plan: &'a Plan,
        allocation: &Allocation,
        written: &BTreeSet<PReg>,
        wrapped: RegisterSet,
        emergency: Demand,
    ) -> Result<Layout<'a>, Error> {
        let (body, rules) = (plan.body, plan.rules);
        // Wide spills are faster aligned, which is worth a frame pointer that nothing else wants.
        let is_spare = rules.saves_pointers
            && !body.moves_stack_pointer
            && !written.contains(&rules.frame_pointer);
        let liked = allocation.slots.iter().copied().filter(|_| is_spare);
        let align = liked.fold(plan.align, u32::max);
        let realign = (align > rules.stack_align).then_some(align);
        let frame = Frame {
            realign,
            frame_pointer: plan.frame_pointer || realign.is_some(),
            emergency_slots: emergency.total(),
            slots: body.slots.keys().map(|_| 0).collect(),
            ..Frame::default()
        };
        let spills = vec![0; allocation.slots.len()];
        let mut layout = Layout { plan, frame, spills, emergency: Default::default() };
        layout.place_saves(written, wrapped);

        let natural = |bytes: u32| SlotSize { bytes: bytes.into(), align: bytes.min(align) };
        let mut objects: Vec<_> = emergency
            .slots()
            .map(|class| (FrameObject::Emergency(class), natural(plan.bytes(class))))
            .collect();
        let urgent = objects.len();
        let spills = allocation.slots.iter().enumerate();
        objects.extend(spills.map(|(index, &bytes)| (FrameObject::Spill(index), natural(bytes))));
        objects.extend(body.slots.iter().map(|(slot, &size)| (FrameObject::Local(slot), size)));
        objects[urgent..].sort_by_key(|(_, size)| size.bytes);
        layout.place_locals(&objects)?;
        Ok(layout)
    }

    fn place_saves(&mut self, written: &BTreeSet<PReg>, wrapped: RegisterSet) {
        let (plan, rules) = (self.plan, self.plan.rules);
        let pointers = [
            (self.frame.frame_pointer && rules.saves_pointers).then_some(rules.frame_pointer),
            rules.link_register.filter(|link| plan.body.makes_calls || written.contains(link)),
            (plan.base_pointer && rules.saves_pointers).then_some(rules.base_pointer),
        ];
        let mut saved: Vec<_> = pointers.into_iter().flatten().collect();
        for &register in written {
            let is_kept = plan.file.callee_saved.contains(register);
            if is_kept && register != rules.stack_pointer && !saved.contains(&register) {
                saved.push(register);
            }
        }
        saved.sort_by_key(|&it| (it != rules.frame_pointer, it.class() != plan.address_class()));
        saved.sort_by_key(|&it| wrapped.contains(it));
        let mut depth = rules.return_address_bytes;
        self.frame.save_bytes = depth;
        for register in saved {
            let bytes = plan.bytes(register.class());
            depth = (depth + bytes).next_multiple_of(bytes.min(rules.stack_align));
            if wrapped.contains(register) {
                self.frame.wrapped.push((register, depth));
            } else {
                self.frame.saves.push((register, depth));
                self.frame.save_bytes = depth;
            }
        }
    }

    fn place_locals(&mut self, objects: &[(FrameObject, SlotSize)]) -> Result<(), Error> {
        let (plan, saves) = (self.plan, u64::from(self.frame.save_bytes));
        let from_top = plan.body.moves_stack_pointer && !plan.base_pointer;
        let top = self.frame.wrapped.last().map_or(saves, |it| it.1.into());
        let mut extent = if from_top { top } else { plan.outgoing_bytes };
        let mut distances = Vec::with_capacity(objects.len());
        for &(_, SlotSize { bytes, align }) in objects {
            let align = u64::from(align.max(1));
            if extent.saturating_add(bytes) > MAX_FRAME_BYTES {
                return Err(Error::FrameTooLarge(extent.saturating_add(bytes)));
            }
            let distance = (extent + if from_top { bytes } else { 0 }).next_multiple_of(align);
            extent = distance + if from_top { 0 } else { bytes };
            distances.push(distance as u32);
        }
        let mut total = extent + if from_top { plan.outgoing_bytes } else { top };
        if total > saves || !objects.is_empty() || plan.body.makes_calls || plan.frame_pointer {
            total = total.next_multiple_of(plan.rules.stack_align.into());
        }
        let worst = total + u64::from(self.frame.realign.unwrap_or(0));
        if worst > MAX_FRAME_BYTES {
            return Err(Error::FrameTooLarge(worst));
        }
        self.frame.local_bytes = (total - saves) as u32;
        self.frame.outgoing_bytes = plan.outgoing_bytes as u32;
        self.frame.base_pointer = plan.base_pointer.then_some(self.frame.outgoing_bytes);
        for (&(object, _), distance) in objects.iter().zip(distances) {
            let offset = if from_top { total as u32 - distance } else { distance };
            match object {
                FrameObject::Emergency(class) => self.emergency[usize::from(class.0)].push(offset),
                FrameObject::Spill(index) => self.spills[index] = offset,
                FrameObject::Local(slot) => self.frame.slots[slot] = offset,
            }
        }
        Ok(())
    }

    /// The address of a frame operand, in `reach` if any base register allows.
    pub fn operand(&self, operand: &FrameOperand, reach: &Reach) -> Result<FrameAddress, Error> {
        let (offset, rules) = (operand.offset, self.plan.rules);
        if u64::from(offset.unsigned_abs()) >= MAX_FRAME_BYTES {
            return Err(Error::FrameTooLarge(offset.unsigned_abs().into()));
        }
        Ok(match operand.area {
            Area::Outgoing => FrameAddress { base: rules.stack_pointer, offset },
            Area::Slot(slot) => self.local(self.frame.slots[slot] as i32 + offset, reach),
            Area::Incoming if self.frame.frame_pointer => self.below_top(-offset),
            Area::Incoming => self.local(self.total() + offset, reach),
        })
    }

    /// The slot of each wrapped register.
    pub fn wrapped(&self) -> impl Iterator<Item = (PReg, FrameAddress)> {
        let address = |depth: i32| match self.frame.frame_pointer {
            true => self.below_top(depth),
            false => {
                FrameAddress { base: self.plan.rules.stack_pointer, offset: self.total() - depth }
            }
        };
        self.frame.wrapped.iter().map(move |&(register, depth)| (register, address(depth as i32)))
    }

    pub fn spill(&self, slot: u32) -> FrameAddress {
        self.local(self.spills[slot as usize] as i32, &self.plan.rules.spill_reach)
    }

    /// An emergency slot, always in reach. One that does not exist yet gives a stand-in; the
    /// scavenger's demand then shows that the layout must be redone.
    pub fn emergency(&self, class: Class, index: u32) -> FrameAddress {
        let offset = self.emergency[usize::from(class.0)].get(index as usize);
        self.local(offset.map_or(0, |&it| it as i32), &self.plan.rules.spill_reach)
    }

    fn total(&self) -> i32 {
        (self.frame.save_bytes + self.frame.local_bytes) as i32
    }

    fn below_top(&self, depth: i32) -> FrameAddress {
        let rules = self.plan.rules;
        let offset = (rules.frame_pointer_drop as i32).saturating_sub(depth);
        FrameAddress { base: rules.frame_pointer, offset }
    }

    fn local(&self, offset: i32, reach: &Reach) -> FrameAddress {
        let (frame, rules) = (&self.frame, self.plan.rules);
        let at = |base, offset| FrameAddress { base, offset };
        let first = match frame.base_pointer {
            Some(above) => at(rules.base_pointer, offset - above as i32),
            None if self.plan.body.moves_stack_pointer => self.below_top(self.total() - offset),
            None => at(rules.stack_pointer, offset),
        };
        let second = self.below_top(self.total() - offset);
        let is_steady = frame.frame_pointer && frame.realign.is_none();
        if !reach.contains(&first.offset) && is_steady && reach.contains(&second.offset) {
            second
        } else {
            first
        }
    }
}
