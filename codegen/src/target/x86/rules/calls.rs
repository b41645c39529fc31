//! Calls, returns, indirect jumps and the stack.

use smallvec::SmallVec;
use std::sync::LazyLock;
use trilane_ir::{Constant, Signature};
use trilane_isa::x86::{Condition, Gpr};

use super::prelude::*;
use crate::machine::{Area, Operand, RegisterSet, SlotSize};
use crate::select::{Convention, Location, any_operands};
use crate::target::x86::emit::memory_move;
use crate::target::x86::registers::{CALL_CLOBBERS, VECTOR, general};
use crate::target::x86::{abi, frame, op, verbatim};

/// A `byval` object of more bytes is copied by a loop.
const UNROLLED_COPY: u32 = 128;

pub(super) fn add(rules: &mut Rules) {
    rules.add("call", 1, any_operands(Head::Call), call);
    rules.add("return", 1, any_operands(Head::Return), |s, m| {
        let function = s.function;
        let mut convention = abi::convention(&function.signature);
        let mut results = m.leaves.clone();
        // The ABI hands the address of a returned struct back.
        let mut params = function.params.iter().zip(&function.signature.params);
        if let Some((&address, _)) = params.find(|(_, it)| it.struct_return && results.is_empty()) {
            results.push(address);
            convention.results.push(Location::Register(general(Gpr::RAX)));
        }
        s.leave(&results, &convention);
    });
    for head in [Head::Trap, Head::Unreachable] {
        rules.add("trap", 1, node(head, Types::VOID, []), |s, _| {
            s.lines([asm!(Ud2, Qword)]);
        });
    }
    rules.add("jump table", 4, node(Head::JumpTable, Types::VOID, [register()]), |s, m| {
        let targets = s.successors();
        let table = Place::new(Start::Pool, s.pool.jump_table(&targets) as i32);
        let (table, [index]) = (compute!(s, Type::I64, Lea, table), s.leaves(m));
        let index = match super::integers::clears_upper_half(s.function, m[0]) {
            true => index,
            false => s.sized(Type::I64, Mov, Dword, &[index.into()]),
        };
        let distance = compute!(s, Type::I64, Movsxd, Place::at(table, 0).indexed(index, 4));
        let target = s.update(Type::I64, Add, distance, &[table.into()]);
        s.lines([asm!(Jmp, Qword, target)]);
    });
    stack(rules);
}

fn call(s: &mut Selector, m: &Match) {
    let Op::Call(signature) = &s.function[m.root()].op else { unreachable!() };
    let convention = abi::convention(signature);
    let op = |ending| op::Op { lines: SmallVec::new(), ending };
    let (globals, symbol) =
        (&s.module.globals, |leaf: usize| s.function.as_symbol(*m.leaves.get(leaf)?));
    if let Some(routine) = symbol(0).and_then(|it| verbatim::routine(&globals[it].name)) {
        static RESULTS: LazyLock<RegisterSet> =
            LazyLock::new(|| [Gpr::RAX, Gpr::RDX].map(general).into_iter().collect());
        return s.call(m.root(), &convention, op(Ending::Verbatim(routine)), &[], &RESULTS);
    }
    if let Some((getter, variable)) =
        symbol(0).zip(symbol(1).filter(|&it| globals[it].placement.thread_local.is_some()))
    {
        let convention = Convention { params: SmallVec::new(), ..convention };
        return s.call(
            m.root(),
            &convention,
            op(Ending::ThreadLocal(variable, getter)),
            &[],
            &CALL_CLOBBERS,
        );
    }
    let is_tail = is_tail_call(s, m, signature, &convention);
    if !is_tail {
        prepare_argument_area(s, m, signature, &convention);
    }
    let mut leading = SmallVec::<[Operand; 2]>::new();
    let callee = match s.function.as_constant(m[0]) {
        Some(&Constant::Address(symbol, 0)) => Some(symbol),
        _ => {
            // No argument travels in r11, so it is free however few registers are allocatable.
            leading.push(Operand::read(s.fresh_register(m[0])).fixed(general(Gpr::R11)));
            None
        }
    };
    if signature.variadic.is_some() {
        let is_vector =
            |it: &&Location| matches!(it, Location::Register(it) if it.class() == VECTOR);
        let count = Constant::Bits(convention.params.iter().filter(is_vector).count() as u64);
        leading.push(Operand::read(super::constant(s, Type::I32, &count)).fixed(general(Gpr::RAX)));
    }
    let ending =
        signature.landing.clone().map_or(Ending::Call(callee), |it| Ending::Invoke(callee, it));
    match is_tail {
        true => s.tail_call(m.root(), &convention, op(Ending::TailCall(callee)), &leading),
        false => s.call(m.root(), &convention, op(ending), &leading, &CALL_CLOBBERS),
    }
}

