//! Linear scan over webs, with lifetime holes and splitting.
//!
//! Webs wait in a queue, ordered by the point from which they lack a home. The first takes a
//! register that is free for the rest of its life, if there is one. If not, the cheapest of three
//! things happens: it takes a register for a while, it evicts a register's occupants, or it stays
//! in memory until it is next needed. Whatever is left without a home goes back in the queue.
//!
//! A web that loses its register may be made to have left it earlier, before a loop for instance.
//! That frees only the past, so it upsets no other decision.
//!
//! The order of the blocks is not that of time. So after a web has changed its home, it is reviewed
//! at each block that can be reached without the change. In the end, a function that spends much on
//! spills has its stays in registers shortened where that saves loads.
//!
//! The scan ends because whoever gives way comes back at a later point. The one exception, a use
//! that makes room for an early definition, can never take that register back.

mod cost;
mod evict;
mod occupancy;
mod options;
mod review;
mod shorten;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fmt;
use std::sync::Arc;

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use self::cost::Loss;
use self::occupancy::{Occupancy, Window};
use self::options::Options;
use super::advisor::Advisor;
use super::{
    Allocator, Assignment, Choice, Decision, Error, Hint, Home, Lifetime, LiveRange, Need,
    Observer, Point, Problem, Score, Settings, Use,
};
use crate::machine::{Class, PReg, VReg};
use crate::process::Process;

/// A register is booked for at most this many ranges at a time, which bounds the work of one step.
const RANGES_AHEAD: usize = 48;
/// How many coming uses are asked for hints.
const HINTS_AHEAD: usize = 6;

/// A profile is followed where it saves more than the rest of this; small changes only shuffle stalls.
const PROFILE_MARGIN: f64 = 0.9;

/// The default allocator: linear scan with lifetime holes, splitting and hints.
#[derive(Clone, Debug, Default)]
pub struct LinearScan {
    options: Options,
    advisor: Option<Arc<Advisor>>,
}

impl Allocator for LinearScan {
    fn allocate(
        &self,
        problem: &Problem,
        observer: &mut dyn Observer,
    ) -> Result<Assignment, Error> {
        let Some(estimated) = problem.estimated().filter(|_| self.advisor.is_none()) else {
            return self.scan(problem, observer);
        };
        // A scan decides by what is near, so true frequencies can mislead it. They are the judge, though.
        let cost =
            |basis| self.scan(basis, &mut ()).map(|it| problem.cost(it).map(|cost| cost.total()));
        let costs = cost(problem)?.zip(cost(&estimated)?);
        let gains = costs.is_none_or(|(measured, guessed)| measured < PROFILE_MARGIN * guessed);
        self.scan(if gains { problem } else { &estimated }, observer)
    }

    fn settings(&self) -> Settings {
        let Options { coalesce, rematerialize, .. } = self.options;
        Settings { coalesce, rematerialize, learns: self.advisor.is_some(), ..Settings::TRUSTED }
    }

    fn with_options(&self, options: &str) -> Result<Arc<dyn Allocator>, String> {
        let (advisor, rest) = Advisor::from_options(options)?;
        Ok(Arc::new(LinearScan { options: self.options.changed(&rest)?, advisor }))
    }

    fn scored(&self, score: Score) {
        self.advisor.iter().for_each(|it| it.scored(score));
    }

    fn process(&self) -> Option<&Process> {
        self.advisor.as_ref()?.process.as_ref()
    }
}

impl LinearScan {
    fn scan(&self, problem: &Problem, observer: &mut dyn Observer) -> Result<Assignment, Error> {
        let webs = problem.webs.rows.len();
        let mut scan = Scan {
            options: self.options,
            advisor: self.advisor.as_deref(),
            save_frequency: 1.0,
            problem,
            is_observed: observer.is_listening(),
            observer,
            lives: (0..webs).map(|web| problem.web(web)).collect(),
            webs: (0..webs).map(|_| Progress::default()).collect(),
            registers: Vec::new(),
            queue: BinaryHeap::new(),
            free_until: Vec::with_capacity(32),
            hints: Vec::with_capacity(HINTS_AHEAD + 2),
        };
        for (class, registers) in problem.classes() {
            scan.run(class, registers)?;
        }
        let stores = scan.shorten();
        Ok(scan.into_assignment(stores))
    }
}

