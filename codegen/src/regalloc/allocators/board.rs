//! Which register holds what, for allocators that decide in any order.
//!
//! A *piece* is a set of ranges that keeps one register or none. A value without a register still
//! needs one at some of its uses; each such moment is a *visit*. No register is set aside for
//! visits. They turn out whatever is in their way, and since every instruction has enough registers
//! for its own operands, that always succeeds.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::machine::{Class, PReg, VReg};
use crate::regalloc::advisor::{Advisor, Candidate};
use crate::regalloc::choice::Palette;
use crate::regalloc::{
    Assignment, Decision, Error, Hint, LiveRange, Need, Observer, Point, Problem, Use,
};

/// A register is not taken from more pieces than this at once.
const MOST_RIVALS: usize = 16;
/// Visits outweigh all else. An early definition has the least choice, so it outweighs the others.
const VISIT: f32 = f32::MAX / 2.0;
const EARLY_VISIT: f32 = f32::MAX;

/// In order, and disjoint.
pub type Ranges = SmallVec<[LiveRange; 1]>;

/// The weight of the heaviest piece that loses a register, that register, and all that do.
type Eviction = (f32, usize, Vec<usize>);

pub struct Piece {
    pub ranges: Ranges,
    /// It gives way to heavier pieces.
    pub weight: f32,
    /// An index into [`Board::registers`], like every register here.
    register: Option<usize>,
}

pub(in crate::regalloc) struct Board<'a> {
    pub problem: &'a Problem<'a>,
    pub registers: &'a [PReg],
    pub pieces: Vec<Piece>,
    pub observer: &'a mut dyn Observer,
    /// What it means that one piece is lighter than another.
    pub rule: &'static str,
    pub advisor: Option<&'a Advisor>,
    palette: Palette<'a>,
    /// For each register, the end and the piece of the range at each start.
    taken: Vec<BTreeMap<Point, (Point, usize)>>,
    /// The register that each value was given last.
    latest: FxHashMap<VReg, usize>,
    unseated: Vec<usize>,
}

/// Gives `decide` a board for each class, and gathers what it leaves there.
pub fn each_class(
    problem: &Problem,
    observer: &mut dyn Observer,
    advisor: Option<&Advisor>,
    decide: impl Fn(&mut Board, Class) -> Result<(), Error>,
) -> Result<Assignment, Error> {
    let mut assignment = Assignment::default();
    for (class, registers) in problem.classes() {
        let (pieces, latest, unseated) = Default::default();
        let taken = vec![BTreeMap::new(); registers.len()];
        let rule = "its uses weigh less for its length";
        let mut board = Board {
            problem,
            registers,
            pieces,
            observer,
            rule,
            advisor,
            palette: Palette::new(problem, registers),
            taken,
            latest,
            unseated,
        };
        decide(&mut board, class)?;
        while let Some(evicted) = board.seat_a_visit()? {
            evicted
                .into_iter()
                .for_each(|piece| board.spill(piece, "an instruction needs its register"));
        }
        for Piece { ranges, register, .. } in &board.pieces {
            let Some(register) = *register else { continue };
            ranges.iter().for_each(|&range| assignment.keep(range, registers[register]));
        }
    }
    Ok(assignment)
}

/// The uses that lie in `ranges`, in order, each with its value.
pub fn uses<'a>(
    problem: &'a Problem,
    ranges: &'a [LiveRange],
) -> impl Iterator<Item = (VReg, &'a Use)> {
    ranges.iter().flat_map(|range| {
        let ahead = problem.lifetime(range.value).uses_around(range.start).1;
        ahead.iter().take_while(|it| it.point < range.end).map(|it| (range.value, it))
    })
}

/// The visits that `ranges` make if they have no register.
pub fn visits(problem: &Problem, ranges: &[LiveRange]) -> Vec<LiveRange> {
    let mut visits: Vec<LiveRange> = Vec::new();
    for (value, it) in uses(problem, ranges).filter(|(_, it)| it.need.is_register()) {
        let last = if it.need == Need::EarlyRegister { it.point.next() } else { it.point };
        if visits.last().is_none_or(|visit| visit.end <= it.point) {
            visits.push(LiveRange { start: it.point, end: last.next(), value });
        }
    }
    visits
}

/// The loads and stores, or what computing again costs in their place, if `ranges` had no register.
pub fn spill_cost(problem: &Problem, ranges: &[LiveRange]) -> f32 {
    let cost = |(value, it): (VReg, &Use)| match (problem.is_rematerializable(value), it.need) {
        (true, Need::Arrival) => 0.0,
        (true, _) => problem.frequency(it.point) / 2.0,
        (false, _) => problem.frequency(it.point),
    };
    uses(problem, ranges).map(cost).sum()
}

