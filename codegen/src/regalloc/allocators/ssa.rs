//! The SSA school: Braun and Hack's spilling, and then chordal colouring.
//!
//! Spilling is Belady's rule on a control-flow graph. Within a block, the value whose next use is
//! furthest leaves. Distances run on across blocks, and an edge out of a loop counts as very long.
//! A block starts with what its predecessors have in registers, and a loop with what it uses.

use cranelift_entity::EntityRef;

use crate::machine::Label;
use crate::regalloc::residence::{Crowd, LARGEST, Stay, Stays, colour};
use crate::regalloc::{Allocator, Assignment, Error, Observer, Problem, Settings};

/// The length of an edge that leaves a loop.
const LOOP_EXIT: u32 = 1 << 20;

pub struct Ssa;

impl Allocator for Ssa {
    fn allocate(
        &self,
        problem: &Problem,
        observer: &mut dyn Observer,
    ) -> Result<Assignment, Error> {
        let mut assignment = Assignment::default();
        for (class, registers) in problem.classes() {
            let too_large = || {
                Error::Failed(format!(
                    "the function's values are live for over {LARGEST} instructions in all"
                ))
            };
            let stays =
                &Stays::new(problem, problem.values(class), registers).ok_or_else(too_large)?;
            let crowds: Vec<_> = problem.body().blocks.keys().map(|it| stays.crowds(it)).collect();
            let dropped = vec![false; stays.pieces.len()];
            let mut spiller =
                Spiller { stays, crowds: &crowds, next_use: next_uses(stays), dropped };
            problem.body().blocks.keys().for_each(|label| spiller.block(label));
            stays.tell(&spiller.dropped, "its next use is the furthest", observer);
            colour(stays, &spiller.dropped, &|_| u32::MAX, &mut assignment, observer)?;
        }
        Ok(assignment)
    }

    fn settings(&self) -> Settings {
        Settings::TRUSTED
    }
}

/// For each piece, the points from the start of its block to the use that follows it.
fn next_uses(stays: &Stays) -> Vec<u32> {
    let (flow, blocks) = (&stays.problem.flow, &stays.problem.body().blocks);
    let mut next_use = vec![u32::MAX; stays.pieces.len()];
    let mut work = Vec::new();
    for label in blocks.keys() {
        for piece in stays.of(label).iter().flat_map(|it| it.first..=it.last) {
            if stays.pieces[piece].ends_in_use {
                next_use[piece] = stays.pieces[piece].range.end.index() - flow.start(label).index();
            }
        }
        work.extend(
            stays
                .entering(label)
                .map(|it| std::cmp::Reverse((next_use[it.first], label, it.first))),
        );
    }
    // Dijkstra's shortest paths, backwards from the uses.
    let mut work = std::collections::BinaryHeap::from(work);
    while let Some(std::cmp::Reverse((distance, label, piece))) = work.pop() {
        if distance > next_use[piece] {
            continue;
        }
        for &from in flow.predecessors(label) {
            let Some(source) = stays.source(from, label, stays.pieces[piece].range.value) else {
                continue;
            };
            let exit =
                if blocks[from].loop_depth > blocks[label].loop_depth { LOOP_EXIT } else { 0 };
            let through =
                distance.saturating_add(exit + flow.end(from).index() - flow.start(from).index());
            if through < next_use[source.last] {
                next_use[source.last] = through;
                let passes = stays.pieces[source.last].range.start == flow.start(from);
                work.extend(passes.then_some(std::cmp::Reverse((through, from, source.last))));
            }
        }
    }
    next_use
}

struct Spiller<'a> {
    stays: &'a Stays<'a>,
    crowds: &'a [Vec<Crowd>],
    next_use: Vec<u32>,
    dropped: Vec<bool>,
}

impl Spiller<'_> {
    fn block(&mut self, label: Label) {
        let (stays, flow) = (self.stays, &self.stays.problem.flow);
        let around = flow.loops_around(flow.start(label)).next().filter(|it| it.header == label);
        let mut entering: Vec<_> = stays.entering(label).collect();
        entering.sort_by_key(|it| self.next_use[it.first]);
        let is_in_register = |from: Label, stay: &Stay| {
            stays.source(from, label, stay.value).is_some_and(|it| !self.dropped[it.last])
        };
        let earlier = || flow.predecessors(label).iter().copied().filter(|&from| from < label);
        let mut absent: Vec<_> =
            entering.iter().filter(|it| !earlier().any(|from| is_in_register(from, it))).collect();
        if let Some(around) = around {
            // What the loop does not use stays in a register only if there is room throughout.
            let crowds = self.crowds[label.index()..=around.last.index()].iter().flatten();
            let excess =
                crowds.map(|it| it.excess).fold(0, u32::max).saturating_sub(stays.callee_saved());
            let unused = |stay: &&Stay| self.next_use[stay.first] >= LOOP_EXIT;
            absent.retain(unused);
            let present = entering
                .iter()
                .rev()
                .filter(unused)
                .filter(|it| earlier().any(|from| is_in_register(from, it)));
            absent.extend(present.take((excess as usize).saturating_sub(absent.len())));
        }
        let absent: Vec<_> = absent.into_iter().map(|it| it.first).collect();
        absent.into_iter().for_each(|piece| self.dropped[piece] = true);
        for Crowd { gaps, excess } in &self.crowds[label.index()] {
            let mut kept =
                Vec::from_iter(gaps.iter().map(|&it| it as usize).filter(|&it| !self.dropped[it]));
            let surplus = (*excess as usize)
                .saturating_sub(stays.callee_saved() as usize + gaps.len() - kept.len());
            kept.sort_by_key(|&it| std::cmp::Reverse(self.next_use[it]));
            kept.into_iter().take(surplus).for_each(|it| self.dropped[it] = true);
        }
    }
}
