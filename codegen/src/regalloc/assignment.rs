//! What an allocator answers.

use std::ops::Range;

use cranelift_entity::EntityRef;

use super::table::Table;
use super::{Error, LiveRange, Observer, Point, Problem};
use crate::machine::{PReg, RegisterSet, VReg};

/// Where a value is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    /// In this register.
    Register(PReg),
    /// In its spill slot or, if it can be rematerialised, nowhere.
    Memory,
}

/// The home of each value at each point of its life. It must keep four rules:
///
/// 1. A value is in a register at each use whose [`Need`](super::Need) says so.
/// 2. No two values that are live at a point have the same register there.
/// 3. No value but the owner is live in a register at a [`Reservation`](super::Reservation) of it.
/// 4. Between an instruction's reading and its writing, a home can change only to memory.
#[derive(Clone, Debug, Default)]
pub struct Assignment {
    placed: Vec<(u32, (Point, Home))>,
    /// The ends of kept ranges, which give way to anything placed at the same point.
    ends: Vec<(u32, (Point, Home))>,
    /// Where each value is stored, if that is not left to resolution.
    pub(super) stores: Option<Vec<(VReg, Point)>>,
}

impl Assignment {
    pub(super) fn with_capacity(places: usize) -> Assignment {
        Assignment { placed: Vec::with_capacity(places), ..Assignment::default() }
    }

    /// An assignment in which values are stored only where [`store`](Self::store) says.
    pub(super) fn with_stores() -> Assignment {
        Assignment { stores: Some(Vec::new()), ..Assignment::default() }
    }

    /// The points of an instruction stand for the edge into its block, its own moves, and the edge
    /// that it jumps along.
    pub(super) fn store(&mut self, value: VReg, site: Point) {
        self.stores.get_or_insert_default().push((value, site));
    }

    /// Keeps `value` in `home` from `point` until the next point given for it. Before the first it
    /// is in memory. Calls may come in any order; of two for one point, the later counts.
    pub fn place(&mut self, value: VReg, point: Point, home: Home) {
        self.placed.push((value.as_u32(), (point, home)));
    }

    /// Keeps a value in `register` during `range`, and in memory from its end unless told otherwise.
    pub fn keep(&mut self, range: LiveRange, register: PReg) {
        self.place(range.value, range.start, Home::Register(register));
        self.ends.push((range.value.as_u32(), (range.end, Home::Memory)));
    }

    /// Checks that it names only what `problem` offers. The four rules are the checker's business.
    pub(crate) fn check_names(&self, problem: &Problem) -> Result<(), Error> {
        let offered = || problem.classes().flat_map(|(_, registers)| registers.iter().copied());
        let low: RegisterSet = offered().filter(|register| register.index() < 64).collect();
        self.placed.iter().try_for_each(|&(value, (_, home))| {
            let value = VReg::from_bits(value);
            let class = problem.body().vregs.get(value).ok_or(Error::NoSuchValue(value))?.class;
            let Home::Register(register) = home else { return Ok(()) };
            let is_offered = low.contains(register) || offered().any(|it| it == register);
            let fits = is_offered && register.class() == class;
            if fits { Ok(()) } else { Err(Error::NotOnOffer(value, register)) }
        })
    }
}

/// An assignment, sorted for lookup.
pub(super) struct Homes(Table<(Point, Home)>);

impl Homes {
    pub fn new(Assignment { mut placed, ends, .. }: Assignment, values: usize) -> Homes {
        placed.splice(..0, ends);
        let mut table = Table::grouped(values, &placed);
        for value in 0..values {
            if table.row(value).len() > 1 {
                table.row_mut(value).sort_by_key(|&(point, _)| point);
            }
        }
        Homes(table)
    }

    pub fn changes(&self, value: VReg) -> &[(Point, Home)] {
        self.0.row(value.index())
    }

    /// Tells `observer` the home of each stretch of each live range.
    pub fn tell(&self, problem: &Problem, observer: &mut dyn Observer) {
        for value in problem.body().vregs.keys() {
            let changes = self.changes(value);
            for mut range in problem.lifetime(value).ranges.iter().copied() {
                let mut home = self.at(value, range.start);
                let ahead = &changes[changes.partition_point(|it| it.0 <= range.start)..];
                for &(point, _) in ahead.iter().take_while(|it| it.0 < range.end) {
                    let next = self.at(value, point);
                    if next != home {
                        observer.settled(LiveRange { end: point, ..range }, home);
                        (range.start, home) = (point, next);
                    }
                }
                observer.settled(range, home);
            }
        }
    }

    /// The home of `value` at `point`, and points around it at which that stays the same.
    pub fn around(&self, value: VReg, point: Point) -> (Home, Range<Point>) {
        let changes = self.changes(value);
        let (past, ahead) = changes.split_at(changes.partition_point(|it| it.0 <= point));
        let (start, home) = past.last().copied().unwrap_or((Point::FIRST, Home::Memory));
        (home, start..ahead.first().map_or(Point::END, |it| it.0))
    }

    #[inline]
    pub fn at(&self, value: VReg, point: Point) -> Home {
        match self.changes(value) {
            &[.., (start, home)] if start <= point => home,
            changes => {
                let past = &changes[..changes.partition_point(|&(start, _)| start <= point)];
                past.last().map_or(Home::Memory, |&(_, home)| home)
            }
        }
    }
}
