//! The code before a vector loop: its number of trips, and its guards.

use trilane_ir::IntPredicate::*;
use trilane_ir::{BinaryOp, Block, Build, Builder, CastOp, Op, OverflowOp, Type, Value};

use super::guards::Guard;
use super::plan::Plan;
use super::sum::{Atom, Sum};
use crate::analysis::{Counter, Test};

/// A step that is only known at run time must be below this.
const MAX_STEP: i64 = 1 << 24;

/// What a counter gains on a trip, as the integer type `ty`.
pub(super) fn step_of(builder: &mut Builder<'_>, counter: &Counter, ty: Type) -> Value {
    let Some(factor) = counter.factor else { return builder.number(ty, counter.step) };
    let factor = builder.sext(factor, ty);
    builder.mul(factor, counter.step)
}

/// Gives the number of the last trip, as an index. It goes to `scalar` if the counter might wrap, or
/// if the trips are too few or too many.
pub(super) fn last_trip(builder: &mut Builder<'_>, plan: &Plan, scalar: Block) -> Value {
    let Test { counter, lead, relation, bound, .. } = plan.candidate.test;
    let bits = plan.candidate.test.width(&builder.function, builder.module.pointer_bits);
    let (ty, mut needs) = (Type::int(bits), Vec::new());
    let [start, bound] = [counter.start, bound].map(|it| match builder.ty(it).int_bits() {
        Some(_) => builder.trunc(it, ty),
        None => builder.cast(CastOp::PtrToInt, it, ty),
    });
    let lead = step_of(builder, &Counter { step: lead, ..counter }, ty);
    let (first, step) = (builder.add(start, lead), step_of(builder, &counter, ty));
    let rises =
        if relation == Ne { counter.step > 0 } else { matches!(relation.unsigned(), Ult | Ule) };
    let (distance, size) = match rises {
        true => (builder.sub(bound, first), step),
        false => (builder.sub(first, bound), builder.sub_from(0, step)),
    };
    let spare = builder.add(size, -1);
    if counter.factor.is_some() {
        let is_sane = builder.compare(Ult, spare, MAX_STEP.min(1 << (bits.min(32) - 1)) - 1);
        builder.leave_unless(is_sane, scalar);
    }
    let last = if relation == Ne {
        let over = builder.binary(BinaryOp::URem, distance, size);
        needs.push(builder.compare(Eq, over, 0));
        builder.binary(BinaryOp::UDiv, distance, size)
    } else {
        // The step that passes the bound must not also pass the end of the type.
        let (is_strict, least) = (
            matches!(relation.unsigned(), Ult | Ugt),
            if relation.is_signed() { -1i64 << (bits - 1) } else { 0 },
        );
        let end = builder.number(ty, if rises { !least } else { least });
        let room = if rises { builder.sub(end, bound) } else { builder.sub(bound, end) };
        needs.push(builder.compare(Uge, room, if is_strict { spare } else { size }));
        needs.push(builder.compare(relation, first, bound));
        let covered = builder.sub(distance, i32::from(is_strict));
        let steps = builder.binary(BinaryOp::UDiv, covered, size);
        builder.add(steps, 1)
    };
    let last = builder.zext(last, Type::int(bits.max(builder.module.pointer_bits)));
    let least =
        i64::from(plan.estimate.least_trips.max(1)) - i64::from(plan.candidate.runs_whole());
    let beyond = builder.sub(last, least);
    needs.push(builder.compare(Ult, beyond, plan.most_trips - least));
    require(builder, needs, scalar);
    builder.trunc(last, builder.module.index_type())
}

fn require(builder: &mut Builder<'_>, needs: Vec<Value>, scalar: Block) {
    if let Some(all) = needs.into_iter().reduce(|all, next| builder.and(all, next)) {
        builder.leave_unless(all, scalar);
    }
}

/// Goes to `scalar` unless all the guards hold.
pub(super) fn check_guards(builder: &mut Builder<'_>, plan: &Plan, last: Value, scalar: Block) {
    let (limit, mut needs) = (1i64 << (builder.module.pointer_bits - 4), Vec::new());
    for guard in &plan.guards {
        let holds = match guard {
            Guard::Outside { position, length } => {
                let [position, length] = [position, length].map(|it| integer(builder, it, last));
                builder.compare(Uge, position, length)
            }
            Guard::IsOne(value) => builder.compare(Eq, *value, 1),
            Guard::NotNegative(sum) => {
                let value = integer(builder, sum, last);
                builder.compare(Sge, value, 0)
            }
            Guard::Small([one, other]) => match (one.as_constant(), other.as_constant()) {
                (Some(known), _) | (_, Some(known)) => {
                    let value = integer(
                        builder,
                        if one.as_constant().is_some() { other } else { one },
                        last,
                    );
                    builder.compare(Ult, value, if known < 0 { 0 } else { limit / known.max(1) })
                }
                _ => {
                    let both = [one, other].map(|it| integer(builder, it, last));
                    let (product, wraps) = (
                        builder.mul(both[0], both[1]),
                        builder.emit(Op::Overflows(OverflowOp::UMul), Type::I1, &both),
                    );
                    needs.push(builder.not(wraps));
                    builder.compare(Ult, product, limit)
                }
            },
        };
        needs.push(holds);
    }
    require(builder, needs, scalar);
}

fn atom(builder: &mut Builder<'_>, atom: Atom, last: Value) -> Value {
    match atom {
        Atom::Symbol(symbol) => builder.symbol(symbol),
        Atom::Fixed(value, signed) if builder.ty(value).int_bits().is_some() => {
            builder.resize(value, builder.module.index_type(), signed)
        }
        Atom::Fixed(pointer, _) => pointer,
        Atom::Last => last,
        Atom::Trip(_) | Atom::Varying(..) => {
            unreachable!("only invariants are computed before the loop")
        }
    }
}

/// An invariant sum, as an index.
pub(super) fn integer(builder: &mut Builder<'_>, sum: &Sum, last: Value) -> Value {
    let ty = builder.module.index_type();
    let total = sum.symbolic().terms().fold(builder.number(ty, 0), |total, (product, times)| {
        let product = product.iter().fold(builder.number(ty, 1), |product, &it| {
            let factor = atom(builder, it, last);
            let factor = builder.cast(CastOp::PtrToInt, factor, ty);
            builder.mul(factor, product)
        });
        let term = builder.mul(product, times.unsigned_abs());
        if times < 0 { builder.sub(total, term) } else { builder.add(total, term) }
    });
    builder.add(total, sum.constant())
}

/// An invariant sum as an offset from its pointer, so that later passes still know the object.
pub(super) fn pointer(builder: &mut Builder<'_>, sum: &Sum, last: Value) -> Value {
    let is_pointer = |it: &Atom| {
        matches!(*it, Atom::Symbol(_))
            || matches!(*it, Atom::Fixed(it, _) if builder.ty(it).int_bits().is_none())
    };
    let root = sum.atoms().find(is_pointer);
    let offset = integer(builder, &root.map_or(sum.clone(), |it| sum.clone() - it), last);
    let base = root.map_or(builder.number(Type::PTR, 0), |it| atom(builder, it, last));
    builder.offset(base, offset, 1)
}
