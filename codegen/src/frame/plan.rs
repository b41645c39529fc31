//! What must be settled before allocation: which pointers the frame needs, and so which registers
//! are left.

use super::Error;
use crate::machine::{Body, Class, FrameRules, PReg, RegisterFile};
use crate::regalloc::shortage;

pub(super) struct Plan<'a> {
    pub body: &'a Body,
    pub rules: &'a FrameRules,
    /// The registers that allocator and scavenger may choose.
    pub file: RegisterFile,
    /// The alignment that the locals need.
    pub align: u32,
    pub frame_pointer: bool,
    pub base_pointer: bool,
    pub outgoing_bytes: u64,
}

impl<'a> Plan<'a> {
    pub fn new(
        body: &'a Body,
        file: &RegisterFile,
        rules: &'a FrameRules,
        limit: Option<u32>,
    ) -> Result<Plan<'a>, Error> {
        let align = body.slots.values().map(|slot| slot.align).fold(rules.stack_align, u32::max);
        let realigns = align > rules.stack_align;
        let outgoing_bytes =
            u64::from(body.outgoing_bytes).next_multiple_of(rules.stack_align.into());
        // One slot more than can be used pays for aligning the others.
        let emergency_bytes: u32 =
            file.classes.iter().map(|class| class.bytes * (MOST_SLOTS_A_CLASS + 1)).sum();
        let reaches =
            |offset: i64| i32::try_from(offset).is_ok_and(|it| rules.spill_reach.contains(&it));
        if !reaches(emergency_bytes.into()) {
            return Err(Error::ShortReach(emergency_bytes));
        }
        let base_pointer = if body.moves_stack_pointer {
            let saves =
                file.callee_saved.iter().map(|it| file.classes[usize::from(it.class().0)].bytes);
            let widest = file.classes.iter().map(|class| class.bytes).fold(0, u32::max);
            // Room too for the return address, three pointers and padding between classes.
            let above = saves.sum::<u32>() + 8 * widest + rules.stack_align;
            realigns || !reaches(-i64::from(above + emergency_bytes))
        } else {
            !reaches(outgoing_bytes as i64 + i64::from(emergency_bytes))
        };
        let frame_pointer = realigns || body.moves_stack_pointer || body.keeps_frame_pointer;
        let mut file = file.clone();
        for registers in file.classes.iter_mut().filter_map(|class| class.allocatable.as_mut()) {
            registers.retain(|&it| !(frame_pointer && it == rules.frame_pointer));
            registers.retain(|&it| !(base_pointer && it == rules.base_pointer));
        }
        let mut plan =
            Plan { body, rules, file, align, frame_pointer, base_pointer, outgoing_bytes };
        plan.apply(limit)?;
        Ok(plan)
    }

    pub fn address_class(&self) -> Class {
        self.rules.stack_pointer.class()
    }

    /// The size of a whole register.
    pub fn bytes(&self, class: Class) -> u32 {
        self.file.classes[usize::from(class.0)].bytes
    }

    /// The registers of an unbounded class, without end.
    pub fn numbered(&self, class: Class) -> impl Iterator<Item = PReg> {
        let pointers =
            [self.rules.stack_pointer, self.rules.frame_pointer, self.rules.base_pointer];
        (0..).map(move |index| PReg::new(class, index)).filter(move |it| !pointers.contains(it))
    }

    fn apply(&mut self, limit: Option<u32>) -> Result<(), Error> {
        let short_class = |file: &RegisterFile| {
            let class = shortage(self.body, file, self.address_class())?;
            Some(file.classes[usize::from(class.0)].name)
        };
        let Some(limit) = limit else {
            return short_class(&self.file)
                .map_or(Ok(()), |class| Err(Error::Unallocatable(class)));
        };
        let limited = self.limited(limit);
        let Some(class) = short_class(&limited) else {
            self.file = limited;
            return Ok(());
        };
        if let Some(class) = short_class(&self.file) {
            return Err(Error::Unallocatable(class));
        }
        // A larger limit only adds registers, so the least that works can be found by bisection.
        let (mut too_few, mut minimum) = (limit, limit.saturating_add(1));
        while minimum < u32::MAX && short_class(&self.limited(minimum)).is_some() {
            (too_few, minimum) = (minimum, minimum.saturating_add(minimum - limit));
        }
        while too_few + 1 < minimum {
            let middle = too_few.midpoint(minimum);
            match short_class(&self.limited(middle)) {
                Some(_) => too_few = middle,
                None => minimum = middle,
            }
        }
        Err(Error::TooFewRegisters { class, limit, minimum })
    }

    /// The file with at most `limit` registers a class, about a third of them callee-saved.
    fn limited(&self, limit: u32) -> RegisterFile {
        let mut file = self.file.clone();
        for (class, description) in (0..).map(Class).zip(&mut file.classes) {
            let Some(registers) = &mut description.allocatable else {
                let enough = self.body.vregs.len() + MOST_SLOTS_A_CLASS as usize;
                let registers = self.numbered(class).take(enough.min(limit as usize));
                description.allocatable = Some(registers.collect());
                continue;
            };
            let is_saved = |register: &PReg| self.file.callee_saved.contains(*register);
            let limit = registers.len().min(limit as usize);
            let all_saved = registers.iter().filter(|it| is_saved(it)).count();
            let least_saved = limit.saturating_sub(registers.len() - all_saved);
            let saved = ((limit + 1) / 3).clamp(least_saved, all_saved);
            let mut left = [limit - saved, saved];
            registers.retain(|register| {
                let left = &mut left[usize::from(is_saved(register))];
                std::mem::replace(left, left.saturating_sub(1)) > 0
            });
        }
        file
    }
}

/// A parked value, a value on its way between two slots, and a far address.
pub(super) const MOST_SLOTS_A_CLASS: u32 = 3;