/// What has been decided for a web.
#[derive(Clone, Default)]
struct Progress {
    homes: SmallVec<[(Point, Home); 3]>,
    /// Its latest register, as an index into [`Scan::registers`].
    register: Option<usize>,
    /// The point at which it is due in the queue; entries with other points are stale.
    due: Option<Point>,
    /// The same for its next [review](Scan::review).
    review: Option<Point>,
    /// Where a review has sent it for `register`.
    returns_at: Option<Point>,
    spilled: Option<Point>,
}

/// Why a web is in the queue. At one point, all reviews come first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Errand {
    Review,
    Place,
}

struct Scan<'a> {
    options: Options,
    problem: &'a Problem<'a>,
    observer: &'a mut dyn Observer,
    is_observed: bool,
    lives: Vec<Lifetime<'a>>,
    webs: Vec<Progress>,
    registers: Vec<Occupancy<'a>>,
    queue: BinaryHeap<Reverse<(Point, Errand, u32)>>,
    advisor: Option<&'a Advisor>,
    /// How often a callee-saved register would be saved for the current web.
    save_frequency: f32,
    /// For each register, how long it is free for the current web.
    free_until: Vec<Point>,
    /// The registers that would save the current web a move.
    hints: Vec<usize>,
}

/// The kind of register that the uses at `point`, which come first in `ahead`, must have.
fn first_need(ahead: &[Use], point: Point) -> Option<Need> {
    let here = ahead.iter().take_while(|it| it.point == point);
    here.map(|it| it.need).find(|need| need.is_register())
}

impl<'a> Scan<'a> {
    fn run(&mut self, class: Class, registers: &[PReg]) -> Result<(), Error> {
        let problem = self.problem;
        if self.lives.iter().all(|life| life.class != class) {
            return Ok(());
        }
        let occupancy =
            |&it: &PReg| Occupancy::new(it, problem.is_callee_saved(it), problem.reservations(it));
        self.registers = registers.iter().map(occupancy).collect();
        for web in 0..self.webs.len() {
            let life = self.lives[web];
            if life.class == class {
                self.serve_queue(life.ranges[0].start)?;
                self.place(web, life.ranges[0].start)?;
            }
        }
        self.serve_queue(Point::END)
    }

    fn serve_queue(&mut self, until: Point) -> Result<(), Error> {
        while let Some(&Reverse((point, errand, web))) =
            self.queue.peek().filter(|it| it.0.0 <= until)
        {
            let web = web as usize;
            self.queue.pop();
            if errand == Errand::Review {
                self.review(web, point);
            } else if self.webs[web].due.take_if(|due| *due == point).is_some() {
                self.place(web, point)?;
            }
        }
        Ok(())
    }

    /// Queues `web` for the first point from `point` on at which it is live.
    fn enqueue(&mut self, web: usize, point: Option<Point>) {
        let life = self.lives[web];
        let due = point.and_then(|point| Some(life.ranges_from(point).first()?.start.max(point)));
        self.webs[web].due = due;
        self.queue.extend(due.map(|due| Reverse((due, Errand::Place, web as u32))));
    }

    /// Finds `web` a home from `start`, where it is live.
    fn place(&mut self, web: usize, start: Point) -> Result<(), Error> {
        let life = self.lives[web];
        let ranges = life.ranges_from(start);
        let end = ranges.get(RANGES_AHEAD).map_or(Point::END, |range| range.start);
        let window = Window::new(ranges, start, end);
        if self.is_observed {
            self.tell_sets(ranges[0].value, start);
        }
        let ahead = life.uses_around(start).1;
        self.save_frequency = self.problem.flow.save_frequency(start);
        if start.is_writing() && ranges[0].start < start {
            self.spill(web, start, format_args!("the instruction overwrites its register"));
        } else if self.take_back(web, window) {
            // It has the register that its review asked for.
        } else if let Some((register, reason)) = self.free_register(web, ahead, window) {
            self.assign(web, register, window, format_args!("{reason}"));
        } else {
            self.contend(web, ahead, window)?;
        }
        Ok(())
    }

