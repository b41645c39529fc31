//! Scalar comparisons, each joined with what reads its flags: a branch, a `cmov` or a `set`.

use smallvec::{SmallVec, smallvec};
use trilane_ir::{FloatPredicate, Function, IntPredicate, OverflowOp, Value};
use trilane_isa::x86::Condition;

use super::floats;
use super::prelude::*;

/// Instructions that set the flags, and the condition that then means true.
struct Flags(SmallVec<[Line; 3]>, Condition);

/// A way to compute an `i1` in the flags.
#[derive(Clone, Copy)]
enum Check {
    /// It is in a register already.
    Register,
    Compare(Source, Source),
    /// `left & right`, compared with zero.
    Bits(Source),
    /// A byte or word in memory, equal or unequal to a small number.
    Narrow,
    /// Some bits of a byte in memory, compared with zero.
    NarrowBits,
    /// The same for a whole integer.
    MemoryBits,
    Float,
    Overflow(OverflowOp),
}

const WITHOUT_MEMORY: [Check; 8] = [
    Check::Compare(Source::Register, Source::Register),
    Check::Compare(Source::Register, Source::Immediate),
    Check::Bits(Source::Register),
    Check::Bits(Source::Immediate),
    Check::Float,
    Check::Overflow(OverflowOp::SAdd),
    Check::Overflow(OverflowOp::SSub),
    Check::Overflow(OverflowOp::SMul),
];

const WITH_MEMORY: [Check; 6] = [
    Check::Compare(Source::Register, Source::Memory),
    Check::Compare(Source::Memory, Source::Register),
    Check::Compare(Source::Memory, Source::Immediate),
    Check::Narrow,
    Check::NarrowBits,
    Check::MemoryBits,
];

pub(super) fn add(rules: &mut Rules) {
    for check in WITHOUT_MEMORY.into_iter().chain(WITH_MEMORY) {
        rules.add("set", 3, check.pattern(), move |s, m| {
            let (Flags(mut lines, condition), result) = (check.emit(s, m, m.root()), s.result());
            // Clearing first spares `set` the wait for the register's old value.
            lines.insert(0, asm!(Xor, Dword, write_early(result), write_early(result)));
            lines.push(asm!(Set, Byte, condition, write_early(result)));
            s.lines(lines);
            result
        });
    }
    carries(rules);
    // Comparing again costs no more than testing a saved bit.
    for check in WITHOUT_MEMORY.into_iter().chain(WITH_MEMORY).chain([Check::Register]) {
        let branch = node(Head::Branch, Types::VOID, [check.pattern().shared()]);
        rules.add("branch", 2, branch, move |s, m| {
            let Flags(lines, condition) = check.emit(s, m, s.function[m.root()].args[0]);
            let targets = s.successors();
            s.sequence(lines, &[], Ending::Branch(condition, [targets[0], targets[1]]));
        });
    }
    for check in WITHOUT_MEMORY.into_iter().chain([Check::Register]) {
        let operands = [check.pattern().shared(), register(), register()];
        rules.add("cmov", 2, node(Head::Select, Types::INT, operands), move |s, m| {
            let args = &s.function[m.root()].args;
            let Flags(mut lines, mut condition) = check.emit(s, m, args[0]);
            // A constant is made once, so the other operand is the one to overwrite.
            let (mut moved, mut kept) = (args[1], args[2]);
            if s.function.as_constant(kept).is_some() {
                (moved, kept, condition) = (kept, moved, condition.negated());
            }
            let (moved, kept, result) = (s.register(moved), s.fresh_register(kept), s.result());
            let size = size_of(s.root_type(m));
            lines.push(asm!(Cmov, size, condition, write(result).starting_as(kept), moved));
            s.lines(lines);
            result
        });
    }
}

/// A sum of two words has its carry as a comparison, which is what `adc` and `sbb` read.
fn carries(rules: &mut Rules) {
    let is_below = |f: &Function, value: Value| f[value].op == Op::IntCompare(IntPredicate::Ult);
    for (op, mnemonic) in [(BinaryOp::Add, Adc), (BinaryOp::Sub, Sbb)] {
        let below = node(Head::IntCompare, Types::I1, [register(), register()]).when(is_below);
        let carry = cast(CastOp::ZExt, Types::I64, cast(CastOp::ZExt, Types::I32, below));
        rules.add("add carry", 2, binary(op, Types::I64, register(), carry), move |s, m| {
            let ([left, right], result) = ([1, 2].map(|it| s.register(m[it])), s.result());
            let (size, total) = (size_of(s.ty(m[1])), s.fresh_register(m[0]));
            s.lines([
                asm!(Cmp, size, left, right),
                asm!(mnemonic, Qword, write(result).starting_as(total), 0),
            ]);
            result
        });
    }
}

fn is_equality(function: &Function, value: Value) -> bool {
    matches!(function[value].op, Op::IntCompare(IntPredicate::Eq | IntPredicate::Ne))
}

