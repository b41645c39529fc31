//! What an allocator is told.

use cranelift_entity::EntityRef;

use super::flow::Flow;
use super::lifetime::{Definition, Lifetimes};
use super::operands::{Placement, bit, placements, starts_early};
use super::table::Table;
use super::webs::Webs;
use super::{Assignment, Choice, Lifetime, Point, Settings};
use crate::frame::Cost;
use crate::machine::{Body, Class, Constraint, Inst, Label, PReg, RegisterFile, Timing, VReg};

/// A point at which a fixed operand or a clobber takes a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Reservation {
    /// When.
    pub point: Point,
    /// The one value that may have its home in the register even so.
    pub owner: Option<VReg>,
}

/// Finishes a function in order to price it.
pub(crate) trait Judge: Sync {
    fn cost(&self, problem: &Problem, assignment: Assignment) -> Option<Cost>;
}

/// One function's values, and the registers that they compete for.
pub struct Problem<'a> {
    name: &'a str,
    settings: Settings,
    pub(crate) judge: Option<&'a dyn Judge>,
    body: &'a Body,
    file: &'a RegisterFile,
    pub(super) flow: Flow,
    pub(super) lifetimes: Lifetimes,
    pub(super) webs: Webs,
    /// A row for each register that can be named in a `RegisterSet`.
    reservations: Table<Reservation>,
}

impl<'a> Problem<'a> {
    /// Analyses `body`, which must keep the invariants of the machine IR.
    pub fn new(body: &'a Body, file: &'a RegisterFile) -> Problem<'a> {
        Problem::with_settings("", body, file, Settings::default())
    }

    pub(crate) fn with_settings(
        name: &'a str,
        body: &'a Body,
        file: &'a RegisterFile,
        settings: Settings,
    ) -> Self {
        let mut problem = Problem::unmeasured(name, body, file, settings);
        if problem.has_profile() {
            problem.flow = Flow::new(body, true);
        }
        problem
    }

    fn has_profile(&self) -> bool {
        self.body.blocks.values().any(|block| block.frequency.is_some())
    }

    /// The same problem without the profile, if it has one.
    pub(super) fn estimated(&self) -> Option<Problem<'a>> {
        let Problem { name, body, file, settings, .. } = *self;
        self.has_profile().then(|| Problem::unmeasured(name, body, file, settings))
    }

    /// Webs always come from the estimates, so that an assignment holds with a profile and without.
    fn unmeasured(
        name: &'a str,
        body: &'a Body,
        file: &'a RegisterFile,
        settings: Settings,
    ) -> Self {
        let flow = Flow::new(body, false);
        let mut lifetimes = Lifetimes::new(body, &flow, settings.rematerialize);
        let webs = Webs::new(&flow, &mut lifetimes, settings.coalesce);
        Problem {
            name,
            settings,
            judge: None,
            body,
            file,
            flow,
            lifetimes,
            webs,
            reservations: reservations(body, file),
        }
    }

    /// The function's name.
    pub fn name(&self) -> &'a str {
        self.name
    }

    /// How to choose among registers that are equally good.
    pub fn choice(&self) -> Choice {
        self.settings.choice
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

    /// Whether a write to `register` holds up instructions that have nothing to do with it.
    pub fn is_last_resort(&self, register: PReg) -> bool {
        self.file.last_resort.contains(register)
    }

    /// For how many points a write may be in flight, and hold up another to its register.
    pub fn write_shadow(&self) -> u32 {
        self.file.write_shadow.saturating_mul(3)
    }

    /// The values of `class` that need a home.
    pub fn values(&self, class: Class) -> impl Iterator<Item = Lifetime<'_>> {
        let all = self.body.vregs.keys().map(|value| self.lifetime(value));
        all.filter(move |life| life.class == class && !life.ranges.is_empty())
    }

    /// The same values, joined where sharing a home is possible and saves a move; earliest first.
    pub fn webs(&self, class: Class) -> impl Iterator<Item = Lifetime<'_>> {
        let all = (0..self.webs.rows.len()).map(|web| self.web(web));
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

    /// When `register`, which is one of those on offer, is taken; in order.
    pub fn reservations(&self, register: PReg) -> &[Reservation] {
        let is_named = register.index() < 64 && row_of(register) < self.reservations.rows();
        if is_named { self.reservations.row(row_of(register)) } else { &[] }
    }

    /// The reservation of `register` at `point`, if it has one.
    pub fn reservation(&self, register: PReg, point: Point) -> Option<Reservation> {
        let all = self.reservations(register);
        all.get(all.partition_point(|it| it.point < point)).copied().filter(|it| it.point == point)
    }

    /// What the finished code would cost with `assignment`. There is no answer if the assignment
    /// cannot be carried out, or for a problem from [`Problem::new`], which has no frame.
    pub fn cost(&self, assignment: Assignment) -> Option<Cost> {
        self.judge?.cost(self, assignment)
    }

    /// The instruction whose moves are the first that can store `value`, if it is ever stored.
    pub(super) fn after_definition(&self, value: VReg) -> Option<Inst> {
        match self.lifetimes.definitions[value.index()] {
            Definition::Parameter(label) => Some(self.flow.start(label).inst()),
            Definition::Result(inst) | Definition::FixedResult(inst, _) => {
                Some(Inst::from_u32(inst.as_u32() + 1))
            }
            Definition::Unused | Definition::Rematerializable(_) => None,
        }
    }

    pub(super) fn is_parameter(&self, value: VReg, of: Label) -> bool {
        matches!(self.lifetimes.definitions[value.index()], Definition::Parameter(it) if it == of)
    }

    /// Whether `value` is computed again when it has no register, in place of a store and a load.
    pub fn is_rematerializable(&self, value: VReg) -> bool {
        matches!(self.lifetimes.definitions[value.index()], Definition::Rematerializable(_))
    }

    /// How often `point` is reached in one call, by the profile or else by an estimate.
    pub fn frequency(&self, point: Point) -> f32 {
        self.flow.frequency(point)
    }

    /// The same for a block.
    pub fn runs(&self, label: Label) -> f32 {
        self.flow.runs(label)
    }

    /// The same for an edge.
    pub fn crossings(&self, from: Label, to: Label) -> f32 {
        self.flow.crossings(from, to)
    }

    pub(super) fn web(&self, web: usize) -> Lifetime<'_> {
        let row = self.webs.rows[web] as usize;
        let (ranges, uses) = (self.lifetimes.ranges.row(row), self.lifetimes.uses.row(row));
        Lifetime { class: self.body.vregs[ranges[0].value].class, ranges, uses }
    }

    pub(super) fn unbounded_classes(&self) -> impl Iterator<Item = Class> {
        let classes = (0..).map(Class).zip(&self.file.classes);
        classes.filter(|(_, it)| it.allocatable.is_none()).map(|(class, _)| class)
    }
}

