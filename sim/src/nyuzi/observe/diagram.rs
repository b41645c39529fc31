//! What a pipeline diagram needs, for some windows of a run.

use std::ops::Range;

use super::in_flight::InFlight;
use crate::nyuzi::{Cause, Observer, Site, Stage};

/// Cycles from an instruction's issue to its execution, by whose clock waits are reported.
const ISSUE_TO_EXECUTION: u64 = 3;

/// One instruction's way through the pipeline, in cycles of the machine's clock.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Passage {
    /// Its thread.
    pub thread: usize,
    /// Its virtual address.
    pub pc: u32,
    /// Its encoding.
    pub word: u32,
    /// When it hit L1I.
    pub fetched: u64,
    /// When it took an issue slot: once for each lane of a gather or scatter.
    pub issued: Vec<u64>,
    /// When it wrote back, or was dropped.
    pub left: u64,
    /// Whether a rollback dropped it.
    pub dropped: bool,
}

/// Cycles that a thread spent at the issue stage on one cause.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Interval {
    /// The thread.
    pub thread: usize,
    /// The instruction that a [`Profile`](super::Profile) charges them to.
    pub pc: u32,
    /// The cause.
    pub cause: Cause,
    /// The cycles.
    pub cycles: Range<u64>,
}

/// Keeps the passages and intervals that touch its windows.
pub struct PipelineDiagram {
    windows: Vec<Range<u64>>,
    threads: Vec<InFlight<Passage>>,
    passages: Vec<Passage>,
    intervals: Vec<Interval>,
}

impl PipelineDiagram {
    /// Watches these cycles, which must be in order and disjoint.
    pub fn new(windows: Vec<Range<u64>>) -> Self {
        Self { windows, threads: Vec::new(), passages: Vec::new(), intervals: Vec::new() }
    }

    /// The instructions that have left the pipeline, in the order of their fetch, and the intervals.
    pub fn finish(mut self) -> (Vec<Passage>, Vec<Interval>) {
        self.passages.sort_by_key(|passage| passage.fetched);
        (self.passages, self.intervals)
    }
}

fn touches(windows: &[Range<u64>], cycles: Range<u64>) -> bool {
    let next = windows.partition_point(|window| window.end <= cycles.start);
    windows.get(next).is_some_and(|window| window.start < cycles.end)
}

impl Observer for PipelineDiagram {
    fn stage(&mut self, thread: usize, clock: u64, stage: Stage) {
        let in_flight = InFlight::of(&mut self.threads, thread);
        let keep = |passage: Passage| {
            if touches(&self.windows, passage.fetched..passage.left + 1) {
                self.passages.push(passage);
            }
        };
        match stage {
            Stage::Fetched { pc, word } => {
                let (fetched, issued, left) = (clock, Vec::new(), clock);
                in_flight.fetch(Passage {
                    thread,
                    pc,
                    word,
                    fetched,
                    issued,
                    left,
                    dropped: false,
                });
            }
            Stage::Issued { lanes_remain } => {
                in_flight.issue(lanes_remain).into_iter().for_each(|it| it.issued.push(clock));
            }
            Stage::Executed { writeback: None } => {}
            Stage::Executed { writeback: Some(left) } => {
                in_flight.complete().into_iter().map(|it| Passage { left, ..it }).for_each(keep);
            }
            Stage::RolledBack => {
                let dropped = |it| Passage { left: clock, dropped: true, ..it };
                in_flight.roll_back().map(dropped).for_each(keep);
            }
        }
    }

    fn spent(&mut self, site: Site, cause: Cause, cycles: u64) {
        let [start, end] =
            [site.clock, site.clock + cycles].map(|it| it.saturating_sub(ISSUE_TO_EXECUTION));
        if cause != Cause::Suspended && touches(&self.windows, start..end) {
            self.intervals.push(Interval {
                thread: site.thread,
                pc: site.pc,
                cause,
                cycles: start..end,
            });
        }
    }
}
