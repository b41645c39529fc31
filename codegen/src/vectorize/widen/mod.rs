//! Writes the code that runs a function once in each lane.
//!
//! A linear value stays a scalar, its lane 0, and gets a vector form only where one is needed.
//! A block's mask and its phis are variables, which its predecessors fill in for the lanes that
//! they send there. This file follows the plan through the blocks; the others do the instructions.

mod blocks;
mod compute;
mod memory;
mod soft;

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use trilane_ir::{Block, Build, Builder, Function, IntPredicate, Local, Op, Origin, Type, Value};

use super::processor::Processor;
use super::shape::{Shape, Shapes};

/// One run of the function in all lanes.
pub(crate) struct Run<'a> {
    /// For each parameter a vector if it varies, and else lane 0.
    pub arguments: &'a [Value],
    /// The lanes that run, if not all do. It is never empty.
    pub mask: Option<Value>,
    /// In a loop, the accesses whose place in an aligned block never changes, with that place.
    pub phases: Option<&'a FxHashMap<Value, Value>>,
    /// The loads whose addresses are valid in every lane that runs, whichever branch it takes.
    pub harmless: &'a [Value],
}

/// Is offered each instruction first, and says whether it has written it.
pub(crate) type Hook<'h> = &'h mut dyn FnMut(&mut Widener<'_, '_>, Value) -> bool;

/// What stands for a value of the scalar function.
#[derive(Clone, Copy, Default)]
struct Forms<T> {
    /// Lane 0, if it is linear.
    scalar: Option<T>,
    vector: Option<T>,
}

pub(crate) struct Widener<'a, 'm> {
    pub builder: &'a mut Builder<'m>,
    pub source: &'a Function,
    pub processor: Processor,
    shapes: &'a Shapes<'a>,
    run: Run<'a>,
    remarks: Vec<(Origin, String)>,
    forms: FxHashMap<Value, Forms<Value>>,
    /// For a value that is used outside its loop, where each lane's last one is kept.
    kept: FxHashMap<Value, Forms<Local>>,
    phis: FxHashMap<Value, Local>,
    /// The values that lanes read after leaving a loop at different times.
    staggered: FxHashSet<Value>,
    used: FxHashSet<Value>,
    /// For each block: where to test whether any lane waits there, and where to run it.
    entries: Vec<[Block; 2]>,
    exit: Block,
    /// For each block that owns its mask, the lanes that wait there.
    arrivals: Vec<Option<Local>>,
    masks: SecondaryMap<Block, Option<Value>>,
    /// The block of the scalar function that is being written.
    here: usize,
    /// Whether this is a slow path, for which nothing should be computed in advance.
    is_cold: bool,
    /// Whether the instruction being written may run in the lanes that took another branch.
    ignores_branches: bool,
}

/// Writes the code where `builder` stands, and leaves that at its end. Gives remarks on what is slow.
pub(crate) fn widen(
    builder: &mut Builder<'_>,
    shapes: &Shapes<'_>,
    processor: Processor,
    run: Run<'_>,
    hook: Hook<'_>,
) -> Vec<(Origin, String)> {
    let (source, count) = (shapes.function, shapes.order.blocks.len());
    let mut widener = Widener {
        entries: (0..count).map(|_| builder.new_blocks()).collect(),
        exit: builder.function.add_block(),
        builder,
        source,
        shapes,
        processor,
        run,
        remarks: Vec::new(),
        forms: FxHashMap::default(),
        kept: FxHashMap::default(),
        phis: FxHashMap::default(),
        staggered: shapes
            .uses()
            .filter(|it| shapes.is_staggered(it.0, it.1))
            .map(|it| it.0)
            .collect(),
        used: shapes.uses().map(|it| it.0).collect(),
        arrivals: Vec::new(),
        masks: SecondaryMap::new(),
        here: 0,
        is_cold: false,
        ignores_branches: false,
    };
    widener.start();
    (0..count).for_each(|block| widener.block(block, hook));
    widener.builder.block = widener.exit;
    widener.remarks
}

impl Widener<'_, '_> {
    pub fn wide(&self, ty: Type) -> Type {
        self.processor.wide(ty)
    }

    pub fn shape(&self, value: Value) -> Shape {
        self.shapes.at(value, self.here)
    }

    /// Whether every lane is active here.
    fn is_full(&self) -> bool {
        self.run.mask.is_none() && self.mask_owner() == 0
    }

    fn mask_owner(&self) -> usize {
        if self.ignores_branches { 0 } else { self.shapes.plan.mask_owner(self.here) }
    }

    pub fn mask(&self) -> Value {
        let owner = self.shapes.order.blocks[self.mask_owner()];
        self.masks[owner].expect("the owner comes first")
    }

    /// A mask as an `i32` with a bit for each lane.
    pub fn bits(&mut self, mask: Value) -> Value {
        self.processor.bits(self.builder, mask)
    }

    fn remark(&mut self, message: impl Into<String>) {
        self.remarks.push((self.builder.origin, message.into()));
    }

