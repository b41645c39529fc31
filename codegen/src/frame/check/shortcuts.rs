//! Takes a claim on memory past the blocks that cannot touch it. Without this, each of many values
//! that lie in the frame would be followed through each of many blocks.
//!
//! As in SSA form, what a word holds at the head of a block comes from the nearest dominator that
//! writes it, or at which paths from different writes join.

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashMap;
use trilane_ir::{
    Block, Constant, ControlFlow, Dominators, Function, Node, Op, Origin, SwitchCases, Type,
};

use super::effects::{Effect, Place};
use crate::machine::{Body, Label, VReg};

/// A block that matters to a word.
struct Stop {
    block: Block,
    is_join: bool,
    /// The index of the nearest stop that dominates it.
    above: Option<usize>,
}

pub(super) struct Shortcuts {
    dominators: Dominators,
    /// For each word of the frame, in a preorder of the dominator tree.
    stops: FxHashMap<i64, Vec<Stop>>,
    /// The block of each value that is a parameter.
    homes: SecondaryMap<VReg, Option<Block>>,
}

fn words(start: i64, bytes: u32) -> impl Iterator<Item = i64> {
    start >> 2..=(start + i64::from(bytes.max(1)) - 1) >> 2
}

fn block_of(label: Label) -> Block {
    Block::new(label.index())
}

/// The edges of `body`, for the analyses of the IR.
fn flow_of(body: &Body) -> ControlFlow {
    let mut outline = Function::default();
    for own in body.blocks.values() {
        let cases =
            Vec::from_iter(own.successors.iter().map(|&it| (Constant::Undef, block_of(it))));
        let op = cases.first().map(|it| it.1).map_or(Op::Return, |default| {
            Op::Switch(Box::new(SwitchCases {
                default,
                cases: cases[1..].into(),
                weights: Vec::new(),
            }))
        });
        let block = outline.add_block();
        outline.append(block, Node::new(op, Type::Void, &[], Origin::UNKNOWN));
    }
    ControlFlow::new(&outline)
}

impl Shortcuts {
    pub fn new<'a>(body: &Body, effects: impl Fn(Label) -> &'a [Effect]) -> Shortcuts {
        let (flow, mut writers, mut homes) =
            (flow_of(body), FxHashMap::<i64, Vec<Block>>::default(), SecondaryMap::new());
        for (label, block) in &body.blocks {
            block.parameters.iter().for_each(|&it| homes[it] = Some(block_of(label)));
            for effect in effects(label) {
                if let Effect::Transfer { to: Place::Memory(start), bytes, .. } = *effect {
                    words(start, bytes)
                        .for_each(|word| writers.entry(word).or_default().push(block_of(label)));
                }
            }
        }
        let dominators = Dominators::new(&flow);
        let frontiers = dominators.frontiers(&flow);
        let stops_of = |(word, mut work): (i64, Vec<Block>)| {
            let mut joins = FxHashMap::from_iter(work.iter().map(|&it| (it, false)));
            while let Some(block) = work.pop() {
                work.extend(
                    frontiers[block].iter().filter(|&&it| joins.insert(it, true).is_none()),
                );
            }
            let mut stops = Vec::from_iter(joins.into_iter().map(|(block, is_join)| Stop {
                block,
                is_join,
                above: None,
            }));
            stops.sort_by_key(|it| dominators.preorder(it.block));
            for index in 1..stops.len() {
                stops[index].above = nearest(&dominators, &stops[..index], stops[index].block);
            }
            (word, stops)
        };
        let stops = writers.into_iter().map(stops_of).collect();
        Shortcuts { dominators, stops, homes }
    }

    /// The block to whose end a claim can go from the head of `label`, unless that is its predecessors.
    pub fn skip(&self, label: Label, place: Place, bytes: u32, value: VReg) -> Option<Label> {
        let (Place::Memory(start), block) = (place, block_of(label)) else { return None };
        let parent = self.dominators.parent(block).filter(|_| self.homes[value] != Some(block))?;
        let mut found = Vec::from_iter(
            self.homes[value].filter(|&home| self.dominators.dominates(home, parent)),
        );
        for stops in words(start, bytes).filter_map(|word| self.stops.get(&word)) {
            let mut stop = nearest(&self.dominators, stops, block);
            if let Some(own) = stop.map(|index| &stops[index]).filter(|it| it.block == block) {
                (!own.is_join).then_some(())?;
                stop = own.above;
            }
            found.extend(stop.map(|index| stops[index].block));
        }
        let deepest = found.into_iter().max_by_key(|&it| self.dominators.preorder(it));
        Some(Label::new(deepest.map_or(0, Block::index)))
    }
}

/// The index of the deepest of `stops` that dominates `block`.
fn nearest(dominators: &Dominators, stops: &[Stop], block: Block) -> Option<usize> {
    let last = stops
        .partition_point(|it| dominators.preorder(it.block) <= dominators.preorder(block))
        .checked_sub(1);
    std::iter::successors(last, |&index| stops[index].above)
        .find(|&index| dominators.dominates(stops[index].block, block))
}
