//! The rules for computing. Float arithmetic carries `.rn`, which forbids `ptxas` to fuse it.

use trilane_ir::{BinaryOp, CastOp, FloatPredicate, Function, Op, Type, UnaryOp, Value};

use super::Ptx;
use super::op::{Argument, View};
use crate::description::{Head, Types};
use crate::machine::VReg;
use crate::select::{
    Pattern, Rules, Selector, binary, cast, constant, integer, node, register, unary,
};

const LOGICAL: Types = Types::INT.union(Types::I1);

/// The operations that are one instruction on their own operands, in the type of their result.
#[rustfmt::skip]
const PLAIN: &[(Head, Types, &str, View)] = &[
    (Head::Binary(BinaryOp::Add),      Types::INT,   "add",     View::Signed),
    (Head::Binary(BinaryOp::Sub),      Types::INT,   "sub",     View::Signed),
    (Head::Binary(BinaryOp::Mul),      Types::INT,   "mul.lo",  View::Signed),
    (Head::Binary(BinaryOp::UMulHigh), Types::INT,   "mul.hi",  View::Unsigned),
    (Head::Binary(BinaryOp::SMulHigh), Types::INT,   "mul.hi",  View::Signed),
    (Head::Binary(BinaryOp::UDiv),     Types::INT,   "div",     View::Unsigned),
    (Head::Binary(BinaryOp::SDiv),     Types::INT,   "div",     View::Signed),
    (Head::Binary(BinaryOp::URem),     Types::INT,   "rem",     View::Unsigned),
    (Head::Binary(BinaryOp::SRem),     Types::INT,   "rem",     View::Signed),
    (Head::Binary(BinaryOp::UMin),     Types::INT,   "min",     View::Unsigned),
    (Head::Binary(BinaryOp::SMin),     Types::INT,   "min",     View::Signed),
    (Head::Binary(BinaryOp::UMax),     Types::INT,   "max",     View::Unsigned),
    (Head::Binary(BinaryOp::SMax),     Types::INT,   "max",     View::Signed),
    (Head::Binary(BinaryOp::And),      LOGICAL,      "and",     View::Bits),
    (Head::Binary(BinaryOp::Or),       LOGICAL,      "or",      View::Bits),
    (Head::Binary(BinaryOp::Xor),      LOGICAL,      "xor",     View::Bits),
    (Head::Unary(UnaryOp::Abs),        Types::INT,   "abs",     View::Signed),
    (Head::Unary(UnaryOp::BitReverse), Types::INT,   "brev",    View::Bits),
    (Head::Binary(BinaryOp::FAdd),     Types::FLOAT, "add.rn",  View::Bits),
    (Head::Binary(BinaryOp::FSub),     Types::FLOAT, "sub.rn",  View::Bits),
    (Head::Binary(BinaryOp::FMul),     Types::FLOAT, "mul.rn",  View::Bits),
    (Head::Binary(BinaryOp::FDiv),     Types::FLOAT, "div.rn",  View::Bits),
    (Head::Binary(BinaryOp::MinNum),   Types::FLOAT, "min",     View::Bits),
    (Head::Binary(BinaryOp::MaxNum),   Types::FLOAT, "max",     View::Bits),
    (Head::Unary(UnaryOp::FNeg),       Types::FLOAT, "neg",     View::Bits),
    (Head::Unary(UnaryOp::FAbs),       Types::FLOAT, "abs",     View::Bits),
    (Head::Unary(UnaryOp::Sqrt),       Types::FLOAT, "sqrt.rn", View::Bits),
    (Head::FusedMultiplyAdd,           Types::FLOAT, "fma.rn",  View::Bits),
];

/// The operations that are a `cvt`, which names the types of result and operand.
#[rustfmt::skip]
const CONVERSIONS: &[(Head, &str, View)] = &[
    (Head::Cast(CastOp::Trunc),       "cvt",     View::Unsigned),
    (Head::Cast(CastOp::ZExt),        "cvt",     View::Unsigned),
    (Head::Cast(CastOp::SExt),        "cvt",     View::Signed),
    (Head::Cast(CastOp::FpExt),       "cvt",     View::Bits),
    (Head::Cast(CastOp::FpTrunc),     "cvt.rn",  View::Bits),
    (Head::Cast(CastOp::UiToFp),      "cvt.rn",  View::Unsigned),
    (Head::Cast(CastOp::SiToFp),      "cvt.rn",  View::Signed),
    (Head::Cast(CastOp::FpToUi),      "cvt.rzi", View::Unsigned),
    (Head::Cast(CastOp::FpToSi),      "cvt.rzi", View::Signed),
    (Head::Unary(UnaryOp::Floor),     "cvt.rmi", View::Bits),
    (Head::Unary(UnaryOp::Ceil),      "cvt.rpi", View::Bits),
    (Head::Unary(UnaryOp::Trunc),     "cvt.rzi", View::Bits),
    (Head::Unary(UnaryOp::RoundEven), "cvt.rni", View::Bits),
];