/// Whether a fixed operand or a clobber keeps any of `ranges` out of `register`.
pub fn is_reserved(problem: &Problem, ranges: &[LiveRange], register: PReg) -> bool {
    let all = problem.reservations(register);
    ranges.iter().any(|range| {
        let ahead = &all[all.partition_point(|it| it.point < range.start)..];
        ahead.iter().take_while(|it| it.point < range.end).any(|it| it.owner != Some(range.value))
    })
}

impl Board<'_> {
    pub fn add(&mut self, ranges: Ranges, weight: f32) -> usize {
        self.pieces.push(Piece { ranges, weight, register: None });
        self.pieces.len() - 1
    }

    /// The pieces that hold `register` during `ranges`; one may come more than once.
    fn rivals(&self, ranges: &[LiveRange], register: usize) -> impl Iterator<Item = usize> {
        ranges.iter().flat_map(move |range| {
            let earlier = self.taken[register].range(..range.end).rev();
            earlier.take_while(|(_, (end, _))| *end > range.start).map(|(_, &(_, piece))| piece)
        })
    }

    /// The values that hold a register at `point`.
    pub fn occupants(&self, point: Point) -> Vec<(VReg, PReg)> {
        let occupant = |(taken, &register): (&BTreeMap<Point, (Point, usize)>, &PReg)| {
            let (_, &(end, piece)) = taken.range(..=point).next_back()?;
            (end > point).then(|| (self.pieces[piece].ranges[0].value, register))
        };
        self.taken.iter().zip(self.registers).filter_map(occupant).collect()
    }

    pub fn is_free(&self, ranges: &[LiveRange], register: usize) -> bool {
        self.rivals(ranges, register).next().is_none()
            && !is_reserved(self.problem, ranges, self.registers[register])
    }

    /// A free register, among `hints` if possible.
    pub fn free_register(&self, ranges: &[LiveRange], hints: &[usize]) -> Option<usize> {
        self.palette.pick(ranges[0].start, hints, |register| self.is_free(ranges, register))
    }

    /// The registers that would save `ranges` a move, the most valuable first.
    pub fn hints(&self, ranges: &[LiveRange]) -> Vec<usize> {
        let mut worth = BTreeMap::<usize, f32>::new();
        worth.extend(self.latest.get(&ranges[0].value).map(|&register| (register, 0.0)));
        for (_, it) in uses(self.problem, ranges) {
            let register = it.hint.and_then(|hint| match hint {
                Hint::Register(wanted) => self.registers.iter().position(|&it| it == wanted),
                Hint::Value(value) => self.latest.get(&value).copied(),
            });
            if let Some(register) = register {
                *worth.entry(register).or_default() += self.problem.frequency(it.point);
            }
        }
        let mut hints: Vec<_> = worth.keys().copied().collect();
        hints.sort_by(|left, right| worth[right].total_cmp(&worth[left]));
        hints
    }

    pub fn assign(&mut self, piece: usize, register: usize, reason: &str) {
        let Piece { ranges, register: own, .. } = &mut self.pieces[piece];
        *own = Some(register);
        self.palette.note(register, ranges[0].start);
        for range in &*ranges {
            self.taken[register].insert(range.start, (range.end, piece));
            self.latest.insert(range.value, register);
        }
        let decision = Decision::Assign(self.registers[register]);
        self.observer.considered(ranges);
        self.observer.decided(ranges[0].value, ranges[0].start, decision, format_args!("{reason}"));
    }

    /// Gives `piece` a free register, or else the one whose heaviest occupant is lightest, if that is
    /// lighter than itself. Returns the pieces that lost it.
    pub fn claim(&mut self, piece: usize, hints: &[usize]) -> Result<Option<Vec<usize>>, Error> {
        let Piece { ranges, weight, .. } = &self.pieces[piece];
        if let Some(register) = self.free_register(ranges, hints) {
            let reason = match hints.contains(&register) {
                _ if *weight >= VISIT => "it is free for the one instruction that needs the value",
                true => "it is free, and saves a move",
                false => "it is free throughout",
            };
            self.assign(piece, register, reason);
            return Ok(Some(Vec::new()));
        }
        let mut best: Option<Eviction> = None;
        for register in hints.iter().copied().chain(0..self.registers.len()) {
            best =
                self.eviction(ranges, register, best.as_ref().map_or(*weight, |it| it.0)).or(best);
        }
        if let Some(advisor) = self.advisor {
            best = self.consult(advisor, piece, best)?;
        }
        let (Some((_, register, rivals)), winner) = (best, ranges[0].value) else {
            return Ok(None);
        };
        let reason = if *weight >= VISIT {
            "the winner must be in a register for its instruction"
        } else {
            self.rule
        };
        for &rival in &rivals {
            let Piece { ranges, register: own, .. } = &mut self.pieces[rival];
            *own = None;
            ranges.iter().for_each(|range| _ = self.taken[register].remove(&range.start));
            self.observer.considered(ranges);
            self.observer.decided(
                ranges[0].value,
                ranges[0].start,
                Decision::EvictFor(winner),
                format_args!("{reason}"),
            );
        }
        self.assign(piece, register, "none is free, and its occupants are the cheapest to evict");
        Ok(Some(rivals))
    }

    /// What it takes for `ranges` to have `register`, if all in the way are lighter than `bound`.
    fn eviction(&self, ranges: &[LiveRange], register: usize, bound: f32) -> Option<Eviction> {
        let (mut rivals, mut heaviest) = (Vec::new(), 0.0_f32);
        let all_lighter = self.rivals(ranges, register).all(|rival| {
            heaviest = heaviest.max(self.pieces[rival].weight);
            rivals.extend((!rivals.contains(&rival)).then_some(rival));
            heaviest < bound && rivals.len() <= MOST_RIVALS
        });
        (all_lighter && !is_reserved(self.problem, ranges, self.registers[register]))
            .then_some((heaviest, register, rivals))
    }

    /// Lets `advisor` choose among the evictions of lighter pieces, and none if `piece` can do without.
    fn consult(
        &self,
        advisor: &Advisor,
        piece: usize,
        default: Option<Eviction>,
    ) -> Result<Option<Eviction>, Error> {
        let (problem, Piece { ranges, weight, .. }) = (self.problem, &self.pieces[piece]);
        let evictions =
            (0..self.registers.len()).filter_map(|it| self.eviction(ranges, it, weight.min(VISIT)));
        let mut choices =
            Vec::from_iter(evictions.map(Some).chain((*weight < VISIT).then_some(None)));
        let (register, point) =
            (|eviction: &Option<Eviction>| eviction.as_ref().map(|it| it.1), ranges[0].start);
        let Some(usual) = choices.iter().position(|it| register(it) == register(&default)) else {
            return Ok(default);
        };
        let describe = |choice: &Option<Eviction>| match choice {
            Some((weight, _, rivals)) => Candidate::occupants(
                problem,
                rivals.iter().map(|&it| &self.pieces[it].ranges[..]),
                point,
                *weight,
            ),
            None => Candidate::newcomer(problem, ranges, point, *weight),
        };
        let candidates = Vec::from_iter(choices.iter().map(describe));
        Ok(choices.swap_remove(advisor.choose(problem, point, &candidates, usual)?))
    }

    /// From the first point of `range` at which `register` is taken, to just after the last.
    pub fn interference(&self, range: LiveRange, register: usize) -> Option<Range<Point>> {
        let held =
            self.taken[register].range(..range.end).rev().take_while(|it| it.1.0 > range.start);
        let all = self.problem.reservations(self.registers[register]);
        let reserved = all[all.partition_point(|it| it.point < range.start)..]
            .iter()
            .take_while(|it| it.point < range.end);
        let reserved =
            reserved.filter(|it| it.owner != Some(range.value)).map(|it| it.point..it.point.next());
        held.map(|it| *it.0..it.1.0)
            .chain(reserved)
            .reduce(|all, it| all.start.min(it.start)..all.end.max(it.end))
    }

    /// Leaves `piece` in memory, but for its visits.
    pub fn spill(&mut self, piece: usize, reason: &str) {
        let ranges = &self.pieces[piece].ranges;
        self.observer.considered(ranges);
        self.observer.decided(
            ranges[0].value,
            ranges[0].start,
            Decision::Spill,
            format_args!("{reason}"),
        );
        for visit in visits(self.problem, ranges).into_iter().rev() {
            let piece = self.add_visit(visit);
            self.defer(piece);
        }
    }

    pub fn add_visit(&mut self, visit: LiveRange) -> usize {
        self.add(
            smallvec![visit],
            if visit.start.next() == visit.end { VISIT } else { EARLY_VISIT },
        )
    }

    /// Leaves a visit for [`seat_a_visit`](Self::seat_a_visit).
    pub fn defer(&mut self, visit: usize) {
        self.unseated.push(visit);
    }

    /// Finds a register for one waiting visit, and returns the other pieces that lost theirs to it.
    pub fn seat_a_visit(&mut self) -> Result<Option<Vec<usize>>, Error> {
        let Some(visit) = self.unseated.pop() else { return Ok(None) };
        let range = self.pieces[visit].ranges[0];
        let evicted = self.claim(visit, &self.hints(&[range]))?;
        let mut evicted = evicted.ok_or(Error::NoRegister(range.value, range.start))?;
        self.unseated.extend(evicted.extract_if(.., |piece| self.pieces[*piece].weight >= VISIT));
        Ok(Some(evicted))
    }
}
