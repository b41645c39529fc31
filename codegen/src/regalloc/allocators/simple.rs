//! The two baselines.

use smallvec::smallvec;

use super::board::each_class;
use crate::regalloc::{Allocator, Assignment, Error, LiveRange, Observer, Problem, Settings};

/// Keeps a value in a register only at the instructions that need it there.
pub struct SpillAll;

impl Allocator for SpillAll {
    fn allocate(
        &self,
        problem: &Problem,
        observer: &mut dyn Observer,
    ) -> Result<Assignment, Error> {
        each_class(problem, observer, None, |board, class| {
            for life in problem.values(class) {
                let piece = board.add(life.ranges.into(), 0.0);
                board.spill(piece, "this allocator spills everything");
            }
            Ok(())
        })
    }

    fn settings(&self) -> Settings {
        Settings::TRUSTED
    }
}

/// Linear scan as Poletto and Sarkar gave it in 1999. A value is one interval without holes, and
/// has one register throughout or none. Of those that compete, the one that ends last is spilled.
pub struct Classic;

impl Allocator for Classic {
    fn allocate(
        &self,
        problem: &Problem,
        observer: &mut dyn Observer,
    ) -> Result<Assignment, Error> {
        each_class(problem, observer, None, |board, class| {
            let span =
                |ranges: &[LiveRange]| LiveRange { end: ranges[ranges.len() - 1].end, ..ranges[0] };
            let mut intervals: Vec<_> =
                problem.values(class).map(|life| span(life.ranges)).collect();
            intervals.sort_by_key(|interval| interval.start);
            board.rule = "its interval ends later";
            for interval in intervals {
                if board.observer.is_listening() {
                    let active = board.occupants(interval.start);
                    board.observer.scanned(interval.value, interval.start, &active, &[]);
                }
                let piece = board.add(smallvec![interval], 1.0 / interval.end.index() as f32);
                let losers = board.claim(piece, &[])?.unwrap_or_else(|| vec![piece]);
                losers.into_iter().for_each(|loser| {
                    board.spill(loser, "of the intervals that compete, it ends last")
                });
            }
            Ok(())
        })
    }

    fn settings(&self) -> Settings {
        Settings::TRUSTED
    }
}
