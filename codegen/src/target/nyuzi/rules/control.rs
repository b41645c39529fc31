//! Branches, scalar selects, calls, the stack and control registers.

use trilane_ir::{self as ir, BinaryOp, Constant, IntPredicate, Type};
use trilane_isa::nyuzi::{ImmediateField, Opcode};

use super::super::WORDS;
use super::super::inline::{Statement, misfit};
use super::super::op::{Offset, Op};
use super::super::registers::{CALLER_SAVED, TAIL_CALLEE, WITH_ALL_VECTORS, saves_vectors};
use super::compare::{compare_floats, is_negated};
use super::memory::emit_with_temporary;
use super::source::{Form, Source, word};
use super::{Rules, Selector};
use crate::description::{Head, Types};
use crate::emit::Referent;
use crate::machine::{Area, Operand, VReg};
use crate::select::{Match, Pattern, any_operands, binary, integer, node, register};

/// A way to turn a condition into a register that `bz` and `bnz` can test. It is the first
/// operand of the rule's root.
#[derive(Clone, Copy)]
enum Test {
    /// An integer is compared with zero, which the branch does itself.
    Zero(IntPredicate),
    Not,
    /// A float comparison that the hardware has only the opposite of.
    Unordered,
    Truth,
}

impl Test {
    const ALL: [Test; 5] = [
        Test::Zero(IntPredicate::Eq),
        Test::Zero(IntPredicate::Ne),
        Test::Not,
        Test::Unordered,
        Test::Truth,
    ];

    fn pattern(self) -> Pattern {
        match self {
            Test::Zero(predicate) => {
                node(Head::IntCompare, Types::I1, [register(), integer(0..=0)])
                    .when(move |f, it| f[it].op == ir::Op::IntCompare(predicate))
                    .shared()
            }
            Test::Not => binary(BinaryOp::Xor, Types::I1, register(), integer(-1..=-1)).shared(),
            Test::Unordered => node(Head::FloatCompare, Types::I1, [register(), register()])
                .when(|f, it| matches!(f[it].op, ir::Op::FloatCompare(it) if is_negated(it))),
            Test::Truth => register(),
        }
    }

    /// The register, and whether the condition holds when it is zero.
    fn emit(self, s: &mut Selector<'_>, m: &Match) -> (VReg, bool) {
        let first = s.register(m[0]);
        match (self, m.nodes.get(1).map(|&it| &s.function[it].op)) {
            (Test::Unordered, Some(&ir::Op::FloatCompare(predicate))) => {
                let second = Source::Register(s.register(m[1]));
                (compare_floats(s, !predicate, first, second), true)
            }
            _ => (first, matches!(self, Test::Zero(IntPredicate::Eq) | Test::Not)),
        }
    }
}

pub(super) fn add(rules: &mut Rules) {
    for test in Test::ALL {
        let cost = 1 + u32::from(matches!(test, Test::Unordered));
        rules.add(
            "branch",
            cost,
            node(Head::Branch, Types::VOID, [test.pattern()]),
            move |s, m| {
                let ((condition, inverted), targets) = (test.emit(s, m), s.successors());
                let (nonzero, zero) =
                    (targets[usize::from(inverted)], targets[usize::from(!inverted)]);
                s.emit(Op::Branch { nonzero, zero }, &[Operand::read(condition)]);
            },
        );
        // There is no scalar conditional move: a branch skips a move of one of the two values.
        let immediate = Form::Immediate(ImmediateField::ARITHMETIC);
        for (form, moves_true) in [(immediate, true), (immediate, false), (Form::Register, true)] {
            let (moved, kept) = (form.pattern(), register());
            let [first, second] = if moves_true { [moved, kept] } else { [kept, moved] };
            let pattern = node(Head::Select, WORDS, [test.pattern(), first, second]);
            rules.add("scalar select", cost + 1, pattern, move |s, m| {
                select(s, m, test, form, moves_true)
            });
        }
    }
    rules.add("jump table", 4, node(Head::JumpTable, Types::VOID, [register()]), |s, m| {
        let targets = s.successors();
        let table = s.pool.jump_table(&targets);
        let (table, index) =
            (s.materialize(Type::I32, Op::Address(Referent::Pool, table.into())), s.register(m[0]));
        let offset = s.compute_as(Type::I32, Op::immediate(Opcode::Shl, 2), &[index]);
        let entry = s.compute_as(Type::I32, Op::plain(Opcode::AddI), &[table, offset]);
        let load = Op::Access {
            opcode: Opcode::Load32,
            masked: false,
            offset: Offset::Bytes(0),
            source: None,
        };
        let target = s.compute_as(Type::I32, load, &[entry]);
        s.emit(Op::JumpToRegister, &[Operand::read(target)]);
    });
    for head in [Head::Trap, Head::Unreachable] {
        rules.add("break", 1, any_operands(head), |s, _| {
            s.emit(Op::Bare(Opcode::Break), &[]);
        });
    }
    rules.add("call", 1, any_operands(Head::Call), call);
    rules.add("return", 1, any_operands(Head::Return), |s, m| {
        s.leave(&m.leaves, &s.target.convention(&s.function.signature));
    });
    add_stack(rules);
    add_control_registers(rules);
}

