//! Chordal colouring with preferences, after Braun, Mallon and Hack.
//!
//! The blocks are walked after their dominators, and each value takes a register as it arrives. One
//! is always to be had, though where an instruction has fixed operands others may have to move. The
//! choice only decides how many moves there are. So stretches that edges connect form a *chunk*, which
//! books its register ahead, and a value takes the one that is likely to cost the fewest.

use std::collections::BTreeMap;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::Stays;
use crate::machine::{Inst, Label, VReg};
use crate::regalloc::{Assignment, Decision, Error, Hint, LiveRange, Need, Observer, Point};

/// How many stretches of a chunk are looked at, and booked, at a time.
const LOOKAHEAD: usize = 64;

/// Gives a register to every piece that is not `dropped`. A block does with as many callee-saved
/// registers as `saved` says, if it can.
pub(in crate::regalloc) fn colour(
    stays: &Stays,
    dropped: &[bool],
    saved: &dyn Fn(Label) -> u32,
    assignment: &mut Assignment,
    observer: &mut dyn Observer,
) -> Result<(), Error> {
    let mut walk = Walk::new(stays, dropped, assignment, observer);
    for (label, block) in &stays.problem.body().blocks {
        let mut unspent = saved(label);
        for (is_spare, &register) in walk.is_spare.iter_mut().zip(stays.registers) {
            let is_saved = stays.problem.is_callee_saved(register);
            *is_spare = is_saved && unspent == 0;
            unspent = unspent.saturating_sub(is_saved.into());
        }
        let mut arrivals = std::mem::take(&mut walk.arrivals[label.index()]).into_iter().peekable();
        let mut at = |walk: &Walk, point| {
            Vec::from_iter(std::iter::from_fn(|| {
                arrivals.next_if(|&it| walk.stretches[it].start == point)
            }))
        };
        walk.enter(label, at(&walk, stays.problem.flow.start(label)))?;
        for inst in block.instructions.clone().map(Inst::from_u32) {
            for point in [Point::reading(inst), Point::writing(inst)] {
                walk.pass(point, at(&walk, point))?;
            }
        }
    }
    Ok(())
}

struct Walk<'a> {
    stays: &'a Stays<'a>,
    assignment: &'a mut Assignment,
    observer: &'a mut dyn Observer,
    /// Runs of pieces that are not dropped; those of each block in order; and that of each piece.
    stretches: Vec<LiveRange>,
    arrivals: Vec<Vec<usize>>,
    stretch_of: Vec<Option<usize>>,
    /// The chunk of each stretch, and the stretches of each chunk in order.
    chunk_of: Vec<usize>,
    chunks: Vec<Vec<usize>>,
    /// Registers are indices into those on offer. These are the latest of each stretch, chunk and value.
    register_of: Vec<Option<usize>>,
    booked_by: Vec<Option<usize>>,
    latest: FxHashMap<VReg, usize>,
    /// For each register: its stretch, those that have booked it, and when it was last taken.
    holders: Vec<Option<usize>>,
    bookings: Vec<BTreeMap<Point, usize>>,
    last_taken: Vec<Option<Point>>,
    /// Whether it would cost a save that the block should do without; and whether it has cost one.
    is_spare: Vec<bool>,
    is_paid_for: Vec<bool>,
}

