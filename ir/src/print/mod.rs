//! Prints IR.

use crate::{Function, Module, Op, Value};

pub(crate) fn mnemonic(op: &Op) -> String {
    format!("{op:?}")
}

pub(crate) fn describe(_: &Module, function: &Function, value: Value) -> String {
    let node = &function[value];
    format!("{value} = {:?} {} {:?}", node.op, node.ty, node.args)
}
