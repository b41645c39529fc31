//! Turns the code of one group into a function that runs a whole block.
//!
//! The groups take turns. One that comes to a barrier saves its live values and a place to resume
//! in its state, and the next group runs; when all have had their turn, the barrier is passed.
//! A block never leaves its processor thread, so atomics on shared memory need not be atomic.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use trilane_ir::{
    Access, AtomicOp, BinaryOp, Block, Build, Builder, Constant, ControlFlow, Dominators, Function,
    GridQuery, IntPredicate, Local, Loops, Module, Node, Op, Origin, SHARED_SPACE, Signature,
    SwitchCases, Type, Value,
};

use super::grid::{AXES, CONTEXT, LANE, SHARED, STATE, STATE_BYTES, grid, grid_parameter, product};
use super::private::Area;
use crate::vectorize::{editing, finish};

use crate::refusal::Refusal;

/// How the threads of a block are divided into groups.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Walk {
    /// Along x, which is a multiple of the lanes.
    WholeRows,
    /// Along x, with spare lanes at the end of each row.
    Rows,
    /// By their number in the block, as warps are, with spare lanes at its end.
    Flat,
}

/// The code of one group of threads, and the memory that it needs for itself.
pub(super) struct Group {
    pub function: Function,
    pub state: Area,
    pub walk: Walk,
}

/// Quotient and remainder of a thread's number, with no division of vectors.
fn divide(builder: &mut Builder<'_>, number: Value, size: Value) -> (Value, Value) {
    // Exact, because the number is below 2^11 and the size at most 2^10.
    const SCALE: i64 = 21;
    let rounded = builder.add(size, (1 << SCALE) - 1);
    let reciprocal = builder.binary(BinaryOp::UDiv, rounded, size);
    let scaled = builder.mul(number, reciprocal);
    let quotient = builder.lshr(scaled, SCALE);
    let whole = builder.mul(quotient, size);
    (quotient, builder.sub(number, whole))
}

/// Makes the lanes that stand for no thread return at once.
pub(super) fn skip_spare_lanes(module: &Module, function: Function, walk: Walk) -> Function {
    if walk == Walk::WholeRows {
        return function;
    }
    let (index, size) =
        (grid(&function, GridQuery::ThreadIndex), grid(&function, GridQuery::BlockSize));
    let (mut builder, start) = editing(module, function);
    let (mut number, mut count) = (index[0], size[0]);
    if walk == Walk::Flat {
        for axis in AXES {
            builder.renew_parameter(grid_parameter(GridQuery::ThreadIndex, axis));
        }
        (number, count) =
            (grid(&builder.function, GridQuery::ThreadIndex)[0], product(&mut builder, size));
        let (row, x) = divide(&mut builder, number, size[0]);
        let (z, y) = divide(&mut builder, row, size[1]);
        index.into_iter().zip([x, y, z]).for_each(|(old, new)| builder.replace(old, new));
    }
    let exists = builder.compare(IntPredicate::Ult, number, count);
    builder.leave_if(exists, start);
    builder.effect(Op::Return, &[]);
    finish(builder)
}

/// Where a value that lives across a barrier is kept.
#[derive(Clone, Copy)]
struct Saved {
    variable: Local,
    ty: Type,
    offset: u64,
    align: u32,
    /// Whether it is stored once, where it is made, rather than at each barrier.
    early: bool,
}

