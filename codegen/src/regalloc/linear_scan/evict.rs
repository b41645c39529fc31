//! What happens when no register is free for the rest of a web's life.

use std::ops::Range;

use smallvec::SmallVec;

use super::occupancy::Window;
use super::{RANGES_AHEAD, Scan, first_need};
use crate::regalloc::advisor::{Advisor, Candidate};
use crate::regalloc::{Error, Need, Point, Use};

/// A block is cold beside another that runs this many times as often.
const COLD_RATIO: f32 = 1.5;
/// The weight of a value that the current instruction reads.
const OPERAND: f32 = f32::MAX / 4.0;

/// The occupants that a register would lose, each with the first point of conflict.
type Victims = SmallVec<[(usize, Point); 2]>;

/// Their weight, the register, and they.
type Eviction = (f32, usize, Victims);

/// What a web that finds no free register asks of one that is taken.
#[derive(Clone, Copy)]
struct Stake<'a> {
    wanted: Window<'a>,
    need: Option<Need>,
    /// How long it could make do with a free register.
    fallback: Option<Point>,
}

impl Scan<'_> {
    /// Decides for a web that no register takes whole and for nothing.
    pub(super) fn contend(
        &mut self,
        web: usize,
        ahead: &[Use],
        window: Window,
    ) -> Result<(), Error> {
        let start = window.start;
        let need = first_need(ahead, start);
        // A register is of use only if it lasts through the next use.
        let next = ahead.iter().find(|it| it.need != Need::Arrival);
        let useful = match (need, next) {
            (Some(Need::EarlyRegister), _) => start.next().next(),
            (_, Some(next)) => next.point.next(),
            (_, None) => Point::END,
        };
        // Among the registers that cost no save, and among those that do.
        let mut longest = [None::<(usize, Point)>; 2];
        let mut consider = |index: usize| {
            let best =
                &mut longest[usize::from(self.registers[index].costs_a_save(self.save_frequency))];
            if best.is_none_or(|(_, until)| until < self.free_until[index]) {
                *best = Some((index, self.free_until[index]));
            }
        };
        self.hints.iter().for_each(|&index| consider(index));
        (0..self.registers.len()).for_each(consider);
        let [(mut register, mut until), (saved, saved_until)] =
            longest.map(|it| it.unwrap_or((0, start)));
        if saved_until > until && saved_until >= useful {
            let is_call = until > start && self.is_reserved(register, until);
            // A rare call finds a register when it comes, and only its path pays for the save.
            let can_wait = is_call
                && COLD_RATIO * self.problem.flow.save_frequency(until) < self.save_frequency
                && until >= useful.min(start.next().next().next());
            if !is_call
                || until < useful && need.is_some()
                || !can_wait && self.loss(web, until).repays_a_save(self.save_frequency)
            {
                (register, until) = (saved, saved_until);
            }
        }
        if until == Point::END {
            let reason = format_args!("only a callee-saved register is free for long enough");
            self.assign(web, register, window, reason);
            return Ok(());
        }
        // A register that is taken only on a rare path serves the common one.
        let is_rare = |at| COLD_RATIO * self.problem.frequency(until) < self.problem.frequency(at);
        let has_way_around = self.options.splits_at_loops
            && until < useful
            && until > start
            && is_rare(start)
            && next.is_some_and(|it| is_rare(it.point));
        let useful = if has_way_around { until } else { useful };
        let own_weight = match need {
            _ if until >= useful => self.loss(web, until).weight(),
            Some(_) => f32::INFINITY,
            None => self.loss(web, start).weight(),
        };
        let wanted = window.until(useful.max(until.next()));
        let stake = Stake { wanted, need, fallback: (until >= useful).then_some(until) };
        let mut eviction = self.cheapest_eviction(stake, own_weight, 0..self.registers.len());
        if let Some(advisor) = self.advisor {
            eviction = self.consult(advisor, web, stake, own_weight, eviction)?;
        }
        match eviction {
            Some((weight, index, victims)) => {
                let reason = match own_weight {
                    f32::INFINITY => format_args!(
                        "a register is needed here, and this one's occupants weigh least: {weight:.3}"
                    ),
                    _ => format_args!(
                        "the register's occupants weigh {weight:.3}, against {own_weight:.3}"
                    ),
                };
                for (victim, _) in victims {
                    self.evict(victim, start, window.ranges[0].value, reason);
                }
                let until = self.registers[index].free_until(window);
                self.assign_until(web, index, window, until, reason);
            }
            None if until >= useful => {
                let reason = format_args!("it stays free longest, until {until}");
                self.assign_until(web, register, window, until, reason);
            }
            None if need.is_none() => {
                let reason = format_args!(
                    "no register is free, and no occupant weighs less than its {own_weight:.3}"
                );
                self.spill(web, start, reason);
            }
            None => return Err(Error::NoRegister(window.ranges[0].value, start)),
        }
        Ok(())
    }

    /// The register whose occupants weigh least, and less than `limit`.
    fn cheapest_eviction(
        &mut self,
        stake: Stake,
        limit: f32,
        registers: Range<usize>,
    ) -> Option<Eviction> {
        let wanted = stake.wanted;
        let mut best: Option<Eviction> = None;
        for index in registers {
            if self.registers[index].unreserved_until(wanted) != Point::END {
                continue;
            }
            let mut victims = Victims::new();
            let mut weight = 0.0;
            let bound = best.as_ref().map_or(limit, |best| best.0);
            'ranges: for range in wanted.iter() {
                for segment in self.registers[index].during(range) {
                    if victims.iter().all(|&(victim, _)| victim != segment.web) {
                        let point = segment.start.max(range.start);
                        victims.push((segment.web, point));
                        weight += self.victim_weight(segment.web, point, stake);
                    }
                    if weight >= bound || victims.len() > RANGES_AHEAD {
                        weight = f32::INFINITY;
                        break 'ranges;
                    }
                }
            }
            if weight < bound && !victims.is_empty() {
                best = Some((weight, index, victims));
            }
        }
        best
    }

    /// Lets `advisor` choose among all evictions, and none if `web` can do without.
    fn consult(
        &mut self,
        advisor: &Advisor,
        web: usize,
        stake: Stake,
        own_weight: f32,
        default: Option<Eviction>,
    ) -> Result<Option<Eviction>, Error> {
        let (problem, point) = (self.problem, stake.wanted.start);
        // An operand of this instruction makes way only if nothing else can.
        let evictions = (0..self.registers.len())
            .filter_map(|it| self.cheapest_eviction(stake, OPERAND, it..it + 1));
        let mut choices =
            Vec::from_iter(evictions.map(Some).chain(own_weight.is_finite().then_some(None)));
        let register = |eviction: &Option<Eviction>| eviction.as_ref().map(|it| it.1);
        let Some(usual) = choices.iter().position(|it| register(it) == register(&default)) else {
            return Ok(default);
        };
        let describe = |choice: &Option<Eviction>| match choice {
            Some((weight, _, victims)) => Candidate::occupants(
                problem,
                victims.iter().map(|it| self.lives[it.0].ranges),
                point,
                *weight,
            ),
            None => Candidate::newcomer(problem, self.lives[web].ranges, point, own_weight),
        };
        let candidates = Vec::from_iter(choices.iter().map(describe));
        Ok(choices.swap_remove(advisor.choose(problem, point, &candidates, usual)?))
    }

    fn victim_weight(&self, victim: usize, point: Point, stake: Stake) -> f32 {
        if let Some(until) = stake.fallback {
            // The eviction can wait until then, so it is worth no extra reload now.
            let life = self.lives[victim];
            let is_busy = life.uses_around(point).1.first().is_some_and(|it| it.point < until);
            let point = if life.covers(until) { until } else { point };
            return if is_busy { f32::INFINITY } else { self.loss(victim, point).weight() };
        }
        match (self.need_at(victim, stake.wanted.start), stake.need) {
            (None, _) => self.loss(victim, point).weight(),
            // Clobbers can leave an early definition fewer registers to choose from than a use.
            (Some(Need::Register), Some(Need::EarlyRegister)) => OPERAND,
            _ => f32::INFINITY,
        }
    }
}
