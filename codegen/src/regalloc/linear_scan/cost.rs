//! What it costs a web to give up its register, and where best to do so.

use super::Options;
use crate::regalloc::frequency::TRIP_COUNT;
use crate::regalloc::{Lifetime, Need, Point, Problem, Use};

/// Rematerialising costs this much of a load or store.
const RECOMPUTE_COST: f32 = 0.5;
/// How many uses ahead can repay the saving of a callee-saved register.
const USES_AHEAD: usize = 8;
/// A value that is stored once can give way again for less, so its first time pays only this share.
const STORE_SHARE: f32 = 0.5;

fn is_real(it: &&Use) -> bool {
    it.need != Need::Arrival
}

/// A web's next need of a register.
struct NextNeed {
    /// How often it would be reloaded for it.
    frequency: f32,
    /// How many points run before then.
    distance: f32,
}

/// One web, at a point where it is live and its register is wanted.
#[derive(Clone, Copy)]
pub(super) struct Loss<'a> {
    pub options: Options,
    pub problem: &'a Problem<'a>,
    pub life: Lifetime<'a>,
    pub point: Point,
    /// When it was last sent to memory.
    pub spilled: Option<Point>,
}

impl Loss<'_> {
    /// Loads and stores caused for each point of relief. The lowest should give way.
    pub fn weight(self) -> f32 {
        let Some(next) = self.next_need() else { return 0.0 };
        let reloads = next.frequency.min(self.problem.frequency(self.point));
        let cost = if self.options.weighs_cost { self.cost(reloads) } else { 1.0 };
        cost / next.distance.max(1.0)
    }

    /// How often it would be loaded again.
    pub fn reloads(self) -> f32 {
        self.next_need().map_or(0.0, |next| next.frequency.min(self.problem.frequency(self.point)))
    }

    /// Whether memory would cost more than saving and restoring a register so often.
    pub fn repays_a_save(self, saves: f32) -> bool {
        let here = self.problem.frequency(self.point);
        let ahead = self.life.uses_around(self.point).1.iter().filter(is_real).take(USES_AHEAD);
        let reloads: f32 = ahead.map(|it| self.problem.frequency(it.point).min(here)).sum();
        self.cost(reloads.max(self.reloads())) > 2.0 * saves
    }

    fn cost(self, reloads: f32) -> f32 {
        let value = self.life.ranges_from(self.point)[0].value;
        if self.problem.is_rematerializable(value) {
            return reloads * RECOMPUTE_COST;
        }
        let birth = self.problem.lifetime(value).ranges[0].start;
        if self.spilled.is_some_and(|spilled| spilled >= birth) {
            return reloads;
        }
        reloads
            + STORE_SHARE * self.problem.frequency(birth).min(self.problem.frequency(self.point))
    }

    fn next_need(self) -> Option<NextNeed> {
        let flow = &self.problem.flow;
        let between = |from: Point, to: Point| (to.index() - from.index()) as f32;
        let next = self.life.uses_around(self.point).1.iter().find(is_real).map(|it| it.point);
        let mut repeats = 0.0;
        for around in flow.loops_around(self.point) {
            if next.is_some_and(|next| next < around.end) {
                break;
            }
            // The next use in time may be an earlier one, on the next trip.
            if self.life.covers(around.start)
                && let Some(first) = self.life.uses_around(around.start).1.iter().find(is_real)
                && first.point < self.point
            {
                let distance = between(self.point, around.end) + between(around.start, first.point);
                let frequency = flow.frequency(first.point);
                return Some(NextNeed { frequency, distance: distance + repeats });
            }
            repeats = between(around.start, around.end) * TRIP_COUNT as f32 / 2.0;
        }
        let next = next?;
        let frequency = match flow.loop_between(next, self.point) {
            Some(ahead) => ahead.entries.min(flow.frequency(next)),
            None => flow.frequency(next),
        };
        Some(NextNeed { frequency, distance: between(self.point, next) + repeats })
    }

    /// For a web that has had its register since `since`: the point at which to leave it.
    pub fn departure(self, since: Point) -> Point {
        let (flow, before) = (&self.problem.flow, self.life.uses_around(self.point).0);
        let last = before.last().map(|it| it.point).filter(|&it| it >= since);
        let here = flow.frequency(self.point);
        if !self.options.splits_at_loops {
            return self.point;
        }
        // Before a loop that has not used it yet, if that is colder.
        let unused =
            flow.loops_around(self.point).take_while(|it| it.start > last.unwrap_or(since));
        let coldest = unused.min_by(|left, right| left.entries.total_cmp(&right.entries));
        coldest.filter(|it| it.entries < here).map_or(self.point, |it| it.start)
    }

    /// For a web in memory: the next point at which it should look for a register.
    pub fn comeback(self) -> Option<Point> {
        self.life.uses_around(self.point.next()).1.iter().find_map(|it| {
            let ahead = self.problem.flow.loop_between(it.point, self.point);
            match ahead
                .filter(|it| self.options.splits_at_loops && self.life.covers(it.start))
                .filter(|ahead| ahead.entries < 2.0 * self.problem.frequency(it.point))
            {
                Some(ahead) => Some(ahead.start),
                None => (it.need != Need::Source).then_some(it.point),
            }
        })
    }
}
