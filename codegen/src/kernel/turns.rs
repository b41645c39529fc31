//! Shuffles and votes for threads that run one at a time.
//!
//! In the scalar form a barrier just ends a thread's turn. That is a true barrier only while all
//! threads stop equally often, which warps need not. So here each meeting, of a warp or of the
//! block, becomes a loop that gives up turns until `turns.ll` says that the others have come.

use trilane_ir::{
    Access, Build, Builder, CastOp, Function, GridQuery, IntPredicate, Module, Node, Op, Origin,
    Signature, Symbol, Type, Value, WarpOp,
};

use super::grid::{STATE, STATE_BYTES, WARP_SIZE, grid, product, shuffle_sources};
use super::private::Area;
use crate::vectorize::{editing, finish};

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

/// A thread's place among the others.
struct Member {
    record: Value,
    lane: Value,
    /// What every helper takes.
    arguments: [Value; 4],
}

impl Member {
    fn new(builder: &mut Builder<'_>, offset: u64) -> Member {
        let [state, stride] = [STATE, STATE_BYTES].map(|it| builder.function.params[it]);
        let [index, size] =
            [GridQuery::ThreadIndex, GridQuery::BlockSize].map(|it| grid(&builder.function, it));
        let number = [1, 0].into_iter().fold(index[2], |outer, axis| {
            let start = builder.mul(outer, size[axis]);
            builder.add(start, index[axis])
        });
        let (record, distance) = (builder.field(state, offset), builder.mul(number, stride));
        let back = builder.mul(distance, -1);
        let arguments = [builder.offset(record, back, 1), stride, number, product(builder, size)];
        Member { record, lane: builder.and(number, WARP_SIZE - 1), arguments }
    }

    fn call(&self, builder: &mut Builder<'_>, (helper, result): (Symbol, Type)) -> Value {
        let callee = builder.symbol(helper);
        builder.call(signature(result), callee, &self.arguments)
    }

    /// Gives up turns until `helper` says yes.
    fn wait(&self, builder: &mut Builder<'_>, helper: (Symbol, Type)) {
        let [again] = builder.new_blocks();
        builder.enter(again);
        builder.effect(Op::Barrier, &[]);
        let verdict = self.call(builder, helper);
        let must_wait = builder.compare(IntPredicate::Eq, verdict, 0);
        builder.leave_if(must_wait, again);
    }

    /// Fills in the record. Lanes meet at any operation that names the same members, but they are
    /// active together only at one and the same `place`.
    fn offer(&self, builder: &mut Builder<'_>, op: WarpOp, args: &[Value], place: i64) {
        let [nobody, yes, anywhere, place, vote] =
            [0, 1, 1, place, VOTE].map(|it| builder.number(Type::I32, it));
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
            builder.store(at, value, Access::aligned(4));
        }
    }
}

/// Leaves a thread with no operations of warps, and with a record in its `state`.
pub(super) fn take_turns(
    module: &mut Module,
    function: Function,
    state: &mut Area,
) -> Result<Function, Refusal> {
    let [begin, end, park, pass, meet] = HELPERS
        .map(|(name, result)| (module.declare(name, &signature(result), Origin::UNKNOWN), result));
    let (mut builder, start) = editing(module, function);
    let offset = state.place(RECORD_BYTES, 4, builder.origin)?;
    let (member, mut place) = (Member::new(&mut builder, offset), 1);
    member.call(&mut builder, begin);
    builder.rewrite(|builder, value| {
        let Node { op, ty, args, .. } = builder.function[value].clone();
        match op {
            Op::Barrier => {
                member.call(builder, park);
                member.wait(builder, pass);
            }
            Op::Warp(op) => {
                place += 1;
                member.offer(builder, op, &args, place);
                member.wait(builder, meet);
                if ty != Type::Void {
                    let at = builder.field(member.record, ANSWER);
                    let answer = builder.load(ty, at, Access::aligned(4));
                    builder.replace(value, answer);
                }
            }
            Op::Return => {
                member.call(builder, end);
                return true;
            }
            _ => return true,
        }
        false
    });
    builder.jump(start);
    Ok(finish(builder))
}
