//! What must be settled before allocation: which pointers the frame needs, and so which registers
//! are left.

use super::Error;
use crate::machine::{Body, Class, FrameRules, Limit, PReg, RegisterFile};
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
        limit: Limit,
    ) -> Result<Plan<'a>, Error> {
        refuse_too_many_saved(file, limit)?;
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

    pub fn pointers(&self) -> [PReg; 3] {
        [self.rules.stack_pointer, self.rules.frame_pointer, self.rules.base_pointer]
    }

    /// The size of a whole register.
    pub fn bytes(&self, class: Class) -> u32 {
        self.file.classes[usize::from(class.0)].bytes
    }

    /// The registers of an unbounded class, without end.
    pub fn numbered(&self, class: Class) -> impl Iterator<Item = PReg> {
        let pointers = self.pointers();
        (0..).map(move |index| PReg::new(class, index)).filter(move |it| !pointers.contains(it))
    }

    fn apply(&mut self, Limit { registers, callee_saved }: Limit) -> Result<(), Error> {
        let (body, address_class) = (self.body, self.address_class());
        let short_class = |file: &RegisterFile| {
            let class = shortage(body, file, address_class)?;
            Some(file.classes[usize::from(class.0)].name)
        };
        if callee_saved.is_some() {
            self.file = self.limited(Limit { registers: None, callee_saved });
        }
        let Some(limit) = registers else {
            return short_class(&self.file)
                .map_or(Ok(()), |class| Err(Error::Unallocatable(class)));
        };
        let with = |count| self.limited(Limit { registers: Some(count), callee_saved });
        let limited = with(limit);
        let Some(class) = short_class(&limited) else {
            self.file = limited;
            return Ok(());
        };
        if let Some(class) = short_class(&self.file) {
            return Err(Error::Unallocatable(class));
        }
        // A larger limit only adds registers, so the least that works can be found by bisection.
        let (mut too_few, mut minimum) = (limit, limit.saturating_add(1));
        while minimum < u32::MAX && short_class(&with(minimum)).is_some() {
            (too_few, minimum) = (minimum, minimum.saturating_add(minimum - limit));
        }
        while too_few + 1 < minimum {
            let middle = too_few.midpoint(minimum);
            match short_class(&with(middle)) {
                Some(_) => too_few = middle,
                None => minimum = middle,
            }
        }
        Err(Error::TooFewRegisters { class, limit, minimum })
    }

    fn limited(&self, limit: Limit) -> RegisterFile {
        let mut file = self.file.clone();
        for (class, description) in (0..).map(Class).zip(&mut file.classes) {
            let Some(registers) = &mut description.allocatable else {
                let enough = self.body.vregs.len() + MOST_SLOTS_A_CLASS as usize;
                let first =
                    |count: u32| self.numbered(class).take(enough.min(count as usize)).collect();
                description.allocatable = limit.registers.map(first);
                continue;
            };
            let (mut saved, mut scratch): (Vec<_>, Vec<_>) =
                registers.iter().partition(|&&it| self.file.callee_saved.contains(it));
            let essential = &description.essential;
            scratch.sort_by_key(|it| {
                essential.iter().position(|kept| kept == it).unwrap_or(essential.len())
            });
            let left = limit.share([scratch.len(), saved.len()]);
            scratch.truncate(left[0]);
            saved.truncate(left[1]);
            registers.retain(|it| scratch.contains(it) || saved.contains(it));
        }
        file
    }
}

/// A call must keep to the target's convention, which the library was compiled for.
fn refuse_too_many_saved(file: &RegisterFile, limit: Limit) -> Result<(), Error> {
    let of_class = |class| file.callee_saved.of_class(Class(class)).count_ones();
    let most = (0..4).map(of_class).fold(0, u32::max).min(limit.registers.unwrap_or(u32::MAX));
    match limit.callee_saved {
        Some(count) if count > most => Err(Error::TooManySaved { count, most }),
        _ => Ok(()),
    }
}

/// A parked value, a value on its way between two slots, and a far address.
pub(super) const MOST_SLOTS_A_CLASS: u32 = 3;
