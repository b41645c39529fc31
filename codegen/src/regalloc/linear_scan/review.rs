//! A web that changed its home on one path need not have on another.
//!
//! The scan meets the two arms of a branch one after the other. Left alone, a value that gave way to
//! a rare call would stay in memory on the common path too, and one that was reloaded in one arm
//! would be loaded on the way into the other.

use std::cmp::Reverse;

use super::occupancy::Window;
use super::{Errand, Progress, Scan};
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

    /// Gives `web` the home at `entry` that suits the edges into that block.
    pub(super) fn review(&mut self, web: usize, entry: Point) {
        if self.webs[web].review.take_if(|due| *due == entry).is_none() {
            return;
        }
        let (flow, life, progress) = (&self.problem.flow, self.lives[web], &self.webs[web]);
        let (label, ranges) = (flow.block(entry), life.ranges_from(entry));
        if ranges[0].start > entry
            || flow.is_header(label)
            || self.problem.is_parameter(ranges[0].value, label)
        {
            return self.plan_review(web, entry);
        }
        let (mut loads, mut hottest) = (0.0, (0.0, Home::Memory));
        for &from in flow.predecessors(label).iter().filter(|&&from| from < label) {
            match (flow.crossings(from, label), progress.home_at(flow.end(from).previous())) {
                (runs, Home::Memory) => loads += runs,
                edge if edge.0 >= hottest.0 => hottest = edge,
                _ => {}
            }
        }
        let is_worthwhile = loads == 0.0 || loads < DOUBT * self.loss(web, entry).reloads();
        let (wanted, present) =
            (if is_worthwhile { hottest.1 } else { Home::Memory }, progress.home_at(entry));
        if wanted != present {
            if let Some(register) = progress.register.filter(|_| present != Home::Memory) {
                let booked = Window::new(ranges, entry, progress.due.unwrap_or(Point::END));
                self.registers[register].release(web, booked);
            }
            if let Home::Register(register) = wanted {
                self.webs[web].register =
                    self.registers.iter().position(|it| it.register == register);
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
