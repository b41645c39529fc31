//! Turns allocated steps into Nyuzi instructions.

use trilane_ir::{Symbol, Value};
use trilane_isa::nyuzi::{ImmediateField, Instruction, Opcode, Operand, Properties, Scalar};
use trilane_isa::object::RelocationKind;

use super::Nyuzi;
use super::inline::Statement;
use super::listing::{Listing, Reference};
use super::op::{Offset, Op};
use super::registers::{as_register, as_scalar};

use crate::emit::{Emission, FunctionCode, Referent, Tails};
use crate::machine::{Action, FrameAddress, Kind, Label, PReg, Role, Step};
use crate::refusal::Refusal;
use crate::schedule::Effect;

pub(super) fn emit(emission: &Emission<'_, Nyuzi>) -> Result<FunctionCode, Refusal> {
    let reaches = |field: ImmediateField, listing: &Listing| field.fits(listing.size() as i64);
    let mut listing = list(emission, false);
    if !reaches(ImmediateField::CONDITIONAL_BRANCH, &listing) {
        listing = list(emission, true);
    }
    if !reaches(ImmediateField::BRANCH, &listing) {
        let origin = emission.module.globals[emission.symbol].origin;
        return Err(Refusal::new(origin, "its code exceeds the 64 MiB that a branch can cross"));
    }
    let mut code = emission.start_code();
    listing.encode(emission, &mut code);
    Ok(code)
}

fn list(emission: &Emission<'_, Nyuzi>, far: bool) -> Listing {
    let blocks = emission.layout.blocks();
    let (out, tails) = (Listing::new(&emission.target.machine), Tails::new(emission));
    let mut emitter = Emitter { emission, out, block: blocks[0], next: None, is_copy: false, far };
    for (index, &block) in blocks.iter().enumerate() {
        emitter.out.bind(block);
        let run: Vec<_> = [block].into_iter().chain(tails.after(block)).collect();
        for (place, &member) in run.iter().enumerate() {
            emitter.next = run.get(place + 1).or(blocks.get(index + 1)).copied();
            (emitter.block, emitter.is_copy) = (member, place > 0);
            for step in &emission.code.blocks[member] {
                emitter.out.begin(step);
                emitter.act(step);
            }
        }
    }
    if emission.optimize {
        emitter.out.improve(emission.target);
    }
    emitter.out
}

struct Emitter<'a> {
    emission: &'a Emission<'a, Nyuzi>,
    out: Listing,
    block: Label,
    /// The block whose code comes next, and whether this one's stands elsewhere too.
    next: Option<Label>,
    is_copy: bool,
    /// Whether the function is too long for conditional branches to reach across it.
    far: bool,
}

fn scalars<const N: usize>(registers: &[PReg]) -> [Scalar; N] {
    std::array::from_fn(|index| as_scalar(registers[index]))
}

fn part_of(symbol: Symbol, kind: RelocationKind) -> Reference {
    Reference::Relocated(kind, Referent::Symbol(symbol), 0)
}