fn row_of(register: PReg) -> usize {
    usize::from(register.class().0) * 64 + register.index() as usize
}

fn reservations(body: &Body, file: &RegisterFile) -> Table<Reservation> {
    let used = body.vregs.values().map(|info| usize::from(info.class.0) + 1).max().unwrap_or(0);
    let mut offered = [0; 4];
    for (set, class) in offered.iter_mut().zip(&file.classes).take(used) {
        *set = class.allocatable.iter().flatten().fold(0, |set, &it| set | bit(it));
    }
    let mut sets = Vec::new();
    let mut reserve = |class: Class, registers: u64, point, owner| {
        let registers = registers & offered[usize::from(class.0)];
        if registers != 0 {
            sets.push((usize::from(class.0) * 64, registers, Reservation { point, owner }));
        }
    };
    for (inst, instruction) in &body.instructions {
        let (reading, writing) = (Point::reading(inst), Point::writing(inst));
        let mut written = instruction.clobbers.copied();
        if instruction.operands.iter().any(|it| matches!(it.constraint, Constraint::Fixed(_))) {
            for (operand, placement) in placements(instruction) {
                let Placement::Fixed(register) = placement else { continue };
                if operand.timing == Timing::Use {
                    reserve(register.class(), bit(register), reading, Some(operand.vreg));
                } else if register.index() < 64 {
                    written.get_or_insert_default().insert(register);
                    if starts_early(operand.timing, operand.constraint) {
                        reserve(register.class(), bit(register), reading, None);
                    }
                }
            }
        }
        if let Some(written) = written {
            (0..used as u8)
                .map(Class)
                .for_each(|it| reserve(it, written.of_class(it), writing, None));
        }
    }
    let mut lengths = vec![0; used * 64];
    for &(first, registers, _) in &sets {
        each_bit(registers, |index| lengths[first + index] += 1);
    }
    let mut table =
        Table::with_room(lengths.into_iter(), Reservation { point: Point::END, owner: None });
    for (first, registers, reservation) in sets {
        each_bit(registers, |index| table.add(first + index, reservation));
    }
    table
}

fn each_bit(mut bits: u64, mut visit: impl FnMut(usize)) {
    while bits != 0 {
        visit(bits.trailing_zeros() as usize);
        bits &= bits - 1;
    }
}
