//! Allocation by priority, with eviction and splitting, after the scheme of LLVM's default.
//!
//! Long webs choose first, since short ones fit in what they leave. A piece that finds no free
//! register evicts lighter ones. If it cannot, it waits until all others have had their turn, and is
//! then cut up: first into the region that suits some register best and the rest, then at loops, then around what occupies the most promising
//! register. What is too small to cut is spilled.
//!
//! It ends because only a heavier piece evicts, and a web is cut only so many times.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;
use std::sync::Arc;

use super::board::{Board, Ranges, each_class, spill_cost, uses};
use super::region::best_region;
use crate::process::Process;
use crate::regalloc::advisor::Advisor;
use crate::regalloc::{
    Allocator, Assignment, Decision, Error, LiveRange, Need, Observer, Point, Problem, Score,
    Settings,
};

/// Added to each length, so that short pieces are weighed mostly by their uses.
const BASE_LENGTH: u32 = 3 * 12;
/// How many times a web's parts may be cut into regions, and at all.
const MOST_REGIONS: u32 = 2;
const MOST_CUTS: u32 = 8;

/// Finds the spans to cut out of a piece.
type Splitter = fn(&Board, &[LiveRange]) -> Vec<Range<Point>>;

#[derive(Default)]
pub struct Greedy(Option<Arc<Advisor>>);

impl Allocator for Greedy {
    fn allocate(
        &self,
        problem: &Problem,
        observer: &mut dyn Observer,
    ) -> Result<Assignment, Error> {
        each_class(problem, observer, self.0.as_deref(), |board, class| {
            let mut queue = Queue::default();
            problem.webs(class).for_each(|web| queue.add(board, web.ranges.into(), 0));
            queue.serve(board)
        })
    }

    fn settings(&self) -> Settings {
        Settings { learns: self.0.is_some(), ..Settings::TRUSTED }
    }

    fn with_options(&self, options: &str) -> Result<Arc<dyn Allocator>, String> {
        match Advisor::from_options(options)? {
            (advisor, rest) if rest.is_empty() => Ok(Arc::new(Greedy(advisor))),
            (_, rest) => {
                Err(format!("`{}` is none of choice=NAME, log=FILE, advisor=COMMAND", rest[0]))
            }
        }
    }

    fn scored(&self, score: Score) {
        self.0.iter().for_each(|it| it.scored(score));
    }

    fn process(&self) -> Option<&Process> {
        self.0.as_ref()?.process.as_ref()
    }
}

#[derive(Clone, Copy, Default)]
struct History {
    has_waited: bool,
    cuts: u32,
}

#[derive(Default)]
struct Queue {
    waiting: BinaryHeap<(bool, u32, Reverse<usize>)>,
    /// By piece.
    histories: Vec<History>,
}

fn length(ranges: &[LiveRange]) -> u32 {
    ranges.iter().map(|range| range.end.index() - range.start.index()).sum()
}

impl Queue {
    fn add(&mut self, board: &mut Board, ranges: Ranges, cuts: u32) {
        let weight = spill_cost(board.problem, &ranges) / (length(&ranges) + BASE_LENGTH) as f32;
        let piece = board.add(ranges, weight);
        self.histories.resize(piece + 1, History::default());
        self.histories[piece].cuts = cuts;
        self.push(board, piece);
    }

    fn push(&mut self, board: &Board, piece: usize) {
        let is_new = !self.histories[piece].has_waited;
        self.waiting.push((is_new, length(&board.pieces[piece].ranges), Reverse(piece)));
    }

    fn serve(&mut self, board: &mut Board) -> Result<(), Error> {
        loop {
            let evicted = match board.seat_a_visit()? {
                Some(evicted) => evicted,
                None => {
                    let Some((.., Reverse(piece))) = self.waiting.pop() else { return Ok(()) };
                    let hints = board.hints(&board.pieces[piece].ranges);
                    board.claim(piece, &hints)?.unwrap_or_else(|| self.give_way(board, piece))
                }
            };
            evicted.into_iter().for_each(|piece| self.push(board, piece));
        }
    }

