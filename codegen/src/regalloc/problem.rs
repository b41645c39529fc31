//! What an allocator is told.

use cranelift_entity::EntityRef;

use super::flow::Flow;
use super::lifetime::{Definition, Lifetimes};
use super::operands::{Seat, seats, starts_early};
use super::table::Table;
use super::webs::Webs;
use super::{Lifetime, Point, Settings};
use crate::machine::{Body, Class, Constraint, Inst, PReg, RegisterFile, Timing, VReg};

/// A point at which a fixed operand or a clobber takes a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reservation {
    /// When.
    pub point: Point,
    /// The one value that may have its home in the register even so.
    pub owner: Option<VReg>,
}

/// One function's values, and the registers that they compete for.
pub struct Problem<'a> {
    body: &'a Body,
    file: &'a RegisterFile,
    pub(super) flow: Flow<'a>,
    pub(super) lifetimes: Lifetimes,
    pub(super) webs: Webs,
    /// A row for each register that can be named in a `RegisterSet`.
    reservations: Table<Reservation>,
}

impl<'a> Problem<'a> {
    /// Analyses `body`, which must keep the invariants of the machine IR.
    pub fn new(body: &'a Body, file: &'a RegisterFile) -> Problem<'a> {
        Problem::with_settings(body, file, Settings::default())
    }

    pub(crate) fn with_settings(
        body: &'a Body,
        file: &'a RegisterFile,
        settings: Settings,
    ) -> Self {
        let flow = Flow::new(body);
        let lifetimes = Lifetimes::new(body, &flow, settings.rematerialize);
        let webs = Webs::new(body, &flow, &lifetimes, settings.coalesce);
        Problem { body, file, flow, lifetimes, webs, reservations: reservations(body) }
    }

    /// The function.
    pub fn body(&self) -> &'a Body {
        self.body
    }

    /// Every point, in order.
    pub fn points(&self) -> impl Iterator<Item = Point> {
        let three = |inst: Inst| [Point::before(inst), Point::reading(inst), Point::writing(inst)];
        self.body.instructions.keys().flat_map(three)
    }

    /// The most values of `class` that are live at one point.
    pub fn peak_pressure(&self, class: Class) -> u32 {
        let mut changes = vec![0_i32; 3 * self.body.instructions.len() + 1];
        for range in self.values(class).flat_map(|life| life.ranges) {
            changes[range.start.index() as usize] += 1;
            changes[range.end.index() as usize] -= 1;
        }
        let sum = |(live, peak): (i32, i32), change: &i32| (live + change, peak.max(live + change));
        changes.iter().fold((0, 0), sum).1 as u32
    }

    /// The classes that need allocating, each with its registers, best first.
    pub fn classes(&self) -> impl Iterator<Item = (Class, &'a [PReg])> {
        let classes = (0..).map(Class).zip(&self.file.classes);
        classes.filter_map(|(class, it)| Some((class, it.allocatable.as_deref()?)))
    }

    /// Whether the first write to `register` costs a save and a restore.
    pub fn is_callee_saved(&self, register: PReg) -> bool {
        self.file.callee_saved.contains(register)
    }

    /// The values of `class` that need a home.
    pub fn values(&self, class: Class) -> impl Iterator<Item = Lifetime<'_>> {
        let all = self.body.vregs.keys().map(|value| self.lifetime(value));
        all.filter(move |life| life.class == class && !life.ranges.is_empty())
    }

    /// The same values, joined where sharing a home is possible and saves a move; earliest first.
    pub fn webs(&self, class: Class) -> impl Iterator<Item = Lifetime<'_>> {
        let all = (0..self.webs.ranges.rows()).map(|web| self.web(web));
        all.filter(move |life| life.class == class)
    }

    /// The life of one value.
    pub fn lifetime(&self, value: VReg) -> Lifetime<'_> {
        Lifetime {
            class: self.body.vregs[value].class,
            ranges: self.lifetimes.ranges.row(value.index()),
            uses: self.lifetimes.uses.row(value.index()),
        }
    }

    /// When `register` is taken, in order.
    pub fn reservations(&self, register: PReg) -> &[Reservation] {
        if register.index() < 64 { self.reservations.row(row_of(register) as usize) } else { &[] }
    }

    /// Whether `value` is computed again when it has no register, in place of a store and a load.
    pub fn is_rematerializable(&self, value: VReg) -> bool {
        matches!(self.lifetimes.definitions[value], Definition::Rematerializable(_))
    }

    /// How often `point` is reached in one call, by the profile or else by an estimate.
    pub fn frequency(&self, point: Point) -> f32 {
        self.flow.frequency(point)
    }

    pub(super) fn web(&self, web: usize) -> Lifetime<'_> {
        let (ranges, uses) = (self.webs.ranges.row(web), self.webs.uses.row(web));
        Lifetime { class: self.body.vregs[ranges[0].value].class, ranges, uses }
    }

    pub(super) fn unbounded_classes(&self) -> impl Iterator<Item = Class> {
        let classes = (0..).map(Class).zip(&self.file.classes);
        classes.filter(|(_, it)| it.allocatable.is_none()).map(|(class, _)| class)
    }
}

fn row_of(register: PReg) -> u32 {
    u32::from(register.class().0) * 64 + register.index()
}

fn reservations(body: &Body) -> Table<Reservation> {
    let last_class = body.vregs.values().map(|info| info.class).max();
    let mut entries = Vec::new();
    let mut reserve = |register: PReg, point, owner| {
        if register.index() < 64 {
            entries.push((row_of(register), Reservation { point, owner }));
        }
    };
    for (inst, instruction) in &body.instructions {
        let operands = &instruction.operands;
        if operands.iter().any(|operand| matches!(operand.constraint, Constraint::Fixed(_))) {
            let seats = seats(instruction);
            let fixed = operands.iter().zip(&seats).filter_map(|(operand, seat)| match *seat {
                Seat::Fixed(register) => Some((operand, register)),
                Seat::HomeOf(_) => None,
            });
            for (operand, register) in fixed.clone() {
                if operand.timing == Timing::Use {
                    reserve(register, Point::reading(inst), Some(operand.vreg));
                } else if starts_early(operand.timing, operand.constraint) {
                    reserve(register, Point::reading(inst), None);
                }
            }
            for (_, register) in fixed.filter(|(operand, _)| operand.timing != Timing::Use) {
                reserve(register, Point::writing(inst), None);
            }
        }
        if let Some(clobbers) = instruction.clobbers {
            let wanted = clobbers.iter().take_while(|it| Some(it.class()) <= last_class);
            wanted.for_each(|register| reserve(register, Point::writing(inst), None));
        }
    }
    Table::grouped(4 * 64, &entries)
}
