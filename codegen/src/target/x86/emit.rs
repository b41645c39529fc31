//! Turns an allocated function's steps into instructions.

use trilane_ir::Symbol;
use trilane_isa::dwarf::FrameRule;
use trilane_isa::x86::Mnemonic::*;
use trilane_isa::x86::Size::*;
use trilane_isa::x86::{
    Base, Condition, Gpr, Index, Instruction, Memory, Mnemonic, Operand, Size, Target, Vector,
};

use super::abi::CAUGHT;
use super::flags::Flags;
use super::op::{Arg, Ending, Line, Op, Place, Start};
use super::registers::{GENERAL, gpr, operand};
use super::writer::{POOL, Writer, symbol_id};
use super::{X86, frame};
use crate::emit::{Emission, FunctionCode, Tails};
use crate::machine::{
    Action, Class, FrameAddress, Inst, Kind, Label, PReg, RegisterSet, Role, Timing,
};
use crate::refusal::Refusal;

const LOOP_ALIGNMENT: usize = 16;

pub(super) fn function(emission: &Emission<'_, X86>) -> Result<FunctionCode, Refusal> {
    let uses_wide_vectors = emission.body.vregs.values().any(|info| info.bytes == 32)
        || emission.ops.iter().flat_map(|op| &op.lines).any(|line| line.size == Ymm);
    let mut emitter = Emitter {
        emission,
        out: Writer::new(emission),
        uses_wide_vectors,
        flags: Flags::default(),
        next: None,
        pads: Vec::new(),
        saved: RegisterSet::default(),
        last: Label::from_u32(0),
    };
    let (tails, mut depth) = (Tails::new(emission), 0);
    for &label in emission.layout.blocks() {
        let block = &emission.body.blocks[label];
        if block.loop_depth > std::mem::replace(&mut depth, block.loop_depth) {
            emitter.out.align(LOOP_ALIGNMENT);
        }
        emitter.out.bind(emitter.out.block(label));
        emitter.last = label;
        let mut run = std::iter::once(label).chain(tails.after(label)).peekable();
        while let Some(label) = run.next() {
            (emitter.next, emitter.flags) = (run.peek().copied(), Flags::default());
            emitter.describe_saves(emission.code.saved[label]);
            for step in &emission.code.blocks[label] {
                emitter.out.mark(step);
                emitter.action(label, &step.action);
                if let Some(register) = step.saved_register() {
                    let mut saved = emitter.saved;
                    if step.role == Role::Save {
                        saved.insert(register)
                    } else {
                        saved.remove(register)
                    }
                    emitter.describe_saves(saved);
                }
            }
        }
    }
    for ([pad, resume], saved) in std::mem::take(&mut emitter.pads) {
        emitter.out.bind(pad);
        emitter.describe_saves(saved);
        emitter.out.put(Mov.of(Qword).with(CAUGHT[0]).with(Gpr::RAX));
        emitter.out.put(Mov.of(Dword).with(CAUGHT[1]).with(Gpr::RDX));
        emitter.out.put(Jmp.of(Qword).with(resume));
    }
    let origin = emission.module.globals[emission.symbol].origin;
    emitter.out.finish().map_err(|error| Refusal::new(origin, error.to_string()))
}

/// The instruction that moves exactly `bytes` between a register of this class and memory.
pub(super) fn memory_move(class: Class, bytes: u32) -> (Mnemonic, Size) {
    match (class, bytes) {
        (GENERAL, _) => (Mov, Size::holding(bytes)),
        (_, 4) => (Vmovss, Xmm),
        (_, 8) => (Vmovsd, Xmm),
        _ => (Vmovups, Size::holding(bytes)),
    }
}

struct Emitter<'a> {
    emission: &'a Emission<'a, X86>,
    out: Writer<'a>,
    uses_wide_vectors: bool,
    flags: Flags,
    /// The last block that got its label; the code since may be copies of others.
    last: Label,
    /// The block whose copy follows the current one.
    next: Option<Label>,
    /// For each call that may unwind, where an exception lands and where it goes on.
    pads: Vec<([trilane_isa::x86::Label; 2], RegisterSet)>,
    /// The shrink-wrapped registers that an unwinder would look for in the frame.
    saved: RegisterSet,
}

/// Where the operands of one machine instruction ended up.
#[derive(Clone, Copy)]
struct Assignment<'a> {
    registers: &'a [PReg],
    frame: Option<FrameAddress>,
}

