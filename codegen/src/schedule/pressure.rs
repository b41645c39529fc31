//! An estimate of how many registers are live. A value counts from its definition to its last use
//! in layout order, or to the end of a loop that it enters.

use cranelift_entity::packed_option::ReservedValue;
use cranelift_entity::{EntityRef, SecondaryMap};

use super::{Model, operands};
use crate::machine::{Body, Inst, Instruction, Label, VReg};

/// No more loops than this are searched for the one that a value enters.
const NESTING: usize = 16;

/// A number for each register class.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Counts(pub [i32; 4]);

impl Counts {
    pub(super) fn combine(self, other: Counts, with: impl Fn(i32, i32) -> i32) -> Counts {
        Counts(std::array::from_fn(|class| with(self.0[class], other.0[class])))
    }

    pub(super) fn least(self, other: Counts) -> Counts {
        self.combine(other, i32::min)
    }
}

pub(super) struct Pressure {
    /// The block that defines each value, and the first block that it does not outlive.
    homes: SecondaryMap<VReg, Label>,
    ends: SecondaryMap<VReg, usize>,
    at_entry: Vec<Counts>,
    peaks: Vec<Counts>,
    /// For the block being scheduled: its label, each value's uses to come, and what is live now.
    current: Label,
    uses_left: SecondaryMap<VReg, u32>,
    pub live: Counts,
}

impl Pressure {
    pub(super) fn new(body: &Body) -> Pressure {
        let mut pressure = Pressure {
            homes: SecondaryMap::with_default(Label::reserved_value()),
            ends: SecondaryMap::with_capacity(body.vregs.len()),
            at_entry: vec![Counts::default(); body.blocks.len() + 2],
            peaks: Vec::new(),
            current: Label::new(0),
            uses_left: SecondaryMap::with_capacity(body.vregs.len()),
            live: Counts::default(),
        };
        pressure.find_ends(body);
        for vreg in body.vregs.keys().filter(|&it| !pressure.homes[it].is_reserved_value()) {
            let (class, start) = (Pressure::class(body, vreg), pressure.homes[vreg].index() + 1);
            pressure.at_entry[start].0[class] += 1;
            pressure.at_entry[start.max(pressure.ends[vreg] + 1)].0[class] -= 1;
        }
        for index in 1..body.blocks.len() {
            pressure.at_entry[index] =
                pressure.at_entry[index].combine(pressure.at_entry[index - 1], |a, b| a + b);
        }
        for (label, block) in &body.blocks {
            let list: Vec<_> = block.instructions.clone().map(Inst::from_u32).collect();
            pressure.enter(body, label, &list);
            let peak = list.iter().fold(pressure.live, |peak, &inst| {
                pressure.pass(body, &body.instructions[inst]);
                peak.combine(pressure.live, i32::max)
            });
            pressure.peaks.push(peak);
        }
        pressure
    }

    fn find_ends(&mut self, body: &Body) {
        // The loops around the block, outermost first: each one's header, and the block past it.
        let mut loops: Vec<(Label, usize)> = Vec::new();
        for (label, block) in &body.blocks {
            while loops.pop_if(|it| it.1 <= label.index()).is_some() {}
            loops.extend(
                block
                    .predecessors
                    .iter()
                    .max()
                    .filter(|&&it| it >= label)
                    .map(|it| (label, it.index() + 1)),
            );
            block.parameters.iter().for_each(|&it| self.homes[it] = label);
            let instructions =
                block.instructions.clone().map(|it| &body.instructions[Inst::from_u32(it)]);
            instructions
                .clone()
                .flat_map(|it| operands(it, false))
                .for_each(|it| self.homes[it] = label);
            for vreg in instructions
                .flat_map(|it| operands(it, true))
                .chain(block.arguments.iter().copied())
            {
                let entered =
                    loops.iter().rev().take(NESTING).take_while(|it| it.0 > self.homes[vreg]);
                self.ends[vreg] =
                    self.ends[vreg].max(entered.last().map_or(label.index(), |it| it.1));
            }
        }
    }

    pub(super) fn class(body: &Body, vreg: VReg) -> usize {
        body.vregs[vreg].class.0.into()
    }

    pub(super) fn home(&self, vreg: VReg) -> Label {
        self.homes[vreg]
    }

    pub(super) fn outlives(&self, vreg: VReg, label: Label) -> bool {
        self.ends[vreg] > label.index()
    }

    /// How many more registers `label` could hold throughout.
    pub(super) fn room(&self, label: Label, model: &Model) -> Counts {
        model.registers.combine(self.peaks[label.index()], |all, used| all - used)
    }

    /// Starts on a block with these instructions.
    pub(super) fn enter(&mut self, body: &Body, label: Label, list: &[Inst]) {
        let block = &body.blocks[label];
        (self.current, self.live) = (label, self.at_entry[label.index()]);
        block.parameters.iter().for_each(|&it| self.live.0[Pressure::class(body, it)] += 1);
        let uses = || {
            list.iter()
                .flat_map(|&it| operands(&body.instructions[it], true))
                .chain(block.arguments.iter().copied())
        };
        uses().for_each(|vreg| self.uses_left[vreg] = 0);
        uses().for_each(|vreg| self.uses_left[vreg] += 1);
    }

    /// How many more uses end the life of `vreg`; if it outlives the block, more than there are.
    pub(super) fn uses_left(&self, vreg: VReg) -> u32 {
        self.uses_left[vreg] + u32::from(self.ends[vreg] > self.current.index())
    }

    /// Steps over one of the block's own instructions.
    pub(super) fn pass(&mut self, body: &Body, instruction: &Instruction) {
        for vreg in operands(instruction, true) {
            self.uses_left[vreg] -= 1;
            self.live.0[Pressure::class(body, vreg)] -= i32::from(self.uses_left(vreg) == 0);
        }
        for vreg in operands(instruction, false) {
            self.live.0[Pressure::class(body, vreg)] += i32::from(self.uses_left(vreg) > 0);
        }
    }

    /// Notes that an instruction has moved up from `home` to `host`.
    pub(super) fn hoist(
        &mut self,
        body: &Body,
        instruction: &Instruction,
        host: Label,
        home: Label,
    ) {
        for vreg in operands(instruction, false) {
            let class = Pressure::class(body, vreg);
            self.homes[vreg] = host;
            for index in host.index() + 1..=home.index() {
                self.at_entry[index].0[class] += 1;
                self.peaks[index].0[class] += 1;
            }
        }
    }
}
