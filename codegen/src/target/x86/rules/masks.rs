//! Vector comparisons, and what is done with their masks.

use trilane_ir::{Function, IntPredicate, Value};

use super::floats::{self, blend};
use super::lanes;
use super::prelude::*;

pub(super) fn add(rules: &mut Rules) {
    comparisons(rules);
    choices(rules);
    conversions(rules);
}

/// A mask with lanes as wide as those of `ty`.
pub(super) fn widened(s: &mut Selector, ty: Type, mask: VReg) -> VReg {
    if lane_bytes(ty) == 4 { mask } else { compute!(s, ty, Vpmovsxdq, mask) }
}

/// The outcome of a comparison, in lanes as wide as its operands'.
struct Outcome {
    mask: VReg,
    negated: bool,
}

fn comparison(head: Head) -> Pattern {
    node(head, Types::MASK, [register(), register()])
}

fn compare(s: &mut Selector, m: &Match, comparison: Value) -> Outcome {
    use IntPredicate::*;
    let (ty, [mut left, mut right]) = (s.ty(m[0]), s.leaves(m));
    let mut predicate = match s.function[comparison].op {
        Op::IntCompare(predicate) => predicate,
        Op::FloatCompare(predicate) => {
            let mask = floats::compare(s, ty, predicate, left, right.into());
            return Outcome { mask, negated: false };
        }
        _ => unreachable!("the pattern is a comparison"),
    };
    if matches!(predicate, Ult | Ule | Slt | Sle) {
        (left, right, predicate) = (right, left, predicate.swapped());
    }
    let (equal, greater) = (by_lane(ty, [Vpcmpeqd, Vpcmpeqq]), by_lane(ty, [Vpcmpgtd, Vpcmpgtq]));
    if matches!(predicate, Ugt | Uge) {
        if lane_bytes(ty) == 4 {
            // `left >= right` is `max == left`, and `left > right` is `max != right`.
            let (larger, negated) = (compute!(s, ty, Vpmaxud, left, right), predicate == Ugt);
            let mask = compute!(s, ty, equal, larger, if negated { right } else { left });
            return Outcome { mask, negated };
        }
        [left, right] = [left, right].map(|it| compute!(s, ty, Vpxor, it, s.filled(ty, 1 << 63)));
    }
    let mask = match predicate {
        Eq | Ne => compute!(s, ty, equal, left, right),
        Sgt | Ugt => compute!(s, ty, greater, left, right),
        _ => compute!(s, ty, greater, right, left),
    };
    Outcome { mask, negated: matches!(predicate, Ne | Sge | Uge) }
}

fn comparisons(rules: &mut Rules) {
    for head in [Head::IntCompare, Head::FloatCompare] {
        rules.add("vector compare", 2, comparison(head), |s, m| {
            let (ty, Outcome { mut mask, negated }) = (s.root_type(m), compare(s, m, m.root()));
            if lane_bytes(s.ty(m[0])) == 8 {
                mask = lanes::low_words(s, s.ty(m[0]), mask);
            }
            if negated { compute!(s, ty, Vpxor, mask, s.filled(ty, 1)) } else { mask }
        });
    }
}

/// The instruction for `select (compare a, b), a, b` or its mirror image, if that is one.
fn extreme(function: &Function, m: &Match) -> Option<Mnemonic> {
    use IntPredicate::*;
    let Op::IntCompare(mut predicate) = function[m.nodes[1]].op else { return None };
    if [m[0], m[1]] == [m[3], m[2]] {
        predicate = predicate.swapped();
    } else if [m[0], m[1]] != [m[2], m[3]] {
        return None;
    }
    match predicate {
        Slt | Sle => Some(Vpminsd),
        Sgt | Sge => Some(Vpmaxsd),
        Ult | Ule => Some(Vpminud),
        Ugt | Uge => Some(Vpmaxud),
        Eq | Ne => None,
    }
}

