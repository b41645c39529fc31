//! Moves invariant values and safe loads into a loop whose registers overflow.
//!
//! A value that only the loop uses can be computed afresh just before it is needed. That frees its
//! register for the rest of the loop, but keeps its operands alive instead. So the
//! [pressure](crate::analysis::LoopPressure) is measured again, and the move is undone if it rose.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use trilane_ir::{Block, Function, Op, Value};

use super::context::Context;
use super::cost::weight;
use super::hoist::{MAX_WRITES, writes};
use crate::analysis::{Aliases, LoopPressure, Nest};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Policy {
    /// Only what is no dearer than a reload, and only while registers overflow.
    WhenItHelps,
    /// Every value that may legally move.
    Always,
}

/// A place before an instruction: its block and its index there.
type Point = (Block, usize);

pub(super) fn sink(function: &mut Function, context: &mut Context<'_>, policy: Policy) {
    let mut nest = Nest::new(function);
    if nest.graph.flow.order().len() != function.layout.len() {
        function.remove_unreachable_blocks();
        nest = Nest::new(function);
    }
    let (mut aliases, room) = (None, context.registers.all);
    for header in nest.headers.clone() {
        let before = LoopPressure::measure(function, &nest, header, &context.registers);
        let old = before.total.beyond(room);
        let origin = function[function.blocks[header][0]].origin;
        if old == 0 && policy == Policy::WhenItHelps {
            context.remark(origin, || "this loop fits in the registers".into());
            continue;
        }
        let aliases = aliases
            .get_or_insert_with(|| Aliases::new(context.module, function, nest.graph.flow.order()));
        let mut candidates = Candidates::new(function, &nest, aliases, header);
        let moves = match policy {
            Policy::Always => candidates.take_all(),
            Policy::WhenItHelps => candidates.take_helpful(before, context),
        };
        if moves.is_empty() {
            context
                .remark(origin, || format!("loop pressure is {old} bytes, and nothing can sink"));
            continue;
        }
        let undo = apply(function, &mut nest, &moves);
        let new =
            LoopPressure::measure(function, &nest, header, &context.registers).total.beyond(room);
        let is_kept = new < old || new == old && policy == Policy::Always;
        context.remark(origin, || {
            let change = ["decreased", "did not change", "increased"][((new - old).signum() + 1) as usize];
            let (count, verdict) = (moves.len(), if is_kept { "kept" } else { "reverted" });
            format!("loop pressure {change} after sinking {count} values, from {old} to {new} bytes; {verdict} the changes")
        });
        if !is_kept {
            undo.blocks.into_iter().for_each(|(block, list)| function.blocks[block] = list);
            undo.homes.into_iter().for_each(|(value, home)| nest.homes[value] = home.into());
        }
    }
    nest.sweep(function);
}

struct Undo {
    blocks: Vec<(Block, Vec<Value>)>,
    homes: Vec<(Value, Option<Block>)>,
}

/// In `moves`, users come before their operands. The old blocks are left to [`Nest::sweep`].
fn apply(function: &mut Function, nest: &mut Nest, moves: &[(Value, Point)]) -> Undo {
    let mut undo = Undo { blocks: Vec::new(), homes: Vec::new() };
    let mut arrivals = BTreeMap::<Block, Vec<(usize, Value)>>::new();
    for &(value, (block, index)) in moves.iter().rev() {
        undo.homes.push((value, std::mem::replace(&mut nest.homes[value], block.into()).expand()));
        arrivals.entry(block).or_default().push((index, value));
    }
    for (block, mut merged) in arrivals {
        merged.extend(function.blocks[block].iter().copied().enumerate());
        merged.sort_by_key(|entry| entry.0);
        let merged = merged.into_iter().map(|entry| entry.1).collect();
        undo.blocks.push((block, std::mem::replace(&mut function.blocks[block], merged)));
    }
    undo
}

/// The outside values that a loop uses, and which of them could move into it.
struct Candidates<'a> {
    function: &'a Function,
    nest: &'a Nest,
    header: Block,
    /// For each, its number of uses in the loop, and the last point before them all.
    needs: FxHashMap<Value, (u32, Point)>,
    /// The loads that would read the same anywhere in the loop.
    safe_loads: FxHashSet<Value>,
    ready: Vec<Value>,
}