    fn tell_sets(&mut self, value: VReg, point: Point) {
        let (mut active, mut inactive) = (Vec::new(), Vec::new());
        let future = LiveRange { start: point, end: Point::END, value };
        for occupancy in &self.registers {
            let mut seen = Vec::new();
            for segment in occupancy.during(future) {
                if !seen.contains(&segment.web) {
                    seen.push(segment.web);
                    let occupant =
                        self.lives[segment.web].ranges_from(segment.start.max(point))[0].value;
                    let set = if segment.start <= point { &mut active } else { &mut inactive };
                    set.push((occupant, occupancy.register));
                }
            }
        }
        self.observer.scanned(value, point, &active, &inactive);
    }

    /// The best register that is free throughout `window` and costs no save. If there is none,
    /// `free_until` is filled in.
    fn free_register(
        &mut self,
        web: usize,
        ahead: &[Use],
        window: Window,
    ) -> Option<(usize, &'static str)> {
        const FREE: &str = "it is free for the rest of the value's life";
        self.find_hints(web, ahead);
        for &hint in &self.hints {
            let register = &mut self.registers[hint];
            if !register.costs_a_save(self.save_frequency)
                && register.free_until(window) == Point::END
            {
                return Some((hint, "it is free, and saves a move"));
            }
        }
        self.free_until.clear();
        let mut best = None;
        for index in 0..self.registers.len() {
            let until = self.registers[index].free_until(window);
            self.free_until.push(until);
            if until == Point::END && !self.registers[index].costs_a_save(self.save_frequency) {
                let drawback = self.drawback(index, window);
                if drawback == 0 {
                    return Some((index, FREE));
                }
                best = Some(best.unwrap_or((drawback, index)).min((drawback, index)));
            }
        }
        best.map(|(_, index)| (index, FREE))
    }

    fn find_hints(&mut self, web: usize, ahead: &[Use]) {
        self.hints.clear();
        self.hints.extend(self.webs[web].register);
        let ahead = if self.options.hints { ahead } else { &[] };
        let (near, far) = ahead.split_at(ahead.len().min(HINTS_AHEAD));
        for hint in near.iter().chain(far.last()).filter_map(|it| it.hint) {
            self.hints.extend(match hint {
                Hint::Register(register) => {
                    self.registers.iter().position(|it| it.register == register)
                }
                Hint::Value(value) => self.web_of(value).and_then(|web| self.webs[web].register),
            });
        }
    }

    fn web_of(&self, value: VReg) -> Option<usize> {
        self.problem.webs.of_value[value.index()].map(|web| web as usize)
    }

    /// What speaks against a free register: 0 for nothing.
    fn drawback(&self, index: usize, window: Window) -> u32 {
        let register = &self.registers[index];
        let owner = register.reservations.first().and_then(|it| self.web_of(it.owner?));
        let is_wished = owner.filter(|_| self.options.hints).is_some_and(|owner| {
            (window.start..window.ranges[0].end).contains(&self.lives[owner].ranges[0].start)
        });
        let idle = register.last_taken.map_or(u32::MAX, |at| window.start.index() - at.index());
        u32::from(is_wished) * (Choice::WORST + 1)
            + self.problem.choice().drawback(self.problem, register.register, idle)
    }

