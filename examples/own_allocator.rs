//! The `trilane` command with one more register allocator, written against the public interface.
//!
//! ```sh
//! cargo run --release --example own_allocator -- run --allocator furthest --regs 8 PROGRAM.ll
//! ```
//!
//! The allocator walks the function's points in order, as if it were one block. When it needs a
//! register and has none, it takes that of the value whose next use is furthest away: Belady's
//! rule. It knows nothing of branches. Where two blocks disagree about a value, trilane mends the edge.

use std::collections::BTreeMap;
use std::process::ExitCode;

use trilane_codegen::machine::PReg;
use trilane_codegen::regalloc::{
    Allocator, Assignment, Decision, Error, Hint, Home, Lifetime, Need, Observer, Point, Problem,
    Use,
};

struct Furthest;

impl Allocator for Furthest {
    fn allocate(
        &self,
        problem: &Problem,
        observer: &mut dyn Observer,
    ) -> Result<Assignment, Error> {
        let mut assignment = Assignment::default();
        // Classes share no registers, so each is a problem of its own.
        for (class, registers) in problem.classes() {
            let mut uses = BTreeMap::<Point, Vec<_>>::new();
            for life in problem.values(class) {
                life.uses.iter().for_each(|it| uses.entry(it.point).or_default().push((life, *it)));
            }
            let occupants = vec![None; registers.len()];
            let mut walk =
                Walk { problem, registers, occupants, assignment: &mut assignment, observer };
            for point in problem.points() {
                walk.vacate(point);
                let mut here = uses.remove(&point).unwrap_or_default();
                // An early definition needs its register for two points, so it chooses first.
                here.sort_by_key(|(_, it)| {
                    (it.need != Need::EarlyRegister, !it.need.is_register())
                });
                for (life, it) in here {
                    walk.serve(life, it)?;
                }
            }
        }
        Ok(assignment)
    }
}

/// A value in a register.
#[derive(Clone, Copy)]
struct Occupant<'a> {
    life: Lifetime<'a>,
    /// The last point at which an instruction was promised it there.
    promised: Option<Point>,
}

struct Walk<'a> {
    problem: &'a Problem<'a>,
    registers: &'a [PReg],
    /// For each register.
    occupants: Vec<Option<Occupant<'a>>>,
    assignment: &'a mut Assignment,
    observer: &'a mut dyn Observer,
}

impl<'a> Walk<'a> {
    /// Frees the registers whose values are not live, or that a fixed operand or a clobber takes.
    fn vacate(&mut self, point: Point) {
        for index in 0..self.registers.len() {
            let Some(Occupant { life, .. }) = self.occupants[index] else { continue };
            if !life.covers(point) || self.is_reserved(index, life, point) {
                self.evict(index, point);
            }
        }
    }

    fn evict(&mut self, index: usize, point: Point) {
        if let Some(Occupant { life, .. }) = self.occupants[index].take() {
            self.assignment.place(life.ranges[0].value, point, Home::Memory);
        }
    }

    fn is_reserved(&self, index: usize, life: Lifetime, point: Point) -> bool {
        let all = self.problem.reservations(self.registers[index]);
        let ahead = &all[all.partition_point(|it| it.point < point)..];
        let mut here = ahead.iter().take_while(|it| it.point == point);
        here.any(|it| it.owner != Some(life.ranges[0].value))
    }

    /// Puts a value in a register if this use needs one, or if it arrives here and one is free.
    fn serve(&mut self, life: Lifetime<'a>, it: Use) -> Result<(), Error> {
        let (value, point) = (life.ranges[0].value, it.point);
        let last = if it.need == Need::EarlyRegister { point.next() } else { point };
        let promised = it.need.is_register().then_some(last);
        let mut occupants = self.occupants.iter_mut().flatten();
        if let Some(occupant) = occupants.find(|occupant| occupant.life.ranges[0].value == value) {
            occupant.promised = occupant.promised.max(promised);
            return Ok(());
        }
        if it.need == Need::Source {
            return Ok(());
        }
        let is_possible = |&index: &usize| {
            let can_leave =
                |occupant: Occupant| promised.is_some() && occupant.promised < Some(point);
            self.occupants[index].is_none_or(can_leave)
                && [point, last].iter().all(|&point| !self.is_reserved(index, life, point))
        };
        let possible = (0..self.registers.len()).rev().filter(is_possible);
        let Some(index) = possible.max_by_key(|&index| self.merit(index, life, point)) else {
            return promised.map_or(Ok(()), |_| Err(Error::NoRegister(value, point)));
        };
        self.evict(index, point);
        self.occupants[index] = Some(Occupant { life, promised });
        self.assignment.place(value, point, Home::Register(self.registers[index]));
        let reason = format_args!("it is free, or its value is needed last");
        self.observer.decided(value, point, Decision::Assign(self.registers[index]), reason);
        Ok(())
    }

    /// The best register is a free one, above all if it saves a move; else the longest unneeded.
    fn merit(&self, index: usize, life: Lifetime, point: Point) -> (bool, Point, bool) {
        let hint = Some(Hint::Register(self.registers[index]));
        let is_hinted = life.uses_around(point).1.iter().take(4).any(|it| it.hint == hint);
        let next_use = self.occupants[index].and_then(|it| it.life.uses_around(point).1.first());
        (self.occupants[index].is_none(), next_use.map_or(Point::END, |it| it.point), is_hinted)
    }
}

fn main() -> ExitCode {
    let mut allocators = trilane::Registry::default();
    allocators.add("furthest", Furthest);
    trilane::main(&allocators)
}

#[test]
fn it_passes_the_checker() {
    for case in (0..300).map(trilane_lab::allocation::generated) {
        case.allocate(&Furthest).unwrap_or_else(|error| panic!("{}: {error}", case.name));
    }
}
