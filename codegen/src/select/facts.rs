//! What matching needs to know of a function: uses, frame slots and the places of effects.

use crate::description::{FRAME_ADDRESS, RETURN_ADDRESS};
use crate::machine::{Slot, SlotSize};
use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;
use trilane_ir::{Block, Function, Loops, Module, Op, Value};

pub(super) struct Facts<'a> {
    pub module: &'a Module,
    pub function: &'a Function,
    pub loops: &'a Loops,
    pub uses: SecondaryMap<Value, u32>,
    /// The allocas that have a fixed place in the frame.
    pub slots: SecondaryMap<Value, Option<Slot>>,
    /// The `CallResult`s of each call that has any, with their indices.
    pub later_results: FxHashMap<Value, Vec<(usize, Value)>>,
    /// The questions about its own frame.
    pub frame_queries: Vec<Value>,
    /// Each instruction's block, and how many effects precede it there.
    pub places: SecondaryMap<Value, Option<(Block, u32)>>,
    /// What its best rule costs, with all that only it uses.
    pub costs: SecondaryMap<Value, u32>,
}

impl<'a> Facts<'a> {
    pub(super) fn new(
        module: &'a Module,
        function: &'a Function,
        loops: &'a Loops,
        sizes: &mut PrimaryMap<Slot, SlotSize>,
    ) -> Self {
        let (mut uses, mut places) = (function.per_value::<u32>(), function.per_value());
        let mut later_results = FxHashMap::<Value, Vec<_>>::default();
        let mut frame_queries = Vec::new();
        for &block in loops.order() {
            let mut effects = 0;
            for &value in &function.blocks[block] {
                places[value] = Some((block, effects));
                effects += u32::from(function[value].op.has_effect());
                function[value].args.iter().for_each(|&arg| uses[arg] += 1);
                if let Op::Intrinsic(RETURN_ADDRESS | FRAME_ADDRESS) = function[value].op {
                    frame_queries.push(value);
                }
                if let Op::CallResult(index) = function[value].op {
                    let call = function[value].args[0];
                    later_results.entry(call).or_default().push((index as usize, value));
                }
            }
        }
        let mut slots = SecondaryMap::new();
        for &value in &function.blocks[function.entry()] {
            if let Op::Alloca { align, .. } = function[value].op
                && let Some(bytes) = function.alloca_bytes(value)
            {
                slots[value] = Some(sizes.push(SlotSize { bytes, align }));
            }
        }
        let costs = function.per_value();
        Facts { module, function, loops, uses, slots, later_results, frame_queries, places, costs }
    }

    pub(super) fn block(&self, value: Value) -> Option<Block> {
        self.places[value].map(|place| place.0)
    }
}
