//! A web that changed its home on one path need not have on another.
//!
//! The scan meets the two arms of a branch one after the other. Left alone, a value that gave way to
//! a rare call would stay in memory on the common path too, and one that was reloaded in one arm
//! would be loaded on the way into the other.

use std::cmp::Reverse;

use super::occupancy::Window;
use super::{Errand, Progress, Scan};
use crate::machine::PReg;
use crate::regalloc::{Home, Point};

/// A value that gets its register back may lose it again before it is used.
const DOUBT: f32 = 0.6;

impl Progress {
    pub(super) fn home_at(&self, point: Point) -> Home {
        self.homes[..self.homes.partition_point(|it| it.0 <= point)]
            .last()
            .map_or(Home::Memory, |it| it.1)
    }
}

impl Scan<'_> {
    /// Queues `web` for the next block after `now` that has a way around its latest change of home.
    pub(super) fn plan_review(&mut self, web: usize, now: Point) {
        let (flow, life, progress) = (&self.problem.flow, self.lives[web], &mut self.webs[web]);
        let [.., _, (changed, _)] = progress.homes[..] else { return };
        let next = flow.bypass(flow.block(changed), flow.block(now)).map(|it| flow.start(it));
        let next =
            next.filter(|&it| self.options.splits_at_loops && !life.ranges_from(it).is_empty());
        if std::mem::replace(&mut progress.review, next) != next {
            self.queue.extend(next.map(|point| Reverse((point, Errand::Review, web as u32))));
        }
    }

    /// The register in which `web` must be back when the loop around `point` begins its next trip.
    fn anchor(&self, web: usize, point: Point) -> Option<PReg> {
        let around = self.problem.flow.loops_around(point).next()?;
        match self.webs[web].home_at(around.start) {
            Home::Register(register)
                if around.start < point && self.lives[web].covers(around.start) =>
            {
                Some(register)
            }
            _ => None,
        }
    }

    /// Takes the register that a review has asked for, if it is free until a colder place.
    pub(super) fn take_back(&mut self, web: usize, window: Window) -> bool {
        let Progress { register: Some(register), returns_at, .. } = self.webs[web] else {
            return false;
        };
        if returns_at != Some(window.start) {
            return false;
        }
        let (problem, taken) = (self.problem, self.registers[register].free_until(window));
        let lasts = taken == Point::END
            || problem.flow.block(taken) > problem.flow.block(window.start)
                && problem.frequency(taken) < problem.frequency(window.start);
        if lasts {
            self.assign_until(
                web,
                register,
                window,
                taken,
                format_args!("it has this register on the way here"),
            );
        }
        lasts
    }

    /// Gives `web` the home at `entry` that suits the edges into that block.
    pub(super) fn review(&mut self, web: usize, entry: Point) {
        if self.webs[web].review.take_if(|due| *due == entry).is_none() {
            return;
        }
        let (flow, life, progress) = (&self.problem.flow, self.lives[web], &self.webs[web]);
        let (label, ranges) = (flow.block(entry), life.ranges_from(entry));
        if ranges[0].start > entry || flow.is_header(label) {
            return self.plan_review(web, entry);
        }
        let present = progress.home_at(entry);
        let (mut loads, mut hottest) = (0.0, (0.0, Home::Memory));
        for &from in flow.predecessors(label).iter().filter(|&&from| from < label) {
            let exit = flow.end(from).previous();
            // A parameter's argument may be of another web.
            let home = if life.covers(exit) { progress.home_at(exit) } else { present };
            match (flow.crossings(from, label), home) {
                (runs, Home::Memory) => loads += runs,
                edge if edge.0 >= hottest.0 => hottest = edge,
                _ => {}
            }
        }
        let is_worthwhile = loads == 0.0 || loads < DOUBT * self.loss(web, entry).reloads();
        // Moves on the edges into a join spread out those that the way back round a loop would take.
        let is_join = flow.predecessors(label).len() > 1;
        let wanted = match (hottest.1, self.anchor(web, entry).filter(|_| is_join)) {
            _ if !is_worthwhile => Home::Memory,
            (Home::Register(_), Some(anchor)) => Home::Register(anchor),
            (home, _) => home,
        };
        if wanted != present {
            if let Some(register) = progress.register.filter(|_| present != Home::Memory) {
                let booked = Window::new(ranges, entry, progress.due.unwrap_or(Point::END));
                self.registers[register].release(web, booked);
            }
            if let Home::Register(register) = wanted {
                self.webs[web].register =
                    self.registers.iter().position(|it| it.register == register);
                self.webs[web].returns_at = Some(entry);
                self.enqueue(web, Some(entry));
            } else {
                self.leave(
                    web,
                    entry,
                    Some(entry),
                    format_args!("it comes here mostly without a register"),
                );
            }
        }
        self.plan_review(web, entry);
    }
}
