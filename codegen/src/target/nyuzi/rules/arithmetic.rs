//! Arithmetic, logic and conversions. A vector select of an operation is that operation masked.

use trilane_ir::{BinaryOp, CastOp, Constant, UnaryOp};
use trilane_isa::nyuzi::{ImmediateField, Opcode, Properties};

use super::super::op::Op;
use super::super::{INTEGERS, VECTORS, WORDS};
use super::Rules;
use super::source::{Form, Merge, Source, operate};
use crate::description::{Head, Types};
use crate::select::{Pattern, binary, cast, integer, node, register};

const LOGICAL: Types = INTEGERS.union(Types::I1).union(Types::MASK);

const BINARY: &[(BinaryOp, Opcode, Types)] = &[
    (BinaryOp::And, Opcode::And, LOGICAL),
    (BinaryOp::Or, Opcode::Or, LOGICAL),
    (BinaryOp::Xor, Opcode::Xor, LOGICAL),
    (BinaryOp::Add, Opcode::AddI, INTEGERS),
    (BinaryOp::Sub, Opcode::SubI, INTEGERS),
    (BinaryOp::Mul, Opcode::MullI, INTEGERS),
    (BinaryOp::UMulHigh, Opcode::MulhU, INTEGERS),
    (BinaryOp::SMulHigh, Opcode::MulhI, INTEGERS),
    (BinaryOp::Shl, Opcode::Shl, INTEGERS),
    (BinaryOp::LShr, Opcode::Shr, INTEGERS),
    (BinaryOp::AShr, Opcode::Ashr, INTEGERS),
    (BinaryOp::FAdd, Opcode::AddF, Types::F32.union(Types::VF32)),
    (BinaryOp::FSub, Opcode::SubF, Types::F32.union(Types::VF32)),
    (BinaryOp::FMul, Opcode::MulF, Types::F32.union(Types::VF32)),
];

const UNARY: &[(Head, Opcode)] = &[
    (Head::Unary(UnaryOp::Ctlz), Opcode::Clz),
    (Head::Unary(UnaryOp::Cttz), Opcode::Ctz),
    (Head::Cast(CastOp::SiToFp), Opcode::ItoF),
    (Head::Cast(CastOp::FpToSi), Opcode::FtoI),
];

pub(super) fn add(rules: &mut Rules) {
    add_idioms(rules);
    add_quick_division(rules);
    for &(op, opcode, types) in BINARY {
        let field = |field| (!opcode.is(Properties::FLOAT)).then_some(field);
        for form in Form::all(field(ImmediateField::ARITHMETIC)) {
            let pattern = binary(op, types, register(), form.pattern());
            rules.add(opcode.mnemonic(), 1, pattern, move |s, m| {
                let (first, last) = (s.register(m[0]), form.source(s, m[1]));
                operate(s, s.ty(m.root()), opcode, Some(first), last, None)
            });
        }
        for form in Form::all(field(ImmediateField::MASKED_ARITHMETIC)) {
            let pattern = merged(binary(op, types, register(), form.pattern()));
            rules.add("masked arithmetic", 1, pattern, move |s, m| {
                let merge = Merge { mask: s.register(m[0]), old: s.register(m[3]) };
                let (first, last) = (s.register(m[1]), form.source(s, m[2]));
                operate(s, s.ty(m.root()), opcode, Some(first), last, Some(merge))
            });
        }
    }
    for &(head, opcode) in UNARY {
        rules.add(opcode.mnemonic(), 1, node(head, WORDS | VECTORS, [register()]), move |s, m| {
            let operand = s.register(m[0]);
            s.compute(Op::plain(opcode), &[operand])
        });
        let pattern = merged(node(head, VECTORS, [register()]));
        rules.add("masked arithmetic", 1, pattern, move |s, m| {
            let merge = Merge { mask: s.register(m[0]), old: s.register(m[2]) };
            let operand = Source::Register(s.register(m[1]));
            operate(s, s.ty(m.root()), opcode, None, operand, Some(merge))
        });
    }
    for form in Form::all(Some(ImmediateField::MASKED_ARITHMETIC)) {
        rules.add("masked move", 1, merged(form.pattern()), move |s, m| {
            let merge = Merge { mask: s.register(m[0]), old: s.register(m[2]) };
            let chosen = form.source(s, m[1]);
            operate(s, s.ty(m.root()), Opcode::Move, None, chosen, Some(merge))
        });
    }
    let pattern = cast(CastOp::Bitcast, WORDS | VECTORS, register());
    rules.add("bitcast", 0, pattern, |s, m| s.register(m[0]));
}

/// `select mask, chosen, old` on vectors.
fn merged(chosen: Pattern) -> Pattern {
    node(Head::Select, VECTORS, [register(), chosen, register()])
}

/// Upstream's sequence: two Newton steps from the 6-bit estimate. Exact division is never legal.
fn add_quick_division(rules: &mut Rules) {
    for form in Form::all(None) {
        let pattern = binary(BinaryOp::FDiv, Types::F32 | Types::VF32, form.pattern(), register());
        rules.add("quick division", 8, pattern, move |s, m| {
            let (ty, divisor) = (s.ty(m.root()), s.register(m[1]));
            let two = s.constant(ty, Constant::Bits(2f32.to_bits().into()));
            let mut inverse = s.compute_as(ty, Op::plain(Opcode::Reciprocal), &[divisor]);
            for _ in 0..2 {
                let product = s.compute_as(ty, Op::plain(Opcode::MulF), &[inverse, divisor]);
                let factor = s.compute_as(ty, Op::plain(Opcode::SubF), &[two, product]);
                inverse = s.compute_as(ty, Op::plain(Opcode::MulF), &[inverse, factor]);
            }
            let dividend = form.source(s, m[0]);
            operate(s, ty, Opcode::MulF, Some(inverse), dividend, None)
        });
    }
}

fn add_idioms(rules: &mut Rules) {
    for (shift, opcode) in [(24, Opcode::Sext8), (16, Opcode::Sext16)] {
        let raised = binary(BinaryOp::Shl, INTEGERS, register(), integer(shift..=shift)).shared();
        let pattern = binary(BinaryOp::AShr, INTEGERS, raised, integer(shift..=shift));
        rules.add(opcode.mnemonic(), 1, pattern, move |s, m| {
            let operand = s.register(m[0]);
            s.compute(Op::plain(opcode), &[operand])
        });
    }
    // The hardware reads only five bits of a shift's amount.
    for &(op, opcode, _) in BINARY {
        if matches!(op, BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr) {
            let amount = binary(BinaryOp::And, INTEGERS, register(), integer(31..=31)).shared();
            rules.add(
                "wrapping shift",
                1,
                binary(op, INTEGERS, register(), amount),
                move |s, m| {
                    let operands = [s.register(m[0]), s.register(m[1])];
                    s.compute(Op::plain(opcode), &operands)
                },
            );
        }
    }
    let negations = [
        (Types::I1, Op::immediate(Opcode::CmpEqI, 0)),
        (Types::MASK, Op::immediate(Opcode::Xor, -1)),
    ];
    for (types, op) in negations {
        rules.add(
            "not",
            1,
            binary(BinaryOp::Xor, types, register(), integer(-1..=-1)),
            move |s, m| {
                let operand = s.register(m[0]);
                s.compute(op, &[operand])
            },
        );
    }
}