    fn start(&mut self) {
        let mask = self.wide(Type::I1);
        self.masks[self.source.entry()] =
            Some(self.run.mask.unwrap_or(self.builder.number(mask, 1)));
        for (&parameter, &argument) in self.source.params.iter().zip(self.run.arguments) {
            self.define(parameter, argument);
        }
        for (place, &block) in self.shapes.order.blocks.iter().enumerate() {
            let is_owner = place > 0 && self.shapes.plan.mask_owner(place) == place;
            let none = self.builder.number(mask, 0);
            self.arrivals.push(is_owner.then(|| self.builder.local_with(none)));
            for &phi in self.source.phis(block) {
                let ty = self.source[phi].ty;
                let varies = self.shapes.at(phi, place) == Shape::Varying;
                self.phis.insert(phi, self.builder.local(if varies { self.wide(ty) } else { ty }));
            }
        }
        self.builder.jump(self.entries[0][1]);
    }

    /// Where to go on when lanes may wait at `more` as well as where they did before.
    fn next(&self, more: &[usize]) -> Block {
        let first = self.shapes.plan.waiting[self.here].first().into_iter().chain(more).min();
        first.map_or(self.exit, |&block| self.entries[block][0])
    }

    fn block(&mut self, place: usize, hook: Hook<'_>) {
        let (block, [test, body]) = (self.shapes.order.blocks[place], self.entries[place]);
        (self.here, self.builder.block) = (place, test);
        self.builder.origin = self.source[self.source.blocks[block][0]].origin;
        if let Some(arrivals) = self.arrivals[place] {
            let waiting = self.builder.get(arrivals);
            let bits = self.bits(waiting);
            let any = self.builder.compare(IntPredicate::Ne, bits, 0);
            self.builder.branch(any, body, self.next(&[]));
            self.builder.block = body;
            self.masks[block] = Some(self.builder.get(arrivals));
            self.builder.set(arrivals, 0);
        } else {
            self.builder.enter(body);
        }
        for &value in &self.source.blocks[block] {
            let node = &self.source[value];
            self.builder.origin = node.origin;
            match node.op {
                _ if hook(self, value) => {}
                Op::Phi(_) => {
                    let arrived = self.builder.get(self.phis[&value]);
                    // Or the old lanes would stay alive round an outer loop.
                    let nothing = self.builder.undef(self.builder.ty(arrived));
                    self.builder.set(self.phis[&value], nothing);
                    self.define(value, arrived);
                }
                Op::Return => self.builder.jump(self.next(&[])),
                Op::Jump(_) | Op::Branch(..) => self.leave(node.args.first().copied()),
                _ => {
                    if let Some(result) = self.instruction(value).filter(|_| node.ty != Type::Void)
                    {
                        self.define(value, result);
                    }
                }
            }
        }
    }

    fn leave(&mut self, condition: Option<Value>) {
        let (targets, mask) = (&self.shapes.order.successors[self.here], self.mask());
        match condition {
            None => self.go_together(targets[0]),
            Some(condition) if self.shapes.divides[self.here] => {
                let holds = self.vector(condition);
                let fails = self.builder.not(holds);
                for (&target, side) in targets.iter().zip([holds, fails]) {
                    let lanes = self.builder.and(side, mask);
                    self.send(target, lanes);
                }
                self.builder.jump(self.next(targets));
            }
            Some(condition) => {
                let (condition, edges) = (self.scalar(condition), self.builder.new_blocks::<2>());
                self.builder.branch(condition, edges[0], edges[1]);
                for (&target, edge) in targets.iter().zip(edges) {
                    self.builder.block = edge;
                    self.go_together(target);
                }
            }
        }
    }

    fn go_together(&mut self, target: usize) {
        self.send(target, self.mask());
        let (next, [test, body]) = (self.next(&[target]), self.entries[target]);
        self.builder.jump(if next == test { body } else { next });
    }

    /// Makes `lanes` wait at `target`, with their values for its phis.
    fn send(&mut self, target: usize, lanes: Value) {
        let blocks = &self.shapes.order.blocks;
        let joins = self.shapes.plan.waiting[self.here].contains(&target);
        for &phi in self.source.phis(blocks[target]) {
            let Op::Phi(sources) = &self.source[phi].op else { continue };
            let index = sources.iter().position(|&it| it == blocks[self.here]);
            let operand = self.source[phi].args[index.expect("a phi lists each predecessor")];
            let mut value = match self.shapes.at(phi, target) {
                Shape::Varying => self.vector(operand),
                _ => self.scalar(operand),
            };
            if joins {
                let others = self.builder.get(self.phis[&phi]);
                value = self.builder.select(lanes, value, others);
            }
            self.builder.set(self.phis[&phi], value);
        }
        if let Some(arrivals) = self.arrivals[target] {
            let others = joins.then(|| self.builder.get(arrivals));
            let all = others.map_or(lanes, |others| self.builder.or(others, lanes));
            self.builder.set(arrivals, all);
        }
    }
}