impl<'a> Walk<'a> {
    fn new(
        stays: &'a Stays,
        dropped: &[bool],
        assignment: &'a mut Assignment,
        observer: &'a mut dyn Observer,
    ) -> Walk<'a> {
        let blocks = &stays.problem.body().blocks;
        let (mut stretches, mut arrivals) = (Vec::<LiveRange>::new(), Vec::new());
        let mut stretch_of = vec![None; stays.pieces.len()];
        for label in blocks.keys() {
            let first = stretches.len();
            for stay in stays.of(label) {
                for piece in (stay.first..=stay.last).filter(|&it| !dropped[it]) {
                    let range = stays.pieces[piece].range;
                    let earlier = stretches.pop_if(|_| piece > stay.first && !dropped[piece - 1]);
                    stretch_of[piece] = Some(stretches.len());
                    stretches.push(LiveRange { end: range.end, ..earlier.unwrap_or(range) });
                }
            }
            arrivals
                .push_mut(Vec::from_iter(first..stretches.len()))
                .sort_by_key(|&it| stretches[it].start);
        }
        let (count, registers) = (stretches.len(), stays.registers.len());
        let mut walk = Walk {
            stays,
            assignment,
            observer,
            stretches,
            arrivals,
            stretch_of,
            chunk_of: (0..count).collect(),
            chunks: vec![Vec::new(); count],
            register_of: vec![None; count],
            booked_by: vec![None; count],
            latest: FxHashMap::default(),
            holders: vec![None; registers],
            bookings: vec![BTreeMap::new(); registers],
            last_taken: vec![None; registers],
            is_spare: vec![false; registers],
            is_paid_for: stays
                .registers
                .iter()
                .map(|&it| !stays.problem.is_callee_saved(it))
                .collect(),
        };
        walk.form_chunks();
        walk
    }

    /// Joins stretches of one web that follow each other in time.
    fn form_chunks(&mut self) {
        let (stays, mut pairs) = (self.stays, Vec::new());
        let web =
            |stretch: usize| stays.problem.webs.of_value[self.stretches[stretch].value.index()];
        for (label, block) in &stays.problem.body().blocks {
            for stay in stays.entering(label) {
                let sources = block
                    .predecessors
                    .iter()
                    .filter_map(|&from| stays.source(from, label, stay.value));
                pairs
                    .extend(sources.filter_map(|it| {
                        self.stretch_of[it.last].zip(self.stretch_of[stay.first])
                    }));
            }
            let own = self.arrivals[label.index()].iter();
            let ends: FxHashMap<_, _> =
                own.clone().map(|&it| ((web(it), self.stretches[it].end), it)).collect();
            pairs.extend(
                own.filter_map(|&it| Some((*ends.get(&(web(it), self.stretches[it].start))?, it))),
            );
        }
        pairs.retain(|&(from, to)| web(from) == web(to));
        let mut sets = crate::regalloc::sets::Sets::new(self.stretches.len());
        pairs.into_iter().for_each(|(from, to)| sets.join(from, to));
        for &stretch in self.arrivals.iter().flatten() {
            self.chunk_of[stretch] = sets.leader(stretch);
            self.chunks[self.chunk_of[stretch]].push(stretch);
        }
    }

    /// The stretches of the chunk of `stretch`, from that one on.
    fn ahead(&self, stretch: usize) -> &[usize] {
        let all = &self.chunks[self.chunk_of[stretch]];
        let rest = &all
            [all.partition_point(|&it| self.stretches[it].start < self.stretches[stretch].start)..];
        &rest[..rest.len().min(LOOKAHEAD)]
    }

    fn enter(&mut self, label: Label, arrivals: Vec<usize>) -> Result<(), Error> {
        let (stays, problem) = (self.stays, self.stays.problem);
        self.holders.fill(None);
        let mut wishes = Vec::new();
        for stretch in arrivals {
            let source = |&from: &Label| {
                let earlier = self.stretch_of
                    [stays.source(from, label, self.stretches[stretch].value)?.last]?;
                Some((
                    self.register_of[earlier].filter(|_| from < label)?,
                    problem.crossings(from, label),
                ))
            };
            wishes.push((
                stretch,
                Vec::from_iter(problem.flow.predecessors(label).iter().filter_map(source)),
            ));
        }
        let strength = |wishes: &[(usize, f32)]| wishes.iter().map(|it| it.1).sum::<f32>();
        wishes.sort_by(|left, right| strength(&right.1).total_cmp(&strength(&left.1)));
        // Who has come in a register keeps others out of it until it has chosen.
        let mut claims = vec![0.0; self.holders.len()];
        wishes.iter().flat_map(|it| &it.1).for_each(|&(register, runs)| claims[register] += runs);
        for (stretch, own) in wishes {
            own.iter().for_each(|&(register, runs)| claims[register] -= runs);
            let gain =
                |register| own.iter().filter(|it| it.0 == register).map(|it| it.1).sum::<f32>();
            self.seat(stretch, problem.flow.start(label), &|it| claims[it] - gain(it))?;
        }
        Ok(())
    }

    fn pass(&mut self, point: Point, mut homeless: Vec<usize>) -> Result<(), Error> {
        for register in 0..self.holders.len() {
            let Some(stretch) = self.holders[register] else { continue };
            if self.stretches[stretch].end <= point {
                self.holders[register] = None;
            } else if !point.is_writing() && !self.admits(register, stretch, point) {
                self.holders[register] = None;
                homeless.insert(0, stretch);
            }
        }
        homeless.into_iter().try_for_each(|stretch| self.seat(stretch, point, &|_| 0.0))
    }

    /// Whether reservations let `stretch` have `register` from `point` until it can next move.
    fn admits(&self, register: usize, stretch: usize, point: Point) -> bool {
        let range = self.stretches[stretch];
        let is_reading = point == Point::reading(point.inst());
        let points = [point]
            .into_iter()
            .chain(Some(point.next()).filter(|&it| is_reading && it < range.end));
        let mut taken = points
            .filter_map(|it| self.stays.problem.reservation(self.stays.registers[register], it));
        taken.all(|it| it.owner == Some(range.value))
    }

    fn seat(
        &mut self,
        stretch: usize,
        point: Point,
        bias: &dyn Fn(usize) -> f32,
    ) -> Result<(), Error> {
        let problem = self.stays.problem;
        let free = (0..self.holders.len())
            .filter(|&it| self.holders[it].is_none() && self.admits(it, stretch, point));
        let wishes = self.wishes(stretch, point);
        let merit = |register: usize| {
            let idle = self.last_taken[register].map_or(u32::MAX, |it| point.index() - it.index());
            let gain: f32 = wishes.iter().filter(|it| it.0 == register).map(|it| it.1).sum();
            let cost = self.clashes(register, stretch, point) + bias(register) - gain;
            let drawback = problem.choice().drawback(problem, self.stays.registers[register], idle);
            (register, self.is_spare[register], cost, (!self.is_paid_for[register], drawback))
        };
        let best = free.map(merit).min_by(|left, right| {
            left.1.cmp(&right.1).then(left.2.total_cmp(&right.2)).then(left.3.cmp(&right.3))
        });
        if let Some((register, false, ..)) = best {
            self.take(register, stretch, point);
            return Ok(());
        }
        for takes_spare in [false, true] {
            let mut tried: Vec<_> = self.is_spare.iter().map(|&it| it && !takes_spare).collect();
            if self.make_room(stretch, point, &mut tried) {
                return Ok(());
            }
        }
        Err(Error::NoRegister(self.stretches[stretch].value, point))
    }

    /// Seats `stretch` by moving others along, as a matching is augmented.
    fn make_room(&mut self, stretch: usize, point: Point, tried: &mut [bool]) -> bool {
        let mut order: Vec<_> =
            (0..tried.len()).filter(|&it| self.admits(it, stretch, point)).collect();
        order.sort_by_key(|&it| self.holders[it].is_some());
        for register in order {
            if !std::mem::replace(&mut tried[register], true)
                && self.holders[register]
                    .is_none_or(|other| !point.is_writing() && self.make_room(other, point, tried))
            {
                self.take(register, stretch, point);
                return true;
            }
        }
        false
    }

    /// The registers that would save moves, each with how many.
    fn wishes(&self, stretch: usize, point: Point) -> Vec<(usize, f32)> {
        let (problem, here) = (self.stays.problem, self.stays.problem.frequency(point));
        // The chunk's other stretches have it, or will ask for it.
        let mut wishes =
            Vec::from_iter(self.booked_by[self.chunk_of[stretch]].map(|it| (it, here)));
        for range in self.ahead(stretch).iter().map(|&it| self.stretches[it]) {
            let uses = problem.lifetime(range.value).uses_around(range.start.max(point)).1;
            for it in uses.iter().take(LOOKAHEAD).take_while(|it| it.point < range.end) {
                let register = match it.hint {
                    Some(Hint::Register(wanted)) => {
                        self.stays.registers.iter().position(|&it| it == wanted)
                    }
                    Some(Hint::Value(other)) if it.need != Need::Arrival => {
                        self.latest.get(&other).copied()
                    }
                    _ => None,
                };
                wishes.extend(register.map(|register| (register, problem.frequency(it.point))));
            }
        }
        wishes
    }

    /// The moves that are to be expected where reservations and bookings keep a chunk out of `register`.
    fn clashes(&self, register: usize, stretch: usize, point: Point) -> f32 {
        let (problem, chunk) = (self.stays.problem, self.chunk_of[stretch]);
        let reservations = problem.reservations(self.stays.registers[register]);
        let clash = |&own: &usize| {
            let LiveRange { start, end, value } = self.stretches[own];
            let start = start.max(point);
            let ahead = &reservations[reservations.partition_point(|it| it.point < start)..];
            let is_reserved =
                ahead.iter().take_while(|it| it.point < end).any(|it| it.owner != Some(value));
            let is_booked =
                self.rival(register, start, end).is_some_and(|it| self.chunk_of[it] != chunk);
            if is_reserved || is_booked { 1.5 * problem.frequency(start) } else { 0.0 }
        };
        self.ahead(stretch).iter().map(clash).fold(0.0, f32::max)
    }

    fn rival(&self, register: usize, start: Point, end: Point) -> Option<usize> {
        let (_, &booked) = self.bookings[register].range(..end).next_back()?;
        (self.stretches[booked].end > start).then_some(booked)
    }

    fn take(&mut self, register: usize, stretch: usize, point: Point) {
        let (range, chunk) = (self.stretches[stretch], self.chunk_of[stretch]);
        let earlier = self.booked_by[chunk].replace(register);
        let rest = self.ahead(stretch)[1..].to_vec();
        for later in rest {
            let LiveRange { start, end, .. } = self.stretches[later];
            if let Some(old) = earlier.filter(|&it| self.bookings[it].get(&start) == Some(&later)) {
                self.bookings[old].remove(&start);
            }
            if self.rival(register, start, end).is_none() {
                self.bookings[register].insert(start, later);
            }
        }
        self.bookings
            .iter_mut()
            .filter(|it| it.get(&range.start) == Some(&stretch))
            .for_each(|it| _ = it.remove(&range.start));
        (self.holders[register], self.register_of[stretch]) = (Some(stretch), Some(register));
        self.is_paid_for[register] = true;
        if earlier != Some(register) {
            self.last_taken[register] = Some(point);
        }
        self.latest.insert(range.value, register);
        let (rest, name) = (LiveRange { start: point, ..range }, self.stays.registers[register]);
        self.assignment.keep(rest, name);
        self.observer.considered(&[rest]);
        let reason = format_args!("of the free registers, it promises the fewest moves");
        self.observer.decided(range.value, point, Decision::Assign(name), reason);
    }
}