fn select(s: &mut Selector<'_>, m: &Match, test: Test, form: Form, moves_true: bool) -> VReg {
    let (condition, inverted) = test.emit(s, m);
    let values = &m.leaves[m.leaves.len() - 2..];
    let moved = form.source(s, values[usize::from(!moves_true)]);
    let (kept, result) = (s.fresh_register(values[usize::from(moves_true)]), s.result());
    let mut operands = vec![Operand::write(result), Operand::read(condition)];
    let immediate = match moved {
        Source::Immediate(value) => Some(value),
        Source::Register(register) => {
            operands.push(Operand::read(register));
            None
        }
    };
    operands[0] = operands[0].tied(operands.len() as u8);
    operands.push(Operand::read(kept));
    s.emit(Op::MoveIf { zero: inverted == moves_true, immediate }, &operands);
    result
}

fn call(s: &mut Selector<'_>, m: &Match) {
    let ir::Op::Call(signature) = &s.function[m.root()].op else {
        unreachable!("the pattern's root is a call");
    };
    match Statement::of(s.module, s.function, m.root()) {
        Some(ref statement) if let Some(cause) = misfit(s, m.root(), statement) => s.refuse(cause),
        Some(Ok(statement)) => return statement.select(s, m.root()),
        Some(Err(cause)) => s.refuse(format!("inline assembly: {cause}")),
        None => {}
    }
    let convention = s.target.convention(signature);
    let callee = match s.function.as_constant(m[0]) {
        Some(&Constant::Address(callee, 0)) => Some(callee),
        _ => None,
    };
    let pointer = callee.is_none().then(|| Operand::read(s.register(m[0])));
    if s.is_tail_call(m.root(), &convention, &s.target.convention(&s.function.signature)) {
        let pointer = pointer.map(|it| it.fixed(TAIL_CALLEE));
        s.tail_call(m.root(), &convention, Op::TailCall(callee), pointer.as_slice());
    } else {
        // Its buffer, made for x86-64, has no room for vector registers, so the prologue saves them.
        let is_short = callee.is_some_and(|it| s.module.globals[it].name == "_setjmp");
        let clobbers = if is_short || !saves_vectors(s.target.machine.lanes) {
            &*WITH_ALL_VECTORS
        } else {
            &*CALLER_SAVED
        };
        s.call(m.root(), &convention, Op::Call(callee), pointer.as_slice(), clobbers);
    }
}

fn add_stack(rules: &mut Rules) {
    rules.add("dynamic alloca", 4, any_operands(Head::Alloca), |s, m| {
        let ir::Op::Alloca { size, align } = s.function[m.root()].op else {
            unreachable!("the pattern's root is an alloca");
        };
        let bytes = match s.function.as_bits(m[0]) {
            Some(count) => word(s, count.wrapping_mul(size) as i32),
            None => s.register(m[0]),
        };
        s.body.moves_stack_pointer = true;
        emit_with_temporary(s, Op::Allocate { align }, &[bytes])
    });
    rules.add("save the stack", 1, any_operands(Head::StackSave), |s, _| {
        s.compute(Op::ReadStackPointer, &[])
    });
    rules.add("restore the stack", 1, any_operands(Head::StackRestore), |s, m| {
        let saved = s.register(m[0]);
        s.body.moves_stack_pointer = true;
        s.emit(Op::WriteStackPointer, &[Operand::read(saved)]);
    });
    rules.add("variadic area", 1, any_operands(Head::VariadicArea), |s, _| {
        s.frame_address(Area::Incoming, s.target.named_bytes(&s.function.signature) as i32)
    });
}

fn add_control_registers(rules: &mut Rules) {
    fn number(s: &mut Selector<'_>, m: &Match) -> i32 {
        let (ir::Op::ReadControl(number) | ir::Op::WriteControl(number)) = s.function[m.root()].op
        else {
            unreachable!("the pattern's root names a control register");
        };
        if !ImmediateField::CONTROL_REGISTER.fits(number.into()) {
            s.refuse(format!("there is no control register {number}"));
        }
        number.into()
    }
    rules.add("getcr", 1, any_operands(Head::ReadControl), |s, m| {
        let op = Op::immediate(Opcode::GetCr, number(s, m));
        s.compute(op, &[])
    });
    rules.add("setcr", 1, any_operands(Head::WriteControl), |s, m| {
        let (op, value) = (Op::immediate(Opcode::SetCr, number(s, m)), s.register(m[0]));
        s.emit(op, &[Operand::read(value)]);
    });
}
