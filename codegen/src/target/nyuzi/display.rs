//! Operations as text, while their operands are still values.

use trilane_isa::nyuzi::{Opcode, Properties};

use super::op::{Offset, Op};
use crate::dump::OperandNames;
use crate::emit::Referent;

pub(super) fn display(op: Op, names: &OperandNames<'_>) -> String {
    let operands = &names.operands;
    let with = |mnemonic: &str, masked: bool, count: usize, last: Option<String>| {
        let list: Vec<_> = operands.iter().take(count).cloned().chain(last).collect();
        format!("{mnemonic}{} {}", if masked { "_mask" } else { "" }, list.join(", "))
    };
    let callee = |verb, symbol: Option<_>| match symbol {
        Some(symbol) => names.plain(&format!("{verb} {}", names.symbol(symbol))),
        None => names.plain(&format!("{verb} through")),
    };
    match op {
        Op::Compute { opcode, masked, immediate } => {
            let sources = match opcode {
                Opcode::Extension(_) if !masked => operands.len() - 1,
                _ if opcode.is(Properties::UNARY | Properties::PRIVILEGED) => 1,
                _ => 2,
            };
            let count = 1 + usize::from(masked) + sources - usize::from(immediate.is_some());
            with(opcode.mnemonic(), masked, count, immediate.map(|it| it.to_string()))
        }
        Op::Access { opcode, masked, offset, .. } => {
            let count = 1 + usize::from(masked);
            let address = match (&names.frame, offset) {
                (Some((base, offset)), _) => format!("{offset}({base})"),
                (_, Offset::Bytes(bytes)) => format!("{bytes}({})", operands[count]),
                (_, Offset::Low(symbol)) => {
                    format!("lo({})({})", names.symbol(symbol), operands[count])
                }
            };
            with(opcode.mnemonic(), masked, count, Some(address))
        }
        Op::Bare(opcode) => opcode.mnemonic().to_owned(),
        Op::Constant(value) => with("li", false, 1, Some(value.to_string())),
        Op::Address(referent, addend) => {
            let name = match referent {
                Referent::Symbol(symbol) => names.symbol(symbol),
                Referent::Pool => "pool".to_owned(),
            };
            with(
                "lea",
                false,
                1,
                Some(if addend == 0 { name } else { format!("{name}{addend:+}") }),
            )
        }
        Op::High(symbol) => with("movehi", false, 1, Some(format!("hi({})", names.symbol(symbol)))),
        Op::MoveIf { zero, immediate } => {
            let value = immediate.map_or_else(|| operands[2].clone(), |it| it.to_string());
            format!(
                "move {}, {value} {} {}",
                operands[0],
                if zero { "unless" } else { "if" },
                operands[1]
            )
        }
        Op::Atomic(opcode) => names.plain(&format!("atomic {}", opcode.mnemonic())),
        Op::CompareExchange => names.plain("compare and exchange"),
        Op::Allocate { .. } => names.plain("alloca"),
        Op::ReadStackPointer => format!("move {}, sp", operands[0]),
        Op::WriteStackPointer => format!("move sp, {}", operands[0]),
        Op::Call(symbol) => callee("call", symbol),
        Op::TailCall(symbol) => callee("tail call", symbol),
        Op::Assembly(_) => names.plain("asm"),
        Op::Branch { nonzero, zero } => {
            format!("bnz {}, {} else {}", operands[0], names.label(nonzero), names.label(zero))
        }
        Op::JumpToRegister => with("b", false, 1, None),
    }
}
