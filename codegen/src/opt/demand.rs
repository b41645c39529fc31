//! Finds which bits of each integer anything reads, and removes the masks and extensions that
//! change only the others. Legalising narrow and wide integers leaves many.

use cranelift_entity::SecondaryMap;
use trilane_ir::eval::low_bits;
use trilane_ir::{BinaryOp, CastOp, Flags, Function, Op, Replacements, Value};

use super::context::Context;
use crate::analysis::bits;

/// Legal IR stays legal.
pub(super) fn narrow(function: &mut Function, context: &mut Context<'_>) {
    let demands = demands(function);
    let (mut replacements, mut partial) = (Replacements::default(), Vec::new());
    for value in function.instructions() {
        if let Some(source) = bypass(function, value, demands[value]) {
            context.remark(function[value].origin, || {
                format!(
                    "nothing reads the bits that {} changes",
                    super::context::name(function, value)
                )
            });
            replacements.replace(value, source);
        }
        let is_partial = |&arg: &Value| {
            bits::width(function, arg).is_some_and(|it| !demands[arg] & low_bits(it) != 0)
        };
        if !function[value].flags.is_empty() && function[value].args.iter().any(is_partial) {
            partial.push(value);
        }
    }
    // A promise may have rested on the bits that are no longer cleared.
    if replacements.apply(function) {
        partial.into_iter().for_each(|value| function[value].flags = Flags::empty());
        function.remove_dead_code();
    }
}

/// A value is visited again only when it gains a bit.
fn demands(function: &Function) -> SecondaryMap<Value, u64> {
    let mut demands = function.per_value::<u64>();
    let mut pending: Vec<Value> = function.instructions().collect();
    while let Some(value) = pending.pop() {
        for (index, &arg) in function[value].args.iter().enumerate() {
            let wanted = bits::width(function, arg).map_or(u64::MAX, |width| {
                low_bits(width)
                    & of_operand(function, value, index, demands[value]).unwrap_or(u64::MAX)
            });
            if wanted & !demands[arg] != 0 {
                demands[arg] |= wanted;
                pending.push(arg);
            }
        }
    }
    demands
}

/// The bits of an operand that these bits of the result depend on, if that is not all of them.
fn of_operand(function: &Function, value: Value, index: usize, wanted: u64) -> Option<u64> {
    use BinaryOp::*;
    let node = &function[value];
    if let (Op::StoreNarrow(_, bits), 1) = (&node.op, index) {
        return Some(low_bits((*bits).into()));
    }
    let width = bits::width(function, value)?;
    let sign_if = |reaches: bool, width: u32| u64::from(reaches) << (width - 1);
    Some(match (&node.op, index) {
        (Op::Binary(And), 0) => wanted & function.as_bits(node.args[1]).unwrap_or(u64::MAX),
        (Op::Binary(And | Or | Xor) | Op::Phi(_) | Op::Cast(CastOp::Trunc | CastOp::ZExt), _) => {
            wanted
        }
        (Op::Select, 1..) => wanted,
        (Op::Binary(Add | Sub | Mul), _) => low_bits(64 - wanted.leading_zeros()),
        (Op::Binary(Shl), 0) => wanted >> bits::amount(function, value)?,
        (Op::Binary(LShr), 0) => wanted << bits::amount(function, value)?,
        (Op::Binary(AShr), 0) => {
            let amount = bits::amount(function, value)?;
            wanted << amount | sign_if(wanted & !low_bits(width - amount) != 0, width)
        }
        (Op::Cast(CastOp::SExt), 0) => {
            let source = bits::width(function, node.args[0])?;
            wanted | sign_if(wanted >> source != 0, source)
        }
        _ => return None,
    })
}

/// An earlier value that has the same bits wherever they are wanted.
fn bypass(function: &Function, value: Value, wanted: u64) -> Option<Value> {
    use BinaryOp::*;
    let (node, width) = (&function[value], bits::width(function, value).filter(|_| wanted != 0)?);
    let Op::Binary(op) = node.op else { return None };
    let (source, constant) = (node.args[0], function.as_bits(node.args[1])?);
    match op {
        And if wanted & !constant == 0 => Some(source),
        Or | Xor if wanted & constant == 0 => Some(source),
        AShr | LShr
            if function[source].op == Op::Binary(Shl)
                && function[source].args[1] == node.args[1] =>
        {
            (wanted & !low_bits(width - bits::amount(function, value)?) == 0)
                .then(|| function[source].args[0])
        }
        _ => None,
    }
}