impl<'a> Emitter<'a> {
    fn action(&mut self, block: Label, action: &Action) {
        let transfer = |register: PReg, bytes| {
            let (mnemonic, size) = memory_move(register.class(), bytes);
            mnemonic.of(size)
        };
        let instruction = match *action {
            Action::Instruction { inst, ref registers, address } => {
                return self.instruction(block, inst, Assignment { registers, frame: address });
            }
            Action::Copy { to, from, bytes } => match to.class() {
                GENERAL => Mov.of(Size::holding(bytes.max(4))),
                _ => Vmovaps.of(Size::holding(bytes.max(16))),
            }
            .with(operand(to))
            .with(operand(from)),
            Action::Load { to, at, bytes } => transfer(to, bytes).with(operand(to)).with(slot(at)),
            Action::Store { from, at, bytes } => {
                transfer(from, bytes).with(slot(at)).with(operand(from))
            }
            Action::Address { to, at } => Lea.of(Qword).with(gpr(to)).with(slot(at)),
        };
        self.put(instruction);
    }

    fn describe_saves(&mut self, saved: RegisterSet) {
        for &(register, depth) in &self.emission.code.frame.wrapped {
            match (self.saved.contains(register), saved.contains(register)) {
                (false, true) => self.out.frame_rule(FrameRule::Saved(gpr(register), depth)),
                (true, false) => self.out.frame_rule(FrameRule::Kept(gpr(register))),
                _ => {}
            }
        }
        self.saved = saved;
    }

    fn put(&mut self, instruction: Instruction) {
        if self.emission.optimize {
            self.flags.update(&instruction);
        }
        self.out.put(instruction);
    }

    fn instruction(&mut self, block: Label, inst: Inst, assignment: Assignment) {
        let &Emission { body, code, ops, .. } = self.emission;
        match body.instructions[inst].kind {
            Kind::Entry => frame::prologue(&mut self.out, &code.frame),
            Kind::Jump => self.jump(body.blocks[block].successors[0]),
            Kind::Return => {
                self.clear_upper_halves(inst);
                frame::epilogue(&mut self.out, &code.frame, Ret.of(Qword));
            }
            Kind::Target(index) => self.operation(inst, &ops[index as usize], assignment),
            kind => unreachable!("frame layout turns {kind:?} into an action of its own"),
        }
    }

    fn operation(&mut self, inst: Inst, op: &'a Op, assignment: Assignment) {
        if let Ending::Repeat(condition) = op.ending {
            self.flags = Flags::default();
            let again = self.out.here();
            op.lines.iter().for_each(|line| self.out.put(assignment.instruction(line)));
            return self.out.put(J.of(Qword).with(condition).with(again));
        }
        for line in &op.lines {
            let instruction = assignment.instruction(line);
            match line.mnemonic {
                Cmp | Test if self.flags.repeats(&instruction, op.condition()) => {}
                // Alone in its operation, an instruction may change the flags.
                Lea if op.lines.len() == 1 => {
                    self.put(as_addition(&instruction).unwrap_or(instruction))
                }
                _ => self.put(instruction),
            }
        }
        if !matches!(op.ending, Ending::Continue) {
            self.flags = Flags::default();
        }
        let register = |index: usize| gpr(assignment.registers[index]);
        match op.ending {
            Ending::Continue | Ending::Repeat(_) => {}
            Ending::Branch(condition, targets) => self.branch(condition, targets),
            Ending::Call(callee) => {
                let callee = self.callee(inst, callee, assignment);
                self.out.put(Call.of(Qword).with(callee));
            }
            Ending::TailCall(callee) => {
                let callee = self.callee(inst, callee, assignment);
                frame::epilogue(
                    &mut self.out,
                    &self.emission.code.frame,
                    Jmp.of(Qword).with(callee),
                );
            }
            Ending::Invoke(callee, ref landing) => {
                let (callee, before) = (self.callee(inst, callee, assignment), self.out.here());
                self.out.put(Call.of(Qword).with(callee));
                let (after, pad) = (self.out.here(), self.out.new_label());
                self.out.put(Xor.of(Dword).with(CAUGHT[0]).with(CAUGHT[0]));
                self.out.sites.push(([before, after, pad], landing));
                self.pads.push(([pad, self.out.here()], self.saved));
            }
            // Linkers know this sequence by its bytes, and make it cheaper where they can.
            Ending::ThreadLocal(variable, getter) => {
                self.clear_upper_halves(inst);
                self.out.put_verbatim((&[0x66], ".byte 0x66"));
                self.out.put(
                    Lea.of(Qword)
                        .with(Gpr::RDI)
                        .with(Memory::relative(Target::TlsGd(symbol_id(variable)), 0)),
                );
                self.out.put_verbatim((&[0x66, 0x66, 0x48], ".byte 0x66, 0x66, 0x48"));
                self.out.put(Call.of(Qword).with(Target::Plt(symbol_id(getter))));
            }
            Ending::Verbatim(routine) => {
                routine.iter().copied().flatten().for_each(|&it| self.out.put_verbatim(it))
            }
            Ending::Allocate(align) => {
                let frame = &self.emission.code.frame;
                frame::allocate(&mut self.out, frame, register(0), register(1), align);
            }
        }
    }