/// Gives the function `(sizes, arguments, shared, states, x, y, z)`, and the bytes of one state.
pub(super) fn schedule(
    module: &Module,
    group: Group,
    lanes: u32,
    kernel: Origin,
) -> Result<(Function, u32), Refusal> {
    let Group { function, state: mut area, walk } = group;
    let (mut builder, start) = editing(module, function);
    let entry = builder.block;
    let resumptions = cut_at_barriers(&mut builder);
    builder.jump(start);
    let live = live_across(&mut builder, &resumptions, &mut area)?;
    builder.function.blocks[entry].pop();
    let waits = !resumptions.is_empty();
    let place = area.place(if waits { 4 } else { 0 }, 4, builder.origin)?;
    let old = builder.function.params.clone();
    let (state, state_bytes) = (old[STATE], builder.number(Type::I32, area.stride()));
    builder.replace(old[STATE_BYTES], state_bytes);
    let ([turn, next], waiting) = (builder.new_blocks(), builder.local(Type::I32));
    let suspend = |builder: &mut Builder<'_>, number: usize| {
        if waits {
            let (at, number) =
                (builder.field(state, place), builder.number(Type::I32, number as i64));
            builder.store(at, number, Access::aligned(4));
        }
        builder.jump(next);
    };
    let numbers: FxHashMap<_, _> =
        resumptions.iter().enumerate().map(|(index, &it)| (it, index)).collect();
    let mut moves_stack = false;
    builder.rewrite(|builder, value| {
        match builder.function[value].op {
            Op::Return => suspend(builder, 0),
            Op::Jump(target) if numbers.contains_key(&target) => {
                for saved in live[numbers[&target]].iter().filter(|it| !it.early) {
                    let (value, at) =
                        (builder.get(saved.variable), builder.field(state, saved.offset));
                    builder.store(at, value, Access::aligned(saved.align));
                }
                builder.set(waiting, 1);
                suspend(builder, numbers[&target] + 1);
            }
            // It would free what other threads have taken since.
            Op::StackRestore if waits => {}
            Op::Atomic(_, access) | Op::CompareExchange(access) if access.space == SHARED_SPACE => {
                update_plainly(builder, value, access.align);
            }
            ref op => {
                moves_stack |= matches!(op, Op::Alloca { .. });
                // Programs give shared memory another type after a barrier, which is gone now.
                if let Some(access) = builder.function[value].op.access_mut().filter(|_| waits) {
                    access.tag = None;
                }
                return true;
            }
        }
        false
    });

    // No one line of the kernel asks for the walk over its threads.
    builder.origin = kernel;
    let (sizes, states) = take_parameters(&mut builder, walk);
    let stack = (moves_stack && !waits).then(|| builder.emit(Op::StackSave, Type::PTR, &[]));
    let (own_state, [pass]) = (builder.local(Type::PTR), builder.new_blocks());
    let (counters, resumes) = (AXES.map(|_| builder.local(Type::I32)), builder.local(Type::I32));
    builder.set(resumes, 0);
    builder.enter(pass);
    counters.into_iter().chain([waiting]).for_each(|it| builder.set(it, 0));
    builder.set(own_state, states);
    builder.enter(turn);
    for (axis, counter) in AXES.into_iter().zip(counters) {
        let index = builder.get(counter);
        builder.replace(old[grid_parameter(GridQuery::ThreadIndex, axis)], index);
    }
    let current = builder.get(own_state);
    builder.replace(state, current);
    if waits {
        let has_run = builder.get(resumes);
        let is_first = builder.compare(IntPredicate::Eq, has_run, 0);
        builder.leave_if(is_first, start);
        let at = builder.field(state, place);
        let number = builder.load(Type::I32, at, Access::aligned(4));
        let cases: Vec<_> = (1..=live.len() as u64)
            .map(|it| (Constant::Bits(it), builder.function.add_block()))
            .collect();
        builder.effect(
            Op::Switch(Box::new(SwitchCases {
                default: next,
                cases: cases.clone(),
                weights: Vec::new(),
            })),
            &[number],
        );
        for (((_, block), target), live) in cases.into_iter().zip(resumptions).zip(&live) {
            builder.block = block;
            for saved in live {
                let at = builder.field(state, saved.offset);
                let value = builder.load(saved.ty, at, Access::aligned(saved.align));
                builder.set(saved.variable, value);
            }
            builder.jump(target);
        }
    } else {
        builder.jump(start);
    }

    builder.block = next;
    stack.into_iter().for_each(|stack| _ = builder.effect(Op::StackRestore, &[stack]));
    if waits {
        let following = builder.field(state, area.stride().into());
        builder.set(own_state, following);
    }
    for ((counter, size), step) in counters.into_iter().zip(sizes).zip([lanes, 1, 1]) {
        let index = builder.get(counter);
        let index = builder.add(index, step);
        builder.set(counter, index);
        let is_inside = builder.compare(IntPredicate::Ult, index, size);
        builder.leave_if(is_inside, turn);
        builder.set(counter, 0);
    }
    if waits {
        builder.set(resumes, 1);
        let any = builder.get(waiting);
        let any = builder.compare(IntPredicate::Ne, any, 0);
        builder.leave_if(any, pass);
    }
    builder.effect(Op::Return, &[]);
    Ok((finish(builder), area.stride()))
}

/// Changes the function's parameters, and computes the old ones that all groups share. Gives the
/// sizes to walk over, and the first state.
fn take_parameters(builder: &mut Builder<'_>, walk: Walk) -> ([Value; 3], Value) {
    let types = [Type::PTR, Type::PTR, Type::PTR, Type::PTR, Type::I32, Type::I32, Type::I32];
    let new = types.map(|ty| builder.function.add(Node::new(Op::Param, ty, &[], builder.origin)));
    let [sizes, arguments, shared, states, index @ ..] = new;
    let old = std::mem::replace(&mut builder.function.params, new.into());
    let signature =
        std::mem::replace(&mut builder.function.signature, Signature::new(types, Type::Void));
    let [grid_size, block_size] = [0, 12].map(|first| {
        [0, 4, 8].map(|offset| {
            let at = builder.field(sizes, first + offset);
            builder.load(Type::I32, at, Access::aligned(4))
        })
    });
    for (query, values) in [
        (GridQuery::GridSize, grid_size),
        (GridQuery::BlockSize, block_size),
        (GridQuery::BlockIndex, index),
    ] {
        AXES.into_iter()
            .zip(values)
            .for_each(|(axis, it)| builder.replace(old[grid_parameter(query, axis)], it));
    }
    let [zero, one] = [0, 1].map(|it| builder.number(Type::I32, it));
    builder.replace(old[SHARED], shared);
    builder.replace(old[LANE], zero);
    let pointer_bytes = builder.module.pointer_bits / 8;
    for (number, (&value, parameter)) in (0..).zip(old.iter().zip(&signature.params).skip(CONTEXT))
    {
        let slot = builder.field(arguments, number * u64::from(pointer_bytes));
        let object = builder.load(Type::PTR, slot, Access::aligned(pointer_bytes));
        let argument = match parameter.by_value {
            Some(_) => builder.point_like(object, parameter.ty),
            None => builder.load(
                parameter.ty,
                object,
                Access::aligned(builder.module.align_of(parameter.ty.element()).min(4)),
            ),
        };
        builder.replace(value, argument);
    }
    (if walk == Walk::Flat { [product(builder, block_size), one, one] } else { block_size }, states)
}

