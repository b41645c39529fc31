//! Operations as text, while their operands are still values.

use trilane_isa::x86::Size;

use super::op::{Arg, Ending, Line, Op, Place, Start};
use super::registers::{GENERAL, gpr};
use crate::dump::OperandNames;
use crate::machine::PReg;

pub(super) fn register_name(register: PReg) -> String {
    match register.class() {
        GENERAL => gpr(register).to_string(),
        _ => format!("ymm{}", register.index()),
    }
}

pub(super) fn display(op: &Op, names: &OperandNames<'_>) -> String {
    let callee = |verb, symbol: Option<_>| match symbol {
        Some(symbol) => names.plain(&format!("{verb} {}", names.symbol(symbol))),
        None => names.plain(&format!("{verb} through")),
    };
    let ending =
        match op.ending {
            Ending::Continue => op.lines.is_empty().then(|| names.plain("same")),
            Ending::Branch(condition, [taken, other]) => {
                Some(format!("j{condition} {} else {}", names.label(taken), names.label(other)))
            }
            Ending::Repeat(condition) => Some(format!("j{condition} again")),
            Ending::Call(symbol) | Ending::Invoke(symbol, _) => Some(callee("call", symbol)),
            Ending::ThreadLocal(variable, _) => Some(callee("find", Some(variable))),
            Ending::Verbatim(routine) => Some(names.plain(
                &Vec::from_iter(routine.iter().copied().flatten().map(|it| it.1)).join("; "),
            )),
            Ending::TailCall(symbol) => Some(callee("tail call", symbol)),
            Ending::Allocate(_) => Some(names.plain("alloca")),
        };
    op.lines.iter().map(|it| line(it, names)).chain(ending).collect::<Vec<_>>().join("; ")
}

/// A value's name does not tell its width as a register's does, so the mnemonic has any unusual one.
fn line(line: &Line<u8>, names: &OperandNames<'_>) -> String {
    let mut mnemonic = line.mnemonic.name().to_ascii_lowercase();
    let mut arguments = Vec::new();
    for arg in &line.args {
        match *arg {
            Arg::Condition(condition) => mnemonic += &condition.to_string(),
            Arg::Register(index) => arguments.push(names.operands[usize::from(index)].clone()),
            Arg::StackPointer => arguments.push("rsp".to_owned()),
            Arg::Immediate(value) => arguments.push(value.to_string()),
            Arg::Memory(place) => arguments.push(memory(place, names)),
        }
    }
    let width = match line.size {
        Size::Qword | Size::Xmm => String::new(),
        size => format!(".{}", 8 * size.bytes()),
    };
    format!("{}{mnemonic}{width} {}", if line.lock { "lock " } else { "" }, arguments.join(", "))
}

fn memory(Place { start, index, offset }: Place<u8>, names: &OperandNames<'_>) -> String {
    let operand = |index: u8| names.operands[usize::from(index)].clone();
    let (base, offset) = match start {
        Start::Register(index) => (operand(index), offset),
        Start::StackPointer => ("rsp".to_owned(), offset),
        Start::Frame(_) => names.frame.clone().unwrap_or_default(),
        Start::Symbol(symbol) => (names.symbol(symbol), offset),
        Start::Got(symbol) => (format!("got({})", names.symbol(symbol)), offset),
        Start::Pool => ("pool".to_owned(), offset),
    };
    let index =
        index.map_or(String::new(), |(index, scale)| format!(" + {}*{scale}", operand(index)));
    match offset {
        0 => format!("[{base}{index}]"),
        ..0 => format!("[{base}{index} - {}]", offset.unsigned_abs()),
        _ => format!("[{base}{index} + {offset}]"),
    }
}
