//! Reduces each step to what it reads and writes, and checks all that can be seen from one step.

use std::fmt;

use cranelift_entity::PrimaryMap;

use super::Violation;
use super::geometry::{Address, Geometry};
use crate::machine::{
    Action, Body, Code, Constraint, FrameAddress, FrameRules, Inst, Instruction, Kind, Label,
    MachineBlock, PReg, Reach, RegisterFile, RegisterSet, Role, Step, Timing, VReg,
};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Place {
    Register(PReg),
    /// From the stack pointer as the prologue leaves it.
    Memory(i64),
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Place::Register(register) => write!(f, "{register:?}"),
            Place::Memory(offset) => write!(f, "frame offset {offset}"),
        }
    }
}

pub(super) enum Effect {
    Read(PReg, VReg, Inst),
    Define(PReg, VReg),
    /// Leaves what the text says in the register.
    Destroy(PReg, &'static str),
    Transfer {
        to: Place,
        from: Place,
        bytes: u32,
    },
}

/// The effects of each block, in order.
pub(super) fn effects(
    body: &Body,
    file: &RegisterFile,
    rules: &FrameRules,
    code: &Code,
) -> Result<PrimaryMap<Label, Vec<Effect>>, Violation> {
    if code.blocks.len() != body.blocks.len() {
        return Err(Violation::BadFrame("belongs to code with other blocks than the body's"));
    }
    if !code.saved[Label::from_u32(0)].is_empty() {
        return Err(Violation::BadFrame("takes a register for saved before anything has run"));
    }
    let geometry = Geometry::new(body, file, rules, &code.frame)?;
    let mut all = PrimaryMap::with_capacity(body.blocks.len());
    for (block, steps) in &code.blocks {
        let pending = body.blocks[block].instructions.clone();
        let (effects, addresses) = (Vec::with_capacity(steps.len() * 3), Vec::new());
        let (geometry, saved) = (&geometry, code.saved[block]);
        let mut reader = Reader { body, file, rules, geometry, pending, saved, addresses, effects };
        let bad = |step, problem| Violation::BadStep { block, step, problem };
        for (index, step) in steps.iter().enumerate() {
            reader.step(step).map_err(|problem| bad(index, problem))?;
        }
        if !reader.pending.is_empty() {
            return Err(bad(steps.len(), "is missing".to_owned()));
        }
        let MachineBlock { successors, is_dead_end, .. } = &body.blocks[block];
        if successors.iter().any(|&next| code.saved[next] != reader.saved)
            || successors.is_empty() && !is_dead_end && !reader.saved.is_empty()
        {
            return Err(bad(steps.len() - 1, "leaves with the wrong registers saved".to_owned()));
        }
        all.push(reader.effects);
    }
    Ok(all)
}

type Verdict<T = ()> = Result<T, String>;

fn require(holds: bool, problem: fmt::Arguments) -> Verdict {
    if holds { Ok(()) } else { Err(problem.to_string()) }
}

struct Reader<'a> {
    body: &'a Body,
    file: &'a RegisterFile,
    rules: &'a FrameRules,
    geometry: &'a Geometry<'a>,
    /// The block's instructions that have yet to come.
    pending: std::ops::Range<u32>,
    /// The shrink-wrapped registers whose slots hold the caller's values.
    saved: RegisterSet,
    /// The registers that hold a far address.
    addresses: Vec<(PReg, Address)>,
    effects: Vec<Effect>,
}