fn update_plainly(builder: &mut Builder<'_>, atomic: Value, align: u32) {
    let Node { op, args, .. } = builder.function[atomic].clone();
    builder.function[atomic].op = Op::Load(Access::aligned(align));
    builder.function[atomic].args.truncate(1);
    builder.function.blocks[builder.block].push(atomic);
    let new = match op {
        Op::Atomic(AtomicOp::Exchange, _) => args[1],
        Op::Atomic(AtomicOp::Binary(op), _) => builder.binary(op, atomic, args[1]),
        Op::Atomic(AtomicOp::Nand, _) => {
            let both = builder.and(atomic, args[1]);
            builder.not(both)
        }
        _ => {
            let is_expected = builder.compare(IntPredicate::Eq, atomic, args[1]);
            builder.select(is_expected, args[2], atomic)
        }
    };
    builder.store(args[0], new, Access::aligned(align));
}

/// Replaces each barrier by a jump to a new block, and gives those blocks.
fn cut_at_barriers(builder: &mut Builder<'_>) -> Vec<Block> {
    let mut resumptions = Vec::new();
    builder.rewrite(|builder, value| {
        let is_barrier = builder.function[value].op == Op::Barrier;
        if is_barrier {
            let [after] = builder.new_blocks();
            builder.enter(after);
            resumptions.push(after);
        }
        !is_barrier
    });
    resumptions
}

/// Puts the values that are live at any of `resumptions` into variables, and lists them for each.
/// The function has no phis.
fn live_across(
    builder: &mut Builder<'_>,
    resumptions: &[Block],
    area: &mut Area,
) -> Result<Vec<Vec<Saved>>, Refusal> {
    let mut live = vec![Vec::new(); resumptions.len()];
    if resumptions.is_empty() {
        return Ok(live);
    }
    let flow = ControlFlow::new(&builder.function);
    let loops = Loops::new(&flow, &Dominators::new(&flow));
    let mut readers = SecondaryMap::<Value, Vec<Block>>::new();
    for &block in flow.order() {
        for &user in &builder.function.blocks[block] {
            builder.function[user].args.iter().for_each(|&operand| readers[operand].push(block));
        }
    }
    let numbers: FxHashMap<_, _> =
        resumptions.iter().enumerate().map(|(index, &it)| (it, index)).collect();
    let (mut kept, mut visitor) =
        (FxHashMap::default(), SecondaryMap::<Block, Option<Value>>::new());
    for &home in flow.order() {
        for value in builder.function.blocks[home].clone() {
            let (mut work, mut crossed) = (std::mem::take(&mut readers[value]), Vec::new());
            while let Some(block) = work.pop() {
                if block != home && visitor[block].replace(value) != Some(value) {
                    crossed.extend(numbers.get(&block).copied());
                    work.extend(flow.predecessors(block));
                }
            }
            if crossed.is_empty() {
                continue;
            }
            let Node { ty, origin, .. } = builder.function[value];
            let (bytes, align) = (builder.module.size_of(ty), builder.module.align_of(ty));
            let align =
                if ty.is_vector() { bytes.next_power_of_two().min(64) as u32 } else { align };
            let early = crossed.iter().all(|&it| loops.depth(home) <= loops.depth(resumptions[it]));
            let offset = area.place(bytes, align, origin)?;
            let saved = Saved { variable: builder.local(ty), ty, offset, align, early };
            crossed.into_iter().for_each(|number| live[number].push(saved));
            kept.insert(value, saved);
        }
    }
    let state = builder.function.params[STATE];
    builder.rewrite(|builder, value| {
        for index in 0..builder.function[value].args.len() {
            if let Some(saved) = kept.get(&builder.function[value].args[index]) {
                builder.function[value].args[index] = builder.get(saved.variable);
            }
        }
        let Some(saved) = kept.get(&value) else { return true };
        builder.function.blocks[builder.block].push(value);
        builder.set(saved.variable, value);
        if saved.early {
            let at = builder.field(state, saved.offset);
            builder.store(at, value, Access::aligned(saved.align));
        }
        false
    });
    Ok(live)
}
