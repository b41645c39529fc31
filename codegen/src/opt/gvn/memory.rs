//! For each load, the oldest state of memory that must hold what it reads.
//!
//! States form a tree. A write makes a child of the state before it. A block where paths join
//! makes a child of the state at the end of its dominator, with all the writes on those paths. A
//! load climbs the tree for as long as the writes cannot touch it.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;
use trilane_ir::{Block, ControlFlow, Dominators, Function, Module, Op, Value};

use crate::analysis::{Aliases, Write};

/// How many blocks or writes are looked at for one join or one load. More would only find more.
const HORIZON: usize = 32;

/// Where a load gets its value.
#[derive(Clone, Copy)]
pub(super) struct Source {
    pub state: u32,
    /// The store that made that state, if it stored the load's type.
    pub store: Option<Value>,
}

struct State {
    parent: u32,
    /// Indices into the writes; `None` if they are not known.
    writes: Option<SmallVec<[u32; 4]>>,
    store: Option<Value>,
}

/// The source of every plain load.
pub(super) fn sources(
    module: &Module,
    function: &Function,
    flow: &ControlFlow,
    dominators: &Dominators,
) -> SecondaryMap<Value, Option<Source>> {
    let aliases = Aliases::new(module, function, flow.order());
    let mut writes: Vec<(Value, Write)> = Vec::new();
    let mut ranges = function.per_block::<Range<u32>>();
    for &block in flow.order() {
        let start = writes.len() as u32;
        let instructions = function.blocks[block].iter();
        writes.extend(instructions.filter_map(|&it| Some((it, aliases.write(function, it)?))));
        ranges[block] = start..writes.len() as u32;
    }
    let mut states = vec![State { parent: 0, writes: None, store: None }];
    let (mut last_states, mut sources) = (function.per_block::<u32>(), function.per_value());
    for &block in flow.order() {
        let mut current = 0;
        if let Some(above) = dominators.parent(block) {
            current = last_states[above];
            let between = writes_between(flow, &ranges, above, block);
            if between.as_ref().is_none_or(|between| !between.is_empty()) {
                states.push(State { parent: current, writes: between, store: None });
                current = states.len() as u32 - 1;
            }
        }
        let mut own = ranges[block].clone().peekable();
        for &value in &function.blocks[block] {
            if let Some(index) = own.next_if(|&index| writes[index as usize].0 == value) {
                let is_store = matches!(function[value].op, Op::Store(it) if it.is_plain());
                let (writes, store) = (Some([index][..].into()), is_store.then_some(value));
                states.push(State { parent: current, writes, store });
                current = states.len() as u32 - 1;
            } else if let Some(read) = aliases.read(function, value) {
                let (mut state, mut seen) =
                    (if aliases.is_constant(&read) { 0 } else { current }, 0);
                while let State { parent, writes: Some(made), .. } = &states[state as usize]
                    && seen < HORIZON
                    && !made.iter().any(|&it| aliases.may_change(&writes[it as usize].1, &read))
                {
                    (state, seen) = (*parent, seen + made.len());
                }
                let fits =
                    |&store: &Value| function[function[store].args[1]].ty == function[value].ty;
                sources[value] =
                    Some(Source { state, store: states[state as usize].store.filter(fits) });
            }
        }
        last_states[block] = current;
    }
    sources
}

/// The writes on the paths from the end of `above` to the start of `block`, which it dominates.
fn writes_between(
    flow: &ControlFlow,
    ranges: &SecondaryMap<Block, Range<u32>>,
    above: Block,
    block: Block,
) -> Option<SmallVec<[u32; 4]>> {
    let (mut region, mut writes) = (SmallVec::<[Block; HORIZON]>::new(), SmallVec::new());
    let (mut next, mut done) = (Some(block), 0);
    while let Some(current) = next {
        for &source in flow.predecessors(current) {
            if source != above && !region.contains(&source) {
                if region.len() == HORIZON || writes.len() + ranges[source].len() > HORIZON {
                    return None;
                }
                region.push(source);
                writes.extend(ranges[source].clone());
            }
        }
        (next, done) = (region.get(done).copied(), done + 1);
    }
    Some(writes)
}
