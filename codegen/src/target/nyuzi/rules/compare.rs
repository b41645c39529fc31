//! Comparisons, and what turns their results into integers.

use trilane_ir::{self as ir, CastOp, Constant, FloatPredicate, IntPredicate, Type, Value};
use trilane_isa::nyuzi::{ImmediateField, Opcode};

use super::super::op::Op;
use super::source::{Form, Merge, Source, operate};
use super::{Rules, Selector};
use crate::description::{Head, Types};
use crate::machine::VReg;
use crate::select::{cast, node, register};

pub(super) fn add(rules: &mut Rules) {
    let heads = [(Head::IntCompare, Some(ImmediateField::ARITHMETIC)), (Head::FloatCompare, None)];
    for (head, immediate) in heads {
        for form in Form::all(immediate) {
            let truths = Types::I1 | Types::MASK;
            rules.add(
                "compare",
                1,
                node(head, truths, [register(), form.pattern()]),
                move |s, m| {
                    let (left, right) = (s.register(m[0]), form.source(s, m[1]));
                    compare(s, m.root(), false, left, right)
                },
            );
            // Only the last source can be a scalar or an immediate.
            if matches!(form, Form::Register) {
                continue;
            }
            let pattern = node(head, truths, [form.pattern(), register()]);
            rules.add("swapped compare", 1, pattern, move |s, m| {
                let (left, right) = (s.register(m[1]), form.source(s, m[0]));
                compare(s, m.root(), true, left, right)
            });
        }
    }
    let extensions = [
        (CastOp::ZExt, Op::immediate(Opcode::And, 1), 1),
        (CastOp::SExt, Op::plain(Opcode::Sext16), -1),
    ];
    for (extension, op, truth) in extensions {
        rules.add("extend a truth", 1, cast(extension, Types::I32, register()), move |s, m| {
            let operand = s.register(m[0]);
            s.compute(op, &[operand])
        });
        rules.add("extend a mask", 2, cast(extension, Types::VI32, register()), move |s, m| {
            let ty = s.ty(m.root());
            let old = super::make_constant(s, ty, &Constant::Bits(0));
            let merge = Merge { mask: s.register(m[0]), old };
            operate(s, ty, Opcode::Move, None, Source::Immediate(truth), Some(merge))
        });
    }
}

fn compare(s: &mut Selector<'_>, root: Value, swapped: bool, left: VReg, right: Source) -> VReg {
    let ty = s.ty(root);
    match s.function[root].op {
        ir::Op::IntCompare(predicate) => {
            let opcode = integer_opcode(if swapped { predicate.swapped() } else { predicate });
            operate(s, ty, opcode, Some(left), right, None)
        }
        ir::Op::FloatCompare(predicate) => {
            let predicate = if swapped { predicate.swapped() } else { predicate };
            if !is_negated(predicate) {
                return compare_floats(s, predicate, left, right);
            }
            let opposite = compare_floats(s, !predicate, left, right);
            let (opcode, immediate) =
                if ty.is_vector() { (Opcode::Xor, -1) } else { (Opcode::CmpEqI, 0) };
            s.compute(Op::immediate(opcode, immediate), &[opposite])
        }
        _ => unreachable!("the pattern's root is a comparison"),
    }
}

fn integer_opcode(predicate: IntPredicate) -> Opcode {
    match predicate {
        IntPredicate::Eq => Opcode::CmpEqI,
        IntPredicate::Ne => Opcode::CmpNeI,
        IntPredicate::Ugt => Opcode::CmpGtU,
        IntPredicate::Uge => Opcode::CmpGeU,
        IntPredicate::Ult => Opcode::CmpLtU,
        IntPredicate::Ule => Opcode::CmpLeU,
        IntPredicate::Sgt => Opcode::CmpGtI,
        IntPredicate::Sge => Opcode::CmpGeI,
        IntPredicate::Slt => Opcode::CmpLtI,
        IntPredicate::Sle => Opcode::CmpLeI,
    }
}

/// Whether the hardware has only the opposite test. `cmpne_f` alone holds for a NaN.
pub(super) fn is_negated(predicate: FloatPredicate) -> bool {
    predicate.contains(FloatPredicate::UNORDERED) && predicate != !FloatPredicate::EQUAL
}

/// Tests a predicate that is not [negated](is_negated).
pub(super) fn compare_floats(
    s: &mut Selector<'_>,
    predicate: FloatPredicate,
    left: VReg,
    right: Source,
) -> VReg {
    let mut test = |opcode| operate(s, Type::I32, opcode, Some(left), right, None);
    let outcomes = [FloatPredicate::LESS, FloatPredicate::EQUAL, FloatPredicate::GREATER];
    let at_most = match outcomes.map(|outcome| predicate.contains(outcome)) {
        _ if predicate.contains(FloatPredicate::UNORDERED) => return test(Opcode::CmpNeF),
        [false, false, true] => return test(Opcode::CmpGtF),
        [false, true, true] => return test(Opcode::CmpGeF),
        [false, _, false] => return test(Opcode::CmpEqF),
        [true, false, false] => return test(Opcode::CmpLtF),
        [true, true, false] => return test(Opcode::CmpLeF),
        [true, false, true] => test(Opcode::CmpLtF),
        [true, true, true] => test(Opcode::CmpLeF),
    };
    let greater = test(Opcode::CmpGtF);
    s.compute_as(Type::I32, Op::plain(Opcode::Or), &[at_most, greater])
}
