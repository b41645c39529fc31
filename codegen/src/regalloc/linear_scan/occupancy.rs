//! What one register holds from the scan's position on.

use smallvec::SmallVec;

use crate::machine::PReg;
use crate::regalloc::{LiveRange, Point, Reservation};

/// A stretch during which a web has the register.
#[derive(Clone, Copy)]
pub(super) struct Segment {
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
    /// Its last range ends here.
    horizon: Point,
}

impl<'a> Window<'a> {
    pub fn new(ranges: &'a [LiveRange], start: Point, end: Point) -> Self {
        Window { ranges, start, end, horizon: ranges.last().map_or(start, |it| it.end) }
    }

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
    /// How often in a call it is saved so far; infinite if it needs no saving.
    pub saves: f32,
    /// When it last took a new occupant.
    pub last_taken: Option<Point>,
    pub reservations: &'a [Reservation],
    /// Latest first, so that the past drops off the end.
    segments: SmallVec<[Segment; 4]>,
    /// Two quick answers: it has an occupant until the first, and nothing takes it before the second.
    held_until: Point,
    clear_until: Point,
}

impl<'a> Occupancy<'a> {
    pub fn new(register: PReg, is_callee_saved: bool, reservations: &'a [Reservation]) -> Self {
        let (segments, held_until, clear_until) = (SmallVec::new(), Point::FIRST, Point::FIRST);
        Occupancy {
            register,
            saves: if is_callee_saved { 0.0 } else { f32::INFINITY },
            last_taken: None,
            reservations,
            segments,
            held_until,
            clear_until,
        }
    }

    /// Whether it would need saving much more often, to be used where a save runs so often.
    pub fn costs_a_save(&self, frequency: f32) -> bool {
        self.saves < 0.75 * frequency
    }

    /// The first point of `window` at which the register is taken. Windows must not go backwards.
    #[inline]
    pub fn free_until(&mut self, window: Window) -> Point {
        if window.start < self.held_until {
            window.start
        } else if window.horizon <= self.clear_until {
            Point::END
        } else {
            self.search(&window)
        }
    }

    fn search(&mut self, window: &Window) -> Point {
        self.forget_segments(window.start);
        if let Some(current) = self.segments.last().filter(|it| it.start <= window.start) {
            self.held_until = current.end;
            return window.start;
        }
        self.forget_reservations(window.start);
        let segment = self.segments.last().map_or(Point::END, |it| it.start);
        let reservation = self.reservations.first().map_or(Point::END, |it| it.point);
        self.clear_until = segment.min(reservation);
        if window.horizon <= self.clear_until {
            return Point::END;
        }
        let reserved = self.unreserved_until(*window);
        if reserved <= segment {
            return reserved;
        }
        let clash = |range: LiveRange| Some(self.during(range).next()?.start.max(range.start));
        window.until(reserved).iter().find_map(clash).unwrap_or(reserved)
    }

    fn forget_segments(&mut self, before: Point) {
        while self.segments.last().is_some_and(|it| it.end <= before) {
            self.segments.pop();
        }
    }

    fn forget_reservations(&mut self, before: Point) {
        while self.reservations.first().is_some_and(|it| it.point < before) {
            self.reservations = &self.reservations[1..];
        }
    }

    /// The first point of `window` at which it is reserved for something else.
    pub fn unreserved_until(&mut self, window: Window) -> Point {
        self.forget_reservations(window.start);
        let mut ahead = self.reservations;
        let end = window.end.min(window.horizon);
        for range in window.iter() {
            if ahead.first().is_none_or(|it| it.point >= end) {
                break;
            } else if ahead[0].point < range.start {
                ahead = &ahead[ahead.partition_point(|it| it.point < range.start)..];
            }
            let mut inside = ahead.iter().take_while(|it| it.point < range.end);
            if let Some(clash) = inside.find(|it| it.owner != Some(range.value)) {
                return clash.point;
            }
        }
        Point::END
    }

    /// The segments that overlap `range`, earliest first.
    pub fn during(&self, range: LiveRange) -> impl Iterator<Item = &Segment> {
        let ahead = &self.segments[..self.segments.partition_point(|it| it.end > range.start)];
        ahead.iter().rev().take_while(move |it| it.start < range.end)
    }

    pub fn admit(&mut self, web: usize, window: Window) {
        self.forget_segments(window.start);
        for LiveRange { start, end, .. } in window.iter() {
            let index = self.segments.partition_point(|it| it.start > start);
            self.segments.insert(index, Segment { start, end, web });
        }
        (self.held_until, self.clear_until) = (window.ranges[0].end.min(window.end), Point::FIRST);
        self.last_taken = Some(window.start);
    }

    pub fn release(&mut self, web: usize, window: Window) {
        self.held_until = Point::FIRST;
        for range in window.iter() {
            let index = self.segments.partition_point(|it| it.start > range.start);
            if self.segments.get(index).is_some_and(|it| it.web == web) {
                self.segments.remove(index);
            }
        }
    }
}
