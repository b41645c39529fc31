//! Turns an allocation's instructions and moves into steps that a target can encode.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use trilane_ir::Origin;

use super::Error;
use super::layout::Layout;
use super::liveness::Liveness;
use super::plan::Plan;
use super::scavenge::{Demand, Loan, Scavenger};
use super::wrap::Wrapping;
use crate::machine::{
    Action, Class, Code, FrameAddress, Inst, Kind, Label, PReg, Reach, RegisterSet, Role, Step,
};
use crate::regalloc::{Allocation, Item, Location, Move, Scavenge};

/// Why lowering gave no code.
pub(super) enum Stop {
    Failed(Error),
    /// An instruction takes every register of this class that the function may write so far.
    NothingToBorrow(Class),
}

pub(super) struct Lowered {
    /// It is right only if the layout has the emergency slots of `demand`.
    pub code: Code,
    pub demand: Demand,
    pub scavenges: Vec<Scavenge>,
}

pub(super) fn lower(
    plan: &Plan,
    allocation: &Allocation,
    liveness: &Liveness,
    wrapping: &Wrapping,
    layout: Layout,
) -> Result<Lowered, Stop> {
    let mut lowering = Lowering {
        plan,
        allocation,
        layout: &layout,
        scavenger: Scavenger::new(liveness),
        label: Label::from_u32(0),
        index: 0,
        origin: Origin::UNKNOWN,
        scavenges: Vec::new(),
        parking: None,
        steps: Vec::new(),
    };
    let mut blocks = PrimaryMap::with_capacity(plan.body.blocks.len());
    let mut heads = SecondaryMap::<Label, Vec<Step>>::new();
    let mut saved = SecondaryMap::new();
    for (label, block) in &plan.body.blocks {
        let mut steps = lowering.block(label)?;
        // What a branch borrowed is given back on each way out of it.
        while let Some(restore) = steps.pop_if(|step| step.role == Role::EmergencyRestore) {
            block.successors.iter().for_each(|&next| heads[next].push(restore.clone()));
        }
        steps.splice(..0, heads[label].iter().cloned());
        if !wrapping.registers.is_empty() {
            let ([first, last], own) = (wrapping.saved(plan.body, label), wrapping.within[label]);
            let end = steps.len() - 1;
            steps.splice(end..end, lowering.handover(own, last, steps[end].origin));
            steps.splice(..0, lowering.handover(first, own, steps[0].origin));
            saved[label] = first;
        }
        blocks.push(steps);
    }
    let (demand, scavenges) = (lowering.scavenger.peak, lowering.scavenges);
    let loans = scavenges.iter().filter(|it| it.register.is_some()).count() as u32;
    let code = Code { blocks, saved, frame: layout.frame, scavenges: loans };
    Ok(Lowered { code, demand, scavenges })
}

/// One end of a move, with its address worked out.
#[derive(Clone, Copy)]
enum End {
    Register(PReg),
    Memory(FrameAddress, Role),
    Recomputed(Inst),
}

/// Where the value that opened a cycle waits.
#[derive(Clone, Copy)]
enum Parking {
    Register(Loan),
    Slot(u32),
}

struct Lowering<'a> {
    plan: &'a Plan<'a>,
    allocation: &'a Allocation,
    layout: &'a Layout<'a>,
    scavenger: Scavenger<'a>,
    /// The item at hand.
    label: Label,
    index: usize,
    origin: Origin,
    parking: Option<Parking>,
    steps: Vec<Step>,
    scavenges: Vec<Scavenge>,
}

