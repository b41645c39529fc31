//! Arithmetic on scalars.

use trilane_isa::nyuzi::{Opcode, Properties, Scalar};
use trilane_isa::x86::Mnemonic::{self, *};
use trilane_isa::x86::Size::*;
use trilane_isa::x86::{Condition, Gpr, Memory, Operand};

use super::vector::{BROADCAST, TEMPORARY};
use super::{RAX, RCX, Stub, Translator};
use crate::nyuzi::exec::{Op, TRUE};
use crate::nyuzi::family::family;
use crate::nyuzi::jit::convention::{scalar, stack_limit, x86};
use crate::nyuzi::state::ZERO;

/// The second operand of an instruction whose second operand is not a vector.
pub fn second_operand(op: &Op) -> Operand {
    if op.second == ZERO { i64::from(op.immediate as i32).into() } else { scalar(op.second) }
}

/// The register in which to compute the new value of `slot`.
pub fn result_register(slot: u8) -> Gpr {
    if let Operand::Gpr(home) = scalar(slot) { home } else { RAX }
}

fn condition(opcode: Opcode) -> Condition {
    match opcode {
        Opcode::CmpEqI => Condition::Equal,
        Opcode::CmpNeI => Condition::NotEqual,
        Opcode::CmpGtI => Condition::Greater,
        Opcode::CmpGeI => Condition::GreaterOrEqual,
        Opcode::CmpLtI => Condition::Less,
        Opcode::CmpLeI => Condition::LessOrEqual,
        Opcode::CmpGtU => Condition::Above,
        Opcode::CmpGeU => Condition::AboveOrEqual,
        Opcode::CmpLtU => Condition::Below,
        Opcode::CmpLeU => Condition::BelowOrEqual,
        family!(integer | float | across_lanes | not_arithmetic) => unreachable!(),
    }
}

impl Translator {
    pub(super) fn scalar_arithmetic(&mut self, op: &Op) {
        let (a, b) = (scalar(op.first), second_operand(op));
        let moves_stack = op.data == Scalar::SP.number();
        let result = if moves_stack { RAX } else { result_register(op.data) };
        let value = match (op.opcode, a, b) {
            (Opcode::Move | Opcode::MoveHi, ..) => b,
            (Opcode::AddI, Operand::Gpr(base), Operand::Immediate(offset)) => {
                self.emit(x86!(Lea Dword, result, Memory::at(base, offset as i32)));
                result.into()
            }
            (Opcode::MullI, _, Operand::Immediate(_)) => {
                self.emit(x86!(Imul Dword, result, a, b));
                result.into()
            }
            (Opcode::Or, ..) => self.binary(Or, result, a, b),
            (Opcode::And, ..) => self.binary(And, result, a, b),
            (Opcode::Xor, ..) => self.binary(Xor, result, a, b),
            (Opcode::AddI, ..) => self.binary(Add, result, a, b),
            (Opcode::SubI, ..) => self.binary(Sub, result, a, b),
            (Opcode::MullI, ..) => self.binary(Imul, result, a, b),
            (Opcode::Shl, ..) => self.shift([Shl, Shlx], result, a, b),
            (Opcode::Shr, ..) => self.shift([Shr, Shrx], result, a, b),
            (Opcode::Ashr, ..) => self.shift([Sar, Sarx], result, a, b),
            (Opcode::Clz, ..) => self.unary(Lzcnt, result, b),
            (Opcode::Ctz, ..) => self.unary(Tzcnt, result, b),
            (Opcode::Sext8, ..) => self.unary(MovsxByte, result, b),
            (Opcode::Sext16, ..) => self.unary(MovsxWord, result, b),
            (Opcode::MulhU | Opcode::MulhI, ..) => {
                let multiply = if op.opcode == Opcode::MulhU { Mul } else { ImulWide };
                self.copy(RAX, b);
                self.emit(x86!(multiply Dword, a));
                Gpr::RDX.into()
            }
            (opcode @ family!(float), ..) => self.float(opcode, result, a, b),
            (family!(compare), ..) => {
                let (a, condition) = (self.in_register(a, RAX), condition(op.opcode));
                self.emit(x86!(Cmp Dword, a, b));
                // None of these changes the flags, so a branch that follows can use them.
                self.copy(RCX, i64::from(TRUE));
                self.copy(result, 0);
                self.emit(x86!(Cmov Dword, condition, result, RCX));
                self.compared = Some((op.data, condition));
                result.into()
            }
            // All of a scalar's lanes are alike.
            (Opcode::Shuffle | Opcode::GetLane, ..) => a,
            (family!(not_arithmetic), ..) => unreachable!(),
        };
        if moves_stack {
            self.check_stack(value);
        }
        self.write_scalar(op.data, value);
    }

