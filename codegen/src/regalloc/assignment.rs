//! What an allocator answers.

use cranelift_entity::EntityRef;

use super::Point;
use super::table::Table;
use crate::machine::{PReg, VReg};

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
pub struct Assignment(Vec<(u32, (Point, Home))>);

impl Assignment {
    /// Keeps `value` in `home` from `point` until the next point given for it. Before the first it
    /// is in memory. Calls may come in any order; of two for one point, the later counts.
    pub fn place(&mut self, value: VReg, point: Point, home: Home) {
        self.0.push((value.as_u32(), (point, home)));
    }
}

/// An assignment, sorted for lookup.
pub(super) struct Homes(Table<(Point, Home)>);

impl Homes {
    pub fn new(assignment: &Assignment, values: usize) -> Homes {
        let mut table = Table::grouped(values, &assignment.0);
        (0..values).for_each(|value| table.row_mut(value).sort_by_key(|&(point, _)| point));
        Homes(table)
    }

    pub fn changes(&self, value: VReg) -> &[(Point, Home)] {
        self.0.row(value.index())
    }

    pub fn at(&self, value: VReg, point: Point) -> Home {
        let changes = self.changes(value);
        let past = &changes[..changes.partition_point(|&(start, _)| start <= point)];
        past.last().map_or(Home::Memory, |&(_, home)| home)
    }
}