/// The instruction for a plain operation.
pub(super) fn plain_mnemonic(op: BinaryOp, ty: Type) -> Option<String> {
    let row = PLAIN.iter().find(|row| row.0 == Head::Binary(op))?;
    Some(format!("{}{}", row.2, row.3.of(ty)))
}

impl Selector<'_, Ptx> {
    /// Emits `name` in the type of `root`.
    fn typed(&mut self, name: &str, view: View, root: Value, operands: &[Value]) -> VReg {
        let (ty, inputs) = (self.ty(root), self.inputs(operands));
        self.produce(ty, format!("{name}{}", view.of(ty)), inputs)
    }

    /// Counts bits, which gives 32 bits whatever the operand's type.
    fn count(&mut self, name: &str, ty: Type, input: Argument) -> VReg {
        let count = self.produce(Type::I32, format!("{name}{}", View::Bits.of(ty)), [input]);
        if ty == Type::I32 {
            return count;
        }
        self.produce(ty, "cvt.u64.u32", [Argument::Register(count)])
    }
}

pub(super) fn add_rules(rules: &mut Rules<Ptx>) {
    for &(head, types, name, view) in PLAIN {
        let pattern = match head {
            Head::Unary(_) => node(head, types, [register()]),
            Head::Binary(_) => node(head, types, [register(), register()]),
            _ => node(head, types, [register(), register(), register()]),
        };
        rules.add(name, 1, pattern, move |s, m| s.typed(name, view, m.root(), &m.leaves));
    }
    for &(head, name, view) in CONVERSIONS {
        let pattern = node(head, Types::SCALAR, [register().of(Types::SCALAR)]);
        rules.add(name, 1, pattern, move |s, m| {
            let (to, from, input) = (s.ty(m.root()), s.ty(m[0]), s.input(m[0]));
            s.produce(to, format!("{name}{}{}", view.of(to), view.of(from)), [input])
        });
    }
    rules.add("same bits", 0, cast(CastOp::Bitcast, Types::SCALAR, register()), |s, m| {
        s.register(m[0])
    });
    let pattern = binary(BinaryOp::CopySign, Types::FLOAT, register(), register());
    rules.add("copysign", 1, pattern, |s, m| {
        s.typed("copysign", View::Bits, m.root(), &[m[1], m[0]])
    });
    add_bit_rules(rules);
    add_product_rules(rules);
    add_predicate_rules(rules);
}

fn add_bit_rules(rules: &mut Rules<Ptx>) {
    let pattern = binary(BinaryOp::Xor, LOGICAL, register(), integer(-1..=-1));
    rules.add("not", 1, pattern, |s, m| s.typed("not", View::Bits, m.root(), &[m[0]]));
    for (op, name, view) in [
        (BinaryOp::Shl, "shl", View::Bits),
        (BinaryOp::LShr, "shr", View::Unsigned),
        (BinaryOp::AShr, "shr", View::Signed),
    ] {
        // The amount has 32 bits, whatever is shifted.
        let extended = cast(CastOp::ZExt, Types::I64, register().of(Types::I32)).anywhere();
        for amount in [integer(0..=63), register().of(Types::I32), extended] {
            rules.add(name, 1, binary(op, Types::INT, register(), amount), move |s, m| {
                s.typed(name, view, m.root(), &m.leaves)
            });
        }
        rules.add(name, 2, binary(op, Types::I64, register(), register()), move |s, m| {
            let (value, amount) = (s.input(m[0]), s.input(m[1]));
            let amount = Argument::Register(s.produce(Type::I32, "cvt.u32.u64", [amount]));
            s.produce(Type::I64, format!("{name}{}", view.of(Type::I64)), [value, amount])
        });
    }
    for (head, name) in [(Head::FunnelLeft, "shf.l.wrap"), (Head::FunnelRight, "shf.r.wrap")] {
        let pattern = node(head, Types::I32, [register(), register(), register()]);
        rules.add(name, 1, pattern, move |s, m| {
            s.typed(name, View::Bits, m.root(), &[m[1], m[0], m[2]])
        });
    }
    for (op, name) in [(UnaryOp::Ctlz, "clz"), (UnaryOp::Ctpop, "popc")] {
        rules.add(name, 1, unary(op, Types::INT, register()), move |s, m| {
            let input = s.input(m[0]);
            s.count(name, s.ty(m[0]), input)
        });
    }
    rules.add("trailing zeros", 2, unary(UnaryOp::Cttz, Types::INT, register()), |s, m| {
        let reversed = s.typed("brev", View::Bits, m.root(), &[m[0]]);
        s.count("clz", s.ty(m[0]), Argument::Register(reversed))
    });
    rules.add("byte swap", 1, unary(UnaryOp::ByteSwap, Types::I32, register()), |s, m| {
        let inputs = [s.input(m[0]), Argument::integer(0), Argument::integer(0x0123)];
        s.produce(Type::I32, "prmt.b32", inputs)
    });
}