    /// Gets ready for a call, and gives where it goes.
    fn callee(&mut self, inst: Inst, callee: Option<Symbol>, assignment: Assignment) -> Operand {
        self.clear_upper_halves(inst);
        match callee {
            None => gpr(assignment.registers[0]).into(),
            Some(symbol) if self.emission.module.globals[symbol].linkage.is_local() => {
                Target::Symbol(symbol_id(symbol)).into()
            }
            Some(symbol) => Target::Plt(symbol_id(symbol)).into(),
        }
    }

    fn branch(&mut self, mut condition: Condition, [mut taken, mut other]: [Label; 2]) {
        // With no fall-through, the way back round a loop should take one branch, not two.
        let other_loops =
            self.emission.layout.destination(other) <= self.last && !self.falls_to(other);
        if self.falls_to(taken) || other_loops {
            (condition, taken, other) = (condition.negated(), other, taken);
        }
        self.out.put(J.of(Qword).with(condition).with(self.out.block(taken)));
        self.jump(other);
    }

    fn jump(&mut self, to: Label) {
        if !self.falls_to(to) {
            self.out.put(Jmp.of(Qword).with(self.out.block(to)));
        }
    }

    fn falls_to(&self, to: Label) -> bool {
        let layout = &self.emission.layout;
        self.next.map_or(layout.falls_through(self.last, to), |next| next == layout.destination(to))
    }

    /// SSE code elsewhere runs slowly while the upper halves of the vector registers are in use.
    /// At a call or return they hold nothing, unless it passes a wide vector.
    fn clear_upper_halves(&mut self, inst: Inst) {
        let body = self.emission.body;
        let mut operands = body.instructions[inst].operands.iter();
        if self.uses_wide_vectors
            && !operands.any(|it| it.timing == Timing::Use && body.vregs[it.vreg].bytes == 32)
        {
            self.out.put(Vzeroupper.of(Qword));
        }
    }
}

fn slot(address: FrameAddress) -> Memory {
    Memory::at(gpr(address.base), address.offset)
}

/// Rules add with `lea`, which frees the allocator's choice. In place, `add` has more ports.
fn as_addition(instruction: &Instruction) -> Option<Instruction> {
    let (Lea, &[Operand::Gpr(result), Operand::Memory(memory)]) =
        (instruction.mnemonic, instruction.operands())
    else {
        return None;
    };
    let Memory { base: Base::Register(base), index, scale: 1, displacement } = memory else {
        return None;
    };
    let add = Add.of(instruction.size).with(result);
    match (index, displacement) {
        (Index::None, _) if base == result => Some(add.with(i64::from(displacement))),
        (Index::Register(index), 0) if base == result => Some(add.with(index)),
        (Index::Register(index), 0) if index == result => Some(add.with(base)),
        _ => None,
    }
}

impl Assignment<'_> {
    fn instruction(self, line: &Line<u8>) -> Instruction {
        let mut instruction = line.mnemonic.of(line.size);
        instruction.lock = line.lock;
        for arg in &line.args {
            match *arg {
                Arg::Register(index) => instruction.push(operand(self.register(index))),
                Arg::StackPointer => instruction.push(Gpr::RSP),
                Arg::Immediate(value) => instruction.push(value),
                Arg::Condition(condition) => instruction.push(condition),
                Arg::Memory(place) => instruction.push(self.memory(place)),
            }
        }
        instruction
    }

    fn register(self, index: u8) -> PReg {
        self.registers[usize::from(index)]
    }

    fn memory(self, Place { start, index, offset }: Place<u8>) -> Memory {
        let memory = match start {
            Start::Register(base) => Memory::at(gpr(self.register(base)), offset),
            Start::StackPointer => Memory::at(Gpr::RSP, offset),
            Start::Frame(_) => slot(self.frame.expect("the instruction has a frame operand")),
            Start::Symbol(symbol) => Memory::relative(Target::Symbol(symbol_id(symbol)), offset),
            Start::Got(symbol) => Memory::relative(Target::Got(symbol_id(symbol)), offset),
            Start::Pool => Memory::relative(Target::Symbol(POOL), offset),
        };
        match index.map(|(index, scale)| (self.register(index), scale)) {
            None => memory,
            Some((index, scale)) if index.class() == GENERAL => memory.indexed(gpr(index), scale),
            Some((lanes, scale)) => {
                Memory { index: Index::Lanes(Vector::new(lanes.index() as u8)), scale, ..memory }
            }
        }
    }
}
