//! How often each machine block ran, from how often each address did.

use std::collections::BTreeMap;

use trilane_codegen::machine::{Body, Inst, Kind, Label, Role};
use trilane_codegen::regalloc::Profile;
use trilane_isa::Image;

use super::{Collected, Counter};

impl Counter {
    /// How often each block ran, for the allocator of a later build.
    pub(crate) fn profile(&self, image: &Image, functions: &Collected) -> Profile {
        let mut profile = Profile::default();
        for (name, function, start) in functions.placed(image) {
            let Some(case) = functions.cases.get(name) else { continue };
            let mut runs = BTreeMap::<Inst, u64>::new();
            for mark in function.marks.iter().filter(|it| matches!(it.role, Role::Selected(_))) {
                let count = self.runs(start + mark.offset);
                mark.inst.into_iter().for_each(|inst| *runs.entry(inst).or_default() += count);
            }
            profile.insert(name, block_counts(&case.body, &runs));
        }
        profile
    }
}

/// An instruction's code can lie in several stretches, so its count may be too high, and the least
/// of a block's is taken. A block without code of its own, as on most edges, gets what its
/// neighbours leave over.
fn block_counts(body: &Body, runs: &BTreeMap<Inst, u64>) -> Vec<u64> {
    let measured = |label: Label| {
        let all = body.blocks[label].instructions.clone().map(Inst::from_u32);
        let real = all.filter(|&inst| body.instructions[inst].kind != Kind::Jump);
        real.filter_map(|inst| runs.get(&inst).copied()).min()
    };
    let mut counts: Vec<_> = body.blocks.keys().map(measured).collect();
    let index = |label: &Label| label.as_u32() as usize;
    let mut work: Vec<_> = body.blocks.keys().collect();
    while let Some(label) = work.pop() {
        let block = &body.blocks[label];
        // A side adds up to the block if each neighbour on it leads nowhere else.
        let enters = block.predecessors.iter().all(|&it| body.blocks[it].successors.len() == 1);
        let leaves = block.successors.iter().all(|&it| body.blocks[it].predecessors.len() == 1);
        for (side, adds_up) in [(&block.predecessors, enters), (&block.successors, leaves)] {
            let unknown: Vec<_> =
                side.iter().filter(|it| counts[index(it)].is_none()).take(2).collect();
            let sum = || side.iter().filter_map(|it| counts[index(it)]).sum::<u64>();
            let (found, count) = match (counts[index(&label)], &unknown[..]) {
                _ if side.is_empty() || !adds_up => continue,
                (None, []) => (label, sum()),
                (Some(whole), &[&only]) => (only, whole.saturating_sub(sum())),
                _ => continue,
            };
            counts[index(&found)] = Some(count);
            let near = &body.blocks[found];
            work.extend(near.predecessors.iter().chain(&near.successors).chain([&found]));
        }
    }
    for (label, block) in &body.blocks {
        let share =
            |from: &Label| Some(counts[index(from)]? / body.blocks[*from].successors.len() as u64);
        let guess = block.predecessors.iter().filter_map(share).sum();
        counts[index(&label)].get_or_insert(guess);
    }
    counts.into_iter().flatten().collect()
}
