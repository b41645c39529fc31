//! The instructions of optional units and the user's own. Legal IR has an operation for one only if
//! the machine has it.

use trilane_ir::{self as ir, Value};
use trilane_isa::nyuzi::{Extension, Opcode};

use super::super::op::Op;
use super::super::{INTEGERS, VECTORS, units};
use super::source::{Merge, Source, operate};
use super::{Rules, Selector};
use crate::description::{Head, Types};
use crate::machine::{Operand, VReg};
use crate::select::{Match, any_operands, node, register};

pub(super) fn add(rules: &mut Rules) {
    for (head, types) in
        units::OPERATIONS.map(|it| (it.0, it.1)).into_iter().chain([(Head::Custom, INTEGERS)])
    {
        let rule = rules.add("optional instruction", 1, any_operands(head).of(types), |s, m| {
            emit(s, m, &m.leaves, None)
        });
        // Without a divider, a division that is legal is a quick one.
        if head == Head::Binary(ir::BinaryOp::FDiv) {
            rule.only_on(|target| target.machine.units.float_divide);
        }
        // With three sources the last is tied, so it must be what the lanes that are off keep.
        let pattern = node(
            Head::Select,
            VECTORS,
            [register(), any_operands(head).of(types & Types::VECTOR), register()],
        );
        let rule = rules.add("masked optional instruction", 1, pattern, |s, m| {
            let last = m.leaves.len() - 1;
            let merge = Merge { mask: s.register(m[0]), old: s.register(m[last]) };
            emit(s, m, &m.leaves[1..last.min(3)], Some(merge))
        });
        rule.only_if(|_, m| m.leaves.len() < 5 || m.leaves.len() == 5 && m[3] == m[4]);
        if head == Head::Binary(ir::BinaryOp::FDiv) {
            rule.only_on(|target| target.machine.units.float_divide);
        }
    }
}

fn emit(s: &mut Selector<'_>, m: &Match, sources: &[Value], merge: Option<Merge>) -> VReg {
    let (ty, operation) = (s.ty(m.root()), &s.function[m.nodes[m.nodes.len() - 1]].op);
    let extension = match *operation {
        ir::Op::Custom(number) => Extension::numbered(number),
        _ => units::OPERATIONS.iter().find(|it| it.0 == Head::of(operation)).map(|it| it.2),
    };
    let opcode = Opcode::Extension(extension.expect("the pattern has such an operation"));
    let sources = Vec::from_iter(sources.iter().map(|&it| s.register(it)));
    let (tied, rest) = match sources[..] {
        [only] => return operate(s, ty, opcode, None, Source::Register(only), merge),
        [first, last] => return operate(s, ty, opcode, Some(first), Source::Register(last), merge),
        [.., last] if sources.len() == 3 => (last, &sources[..2]),
        _ => (sources[0], &sources[1..]),
    };
    let result = s.temporary(ty);
    let reads = rest.iter().copied().chain([tied]).map(Operand::read);
    let operands =
        Vec::from_iter([Operand::write(result).tied(sources.len() as u8)].into_iter().chain(reads));
    s.emit(Op::Compute { opcode, masked: false, immediate: None }, &operands);
    result
}