fn choices(rules: &mut Rules) {
    let choice = |types, mask, set, clear| node(Head::Select, types, [mask, set, clear]);
    let ordered =
        choice(Types::VI32, comparison(Head::IntCompare).shared(), register(), register());
    let rule = rules.add("vector min or max", 1, ordered, |s, m| {
        let mnemonic = extreme(s.function, m).expect("the rule's condition holds");
        compute!(s, s.root_type(m), mnemonic, s.register(m[0]), s.register(m[1]))
    });
    rule.only_if(|f, m| extreme(f, m).is_some());

    for head in [Head::IntCompare, Head::FloatCompare] {
        let compared = choice(Types::VECTOR, comparison(head), register(), register());
        let rule = rules.add("vector compare and blend", 3, compared, |s, m| {
            let Outcome { mask, negated } = compare(s, m, m.nodes[1]);
            let [set, clear] = if negated { [3, 2] } else { [2, 3] }.map(|it| s.register(m[it]));
            blend(s, s.root_type(m), mask, set, clear)
        });
        rule.only_if(|f, m| lane_bytes(f[m[0]].ty) == lane_bytes(f[m.root()].ty));
    }

    let zero = || crate::select::constant().when(|f, value| f.as_bits(value) == Some(0));
    for (set, clear, mnemonic, kept) in
        [(register(), zero(), Vpand, 1), (zero(), register(), Vpandn, 2)]
    {
        rules.add("keep lanes", 1, choice(Types::VECTOR, register(), set, clear), move |s, m| {
            let (ty, [mask]) = (s.root_type(m), s.leaves(m));
            compute!(s, ty, mnemonic, widened(s, ty, mask), s.register(m[kept]))
        });
    }

    let not = binary(BinaryOp::Xor, Types::MASK, register(), is(-1)).shared();
    for (mask, leaves) in [(not, [3, 2]), (register(), [1, 2])] {
        rules.add("blend", 2, choice(Types::VECTOR, mask, register(), register()), move |s, m| {
            let (ty, [mask]) = (s.root_type(m), s.leaves(m));
            let (mask, [set, clear]) = (widened(s, ty, mask), leaves.map(|it| s.register(m[it])));
            blend(s, ty, mask, set, clear)
        });
    }
}

fn conversions(rules: &mut Rules) {
    let mask = || register().of(Types::MASK);
    rules.add("mask as lanes", 0, cast(CastOp::SExt, Types::VI32, mask()), |s, m| s.register(m[0]));
    rules.add("mask as ones", 1, cast(CastOp::ZExt, Types::VI32, mask()), |s, m| {
        compute!(s, s.root_type(m), Vpsrld, s.register(m[0]), 31)
    });

    let signs = |s: &mut Selector, m: &Match| {
        let (ty, [lanes]) = (s.ty(m[0]), s.leaves(m));
        let mnemonic = by_lane(ty, [Vmovmskps, Vmovmskpd]);
        let bits = s.sized(Type::I32, mnemonic, size_of(ty), &[lanes.into()]);
        match fills_register(ty) {
            true => bits,
            false => s.update(Type::I32, And, bits, &[((1 << ty.lanes()) - 1).into()]),
        }
    };
    rules.add("mask to bits", 1, node(Head::MaskToBits, Types::I32, [register()]), signs);
    let negative = node(Head::IntCompare, Types::MASK, [register(), is(0)])
        .when(|f, value| f[value].op == Op::IntCompare(IntPredicate::Slt));
    rules.add("signs to bits", 1, node(Head::MaskToBits, Types::I32, [negative.shared()]), signs);

    let is_truth = |f: &Function, value: Value| f[f[value].args[0]].ty == Type::I1;
    let all_or_none = node(Head::Cast(CastOp::SExt), Types::I32, [register()]).when(is_truth);
    rules.add(
        "splat a condition",
        3,
        node(Head::BitsToMask, Types::MASK, [all_or_none]),
        |s, m| {
            let [truth] = s.leaves(m);
            let bits = s.update(Type::I32, Neg, truth, &[]);
            lanes::splat(s, s.root_type(m), bits)
        },
    );
    rules.add("bits to mask", 4, node(Head::BitsToMask, Types::MASK, [register()]), |s, m| {
        let (ty, [bits]) = (s.root_type(m), s.leaves(m));
        let everywhere = lanes::splat(s, ty, bits);
        let own = s.words((0..ty.lanes()).map(|lane| 1 << lane));
        compute!(s, ty, Vpcmpeqd, compute!(s, ty, Vpand, everywhere, own), own)
    });
}