    /// Exits if giving `sp` this value would take it past its limit.
    fn check_stack(&mut self, value: Operand) {
        let (value, back) = (self.in_register(value, RAX), self.code.new_label());
        let exit = self.side_exit();
        let below = self.stub(Stub::BelowStack { exit, back });
        self.emit(x86!(Cmp Dword, value, stack_limit()));
        self.emit(x86!(J Qword, Condition::Less, below));
        self.code.bind(back);
        self.compared = None;
    }

    fn binary(&mut self, mnemonic: Mnemonic, result: Gpr, a: Operand, b: Operand) -> Operand {
        let result = if b == result.into() && a != b { RAX } else { result };
        self.copy(result, a);
        self.emit(x86!(mnemonic Dword, result, b));
        result.into()
    }

    fn unary(&mut self, mnemonic: Mnemonic, result: Gpr, value: Operand) -> Operand {
        let value = self.in_register(value, RCX);
        self.emit(x86!(mnemonic Dword, result, value));
        result.into()
    }

    fn shift(&mut self, forms: [Mnemonic; 2], result: Gpr, a: Operand, b: Operand) -> Operand {
        let [by_constant, by_register] = forms;
        if let Operand::Immediate(count) = b {
            return self.binary(by_constant, result, a, (count & 31).into());
        }
        let count = self.in_register(b, RCX);
        self.emit(x86!(by_register Dword, result, a, count));
        result.into()
    }

    /// Works in the first lane of the vector form.
    fn float(&mut self, opcode: Opcode, result: Gpr, a: Operand, b: Operand) -> Operand {
        let (left, right) = (TEMPORARY[1], BROADCAST);
        let b = self.in_register(b, RCX);
        self.emit(x86!(Vmovd Dword, left, a));
        self.emit(x86!(Vmovd Dword, right, b));
        if self.float_lanes(opcode, Xmm, right, left, right) {
            self.canonical_nans(Xmm, right);
        }
        self.emit(x86!(Vmovd Dword, result, right));
        if opcode.is(Properties::COMPARE) {
            self.emit(x86!(MovzxWord Dword, result, result));
        }
        result.into()
    }

    /// `value` in a register, which is `spare` unless it is in one already.
    pub(super) fn in_register(&mut self, value: Operand, spare: Gpr) -> Gpr {
        let register = if let Operand::Gpr(register) = value { register } else { spare };
        self.copy(register, value);
        register
    }

    /// Leaves the flags alone.
    pub(super) fn copy(&mut self, to: Gpr, from: impl Into<Operand>) {
        let from = from.into();
        if from != to.into() {
            self.emit(x86!(Mov Dword, to, from));
        }
    }

    /// Leaves the flags alone.
    pub(super) fn write_scalar(&mut self, slot: u8, value: impl Into<Operand>) {
        self.pairs.forget_mask(slot);
        match (scalar(slot), value.into()) {
            (Operand::Gpr(home), value) => self.copy(home, value),
            (home, value @ Operand::Immediate(_)) => self.emit(x86!(Mov Dword, home, value)),
            (home, value) => {
                let value = self.in_register(value, RAX);
                self.emit(x86!(Mov Dword, home, value));
            }
        }
    }
}