impl Reader<'_> {
    fn step(&mut self, step: &Step) -> Verdict {
        require(!self.pending.is_empty(), format_args!("follows the end of its block"))?;
        let is_entered = self.pending.start > 0 || step.inst == Some(Inst::from_u32(0));
        require(is_entered, format_args!("comes before the prologue"))?;
        if let Some(inst) = step.inst {
            return self.instruction(inst, step);
        } else if let Some(register) = step.saved_register() {
            return self.hand_over(register, &step.action);
        }
        let reach = &self.rules.spill_reach;
        let spill = |this: &Self, at, bytes| -> Verdict<Place> {
            let offset = this.geometry.spill_offset(this.address(at, Some(reach))?, bytes);
            offset.map(Place::Memory).ok_or_else(|| "spills outside the spill area".to_owned())
        };
        let (to, from, bytes) = match step.action {
            Action::Copy { to, from, bytes } => {
                require(to.class() == from.class(), format_args!("copies between classes"))?;
                (Place::Register(to), Place::Register(from), bytes)
            }
            Action::Load { to, at, bytes } => (Place::Register(to), spill(self, at, bytes)?, bytes),
            Action::Store { from, at, bytes } => {
                (spill(self, at, bytes)?, Place::Register(from), bytes)
            }
            Action::Address { to, at } => {
                let address = self.address(at, None)?;
                let is_fit = to != at.base && to.class() == at.base.class();
                require(is_fit, format_args!("cannot compute an address in {to:?}"))?;
                self.overwrite(to)?;
                self.effects.push(Effect::Destroy(to, "a frame address"));
                self.addresses.push((to, address));
                return Ok(());
            }
            Action::Instruction { .. } => return Err("names no instruction".to_owned()),
        };
        for place in [to, from] {
            let Place::Register(register) = place else { continue };
            let class = self.file.classes.get(usize::from(register.class().0));
            let fits = class.is_some_and(|class| bytes <= class.bytes);
            require(fits, format_args!("moves more than {register:?} holds"))?;
        }
        if let Place::Register(register) = to {
            self.overwrite(register)?;
        }
        self.effects.push(Effect::Transfer { to, from, bytes });
        Ok(())
    }

    /// A save or a restore of a shrink-wrapped register.
    fn hand_over(&mut self, register: PReg, action: &Action) -> Verdict {
        let (Action::Load { at, bytes, .. } | Action::Store { at, bytes, .. }) = *action else {
            return Ok(());
        };
        let slot = Some(self.address(at, Some(&self.rules.spill_reach))?);
        let is_whole = || bytes == self.file.classes[usize::from(register.class().0)].bytes;
        let is_own = slot == self.geometry.slot_of(register) && is_whole();
        require(is_own, format_args!("keeps {register:?} outside its slot"))?;
        if matches!(action, Action::Store { .. }) {
            require(!self.saved.contains(register), format_args!("saves {register:?} twice"))?;
            self.saved.insert(register);
        } else {
            self.overwrite(register)?;
            self.saved.remove(register);
            self.effects.push(Effect::Destroy(register, "the caller's value"));
        }
        Ok(())
    }

    fn address(&self, at: FrameAddress, reach: Option<&Reach>) -> Verdict<Address> {
        let is_near = reach.is_none_or(|reach| reach.contains(&at.offset));
        require(is_near, format_args!("has the offset {}, which is out of reach", at.offset))?;
        let far = self.addresses.iter().find(|&&(register, _)| register == at.base);
        let base = self.geometry.base(at.base).or(far.map(|&(_, address)| address));
        let base = base.ok_or_else(|| format!("takes {:?} for a frame address", at.base))?;
        Ok(base.plus(at.offset))
    }

    fn overwrite(&mut self, register: PReg) -> Verdict {
        self.addresses.retain(|&(holder, _)| holder != register);
        if register == self.rules.stack_pointer && self.body.moves_stack_pointer {
            return Ok(());
        }
        let is_pointer = self.geometry.base(register).is_some();
        require(!is_pointer, format_args!("overwrites {register:?}, which points to the frame"))?;
        let is_callers =
            self.file.callee_saved.contains(register) || self.rules.link_register == Some(register);
        let is_safe = !is_callers || self.geometry.saves(register) || self.saved.contains(register);
        require(is_safe, format_args!("overwrites {register:?}, which has not been saved"))
    }

    fn instruction(&mut self, inst: Inst, step: &Step) -> Verdict {
        let instruction = self.body.instructions.get(inst).ok_or("names an unknown instruction")?;
        if step.role == Role::Rematerialize {
            require(instruction.rematerializable, format_args!("repeats {inst}"))?;
        } else {
            let mut pending = self.pending.by_ref().map(Inst::from_u32);
            let next =
                pending.find(|&it| it == inst || !self.body.instructions[it].rematerializable);
            require(next == Some(inst), format_args!("has {inst} out of order"))?;
        }
        let (registers, at) = match (&step.action, instruction.kind) {
            (Action::Address { to, at }, Kind::FrameAddress) if *to != at.base => {
                (std::slice::from_ref(to), Some(*at))
            }
            (Action::Load { to: register, at, bytes }, Kind::FrameLoad(size))
            | (Action::Store { from: register, at, bytes }, Kind::FrameStore(size))
                if *bytes == size =>
            {
                (std::slice::from_ref(register), Some(*at))
            }
            (
                Action::Instruction { inst: named, registers, address },
                Kind::Entry | Kind::Jump | Kind::Return | Kind::Target(_),
            ) if *named == inst => (&registers[..], *address),
            _ => return Err(format!("does not do what {inst} does")),
        };
        let reach = instruction.frame.as_ref().filter(|_| instruction.kind != Kind::FrameAddress);
        let found = at.map(|at| self.address(at, reach.map(|it| &it.reach))).transpose()?;
        let expected = instruction.frame.as_ref().map(|it| self.geometry.operand(it));
        require(found == expected, format_args!("addresses {found:?}, not {expected:?}"))?;
        self.constraints(instruction, registers, at, step.role)?;

        let operands = || instruction.operands.iter().zip(registers.iter().copied());
        for (operand, register) in operands().filter(|(it, _)| it.timing == Timing::Use) {
            self.effects.push(Effect::Read(register, operand.vreg, inst));
        }
        if let Some(link) = self
            .rules
            .link_register
            .filter(|_| self.body.makes_calls && instruction.clobbers.is_some())
        {
            self.overwrite(link)?;
        }
        for register in instruction.clobbers.into_iter().flat_map(|set| set.iter()) {
            self.overwrite(register)?;
            self.effects.push(Effect::Destroy(register, "what a clobber left"));
        }
        for (operand, register) in operands().filter(|(it, _)| it.timing != Timing::Use) {
            // At the entry, a fixed definition names what a register already holds.
            if instruction.kind != Kind::Entry {
                self.overwrite(register)?;
            }
            self.effects.push(Effect::Define(register, operand.vreg));
        }
        Ok(())
    }

    fn constraints(
        &self,
        instruction: &Instruction,
        registers: &[PReg],
        at: Option<FrameAddress>,
        role: Role,
    ) -> Verdict {
        let operands = &instruction.operands;
        require(registers.len() == operands.len(), format_args!("has the wrong operand count"))?;
        for (index, (operand, &register)) in operands.iter().zip(registers).enumerate() {
            let class = self.body.vregs[operand.vreg].class;
            let allocatable = &self.file.classes[usize::from(class.0)].allocatable;
            let is_allowed = match operand.constraint {
                Constraint::Fixed(fixed) => register == fixed,
                Constraint::Tied(source) => register == registers[usize::from(source)],
                // A value may be recomputed straight into another instruction's fixed operand.
                Constraint::Register => {
                    role == Role::Rematerialize
                        || allocatable.as_ref().is_none_or(|it| it.contains(&register))
                }
            };
            let is_allowed = is_allowed && register.class() == class;
            require(is_allowed, format_args!("may not have {register:?} as operand {index}"))?;
            if operand.timing == Timing::Use {
                continue;
            }
            let is_early = operand.timing == Timing::EarlyDef;
            let collides = |other: usize| {
                let is_tie = operand.constraint == Constraint::Tied(other as u8);
                let overlaps = operands[other].timing != Timing::Use || is_early && !is_tie;
                other != index && registers[other] == register && overlaps
            };
            let is_clobbered = operand.constraint == Constraint::Register
                && instruction.clobbers.is_some_and(|set| set.contains(register));
            let is_base = is_early && at.is_some_and(|at| at.base == register);
            let is_shared = is_clobbered || is_base || (0..operands.len()).any(collides);
            require(!is_shared, format_args!("lets operand {index} share {register:?}"))?;
        }
        Ok(())
    }
}
