//! Shuffles and votes for threads that run one at a time.
//!
//! In the scalar form a barrier just ends a thread's turn. That is a true barrier only while all
//! threads stop equally often, which warps need not. So here each meeting, of a warp or of the
//! block, becomes a loop that gives up turns until `turns.ll` says that the others have come.

use std::sync::Arc;

use trilane_ir::{
    BinaryOp, CastOp, Constant, Definition, Emit, Function, Global, GridQuery, IntPredicate,
    Linkage, Module, Node, Op, Origin, Signature, Symbol, Type, Value, WarpOp,
};

use super::WARP_SIZE;
use super::bind::{STATE, STATE_BYTES};
use super::builder::Builder;
use super::private::Area;
use super::schedule::{grid, product};
use super::widen::shuffle_sources;
use crate::refusal::Refusal;

/// The size of `%record` in `turns.ll`, and where it has the answer.
const RECORD_BYTES: u64 = 36;
const ANSWER: u64 = 16;
/// In place of a lane to read, it asks for a vote.
const VOTE: i64 = -1;

/// The functions of `turns.ll`, and what they give.
const HELPERS: [(&str, Type); 5] = [
    ("trilane.turns.begin", Type::Void),
    ("trilane.turns.end", Type::Void),
    ("trilane.turns.park", Type::Void),
    ("trilane.turns.pass", Type::I32),
    ("trilane.turns.meet", Type::I32),
];

/// Whether the module needs `turns.ll`.
pub(super) fn is_wanted(module: &Module) -> bool {
    module.find(HELPERS[0].0).is_some()
}

fn signature(result: Type) -> Signature {
    Signature::new([Type::PTR, Type::I32, Type::I32, Type::I32], result)
}

fn declare(module: &mut Module, (name, result): (&str, Type)) -> (Symbol, Type) {
    let symbol = module.find(name).unwrap_or_else(|| {
        let (name, definition) = (name.to_owned(), Definition::Function(signature(result), None));
        let (linkage, origin) = (Linkage::External, Origin::UNKNOWN);
        module.add(Global { name, linkage, space: 0, kernel: false, definition, origin })
    });
    (symbol, result)
}

/// A thread's place among the others.
struct Seat {
    record: Value,
    lane: Value,
    /// What every helper takes.
    arguments: [Value; 4],
}

impl Seat {
    fn new(builder: &mut Builder<'_>, offset: u64) -> Seat {
        let [state, stride] = [STATE, STATE_BYTES].map(|it| builder.function.params[it]);
        let [index, size] =
            [GridQuery::ThreadIndex, GridQuery::BlockSize].map(|it| grid(&builder.function, it));
        let number = [1, 0].into_iter().fold(index[2], |outer, axis| {
            let start = builder.binary(BinaryOp::Mul, outer, size[axis]);
            builder.binary(BinaryOp::Add, start, index[axis])
        });
        let (record, distance) =
            (builder.field(state, offset), builder.binary(BinaryOp::Mul, number, stride));
        let back = builder.binary_with(BinaryOp::Mul, distance, -1);
        let arguments = [builder.offset(record, back, 1), stride, number, product(builder, size)];
        Seat {
            record,
            lane: builder.binary_with(BinaryOp::And, number, (WARP_SIZE - 1).into()),
            arguments,
        }
    }

    fn call(&self, builder: &mut Builder<'_>, (helper, result): (Symbol, Type)) -> Value {
        let callee = builder.function.constant(Type::PTR, Constant::Address(helper, 0));
        builder.emit(
            Op::Call(Arc::new(signature(result))),
            result,
            &[&[callee], &self.arguments[..]].concat(),
        )
    }

    /// Gives up turns until `helper` says yes.
    fn wait(&self, builder: &mut Builder<'_>, helper: (Symbol, Type)) {
        let [again] = builder.new_blocks();
        builder.enter(again);
        builder.effect(Op::Barrier, &[]);
        let verdict = self.call(builder, helper);
        let must_wait = builder.compare_with(IntPredicate::Eq, verdict, 0);
        builder.leave_if(must_wait, again);
    }

    /// Fills in the record. Lanes meet at any operation that names the same members, but they are
    /// active together only at one and the same `place`.
    fn offer(&self, builder: &mut Builder<'_>, op: WarpOp, args: &[Value], place: i64) {
        let [nobody, yes, anywhere, place, vote] =
            [0, 1, 1, place, VOTE].map(|it| builder.int(Type::I32, it));
        let fields = match op {
            WarpOp::Active => [place, nobody, yes, vote],
            WarpOp::Sync => [anywhere, args[0], yes, vote],
            WarpOp::Ballot => {
                [anywhere, args[0], builder.cast(CastOp::ZExt, args[1], Type::I32), vote]
            }
            _ => [
                anywhere,
                args[0],
                args[1],
                shuffle_sources(builder, op, self.lane, args[2], args[3]),
            ],
        };
        for (offset, value) in (0..).step_by(4).zip(fields) {
            let at = builder.field(self.record, offset);
            builder.store(at, value, 4);
        }
    }
}

/// Leaves a thread with no operations of warps, and with a record in its `state`.
pub(super) fn take_turns(
    module: &mut Module,
    function: Function,
    state: &mut Area,
) -> Result<Function, Refusal> {
    let [begin, end, park, pass, meet] = HELPERS.map(|helper| declare(module, helper));
    let (mut builder, start) = Builder::editing(module, function);
    let offset = state.place(RECORD_BYTES, 4, builder.origin)?;
    let (seat, mut place) = (Seat::new(&mut builder, offset), 1);
    seat.call(&mut builder, begin);
    builder.rewrite_all(|builder, value| {
        let Node { op, ty, args, .. } = builder.function[value].clone();
        match op {
            Op::Barrier => {
                seat.call(builder, park);
                seat.wait(builder, pass);
            }
            Op::Warp(op) => {
                place += 1;
                seat.offer(builder, op, &args, place);
                seat.wait(builder, meet);
                if ty != Type::Void {
                    let at = builder.field(seat.record, ANSWER);
                    let answer = builder.load(ty, at, 4);
                    builder.replace(value, answer);
                }
            }
            Op::Return => {
                seat.call(builder, end);
                return true;
            }
            _ => return true,
        }
        false
    });
    builder.jump(start);
    Ok(builder.finish())
}