    /// Deals with a piece that got no register, and returns it if it is to try again.
    fn give_way(&mut self, board: &mut Board, piece: usize) -> Vec<usize> {
        if !std::mem::replace(&mut self.histories[piece].has_waited, true) {
            return vec![piece];
        }
        let (ranges, cuts) = (board.pieces[piece].ranges.clone(), self.histories[piece].cuts);
        let ways: [(Splitter, bool, u32, &str); 3] = [
            (best_region, true, MOST_REGIONS, "the region in which one saves most"),
            (loops_with_uses, false, MOST_CUTS, "each loop that uses it"),
            (best_runs, false, MOST_CUTS, "each run of uses that fits one"),
        ];
        let tries = ways
            .into_iter()
            .filter(|way| cuts < way.2)
            .map(|way| (way.0(board, &ranges), way.1, way.3));
        let (spans, is_region, what) = { tries }.find(|it| !it.0.is_empty()).unwrap_or_default();
        if spans.is_empty() {
            board.spill(piece, "it can evict nothing, and cutting it further gains nothing");
        } else {
            board.observer.considered(&ranges);
            board.observer.decided(
                ranges[0].value,
                spans[0].start,
                Decision::Split,
                format_args!("no register takes it whole, so {what} is cut out"),
            );
            let mut parts = Vec::from_iter(spans.iter().map(|span| clip(&ranges, span)));
            if is_region {
                parts = vec![parts.into_iter().flatten().collect()];
            }
            parts.push(rest(board.problem, &ranges, &spans));
            for part in parts.into_iter().filter(|part| !part.is_empty()) {
                self.add(board, part, cuts + 1);
            }
        }
        Vec::new()
    }
}

/// The largest loops that hold some use in `ranges`, but not all of `ranges`.
fn loops_with_uses(board: &Board, ranges: &[LiveRange]) -> Vec<Range<Point>> {
    let problem = board.problem;
    let (start, end) = (ranges[0].start, ranges[ranges.len() - 1].end);
    let mut spans: Vec<Range<Point>> = Vec::new();
    for (_, it) in uses(problem, ranges) {
        if spans.last().is_none_or(|span| span.end <= it.point) {
            let around = problem.flow.loops_around(it.point);
            let largest = around.take_while(|it| start < it.start || it.end < end).last();
            spans.extend(largest.map(|it| it.start..it.end));
        }
    }
    spans
}

/// Stretches of two or more using instructions throughout which one register is free, for the
/// register that saves the most reloads that way.
fn best_runs(board: &Board, ranges: &[LiveRange]) -> Vec<Range<Point>> {
    let problem = board.problem;
    let mut stops: Vec<Range<Point>> = Vec::new();
    for (value, it) in uses(problem, ranges) {
        let start = Point::before(it.point.inst());
        if it.need != Need::Arrival || !problem.is_rematerializable(value) {
            stops.pop_if(|stop| stop.start == start);
            stops.push(start..it.point.next());
        }
    }
    let runs_in = |register: usize| {
        let (mut runs, mut saved) = (Vec::<Range<Point>>::new(), 0.0);
        for pair in stops.windows(2) {
            let span = pair[0].start..pair[1].end;
            if board.is_free(&clip(ranges, &span), register) {
                saved += problem.frequency(pair[1].start);
                let earlier = runs.pop_if(|run| run.end > span.start);
                runs.push(earlier.map_or(span.start, |run| run.start)..span.end);
            }
        }
        (saved, runs)
    };
    let all = (0..board.registers.len()).rev().map(runs_in);
    all.max_by(|left, right| f32::total_cmp(&left.0, &right.0)).unwrap_or_default().1
}

pub(super) fn clip(ranges: &[LiveRange], span: &Range<Point>) -> Ranges {
    let ahead = &ranges[ranges.partition_point(|range| range.end <= span.start)..];
    let clipped = |range: &LiveRange| LiveRange {
        start: range.start.max(span.start),
        end: range.end.min(span.end),
        ..*range
    };
    let inside = ahead.iter().take_while(|range| range.start < span.end).map(clipped);
    inside.filter(|range| range.start < range.end).collect()
}

/// What is left of `ranges` outside `spans`.
pub(super) fn rest(problem: &Problem, ranges: &[LiveRange], spans: &[Range<Point>]) -> Ranges {
    let starts = [ranges[0].start].into_iter().chain(spans.iter().map(|span| span.end));
    let ends = spans.iter().map(|span| span.start).chain([Point::END]);
    let mut rest: Ranges = starts.zip(ends).flat_map(|gap| clip(ranges, &(gap.0..gap.1))).collect();
    // Only a new value can enter a register in the middle of an instruction.
    rest.retain(|range| {
        if range.start.is_writing() && problem.lifetime(range.value).ranges[0].start < range.start {
            range.start = range.start.next();
        }
        range.start < range.end
    });
    rest
}