impl Lowering<'_> {
    fn block(&mut self, label: Label) -> Result<Vec<Step>, Stop> {
        let items = self.allocation.items(label);
        self.steps.reserve(items.len());
        for (index, &item) in items.iter().enumerate() {
            let (Item::Instruction(inst) | Item::Move(_, inst)) = item;
            let instruction = &self.plan.body.instructions[inst];
            (self.label, self.index, self.origin) = (label, index, instruction.origin);
            match item {
                Item::Move(it, _) => self.carry(it)?,
                Item::Instruction(_) => {
                    let role = Role::Selected(instruction.rule);
                    self.instruction(inst, self.allocation.registers(inst), role)?;
                }
            }
        }
        Ok(std::mem::take(&mut self.steps))
    }

    /// The steps that go from one set of saved registers to another.
    fn handover(&self, before: RegisterSet, after: RegisterSet, origin: Origin) -> Vec<Step> {
        let step = |(register, at): (PReg, FrameAddress)| {
            let bytes = self.plan.bytes(register.class());
            let (action, role) = match (before.contains(register), after.contains(register)) {
                (false, true) => (Action::Store { from: register, at, bytes }, Role::Save),
                (true, false) => (Action::Load { to: register, at, bytes }, Role::Restore),
                _ => return None,
            };
            Some(Step { action, role, origin, inst: None, value: None })
        };
        self.layout.wrapped().filter_map(step).collect()
    }

    fn push(&mut self, action: Action, role: Role, inst: Option<Inst>) {
        self.steps.push(Step { action, role, origin: self.origin, inst, value: None });
    }

    fn instruction(&mut self, inst: Inst, registers: &[PReg], role: Role) -> Result<(), Stop> {
        let instruction = &self.plan.body.instructions[inst];
        let target = |address| Action::Instruction {
            inst,
            registers: trilane_ir::short_list(registers),
            address,
        };
        let Some(operand) = &instruction.frame else {
            self.push(target(None), role, Some(inst));
            return Ok(());
        };
        let (own, spill) = (&operand.reach, &self.plan.rules.spill_reach);
        let reach = match instruction.kind {
            Kind::FrameLoad(_) | Kind::FrameStore(_) => {
                *own.start().max(spill.start())..=*own.end().min(spill.end())
            }
            _ => own.clone(),
        };
        let at = self.layout.operand(operand, &reach).map_err(Stop::Failed)?;
        if instruction.kind == Kind::FrameAddress {
            self.push(Action::Address { to: registers[0], at }, role, Some(inst));
            return Ok(());
        }
        let access = |this: &mut Self, at| {
            let action = match instruction.kind {
                Kind::FrameLoad(bytes) => Action::Load { to: registers[0], at, bytes },
                Kind::FrameStore(bytes) => Action::Store { from: registers[0], at, bytes },
                _ => target(Some(at)),
            };
            this.push(action, role, Some(inst));
        };
        if instruction.rematerializable {
            self.fill(registers[0], at, &reach, access)
        } else {
            self.within(at, &reach, access)
        }
    }

    /// Runs `access` on `at`, or on a borrowed register that holds it if it is out of `reach`.
    fn within(
        &mut self,
        at: FrameAddress,
        reach: &Reach,
        access: impl FnOnce(&mut Self, FrameAddress),
    ) -> Result<(), Stop> {
        if reach.contains(&at.offset) {
            access(self, at);
            return Ok(());
        }
        let loan = self.borrow(self.plan.address_class(), "a frame offset is out of reach")?;
        self.push(Action::Address { to: loan.register, at }, Role::FarAddress, None);
        access(self, FrameAddress { base: loan.register, offset: 0 });
        self.repay(loan);
        Ok(())
    }

    fn record(&mut self, register: Option<PReg>, is_emergency: bool, reason: &'static str) {
        let (Item::Instruction(inst) | Item::Move(_, inst)) =
            self.allocation.items(self.label)[self.index];
        self.scavenges.push(Scavenge { inst, register, is_emergency, reason });
    }

    fn borrow(&mut self, class: Class, reason: &'static str) -> Result<Loan, Stop> {
        let loan = self.scavenger.borrow(class, self.label, self.index);
        let loan = loan.ok_or(Stop::NothingToBorrow(class))?;
        self.record(Some(loan.register), loan.slot.is_some(), reason);
        if let Some(slot) = loan.slot {
            let (at, bytes) = (self.layout.emergency(class, slot), self.plan.bytes(class));
            self.push(Action::Store { from: loan.register, at, bytes }, Role::EmergencySave, None);
        }
        Ok(loan)
    }

    fn repay(&mut self, loan: Loan) {
        if let Some(slot) = loan.slot {
            let class = loan.register.class();
            let (at, bytes) = (self.layout.emergency(class, slot), self.plan.bytes(class));
            self.push(Action::Load { to: loan.register, at, bytes }, Role::EmergencyRestore, None);
        }
        self.scavenger.repay(loan);
    }

    fn carry(&mut self, it: Move) -> Result<(), Stop> {
        let info = self.plan.body.vregs[it.value];
        if it.to == Location::Parked {
            self.parking = Some(self.find_parking(info.class));
        }
        let from = self.end(it.from, info.class, Role::Reload, Role::EmergencyRestore);
        let to = self.end(it.to, info.class, Role::Spill, Role::EmergencySave);
        let first = self.steps.len();
        match (from, to) {
            (_, End::Register(register)) => self.fetch(register, from, info.bytes)?,
            (End::Register(register), _) => self.store(register, to, info.bytes)?,
            _ => {
                let loan =
                    self.borrow(info.class, "a value goes to memory, and is in no register")?;
                self.fetch(loan.register, from, info.bytes)?;
                self.store(loan.register, to, info.bytes)?;
                self.repay(loan);
            }
        }
        let own = |step: &&mut Step| match step.role {
            Role::EmergencySave => it.to == Location::Parked,
            Role::EmergencyRestore => it.from == Location::Parked,
            role => role != Role::FarAddress,
        };
        self.steps[first..].iter_mut().filter(own).for_each(|step| step.value = Some(it.value));
        match self.parking.take_if(|_| it.from == Location::Parked) {
            Some(Parking::Register(loan)) => self.scavenger.repay(loan),
            Some(Parking::Slot(_)) => self.scavenger.return_slot(info.class),
            None => {}
        }
        Ok(())
    }

    fn find_parking(&mut self, class: Class) -> Parking {
        let cycle = &self.allocation.items(self.label)[self.index..];
        let closes = |item: &Item| matches!(item, Item::Move(it, _) if it.from == Location::Parked);
        let length = cycle.iter().position(closes).map_or(cycle.len(), |last| last + 1);
        // A cycle through memory may need two more registers at once, so it may hold on to none.
        let is_plain = cycle[..length]
            .iter()
            .all(|item| !matches!(item, Item::Move(it, _) if matches!(it.from, Location::Slot(_))));
        let items = self.index..self.index + length;
        let loan = is_plain.then(|| self.scavenger.borrow_free(class, self.label, items)).flatten();
        self.record(loan.map(|it| it.register), loan.is_none(), "moves form a cycle");
        match loan {
            Some(loan) => Parking::Register(loan),
            None => Parking::Slot(self.scavenger.take_slot(class)),
        }
    }

    fn end(&self, location: Location, class: Class, spill: Role, emergency: Role) -> End {
        match (location, self.parking) {
            (Location::Register(register), _) => End::Register(register),
            (Location::Slot(slot), _) => End::Memory(self.layout.spill(slot), spill),
            (Location::Recomputed(inst), _) => End::Recomputed(inst),
            (Location::Parked, Some(Parking::Register(loan))) => End::Register(loan.register),
            (Location::Parked, Some(Parking::Slot(slot))) => {
                End::Memory(self.layout.emergency(class, slot), emergency)
            }
            (Location::Parked, None) => unreachable!("a value is parked before it is fetched"),
        }
    }

    fn fetch(&mut self, to: PReg, source: End, bytes: u32) -> Result<(), Stop> {
        match source {
            End::Register(from) => self.push(Action::Copy { to, from, bytes }, Role::Move, None),
            End::Memory(at, role) => {
                self.fill(to, at, &self.plan.rules.spill_reach, |this, at| {
                    this.push(Action::Load { to, at, bytes }, role, None);
                })?
            }
            End::Recomputed(inst) => self.instruction(inst, &[to], Role::Rematerialize)?,
        }
        Ok(())
    }

    /// Like [`within`](Self::within), for an access whose only effect is to write `to`.
    fn fill(
        &mut self,
        to: PReg,
        mut at: FrameAddress,
        reach: &Reach,
        access: impl FnOnce(&mut Self, FrameAddress),
    ) -> Result<(), Stop> {
        let is_base =
            to.class() == self.plan.address_class() && to != self.plan.rules.stack_pointer;
        if is_base && !reach.contains(&at.offset) {
            self.push(Action::Address { to, at }, Role::FarAddress, None);
            at = FrameAddress { base: to, offset: 0 };
        }
        self.within(at, reach, access)
    }

    fn store(&mut self, from: PReg, destination: End, bytes: u32) -> Result<(), Stop> {
        let End::Memory(at, role) = destination else {
            unreachable!("a move ends in a register or in memory")
        };
        self.within(at, &self.plan.rules.spill_reach, |this, at| {
            this.push(Action::Store { from, at, bytes }, role, None);
        })
    }
}
