//! Allocation in two steps, as the SSA school has it: first *whether* each value is in a register,
//! then which.
//!
//! A value's life in a block is its *stay*. A stay is cut into *stops*, where an instruction needs
//! the value in a register, and the *gaps* between. A gap is spent in a register or *dropped* as a
//! whole, since nothing is gained by anything in between. A *crowd* is a set of gaps, of which some
//! must be dropped for the rest to fit. Once no crowd is too large, [`colour`] cannot fail.

mod colour;
mod crowds;
mod model;
pub(super) mod program;

use std::ops::Range;

use cranelift_entity::EntityRef;

pub(super) use self::colour::colour;
pub(super) use self::crowds::Crowd;
pub(super) use self::model::Model;
use super::table::Table;
use super::{Decision, Lifetime, LiveRange, Need, Observer, Point, Problem};
use crate::machine::{Label, PReg, VReg};

/// The work grows with a function's instructions times its pressure, which may be at most this.
pub(super) const LARGEST: u64 = 20_000_000;

/// A stop or a gap.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub range: LiveRange,
    pub is_stop: bool,
    /// Whether an instruction reads the value at its end, so that it costs a load if dropped.
    pub ends_in_use: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Stay {
    pub value: VReg,
    /// Its pieces are from the first to the last.
    pub first: usize,
    pub last: usize,
}

/// The stays of one class.
pub(super) struct Stays<'a> {
    pub problem: &'a Problem<'a>,
    pub registers: &'a [PReg],
    pub pieces: Vec<Piece>,
    /// A row for each block, in the order of the values.
    stays: Table<Stay>,
}

impl<'a> Stays<'a> {
    /// Those of `lives`, which are whole webs in the order of their values; none past [`LARGEST`].
    pub fn new(
        problem: &'a Problem<'a>,
        lives: impl Iterator<Item = Lifetime<'a>>,
        registers: &'a [PReg],
    ) -> Option<Stays<'a>> {
        let (body, flow) = (problem.body(), &problem.flow);
        let lives = Vec::from_iter(lives);
        let points =
            lives.iter().flat_map(|life| life.ranges).map(|it| it.end.index() - it.start.index());
        if points.map(u64::from).sum::<u64>() / 3 > LARGEST {
            return None;
        }
        let (mut pieces, mut stays) = (Vec::new(), Vec::new());
        for life in lives {
            for &LiveRange { start, end, value } in life.ranges {
                for label in (flow.block(start).as_u32()..=flow.block(end.previous()).as_u32())
                    .map(Label::from_u32)
                {
                    let first = pieces.len();
                    cut(life, start.max(flow.start(label))..end.min(flow.end(label)), &mut pieces);
                    stays.push((label.as_u32(), Stay { value, first, last: pieces.len() - 1 }));
                }
            }
        }
        Some(Stays { problem, registers, pieces, stays: Table::grouped(body.blocks.len(), &stays) })
    }

    pub fn of(&self, label: Label) -> &[Stay] {
        self.stays.row(label.index())
    }

    /// The stays that are live when `label` begins.
    pub fn entering(&self, label: Label) -> impl Iterator<Item = Stay> {
        let start = self.problem.flow.start(label);
        self.of(label).iter().copied().filter(move |it| self.pieces[it.first].range.start == start)
    }

    /// The stay in `from` that goes on as `value` in its successor `to`, unless its web was left out.
    pub fn source(&self, from: Label, to: Label, value: VReg) -> Option<Stay> {
        let blocks = &self.problem.body().blocks;
        let parameter = self
            .problem
            .is_parameter(value, to)
            .then(|| blocks[to].parameters.iter().position(|&it| it == value));
        let value = parameter.flatten().map_or(value, |index| blocks[from].arguments[index]);
        self.find(from, value)
    }

    pub fn find(&self, label: Label, value: VReg) -> Option<Stay> {
        let all = self.of(label);
        all.binary_search_by_key(&value, |it| it.value).ok().map(|index| all[index])
    }

    /// Tells `observer` of each gap that is dropped.
    pub fn tell(&self, dropped: &[bool], reason: &str, observer: &mut dyn Observer) {
        for (Piece { range, .. }, _) in self.pieces.iter().zip(dropped).filter(|it| *it.1) {
            observer.considered(&[*range]);
            observer.decided(range.value, range.start, Decision::Spill, format_args!("{reason}"));
        }
    }

    /// How many of the registers are callee-saved.
    pub fn callee_saved(&self) -> u32 {
        self.registers.iter().filter(|&&it| self.problem.is_callee_saved(it)).count() as u32
    }
}

fn cut(life: Lifetime, Range { mut start, end }: Range<Point>, pieces: &mut Vec<Piece>) {
    let (value, uses) = (life.ranges[0].value, life.uses_around(start).1);
    let mut add = |until: Point, is_stop: bool, ends_in_use: bool| {
        if start < until {
            pieces.push(Piece {
                range: LiveRange { start, end: until, value },
                is_stop,
                ends_in_use,
            });
            start = until;
        }
    };
    for it in uses.iter().take_while(|it| it.point < end) {
        if it.need.is_register() {
            add(it.point, false, true);
            add(it.point.next(), true, false);
        } else if it.need == Need::Source && !it.point.is_writing() {
            // A move takes it from anywhere. A block's argument is left to the edge.
            add(it.point.next(), false, true);
        }
    }
    add(end, false, false);
}
