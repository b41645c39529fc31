//! The target's operations: short runs of instructions whose registers are not yet chosen.
//!
//! A rule writes [`Line`]s as it would write assembly, with a virtual register and its role in
//! each place. [`Selector::sequence`] collects those into the machine instruction's operands, and
//! leaves their indices in the lines for the emitter.

use smallvec::SmallVec;
use std::sync::Arc;
use trilane_ir::{Landing, Symbol, Type};
use trilane_isa::x86::{Condition, Gpr, Mnemonic, Size};

use super::X86;
use super::registers::{general, register_for, size_of};
use super::verbatim::Routine;
use crate::machine::{Area, FrameOperand, Instruction, Label, Operand, VReg};
use crate::select::Selector;

/// Some lines, and what follows them.
#[derive(Debug)]
pub(crate) struct Op {
    pub(super) lines: SmallVec<[Line<u8>; 1]>,
    pub(super) ending: Ending,
}

impl Op {
    /// The condition that its branch, `cmov` or `set` tests.
    pub(super) fn condition(&self) -> Option<Condition> {
        match (&self.ending, self.lines.last()?.args.first()) {
            (&Ending::Branch(condition, _), _) | (_, Some(&Arg::Condition(condition))) => {
                Some(condition)
            }
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub(super) enum Ending {
    Continue,
    /// Goes to the first block if the condition holds, else to the second.
    Branch(Condition, [Label; 2]),
    /// Runs the lines again while the condition holds.
    Repeat(Condition),
    /// Calls the symbol, or else the first operand.
    Call(Option<Symbol>),
    /// The same, and an exception lands just after it.
    Invoke(Option<Symbol>, Arc<Landing>),
    /// Has the function that comes second find the thread-local variable.
    ThreadLocal(Symbol, Symbol),
    /// Instructions whose registers are all fixed.
    Verbatim(Routine),
    /// Leaves the frame and jumps there.
    TailCall(Option<Symbol>),
    /// `[early result, bytes]`: takes memory with this alignment from the stack.
    Allocate(u32),
}

/// One instruction, whose registers are of type `R`.
#[derive(Clone, Debug)]
pub(super) struct Line<R = Register> {
    pub mnemonic: Mnemonic,
    pub size: Size,
    pub lock: bool,
    pub args: SmallVec<[Arg<R>; 4]>,
}

/// `asm!(mnemonic, size, operands..)` is a [`Line`]; a bare virtual register is read.
macro_rules! asm {
    ($mnemonic:expr, $size:expr $(, $arg:expr)* $(,)?) => {
        $crate::target::x86::op::Line::new($mnemonic, $size, &[$($arg.into()),*])
    };
}
pub(super) use asm;

impl Line {
    pub fn new(mnemonic: Mnemonic, size: Size, args: &[Arg]) -> Line {
        Line { mnemonic, size, lock: false, args: SmallVec::from_slice(args) }
    }

    pub fn locked(self) -> Line {
        Line { lock: true, ..self }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Arg<R = Register> {
    Register(R),
    StackPointer,
    Immediate(i64),
    Condition(Condition),
    Memory(Place<R>),
}

/// `start + index * scale + offset`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place<R = Register> {
    pub start: Start<R>,
    pub index: Option<(R, u8)>,
    pub offset: i32,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Start<R = Register> {
    Register(R),
    StackPointer,
    /// The lines of one operation may name only one place in the frame.
    Frame(Area),
    Symbol(Symbol),
    /// The slot that holds the symbol's address.
    Got(Symbol),
    Pool,
}

impl Place {
    pub fn new(start: Start, offset: i32) -> Place {
        Place { start, index: None, offset }
    }

    pub fn at(base: VReg, offset: i32) -> Place {
        Place::new(Start::Register(base.into()), offset)
    }

    pub fn indexed(self, index: impl Into<Register>, scale: u8) -> Place {
        Place { index: Some((index.into(), scale)), ..self }
    }
}

/// A virtual register and its role. Equal ones in one operation are one operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Register {
    operand: Operand,
    /// The value that a definition starts with, and destroys.
    from: Option<VReg>,
}

/// A result that is written after the last read.
pub(super) fn write(vreg: VReg) -> Register {
    Register { operand: Operand::write(vreg), from: None }
}

/// A result that may be written before the last read.
pub(super) fn write_early(vreg: VReg) -> Register {
    Register { operand: Operand::write_early(vreg), from: None }
}

impl Register {
    pub fn starting_as(self, from: VReg) -> Register {
        Register { from: Some(from), ..self }
    }

    pub fn fixed(self, register: Gpr) -> Register {
        Register { operand: self.operand.fixed(general(register)), ..self }
    }
}

/// A value that is read from this register.
pub(super) fn read_in(vreg: VReg, register: Gpr) -> Register {
    Register::from(vreg).fixed(register)
}

impl From<VReg> for Register {
    fn from(vreg: VReg) -> Register {
        Register { operand: Operand::read(vreg), from: None }
    }
}

macro_rules! args_from {
    ($($type:ty => $wrap:expr;)*) => {$(
        impl From<$type> for Arg {
            fn from(value: $type) -> Arg {
                $wrap(value)
            }
        }
    )*};
}

args_from! {
    Register => Arg::Register;
    VReg => |vreg| Arg::Register(Register::from(vreg));
    i64 => Arg::Immediate;
    Condition => Arg::Condition;
    Place => Arg::Memory;
}

/// The operands of a machine instruction, as they are found.
#[derive(Default)]
struct Operands {
    list: SmallVec<[Operand; 8]>,
    known: SmallVec<[(Register, u8); 8]>,
    frame: Option<FrameOperand>,
}

impl Operands {
    fn index(&mut self, register: Register) -> u8 {
        if let Some(&(_, index)) = self.known.iter().find(|(known, _)| *known == register) {
            return index;
        }
        let mut operand = register.operand;
        if let Some(from) = register.from {
            operand = operand.tied(self.list.len() as u8);
            self.list.push(Operand::read(from));
        }
        let index = self.list.len() as u8;
        self.list.push(operand);
        self.known.push((register, index));
        index
    }

    fn number(&mut self, arg: Arg) -> Arg<u8> {
        match arg {
            Arg::Register(register) => Arg::Register(self.index(register)),
            Arg::StackPointer => Arg::StackPointer,
            Arg::Immediate(value) => Arg::Immediate(value),
            Arg::Condition(condition) => Arg::Condition(condition),
            Arg::Memory(Place { start, index, offset }) => {
                let start = match start {
                    Start::Register(register) => Start::Register(self.index(register)),
                    Start::Frame(area) => {
                        let reach = i32::MIN..=i32::MAX;
                        self.frame = Some(FrameOperand { area, offset, reach });
                        Start::Frame(area)
                    }
                    Start::StackPointer => Start::StackPointer,
                    Start::Symbol(symbol) => Start::Symbol(symbol),
                    Start::Got(symbol) => Start::Got(symbol),
                    Start::Pool => Start::Pool,
                };
                let index = index.map(|(register, scale)| (self.index(register), scale));
                Arg::Memory(Place { start, index, offset })
            }
        }
    }
}

impl Selector<'_, X86> {
    /// Emits `lines` as one machine instruction, which also has the `unnamed` operands, first.
    pub(super) fn sequence(
        &mut self,
        lines: impl AsRef<[Line]>,
        unnamed: &[Register],
        ending: Ending,
    ) -> &mut Instruction {
        let mut operands = Operands::default();
        for &register in unnamed {
            operands.index(register);
        }
        let mut op = Op { lines: SmallVec::new(), ending };
        for &Line { mnemonic, size, lock, ref args } in lines.as_ref() {
            let mut numbered = [Arg::StackPointer; 4];
            for (numbered, arg) in numbered.iter_mut().zip(args) {
                *numbered = operands.number(*arg);
            }
            op.lines.push(Line {
                mnemonic,
                size,
                lock,
                args: SmallVec::from_buf_and_len(numbered, args.len()),
            });
        }
        let instruction = self.emit(op, &operands.list);
        instruction.frame = operands.frame;
        instruction
    }

    /// The same, for lines that say it all.
    pub(super) fn lines(&mut self, lines: impl AsRef<[Line]>) -> &mut Instruction {
        self.sequence(lines, &[], Ending::Continue)
    }

    /// Emits `mnemonic result, args..`, and returns the result, of type `ty`.
    pub(super) fn sized(&mut self, ty: Type, mnemonic: Mnemonic, size: Size, args: &[Arg]) -> VReg {
        let result = self.temporary(ty);
        let mut line = asm!(mnemonic, size, write(result));
        line.args.extend_from_slice(args);
        self.lines([line]);
        result
    }

    /// Emits `mnemonic result, args..`, where the result starts as `from`.
    pub(super) fn update(
        &mut self,
        ty: Type,
        mnemonic: Mnemonic,
        from: VReg,
        args: &[Arg],
    ) -> VReg {
        let result = self.temporary(ty);
        let mut line = asm!(mnemonic, size_of(ty), write(result).starting_as(from));
        line.args.extend_from_slice(args);
        self.lines([line]);
        result
    }

    /// The same bits as a value of type `ty`, which lives in the same class.
    pub(super) fn reinterpret(&mut self, register: VReg, ty: Type) -> VReg {
        if self.body.vregs[register] == register_for(ty) {
            return register;
        }
        let result = self.temporary(ty);
        self.sequence([], &[write(result).starting_as(register)], Ending::Continue);
        result
    }
}

/// `compute!(selector, ty, mnemonic, operands..)` emits an instruction of the type's own size, and
/// gives its result.
macro_rules! compute {
    ($selector:expr, $ty:expr, $mnemonic:expr $(, $arg:expr)* $(,)?) => {{
        let (ty, args) = ($ty, [$($arg.into()),*]);
        $selector.sized(ty, $mnemonic, $crate::target::x86::registers::size_of(ty), &args)
    }};
}
pub(super) use compute;
