//! Operations as text, while their operands are still values.

use super::op::{Argument, Line, Op};
use super::registers::{DECLARATIONS, FRAME};
use crate::dump::OperandNames;
use crate::machine::PReg;

/// Without PTX's `%`, which here marks a value.
pub(super) fn register_name(register: PReg) -> String {
    match register {
        _ if register == FRAME.stack_pointer => "sp".to_owned(),
        _ if register == FRAME.frame_pointer => "fp".to_owned(),
        _ if register == FRAME.base_pointer => "bp".to_owned(),
        _ => {
            format!("{}{}", &DECLARATIONS[usize::from(register.class().0)].0[1..], register.index())
        }
    }
}

pub(super) fn display(op: &Op, names: &OperandNames<'_>) -> String {
    match op {
        Op::Line(it) => line(it, names),
        &Op::Branch([taken, other]) => {
            format!("@{} bra {} else {}", names.operands[0], names.label(taken), names.label(other))
        }
        Op::BeginCall(_) => "begin call".to_owned(),
        &Op::Call(Some(symbol)) => format!("call {}", names.symbol(symbol)),
        Op::Call(None) => names.plain("call through"),
        Op::EndCall => "end call".to_owned(),
    }
}

fn line(line: &Line, names: &OperandNames<'_>) -> String {
    let mut operands = names.operands.iter().cloned();
    let mut next = || operands.next().unwrap_or_default();
    let argument = |argument: &Argument| match *argument {
        Argument::Result(_) | Argument::Register(_) => next(),
        Argument::Pointer(_, offset) => format!("[{}{offset:+}]", next()),
        Argument::Frame(..) => {
            let (base, offset) = names.frame.clone().unwrap_or_default();
            format!("[{base}{offset:+}]")
        }
        Argument::Symbol(symbol, 0) => names.symbol(symbol),
        Argument::Symbol(symbol, offset) => format!("{}{offset:+}", names.symbol(symbol)),
        Argument::Variable(symbol, offset) => format!("[{}{offset:+}]", names.symbol(symbol)),
        Argument::Fixed(ref operand) => operand.to_string(),
    };
    let arguments = line.arguments.iter().map(argument).collect::<Vec<_>>().join(", ");
    let guard = line.guard.map(|when| format!("@{}{} ", if when { "" } else { "!" }, next()));
    format!("{}{} {arguments}", guard.unwrap_or_default(), line.mnemonic)
}
