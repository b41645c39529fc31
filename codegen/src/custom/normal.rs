//! One spelling for expressions that front ends leave in several, so that a formula and a program
//! need not have come by the same way.

use trilane_ir::{BinaryOp, Build, Builder, Function, IntPredicate, Module, Op, Value};

type Code<'a> = Builder<'a, &'a mut Function>;

pub(super) fn normalise(module: &Module, function: &mut Function) {
    let mut code = Builder::new(module, function);
    code.rewrite(|code, value| {
        let new = rotation(code, value).or_else(|| clamp(code, value));
        new.map(|new| code.replace(value, new)).is_none()
    });
    code.finish().remove_dead_code();
}

/// A funnel shift by a constant, as its two shifts.
fn rotation(code: &mut Code<'_>, value: Value) -> Option<Value> {
    let node = code.function[value].clone();
    let (Op::FunnelLeft | Op::FunnelRight, &[high, low, amount]) = (&node.op, &node.args[..])
    else {
        return None;
    };
    let bits = u64::from(code.lane_bits(node.ty));
    let amount = code.function.as_bits(amount).map(|it| it % bits).filter(|&it| it != 0)?;
    let left = if node.op == Op::FunnelLeft { amount } else { bits - amount };
    let (high, low) = (code.shl(high, left), code.lshr(low, bits - left));
    Some(code.or(high, low))
}

/// A signed value that is held between two constants, as `smax(smin(x, most), least)`.
fn clamp(code: &mut Code<'_>, value: Value) -> Option<Value> {
    use BinaryOp::{SMax, SMin, UMin};
    let function = &*code.function;
    let bounded = |value: Value, op| match function[value].args[..] {
        [inner, bound] if function[value].op == Op::Binary(op) => {
            Some((inner, function.as_signed(bound)?))
        }
        _ => None,
    };
    // Above a bound that is not negative, the two minima are the same.
    let capped =
        |value, least| bounded(value, SMin).or(bounded(value, UMin).filter(|_| least >= 0));
    let (input, least, most) = match (&function[value].op, &function[value].args[..]) {
        (Op::Select, &[test, low, high])
            if function[test].op == Op::IntCompare(IntPredicate::Slt) =>
        {
            let least = function.as_signed(low)?;
            let (input, most) = capped(high, least)?;
            let [tested, limit] = function[test].args[..] else { return None };
            let is_least =
                function.as_signed(limit)?.checked_sub(least).is_some_and(|it| it == 0 || it == 1);
            (is_least && tested == input).then_some((input, least, most))?
        }
        (Op::Binary(_), &[inner, _]) => {
            let (input, least) = bounded(inner, SMax)?;
            (input, least, capped(value, least)?.1)
        }
        _ => return None,
    };
    (least <= most).then(|| {
        let below = code.binary(SMin, input, most);
        code.binary(SMax, below, least)
    })
}