    fn loss(&self, web: usize, point: Point) -> Loss<'a> {
        let (problem, spilled) = (self.problem, self.webs[web].spilled);
        Loss { options: self.options, problem, life: self.lives[web], point, spilled }
    }

    fn is_reserved(&self, register: usize, point: Point) -> bool {
        self.registers[register].reservations.binary_search_by_key(&point, |it| it.point).is_ok()
    }

    /// The kind of register that `web` must have at `point`, if any.
    fn need_at(&self, web: usize, point: Point) -> Option<Need> {
        first_need(self.lives[web].uses_around(point).1, point)
    }

    /// Assigns a register that is taken at `taken`, and leaves it at the best point up to there.
    fn assign_until(
        &mut self,
        web: usize,
        register: usize,
        window: Window,
        taken: Point,
        reason: fmt::Arguments,
    ) {
        if taken == Point::END {
            return self.assign(web, register, window, reason);
        }
        let life = self.lives[web];
        let range = life.ranges_from(taken)[0];
        let reading = Point::reading(taken.inst());
        let entered = self.problem.flow.loop_between(taken, window.start);
        let entered = entered.filter(|it| it.entries < self.problem.frequency(taken));
        let end = match entered.filter(|it| self.options.splits_at_loops && life.covers(it.start)) {
            Some(entered) => entered.start,
            None if taken.is_writing() && range.start < taken && reading > window.start => reading,
            None => taken,
        };
        self.assign(web, register, window.until(end), reason);
        let rival = if self.is_reserved(register, taken) {
            "a call or a fixed operand"
        } else {
            "another value"
        };
        let place = if end < reading { ", in a loop that starts here" } else { "" };
        let reason = format_args!("{rival} takes its register at {taken}{place}");
        self.observer.decided(range.value, end, Decision::Split, reason);
    }

    fn assign(&mut self, web: usize, index: usize, window: Window, reason: fmt::Arguments) {
        self.registers[index].admit(web, window);
        let Occupancy { register, ref mut saves, .. } = self.registers[index];
        *saves = saves.max(self.save_frequency);
        let progress = &mut self.webs[web];
        progress.register = Some(index);
        if progress.homes.last().is_none_or(|&(_, home)| home != Home::Register(register)) {
            progress.homes.push((window.start, Home::Register(register)));
            self.plan_review(web, window.start);
        }
        let decision = Decision::Assign(register);
        self.observer.decided(window.ranges[0].value, window.start, decision, reason);
        if window.end != Point::END {
            self.enqueue(web, Some(window.end));
        }
    }

    fn evict(&mut self, victim: usize, now: Point, rival: VReg, reason: fmt::Arguments) {
        let ranges = self.lives[victim].ranges_from(now);
        let window = Window::new(ranges, now, self.webs[victim].due.unwrap_or(Point::END));
        if let Some(register) = self.webs[victim].register {
            self.registers[register].release(victim, window);
        }
        self.observer.decided(ranges[0].value, now, Decision::EvictFor(rival), reason);
        if ranges[0].start > now || self.need_at(victim, now).is_some() {
            self.enqueue(victim, Some(now));
        } else {
            self.spill(victim, now, format_args!("it lost its register to {rival}"));
        }
    }

    /// Keeps `web` in memory at `point`, where it is live, and until it next wants a register.
    fn spill(&mut self, web: usize, point: Point, reason: fmt::Arguments) {
        let departure = match self.webs[web].homes.last() {
            Some(&(_, Home::Memory)) => None,
            Some(&(since, Home::Register(_))) => Some(self.loss(web, point).departure(since)),
            None => Some(point),
        };
        self.leave(web, point, departure, reason);
    }

    /// The same for a web that is known to have left its register at `departure`, if it had one.
    fn leave(
        &mut self,
        web: usize,
        point: Point,
        departure: Option<Point>,
        reason: fmt::Arguments,
    ) {
        let loss = self.loss(web, point);
        let progress = &mut self.webs[web];
        progress.spilled = Some(point);
        if let Some(departure) = departure {
            while progress.homes.last().is_some_and(|&(since, _)| since >= departure) {
                progress.homes.pop();
            }
            if progress.homes.last().is_none_or(|&(_, home)| home != Home::Memory) {
                progress.homes.push((departure, Home::Memory));
            }
            self.plan_review(web, point);
            let value = loss.life.ranges_from(point)[0].value;
            let early = format_args!("{reason} at {point}, and leaving earlier is cheaper");
            self.observer.decided(
                value,
                departure,
                Decision::Spill,
                if departure.inst() < point.inst() { early } else { reason },
            );
        }
        self.enqueue(web, loss.comeback());
    }

    fn into_assignment(self, stores: Option<Vec<(VReg, Point)>>) -> Assignment {
        let values = self.problem.body().vregs.len();
        let (mut assignment, mut latest) =
            (Assignment::with_capacity(2 * values), vec![None; values]);
        assignment.stores = stores;
        for (life, progress) in self.lives.iter().zip(&self.webs) {
            for (index, &(start, home)) in progress.homes.iter().enumerate() {
                let end = progress.homes.get(index + 1).map_or(Point::END, |next| next.0);
                for range in Window::new(life.ranges_from(start), start, end).iter() {
                    if latest[range.value.index()].replace(home) != Some(home) {
                        assignment.place(range.value, range.start, home);
                    }
                }
            }
        }
        assignment
    }
}