impl Check {
    fn pattern(self) -> Pattern {
        let compare = |left, right| node(Head::IntCompare, Types::I1, [left, right]);
        match self {
            Check::Register => register(),
            Check::Compare(left, right) => compare(left.pattern(), right.pattern()),
            Check::Bits(source) => {
                compare(binary(BinaryOp::And, Types::INT, register(), source.pattern()), is(0))
            }
            Check::Narrow => {
                let loaded = node(Head::LoadNarrow, Types::I32, [address()]);
                compare(loaded, integer(0..=127)).when(is_equality)
            }
            Check::NarrowBits => {
                let loaded = node(Head::LoadNarrow, Types::I32, [address()]);
                compare(binary(BinaryOp::And, Types::I32, loaded, integer(0..=255)), is(0))
                    .when(is_equality)
            }
            Check::MemoryBits => {
                compare(binary(BinaryOp::And, Types::INT, load(Types::INT), immediate()), is(0))
            }
            Check::Float => node(Head::FloatCompare, Types::I1, [register(), register()]),
            Check::Overflow(op) => node(Head::Overflows(op), Types::I1, [register(), register()]),
        }
    }

    /// The flags for `value`, whose pattern holds the first leaves of `m`.
    fn emit(self, s: &mut Selector, m: &Match, value: Value) -> Flags {
        if let Check::Register = self {
            let [bit] = s.leaves(m);
            return Flags(smallvec![asm!(Test, Dword, bit, bit)], Condition::NotEqual);
        }
        let node = &s.function[value];
        let ty = s.ty(node.args[0]);
        let size = size_of(ty);
        let predicate = match node.op {
            Op::IntCompare(predicate) => predicate,
            Op::FloatCompare(predicate) => return float(s, m, ty, predicate),
            _ => return self.overflow(s, m, ty),
        };
        let line = match self {
            // `test` leaves the flags that a comparison with zero would.
            Check::Compare(Source::Register, Source::Immediate) if s.signed(m[1]) == 0 => {
                asm!(Test, size, s.register(m[0]), s.register(m[0]))
            }
            Check::Compare(left, right) => {
                asm!(Cmp, size, s.source(left, m, 0), s.source(right, m, 1))
            }
            Check::Bits(source) => asm!(Test, size, s.register(m[0]), s.source(source, m, 1)),
            Check::NarrowBits => asm!(Test, Byte, s.place(m), s.signed(m[1])),
            Check::MemoryBits => asm!(Test, size, s.place(m), s.signed(m[1])),
            _ => {
                let (bits, _) = super::memory::narrowness(s, node.args[0]);
                asm!(Cmp, Size::holding(bits / 8), s.place(m), s.signed(m[1]))
            }
        };
        Flags(smallvec![line], integer_condition(predicate))
    }

    fn overflow(self, s: &mut Selector, m: &Match, ty: Type) -> Flags {
        let ([left, right], size) = (s.leaves(m), size_of(ty));
        let mnemonic = match self {
            Check::Overflow(OverflowOp::SAdd) => Add,
            Check::Overflow(OverflowOp::SMul) => Imul,
            _ => return Flags(smallvec![asm!(Cmp, size, left, right)], Condition::Overflow),
        };
        let scratch = write_early(s.temporary(ty)).starting_as(left);
        Flags(smallvec![asm!(mnemonic, size, scratch, right)], Condition::Overflow)
    }
}

fn integer_condition(predicate: IntPredicate) -> Condition {
    match predicate {
        IntPredicate::Eq => Condition::Equal,
        IntPredicate::Ne => Condition::NotEqual,
        IntPredicate::Ugt => Condition::Above,
        IntPredicate::Uge => Condition::AboveOrEqual,
        IntPredicate::Ult => Condition::Below,
        IntPredicate::Ule => Condition::BelowOrEqual,
        IntPredicate::Sgt => Condition::Greater,
        IntPredicate::Sge => Condition::GreaterOrEqual,
        IntPredicate::Slt => Condition::Less,
        IntPredicate::Sle => Condition::LessOrEqual,
    }
}

/// The condition after `ucomis`, which for a NaN sets the flags of "below", "equal" and "parity".
fn unordered_condition(predicate: FloatPredicate) -> Option<Condition> {
    let unordered = predicate.contains(FloatPredicate::UNORDERED);
    let outcomes = if unordered { predicate } else { predicate.complement() };
    let condition = match (
        outcomes.contains(FloatPredicate::LESS),
        outcomes.contains(FloatPredicate::EQUAL),
        outcomes.contains(FloatPredicate::GREATER),
    ) {
        (false, false, false) => Condition::Parity,
        (true, false, false) => Condition::Below,
        (false, true, false) => Condition::Equal,
        (true, true, false) => Condition::BelowOrEqual,
        (.., true) => return None,
    };
    Some(if unordered { condition } else { condition.negated() })
}

fn float(s: &mut Selector, m: &Match, ty: Type, predicate: FloatPredicate) -> Flags {
    let [left, right] = s.leaves(m);
    for (predicate, left, right) in [(predicate, left, right), (predicate.swapped(), right, left)] {
        if let Some(condition) = unordered_condition(predicate) {
            let compare = asm!(by_lane(ty, [Vucomiss, Vucomisd]), Xmm, left, right);
            return Flags(smallvec![compare], condition);
        }
    }
    // `==` and `!=` would need two conditions.
    let mask = floats::compare(s, ty, predicate, left, right.into());
    let bits = super::lanes::cross_files(s, Type::I32, mask);
    Flags(smallvec![asm!(Test, Dword, bits, bits)], Condition::NotEqual)
}
