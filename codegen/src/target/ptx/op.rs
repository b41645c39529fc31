//! PTX operations as the selector makes them, and the helpers that rules build them with.
//!
//! Nearly every operand of PTX may be a constant, so one rule serves for both forms: `input` turns
//! a number into an immediate, and anything else into a register.

use trilane_ir::{Access, Constant, Scalar, Symbol, Type, Value};
use trilane_isa::ptx::{self, Signature};

use super::Ptx;
use crate::machine::{Area, FrameOperand, Instruction, Label, Operand, VReg};
use crate::select::Selector;

/// An operand of a [`Line`].
#[derive(Clone, Debug)]
pub(crate) enum Argument {
    /// Written, and the next of the machine instruction's operands.
    Result(VReg),
    /// Read, and likewise.
    Register(VReg),
    /// `[register+offset]`, likewise.
    Pointer(VReg, i32),
    /// `[frame+offset]`, from the machine instruction's frame operand.
    Frame(Area, i32),
    /// A symbol's address in its own state space.
    Symbol(Symbol, i64),
    /// `[symbol+offset]`.
    Variable(Symbol, i32),
    Fixed(ptx::Operand),
}

impl Argument {
    pub(super) fn integer(value: i64) -> Argument {
        Argument::Fixed(ptx::Operand::Integer(value))
    }

    pub(super) fn name(name: impl Into<String>) -> Argument {
        Argument::Fixed(ptx::Operand::Name(name.into()))
    }
}

/// One instruction. If it has a guard, that is the last of its machine operands.
#[derive(Clone, Debug)]
pub(crate) struct Line {
    pub mnemonic: String,
    pub arguments: Vec<Argument>,
    /// The value of the predicate for which it runs.
    pub guard: Option<bool>,
    /// For a plain load or store that could be part of a vector access, its bytes and alignment.
    pub transfer: Option<(u32, u32)>,
}

#[derive(Clone, Debug)]
pub(crate) enum Op {
    Line(Line),
    /// `[predicate]`: to the first label if it holds, else to the second.
    Branch([Label; 2]),
    /// Opens a call's scope, and declares the variables for its arguments and result.
    BeginCall(Signature),
    /// Calls the symbol, or else the one operand, with the variables of the open scope.
    Call(Option<Symbol>),
    EndCall,
}

/// The PTX types that a legal type can be read as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum View {
    Bits,
    Unsigned,
    Signed,
}

impl View {
    /// A float is always a float, and `i1` always a predicate.
    pub(super) fn of(self, ty: Type) -> ptx::Type {
        use ptx::Type::*;
        match ty.lane() {
            Some(Scalar::Int(1)) => Pred,
            Some(Scalar::Float) => F32,
            Some(Scalar::Double) => F64,
            Some(Scalar::Int(64)) => [B64, U64, S64][self as usize],
            _ => [B32, U32, S32][self as usize],
        }
    }
}

fn immediate(ty: Type, bits: u64) -> Argument {
    Argument::Fixed(match ty {
        Type::F32 => ptx::Operand::F32(bits as u32),
        Type::F64 => ptx::Operand::F64(bits),
        Type::I32 => ptx::Operand::Integer((bits as i32).into()),
        _ => ptx::Operand::Integer(bits as i64),
    })
}

impl Selector<'_, Ptx> {
    pub(super) fn input(&mut self, value: Value) -> Argument {
        match (self.ty(value), self.function.as_constant(value)) {
            (Type::I1, _) => Argument::Register(self.register(value)),
            (ty, Some(Constant::Bits(bits))) => immediate(ty, *bits),
            (ty, Some(Constant::Undef)) => immediate(ty, 0),
            _ => Argument::Register(self.register(value)),
        }
    }

    pub(super) fn inputs(&mut self, values: &[Value]) -> Vec<Argument> {
        values.iter().map(|&value| self.input(value)).collect()
    }

    pub(super) fn guarded_line(
        &mut self,
        guard: Option<(VReg, bool)>,
        mnemonic: impl Into<String>,
        arguments: Vec<Argument>,
    ) -> &mut Instruction {
        let (mut operands, mut frame) = (Vec::new(), None);
        for argument in &arguments {
            match *argument {
                Argument::Result(register) => operands.push(Operand::write(register)),
                Argument::Register(register) | Argument::Pointer(register, _) => {
                    operands.push(Operand::read(register));
                }
                Argument::Frame(area, offset) => {
                    frame = Some(FrameOperand { area, offset, reach: i32::MIN..=i32::MAX });
                }
                _ => {}
            }
        }
        operands.extend(guard.map(|(predicate, _)| Operand::read(predicate)));
        let line = Line {
            mnemonic: mnemonic.into(),
            arguments,
            guard: guard.map(|it| it.1),
            transfer: None,
        };
        let instruction = self.emit(Op::Line(line), &operands);
        instruction.frame = frame;
        instruction
    }

    pub(super) fn line(&mut self, mnemonic: impl Into<String>, arguments: Vec<Argument>) {
        self.guarded_line(None, mnemonic, arguments);
    }

    /// Notes that the last instruction moves a whole `ty`, and nothing more.
    pub(super) fn may_join(&mut self, ty: Type, access: Access) {
        if let Some(Op::Line(line)) = self.ops.last_mut().filter(|_| access.is_plain()) {
            line.transfer = Some((View::Bits.of(ty).bytes(), access.align));
        }
    }

    /// Emits an instruction whose first operand is a new register of type `ty`.
    pub(super) fn produce(
        &mut self,
        ty: Type,
        mnemonic: impl Into<String>,
        inputs: impl IntoIterator<Item = Argument>,
    ) -> VReg {
        let result = self.temporary(ty);
        self.line(mnemonic, [Argument::Result(result)].into_iter().chain(inputs).collect());
        result
    }

    /// The same, for one that gives the same value wherever it runs.
    pub(super) fn produce_invariant(
        &mut self,
        ty: Type,
        mnemonic: String,
        input: Argument,
    ) -> VReg {
        let result = self.temporary(ty);
        self.guarded_line(None, mnemonic, vec![Argument::Result(result), input]).rematerializable =
            true;
        result
    }

    pub(super) fn load_constant(&mut self, ty: Type, constant: &Constant) -> VReg {
        match *constant {
            Constant::Address(symbol, offset) => self.symbol_address(symbol, offset),
            _ => {
                let mnemonic = format!("mov{}", View::Unsigned.of(ty));
                self.produce_invariant(ty, mnemonic, immediate(ty, constant.word(0)))
            }
        }
    }
}