impl Emitter<'_> {
    fn act(&mut self, step: &Step) {
        use Opcode::*;
        let (body, frame) = (self.emission.body, &self.emission.code.frame);
        self.out.effect = self.effect(step);
        match step.action {
            Action::Copy { to, from, .. } => self.out.copy(as_register(to), as_register(from)),
            Action::Load { to, at, bytes } => {
                self.transfer([LoadU16, Load32, LoadV], to, at, bytes)
            }
            Action::Store { from, at, bytes } => {
                self.transfer([Store16, Store32, StoreV], from, at, bytes);
            }
            Action::Address { to, at } => {
                let to = as_scalar(to);
                self.out.with_constant(AddI, to, as_scalar(at.base), at.offset, to);
            }
            Action::Instruction { inst, ref registers, address } => {
                match body.instructions[inst].kind {
                    Kind::Entry => self.out.prologue(frame),
                    Kind::Return => {
                        self.out.epilogue(frame);
                        self.out.push(Instruction::RET);
                    }
                    Kind::Jump => self.jump(body.blocks[self.block].successors[0]),
                    Kind::Target(op) => {
                        self.operate(self.emission.ops[op as usize], registers, address)
                    }
                    kind => unreachable!("frame layout turns {kind:?} into an action of its own"),
                }
            }
        }
    }

    /// What keeps the lines of `step` in their place; none if it touches only the allocator's memory.
    fn effect(&self, step: &Step) -> Option<Effect> {
        let Emission { target, body, ops, module, function, .. } = self.emission;
        let instruction = &body.instructions[step.inst?];
        match (&step.action, step.role, instruction.kind) {
            (_, _, Kind::Target(op))
                if matches!(ops[op as usize], Op::MoveIf { .. })
                    && matches!(step.action, Action::Instruction { .. }) =>
            {
                Some(Effect::Barrier)
            }
            (Action::Instruction { .. }, _, Kind::Target(_))
            | (_, Role::Selected(_), Kind::FrameLoad(_) | Kind::FrameStore(_)) => {
                Some(match target.usage(instruction, ops, module, function).effect {
                    Effect::Load(extent) if self.is_copy => Effect::Load(extent.repeated()),
                    Effect::Store(extent) if self.is_copy => Effect::Store(extent.repeated()),
                    effect => effect,
                })
            }
            _ => None,
        }
    }

    fn transfer(
        &mut self,
        [mask, word, vector]: [Opcode; 3],
        data: PReg,
        at: FrameAddress,
        bytes: u32,
    ) {
        let opcode = match bytes {
            2 => mask,
            4 => word,
            _ => vector,
        };
        let (data, base) = (as_register(data), as_scalar(at.base));
        match self.out.effect {
            Some(_) => self.out.push(Instruction::memory(opcode, data, base, at.offset)),
            None => self.out.push_private(opcode, data, base, at.offset),
        }
    }

    fn operate(&mut self, op: Op, registers: &[PReg], address: Option<FrameAddress>) {
        let register = |index: usize| as_register(registers[index]);
        let under = |masked: bool, instruction: Instruction| match masked {
            true => instruction.masked(as_scalar(registers[1])),
            false => instruction,
        };
        match op {
            Op::Compute { opcode, masked, immediate } => {
                let first = 1 + usize::from(masked);
                let source =
                    |index| immediate.map_or_else(|| register(index).into(), Operand::from);
                let instruction = match opcode.is(Properties::UNARY | Properties::PRIVILEGED) {
                    true => Instruction::unary(opcode, register(0), source(first)),
                    false if matches!(opcode, Opcode::Extension(it) if it.sources() == 4) => {
                        Instruction {
                            extra: Some(register(1)),
                            ..Instruction::binary(opcode, register(0), register(2), register(3))
                        }
                    }
                    false => {
                        Instruction::binary(opcode, register(0), register(first), source(first + 1))
                    }
                };
                self.out.push(under(masked, instruction));
            }
            Op::Access { opcode, masked, offset, .. } => {
                let (pointer, offset) = match address {
                    Some(at) => (as_register(at.base), Offset::Bytes(at.offset)),
                    None => (register(1 + usize::from(masked)), offset),
                };
                let access =
                    |bytes| under(masked, Instruction::memory(opcode, register(0), pointer, bytes));
                match offset {
                    Offset::Bytes(bytes) => self.out.push(access(bytes)),
                    Offset::Low(symbol) => self
                        .out
                        .push_referring(access(0), part_of(symbol, RelocationKind::NyuziLow13)),
                }
            }
            Op::High(symbol) => {
                let instruction = Instruction::unary(Opcode::MoveHi, register(0), 0);
                self.out.push_referring(instruction, part_of(symbol, RelocationKind::NyuziHigh19));
            }
            Op::Bare(opcode) => self.out.push(Instruction::bare(opcode)),
            Op::Constant(value) => self.out.constant(register(0), value),
            Op::Address(referent, addend) => {
                let to = register(0);
                let high = Reference::Relocated(RelocationKind::NyuziHigh19, referent, addend);
                let low = Reference::Relocated(RelocationKind::NyuziLow13, referent, addend);
                self.out.push_referring(Instruction::unary(Opcode::MoveHi, to, 0), high);
                self.out.push_referring(Instruction::binary(Opcode::Or, to, to, 0), low);
            }
            Op::MoveIf { zero, immediate } => {
                let skip = if zero { Opcode::Bnz } else { Opcode::Bz };
                self.out.push(Instruction::branch_if(skip, as_scalar(registers[1]), 8));
                match immediate {
                    Some(value) => self.out.copy(register(0), value),
                    None => self.out.copy(register(0), register(2)),
                }
            }
            Op::Atomic(opcode) => self.atomic(opcode, scalars(registers)),
            Op::CompareExchange => self.compare_exchange(scalars(registers)),
            Op::Allocate { align } => {
                self.out.allocate(&self.emission.code.frame, scalars(registers), align);
            }
            Op::ReadStackPointer => self.out.copy(register(0), Scalar::SP),
            Op::WriteStackPointer => self.out.copy(Scalar::SP, register(0)),
            Op::Call(callee) => self.go([Opcode::Call, Opcode::CallRegister], callee, registers),
            Op::TailCall(callee) => {
                self.out.epilogue(&self.emission.code.frame);
                self.go([Opcode::B, Opcode::BRegister], callee, registers);
            }
            Op::Assembly(call) => self.paste(call, registers),
            Op::JumpToRegister => self.through(Opcode::BRegister, registers[0]),
            Op::Branch { nonzero, zero } => self.branch(as_scalar(registers[0]), nonzero, zero),
        }
    }

    fn paste(&mut self, call: Value, registers: &[PReg]) {
        let Emission { module, function, .. } = self.emission;
        let statement = Statement::of(module, function, call).and_then(Result::ok);
        let statement = statement.expect("selection has accepted the statement");
        self.out.paste(function[call].origin, statement.text(self.emission, registers));
    }

    /// Branches to `callee`, or else through the first register.
    fn go(&mut self, [direct, indirect]: [Opcode; 2], callee: Option<Symbol>, registers: &[PReg]) {
        let Some(callee) = callee else { return self.through(indirect, registers[0]) };
        let reference = part_of(callee, RelocationKind::NyuziBranch25);
        self.out.push_referring(Instruction::with_immediate(direct, 0), reference);
    }

    fn through(&mut self, opcode: Opcode, address: PReg) {
        self.out.push(Instruction::with_register(opcode, as_scalar(address)));
    }

    fn atomic(&mut self, opcode: Opcode, [old, new, pointer, operand]: [Scalar; 4]) {
        self.out.push(Instruction::memory(Opcode::LoadSync, old, pointer, 0));
        match opcode {
            Opcode::Move => self.out.copy(new, operand),
            _ => self.out.binary(opcode, new, old, operand),
        }
        self.out.push(Instruction::memory(Opcode::StoreSync, new, pointer, 0));
        self.out.push(Instruction::branch_if(Opcode::Bz, new, -12));
    }

    fn compare_exchange(&mut self, [old, scratch, pointer, expected, replacement]: [Scalar; 5]) {
        self.out.push(Instruction::memory(Opcode::LoadSync, old, pointer, 0));
        self.out.binary(Opcode::Xor, scratch, old, expected);
        self.out.push(Instruction::branch_if(Opcode::Bnz, scratch, 16));
        self.out.copy(scratch, replacement);
        self.out.push(Instruction::memory(Opcode::StoreSync, scratch, pointer, 0));
        self.out.push(Instruction::branch_if(Opcode::Bz, scratch, -20));
    }

    fn is_next(&self, label: Label) -> bool {
        self.next == Some(self.emission.layout.destination(label))
    }

    fn jump(&mut self, to: Label) {
        if !self.is_next(to) {
            self.always(to);
        }
    }

    fn always(&mut self, to: Label) {
        self.out.push_referring(Instruction::with_immediate(Opcode::B, 0), Reference::Label(to));
    }

    fn branch(&mut self, condition: Scalar, nonzero: Label, zero: Label) {
        let layout = &self.emission.layout;
        let depth = |label| self.emission.body.blocks[layout.destination(label)].loop_depth;
        // The second of two branches costs more, so it takes the way out of a loop.
        let tests_zero =
            self.is_next(nonzero) || !self.is_next(zero) && depth(zero) > depth(nonzero);
        let (opcode, opposite, taken, other) = match tests_zero {
            true => (Opcode::Bz, Opcode::Bnz, zero, nonzero),
            false => (Opcode::Bnz, Opcode::Bz, nonzero, zero),
        };
        if self.far {
            self.out.push(Instruction::branch_if(opposite, condition, 8));
            self.always(taken);
        } else {
            let branch = Instruction::branch_if(opcode, condition, 0);
            self.out.push_referring(branch, Reference::Label(taken));
        }
        self.jump(other);
    }
}