fn is_tail_call(s: &Selector, m: &Match, signature: &Signature, convention: &Convention) -> bool {
    let own = &s.function.signature;
    // The callee must hand back the same struct's address, and find its arguments aligned.
    let returned = |signature: &Signature| signature.params.iter().position(|it| it.struct_return);
    let same_struct =
        |own| returned(signature).is_some_and(|it| m[it + 1] == s.function.params[own]);
    let is_aligned = |it| abi::stack_alignment(it) <= frame::RULES.stack_align;
    s.function[m.root()].flags.contains(trilane_ir::Flags::TAIL)
        && returned(own).is_none_or(same_struct)
        && (convention.stack_bytes == 0
            || own == signature
            || signature.params.iter().all(is_aligned))
        && s.is_tail_call(m.root(), convention, &abi::convention(own))
}

/// Copies the `byval` objects, and has the frame aligned for whatever goes on the stack.
fn prepare_argument_area(
    s: &mut Selector,
    m: &Match,
    signature: &Signature,
    convention: &Convention,
) {
    let mut align = 0;
    for ((parameter, &location), &argument) in
        signature.params.iter().zip(&convention.params).zip(&m.leaves[1..])
    {
        if let (Location::Object { offset }, Some((bytes, _))) = (location, parameter.by_value) {
            let from = s.register(argument);
            copy_object(s, from, offset, bytes.min(convention.stack_bytes - offset as u32));
        }
        if !matches!(location, Location::Register(_)) {
            align = align.max(abi::stack_alignment(parameter));
        }
    }
    if align > frame::RULES.stack_align {
        s.body.slots.push(SlotSize { bytes: 0, align });
    }
}

/// Copies in pieces of one size, of which the last two may overlap.
fn copy_object(s: &mut Selector, from: VReg, to: i32, bytes: u32) {
    let Some(piece) = bytes.min(16).checked_ilog2().map(|log| 1 << log) else { return };
    let ty = if piece == 16 { Type::I64.with_lanes(2) } else { Type::I64 };
    let (mnemonic, size) = memory_move(register_for(ty).class, piece);
    let destination = |offset| Place::new(Start::Frame(Area::Outgoing), to + offset);
    let mut unrolled = bytes;
    if bytes > UNROLLED_COPY {
        let last = super::constant(s, Type::I64, &Constant::Bits((bytes - piece).into()));
        let offset = write_early(s.temporary(Type::I64)).starting_as(last);
        let carrier = write_early(s.temporary(ty));
        let lines = [
            asm!(mnemonic, size, carrier, Place::at(from, 0).indexed(offset, 1)),
            asm!(mnemonic, size, destination(0).indexed(offset, 1), carrier),
            asm!(Sub, Qword, offset, i64::from(piece)),
        ];
        s.sequence(lines, &[], Ending::Repeat(Condition::Above));
        unrolled = piece;
    }
    for offset in (0..unrolled).step_by(piece as usize).map(|it| it.min(bytes - piece) as i32) {
        let carrier = s.sized(ty, mnemonic, size, &[Place::at(from, offset).into()]);
        s.lines([asm!(mnemonic, size, destination(offset), carrier)]);
    }
}

fn stack(rules: &mut Rules) {
    rules.add("dynamic alloca", 8, node(Head::Alloca, Types::I64, [register()]), |s, m| {
        let Op::Alloca { size, align } = s.function[m.root()].op else { unreachable!() };
        let bytes = match s.function.as_bits(m[0]) {
            Some(count) => s.filled(Type::I64, count.wrapping_mul(size)),
            None => s.register(m[0]),
        };
        let result = s.result();
        s.body.moves_stack_pointer = true;
        s.sequence([], &[write_early(result), bytes.into()], Ending::Allocate(align));
        result
    });
    rules.add("stack save", 1, node(Head::StackSave, Types::I64, []), |s, _| {
        compute!(s, Type::I64, Mov, Arg::StackPointer)
    });
    rules.add("stack restore", 1, node(Head::StackRestore, Types::VOID, [register()]), |s, m| {
        let [saved] = s.leaves(m);
        s.body.moves_stack_pointer = true;
        s.lines([asm!(Mov, Qword, Arg::StackPointer, saved)]);
    });
    rules.add("variadic area", 1, node(Head::VariadicArea, Types::I64, []), |s, _| {
        let mut named = s.function.signature.clone();
        named.results.clear();
        s.frame_address(Area::Incoming, abi::convention(&named).stack_bytes as i32)
    });
}