impl<'a> Candidates<'a> {
    fn new(function: &'a Function, nest: &'a Nest, aliases: &Aliases<'_>, header: Block) -> Self {
        let (needs, safe_loads, ready) = Default::default();
        let mut this = Candidates { function, nest, header, needs, safe_loads, ready };
        let mut later = writes(function, nest, aliases, header);
        for &value in nest.entry(header).iter().flat_map(|&it| function.blocks[it].iter().rev()) {
            later.extend(aliases.write(function, value));
            if later.len() > MAX_WRITES {
                break;
            }
            if let Some(read) = aliases.read(function, value)
                && !later.iter().any(|write| aliases.may_change(write, &read.untyped()))
            {
                this.safe_loads.insert(value);
            }
        }
        for &block in nest.graph.loops().blocks(header) {
            for (index, &value) in function.blocks[block].iter().enumerate() {
                for (operand, &arg) in function[value].args.iter().enumerate() {
                    match &function[value].op {
                        Op::Phi(sources)
                            if !nest.graph.loops().contains(header, sources[operand]) => {}
                        Op::Phi(sources) => this.need(arg, this.end_of(sources[operand])),
                        _ => this.need(arg, (block, index)),
                    }
                }
            }
        }
        this
    }

    fn end_of(&self, block: Block) -> Point {
        (block, self.function.blocks[block].len() - 1)
    }

    /// The point before an inner loop, if this one is in any.
    fn outside_inner_loops(&self, mut point: Point) -> Point {
        while let Some(inner) =
            self.nest.graph.loops().innermost(point.0).filter(|&it| it != self.header)
        {
            point = self.end_of(self.nest.graph.dominators().parent(inner).unwrap_or(self.header));
        }
        point
    }

    fn need(&mut self, value: Value, point: Point) {
        let (function, nest) = (self.function, self.nest);
        let may_move = function[value].op.is_pure() || self.safe_loads.contains(&value);
        if !may_move || nest.homes[value].is_none() || nest.defines(self.header, value) {
            return;
        }
        let (uses, earlier) = self.needs.get(&value).copied().unwrap_or((0, point));
        let block = nest.common_dominator(earlier.0, point.0);
        let here = [earlier, point].into_iter().filter(|it| it.0 == block).min();
        let point = self.outside_inner_loops(here.unwrap_or(self.end_of(block)));
        self.needs.insert(value, (uses + 1, point));
        if uses + 1 == nest.uses[value] {
            self.ready.push(value);
        }
    }

    fn take_all(&mut self) -> Vec<(Value, Point)> {
        let mut moves = Vec::new();
        while let Some(value) = self.ready.pop() {
            let point = self.needs[&value].1;
            moves.push((value, point));
            self.function[value].args.iter().for_each(|&arg| self.need(arg, point));
        }
        moves
    }

    /// An operand that several candidates would bring into the loop is charged to each in part.
    fn take_helpful(
        &self,
        mut pressure: LoopPressure,
        context: &Context<'_>,
    ) -> Vec<(Value, Point)> {
        let (function, registers) = (self.function, &context.registers);
        let cheap = || self.ready.iter().copied().filter(|&value| weight(function, value) <= 1);
        let mut sharers = FxHashMap::<Value, u32>::default();
        cheap()
            .flat_map(|it| &function[it].args)
            .for_each(|&arg| *sharers.entry(arg).or_default() += 1);
        let mut moves = Vec::new();
        for value in cheap() {
            let freed = pressure.total - registers.for_value(function, value);
            let operands = &function[value].args;
            let new = operands.iter().filter(|arg| !pressure.inputs.contains_key(arg));
            let share = |&arg: &Value| registers.for_value(function, arg).shared_by(sharers[&arg]);
            let hoped = new.map(share).fold(freed, |sum, share| sum + share);
            if hoped.beyond(registers.all) >= pressure.total.beyond(registers.all) {
                continue;
            }
            pressure.total = freed;
            for &arg in operands {
                if pressure.inputs.insert(arg, 1).is_none() {
                    pressure.total = pressure.total + registers.for_value(function, arg);
                }
            }
            moves.push((value, self.needs[&value].1));
        }
        moves
    }
}