fn add_product_rules(rules: &mut Rules<Ptx>) {
    let product = binary(BinaryOp::Mul, Types::INT, register(), register());
    rules.add("mad.lo", 1, binary(BinaryOp::Add, Types::INT, product, register()), |s, m| {
        s.typed("mad.lo", View::Signed, m.root(), &m.leaves)
    });
    // A GPU has no 64-bit multiplier, so an index is best scaled before it is widened.
    for (extension, view) in [(CastOp::SExt, View::Signed), (CastOp::ZExt, View::Unsigned)] {
        let narrow = || cast(extension, Types::I64, register().of(Types::I32)).anywhere();
        let wide = move |s: &mut Selector<'_, Ptx>, left, right| {
            let inputs = [s.input(left), right];
            s.produce(Type::I64, format!("mul.wide{}", view.of(Type::I32)), inputs)
        };
        for factor in [narrow(), integer(0..=i32::MAX.into())] {
            let pattern = binary(BinaryOp::Mul, Types::I64, narrow(), factor);
            rules.add("mul.wide", 0, pattern, move |s, m| {
                let right = s.input(m[1]);
                wide(s, m[0], right)
            });
        }
        let pattern = binary(BinaryOp::Shl, Types::I64, narrow(), integer(0..=30));
        rules.add("mul.wide", 0, pattern, move |s, m| {
            wide(s, m[0], Argument::integer(1 << s.signed(m[1])))
        });
    }
}

fn float_relation(predicate: FloatPredicate) -> &'static str {
    const NAMES: [&str; 14] = [
        "eq", "gt", "ge", "lt", "le", "ne", "num", "nan", "equ", "gtu", "geu", "ltu", "leu", "neu",
    ];
    NAMES[usize::from(predicate.bits()) - 1]
}

fn is_undecided(function: &Function, value: Value) -> bool {
    !matches!(function[value].op, Op::FloatCompare(it) if it.is_empty() || it.is_all())
}

/// `not condition`, whose one register leaf is the condition.
pub(super) fn negation() -> Pattern {
    let always = constant().when(|function, value| function.as_bits(value) == Some(1));
    binary(BinaryOp::Xor, Types::I1, register(), always).shared()
}

fn add_predicate_rules(rules: &mut Rules<Ptx>) {
    for head in [Head::IntCompare, Head::FloatCompare] {
        let operands = [register().of(Types::SCALAR), register()];
        rules.add("setp", 1, node(head, Types::I1, operands).when(is_undecided), |s, m| {
            let (relation, signed) = match s.function[m.root()].op {
                Op::IntCompare(it) => {
                    let names = ["eq", "ne", "gt", "ge", "lt", "le"];
                    (names[it.unsigned() as usize], it.is_signed())
                }
                Op::FloatCompare(it) => (float_relation(it), false),
                _ => unreachable!("the pattern is a comparison"),
            };
            let ty = if signed { View::Signed } else { View::Unsigned }.of(s.ty(m[0]));
            let inputs = s.inputs(&m.leaves);
            s.produce(Type::I1, format!("setp.{relation}{ty}"), inputs)
        });
    }
    let select = |condition| node(Head::Select, Types::SCALAR, [condition, register(), register()]);
    rules.add("selp", 1, select(register()), |s, m| {
        s.typed("selp", View::Bits, m.root(), &[m[1], m[2], m[0]])
    });
    rules.add("selp of a negation", 1, select(negation()), |s, m| {
        s.typed("selp", View::Bits, m.root(), &[m[3], m[2], m[0]])
    });
    for (op, one) in [(CastOp::ZExt, 1), (CastOp::SExt, -1)] {
        let pattern = cast(op, Types::INT, register().of(Types::I1));
        rules.add("predicate to integer", 1, pattern, move |s, m| {
            let (ty, inputs) =
                (s.ty(m.root()), [Argument::integer(one), Argument::integer(0), s.input(m[0])]);
            s.produce(ty, format!("selp{}", View::Signed.of(ty)), inputs)
        });
    }
}
