//! What one register holds from the scan's position on.

use crate::machine::PReg;
use crate::regalloc::{LiveRange, Point, Reservation};

/// A stretch during which a web has the register.
#[derive(Clone, Copy)]
pub(super) struct Tenancy {
    pub start: Point,
    pub end: Point,
    pub web: usize,
}

/// The ranges of a web, cut down to `start..end`.
#[derive(Clone, Copy)]
pub(super) struct Window<'a> {
    /// The first ends after `start`.
    pub ranges: &'a [LiveRange],
    pub start: Point,
    pub end: Point,
}

impl Window<'_> {
    pub fn iter(self) -> impl Iterator<Item = LiveRange> {
        self.ranges.iter().take_while(move |range| range.start < self.end).map(move |range| {
            LiveRange { start: range.start.max(self.start), end: range.end.min(self.end), ..*range }
        })
    }

    pub fn until(self, end: Point) -> Self {
        Window { end: end.min(self.end), ..self }
    }
}

pub(super) struct Occupancy<'a> {
    pub register: PReg,
    /// Whether taking it would add a save and a restore to the function.
    pub costs_a_save: bool,
    /// When it last took a new tenant.
    pub last_taken: Option<Point>,
    pub reservations: &'a [Reservation],
    /// Latest first, so that the past drops off the end.
    tenancies: Vec<Tenancy>,
}

impl<'a> Occupancy<'a> {
    pub fn new(register: PReg, costs_a_save: bool, reservations: &'a [Reservation]) -> Self {
        Occupancy { register, costs_a_save, last_taken: None, reservations, tenancies: Vec::new() }
    }

    /// The first point of `window` at which the register is taken. Windows must not go backwards.
    pub fn free_until(&mut self, window: Window) -> Point {
        while self.tenancies.pop_if(|it| it.end <= window.start).is_some() {}
        if self.tenancies.last().is_some_and(|it| it.start <= window.start) {
            return window.start;
        }
        let clash = |range: LiveRange| Some(self.during(range).next()?.start.max(range.start));
        let taken = window.iter().find_map(clash).unwrap_or(Point::END);
        taken.min(self.unreserved_until(window.until(taken)))
    }

    /// The first point of `window` at which it is reserved for something else.
    pub fn unreserved_until(&mut self, window: Window) -> Point {
        while self.reservations.first().is_some_and(|it| it.point < window.start) {
            self.reservations = &self.reservations[1..];
        }
        let mut ahead = self.reservations;
        for range in window.iter() {
            if ahead.first().is_some_and(|it| it.point < range.start) {
                ahead = &ahead[ahead.partition_point(|it| it.point < range.start)..];
            }
            let mut inside = ahead.iter().take_while(|it| it.point < range.end);
            if let Some(clash) = inside.find(|it| it.owner != Some(range.value)) {
                return clash.point;
            }
        }
        Point::END
    }

    /// The tenancies that overlap `range`, earliest first.
    pub fn during(&self, range: LiveRange) -> impl Iterator<Item = &Tenancy> {
        let ahead = &self.tenancies[..self.tenancies.partition_point(|it| it.end > range.start)];
        ahead.iter().rev().take_while(move |it| it.start < range.end)
    }

    pub fn admit(&mut self, web: usize, window: Window) {
        for LiveRange { start, end, .. } in window.iter() {
            let index = self.tenancies.partition_point(|it| it.start > start);
            self.tenancies.insert(index, Tenancy { start, end, web });
        }
        self.costs_a_save = false;
        self.last_taken = Some(window.start);
    }

    pub fn release(&mut self, web: usize, window: Window) {
        for range in window.iter() {
            let index = self.tenancies.partition_point(|it| it.start > range.start);
            if self.tenancies.get(index).is_some_and(|it| it.web == web) {
                self.tenancies.remove(index);
            }
        }
    }
}
