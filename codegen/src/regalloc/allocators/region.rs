//! Region splitting, as in LLVM's greedy allocator.
//!
//! For one register, each end of each block is in the *region* or out of it. A block with uses wants
//! its ends in, one where the register is taken wants them out, and an edge or a free block wants its
//! two ends to agree. LLVM settles that with a Hopfield network; a minimum cut gives the exact answer.

use std::ops::Range;

use super::board::{Board, uses};
use crate::machine::Label;
use crate::regalloc::{Cut, LiveRange, Point};

/// A piece in more blocks than this is only cut within them, which keeps the time linear.
const MOST_BLOCKS: usize = 4096;

/// A piece's ranges in one block, as one; with the instructions that use it there, from first to last.
struct Transit {
    label: Label,
    range: LiveRange,
    used: Option<Range<Point>>,
}

/// The spans of the region that saves the most loads and stores, if any does.
pub fn best_region(board: &Board, ranges: &[LiveRange]) -> Vec<Range<Point>> {
    let transits = transits(board, ranges);
    if !(2..=MOST_BLOCKS).contains(&transits.len()) {
        return Vec::new();
    }
    let all = (0..board.registers.len()).rev().map(|register| region(board, &transits, register));
    let best = all.max_by(|left, right| left.0.total_cmp(&right.0));
    best.filter(|it| it.0 > 0.0).unwrap_or_default().1
}

fn transits(board: &Board, ranges: &[LiveRange]) -> Vec<Transit> {
    let (flow, mut transits) = (&board.problem.flow, Vec::<Transit>::new());
    for range in ranges {
        let labels = flow.block(range.start).as_u32()..=flow.block(range.end.previous()).as_u32();
        for label in
            labels.map(Label::from_u32).take((MOST_BLOCKS + 1).saturating_sub(transits.len()))
        {
            let (start, end) = (range.start.max(flow.start(label)), range.end.min(flow.end(label)));
            let mut it = Transit { label, range: LiveRange { start, end, ..*range }, used: None };
            for (_, own) in uses(board.problem, &[it.range])
                .filter(|it| it.1.need.is_register() || !it.1.point.is_writing())
            {
                let first = it.used.map_or(Point::before(own.point.inst()), |used| used.start);
                it.used = Some(first..Point::writing(own.point.inst()).next());
            }
            if let Some(earlier) = transits.pop_if(|it| it.label == label) {
                it.range.start = earlier.range.start;
                it.used = earlier
                    .used
                    .into_iter()
                    .chain(it.used)
                    .reduce(|first, last| first.start..last.end);
            }
            transits.push(it);
        }
    }
    transits
}

/// What the best region for `register` saves, and its spans.
fn region(board: &Board, transits: &[Transit], register: usize) -> (f64, Vec<Range<Point>>) {
    let (flow, mut cut) = (&board.problem.flow, Cut::new(2 * transits.len()));
    let (inside, outside, mut links) = (cut.inside(), cut.outside(), Vec::new());
    let taken = Vec::from_iter(transits.iter().map(|it| board.interference(it.range, register)));
    for (index, (Transit { label, range, used }, taken)) in transits.iter().zip(&taken).enumerate()
    {
        let (entry, exit, runs) = (2 * index, 2 * index + 1, f64::from(flow.runs(*label)));
        let is_open = [range.start == flow.start(*label), range.end == flow.end(*label)];
        let blocked = |is_in_the_way: &dyn Fn(&Range<Point>) -> bool| {
            taken.as_ref().is_some_and(is_in_the_way)
        };
        let musts = [
            blocked(&|it| it.start.inst() <= range.start.inst()),
            blocked(&|it| it.end.previous().inst() >= range.end.previous().inst()),
        ];
        let reaches = used.as_ref().map(|used| {
            [
                !blocked(&|it| it.start < used.start.next().next()),
                !blocked(&|it| it.end > used.end.previous()),
            ]
        });
        for (side, node) in [entry, exit].into_iter().enumerate() {
            links.push(match reaches {
                _ if musts[side] || !is_open[side] => (node, outside, [f64::INFINITY, 0.0]),
                Some(reaches) if reaches[side] => (node, outside, [0.0, 0.0]),
                None if taken.is_none() => continue,
                _ => (node, outside, [runs / 2.0, 0.0]),
            });
            links.extend(
                reaches
                    .filter(|it| it[side] && is_open[side])
                    .map(|_| (inside, node, [runs / if side == 0 { 1.0 } else { 4.0 }, 0.0])),
            );
        }
        links.extend((used.is_none() && taken.is_none()).then_some((
            entry,
            exit,
            [runs / 4.0, runs],
        )));
        for &from in flow.predecessors(*label).iter().filter(|_| is_open[0]) {
            let source = transits
                .binary_search_by_key(&from, |it| it.label)
                .map_or(outside, |it| 2 * it + 1);
            let runs = f64::from(flow.crossings(from, *label));
            // Only the first way out of the register costs a store, but every way back in costs a load.
            links.push((source, entry, [runs / 4.0, runs]));
        }
    }
    links.iter().for_each(|&(from, to, costs)| cut.link(from, to, costs));
    let is_inside = cut.solve();
    let cost = |is_inside: &dyn Fn(usize) -> bool| -> f64 {
        let crossing = links.iter().filter(|it| is_inside(it.0) != is_inside(it.1));
        crossing.map(|it| it.2[usize::from(is_inside(it.1))]).sum()
    };
    let mut spans = Vec::<Range<Point>>::new();
    for (index, (Transit { range, used, .. }, taken)) in transits.iter().zip(taken).enumerate() {
        let (start, end) = (Point::before(range.start.inst()), range.end);
        let used = used.clone().unwrap_or(end..start);
        let parts = match taken {
            None if is_inside[2 * index] && is_inside[2 * index + 1] => [start..end, end..end],
            None => [start..used.end, used.start..end],
            Some(taken) => [
                start..used.end.min(Point::before(taken.start.inst())),
                used.start.max(Point::writing(taken.end.previous().inst()).next())..end,
            ],
        };
        for (_, part) in parts
            .into_iter()
            .enumerate()
            .filter(|(side, part)| is_inside[2 * index + side] && part.start < part.end)
        {
            let earlier = spans.pop_if(|span| span.end >= part.start);
            spans.push(earlier.map_or(part.start, |it| it.start)..part.end);
        }
    }
    (cost(&|node| node == inside) - cost(&|node| is_inside[node]), spans)
}
