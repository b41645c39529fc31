//! Shrink-wrapping: a callee-saved register is saved only on the paths that use it.
//!
//! Each register gets a *region* of blocks, which holds all those that use it. It is saved on the
//! edges into the region, and restored on those out of it. A minimum cut finds the region whose
//! edges run least often. If that has the entry, the prologue saves the register instead.

use cranelift_entity::{EntityRef, SecondaryMap};

use super::plan::Plan;
use crate::machine::{Body, Inst, Kind, Label, PReg, RegisterSet, Timing};
use crate::regalloc::{Allocation, Cut, Item, Location, Move, Problem};

/// A cut takes more than linear time, so in a function with more blocks the prologue saves all.
const MOST_BLOCKS: usize = 20_000;
/// An edge counts as this much hotter than it is, so that a tie goes to the prologue's one save.
const RELUCTANCE: f64 = 1.000_01;

/// The registers that are saved outside the prologue.
#[derive(Default)]
pub(super) struct Wrapping {
    pub registers: RegisterSet,
    /// Those whose regions hold each block.
    pub within: SecondaryMap<Label, RegisterSet>,
}

impl Wrapping {
    pub fn new(plan: &Plan, problem: &Problem, allocation: &Allocation) -> Wrapping {
        let (body, mut wrapping) = (plan.body, Wrapping::default());
        // After a second return, a register could be in any state.
        if !(2..=MOST_BLOCKS).contains(&body.blocks.len()) || body.calls_setjmp {
            return wrapping;
        }
        let (used, candidates) = usage(plan, allocation);
        let mut regions = Vec::<(PReg, Vec<bool>)>::new();
        for register in candidates.iter() {
            let is_alike =
                |other| used.values().all(|it| it.contains(other) == it.contains(register));
            let known = regions.iter().find(|it| is_alike(it.0)).map(|it| it.1.clone());
            let inside = known.unwrap_or_else(|| region(problem, |it| used[it].contains(register)));
            if !inside[0] {
                wrapping.registers.insert(register);
                let members = body.blocks.keys().filter(|it| inside[it.index()]);
                members.for_each(|label| wrapping.within[label].insert(register));
            }
            regions.push((register, inside));
        }
        wrapping
    }

    /// The registers that have been saved when `label` begins, and when its last instruction does.
    /// An edge's code goes before a jump, and after a branch.
    pub fn saved(&self, body: &Body, label: Label) -> [RegisterSet; 2] {
        let block = &body.blocks[label];
        let first = match block.predecessors[..] {
            [from] if !jumps(body, from) => self.within[from],
            _ => self.within[label],
        };
        let last = match block.successors[..] {
            [] if !block.is_dead_end => RegisterSet::default(),
            [next] if jumps(body, label) => self.within[next],
            _ => self.within[label],
        };
        [first, last]
    }
}

fn jumps(body: &Body, label: Label) -> bool {
    body.instructions[Inst::from_u32(body.blocks[label].instructions.end - 1)].kind == Kind::Jump
}

/// The registers that hold something of the function's own in each block, and those of them that
/// could be wrapped.
fn usage(plan: &Plan, allocation: &Allocation) -> (SecondaryMap<Label, RegisterSet>, RegisterSet) {
    let (body, rules) = (plan.body, plan.rules);
    let link = RegisterSet::from_iter(rules.link_register.filter(|_| !plan.frame_pointer));
    let offered = plan.file.classes.iter().flat_map(|class| class.allocatable.iter().flatten());
    let callers = offered.copied().filter(|&it| plan.file.callee_saved.contains(it));
    let callers = link.union(&callers.collect());
    let (mut written, mut live) = (SecondaryMap::<_, RegisterSet>::new(), SecondaryMap::new());
    let (mut all, mut pinned) = (RegisterSet::default(), RegisterSet::default());
    for (label, block) in &body.blocks {
        let (mut writes, mut reads) = (RegisterSet::default(), RegisterSet::default());
        let mut note = |register: PReg, timing: Timing, writes: &mut RegisterSet| match timing {
            _ if !callers.contains(register) || writes.contains(register) => {}
            Timing::Use => reads.insert(register),
            _ => writes.insert(register),
        };
        for &item in allocation.items(label) {
            match item {
                Item::Instruction(inst) => {
                    let instruction = &body.instructions[inst];
                    let operands = || instruction.operands.iter().zip(allocation.registers(inst));
                    for reading in [true, false] {
                        let now = operands().filter(|it| (it.0.timing == Timing::Use) == reading);
                        now.for_each(|(it, &register)| note(register, it.timing, &mut writes));
                    }
                    if let Some(clobbers) = instruction.clobbers {
                        writes = writes.union(&callers.without(&callers.without(clobbers)));
                        writes = if body.makes_calls { writes.union(&link) } else { writes };
                    }
                    // The restores come before the instruction that leaves the function.
                    if inst.as_u32() + 1 == block.instructions.end && block.successors.is_empty() {
                        pinned = pinned.union(
                            &operands()
                                .map(|it| *it.1)
                                .filter(|&it| callers.contains(it))
                                .collect(),
                        );
                        pinned = if instruction.clobbers.is_some() { callers } else { pinned };
                    }
                }
                Item::Move(Move { from, to, .. }, _) => {
                    for (end, timing) in [(from, Timing::Use), (to, Timing::Def)] {
                        let Location::Register(register) = end else { continue };
                        note(register, timing, &mut writes);
                    }
                }
            }
        }
        (written[label], live[label], all) = (writes, reads, all.union(&writes));
    }
    let candidates = all.without(&pinned).without(&written[Label::new(0)]);
    let mut work = Vec::from_iter(body.blocks.keys().filter(|_| !candidates.is_empty()));
    while let Some(label) = work.pop() {
        for &from in &body.blocks[label].predecessors {
            let more = live[label].without(&written[from]).union(&live[from]);
            if std::mem::replace(&mut live[from], more) != more {
                work.push(from);
            }
        }
    }
    body.blocks.keys().for_each(|label| live[label] = written[label].union(&live[label]));
    (live, candidates)
}

fn region(problem: &Problem, is_used: impl Fn(Label) -> bool) -> Vec<bool> {
    let blocks = &problem.body().blocks;
    let mut cut = Cut::new(blocks.len());
    let (inside, outside) = (cut.inside(), cut.outside());
    let node = |label: Label| if is_used(label) { inside } else { label.index() };
    cut.link(node(Label::new(0)), outside, [1.0, 0.0]);
    for (label, block) in blocks {
        for &next in &block.successors {
            let cost = RELUCTANCE * f64::from(problem.crossings(label, next));
            cut.link(node(label), node(next), [cost; 2]);
        }
        if block.successors.is_empty() && !block.is_dead_end {
            cut.link(node(label), outside, [problem.runs(label).into(), 0.0]);
        }
    }
    cut.solve()
}
