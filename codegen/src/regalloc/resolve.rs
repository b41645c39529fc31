//! Turns homes into operand registers, spill slots and moves.
//!
//! Moves arise where a home changes, where the two ends of an edge disagree, and where an operand
//! sits away from its value's home. All that meet at one site happen at once.
//!
//! A value never changes, so one store at its definition serves every later spill. It is stored
//! there unless storing each time that it leaves a register is cheaper.

use cranelift_entity::EntityRef;

use super::assignment::Homes;
use super::lifetime::Definition;
use super::moves::sequence;
use super::operands::{Placement, placements};
use super::sharing::Pool;
use super::table::Table;
use super::{Assignment, Decision, Error, Home, Location, Move, Observer, Point, Problem};
use crate::machine::{Inst, Kind, Label, PReg, Timing, VReg};

/// An instruction of the body, or a move that serves one.
#[derive(Clone, Copy)]
pub(crate) enum Item {
    Instruction(Inst),
    Move(Move, Inst),
}

/// A function on physical registers and spill slots.
pub(crate) struct Allocation {
    items: Table<Item>,
    registers: Table<PReg>,
    /// The bytes of each spill slot, a power of two.
    pub slots: Vec<u32>,
}

impl Allocation {
    /// What a block does, in order.
    pub fn items(&self, label: Label) -> &[Item] {
        self.items.row(label.index())
    }

    /// The register of each operand.
    pub fn registers(&self, inst: Inst) -> &[PReg] {
        self.registers.row(inst.index())
    }
}

/// Carries out `assignment`. Unbounded classes get registers other than the `reserved`.
pub(crate) fn resolve(
    problem: &Problem,
    mut assignment: Assignment,
    reserved: &[PReg],
    observer: &mut dyn Observer,
) -> Result<Allocation, Error> {
    place_unbounded(problem, &mut assignment, reserved, observer);
    let body = problem.body();
    let given = assignment.stores.take();
    let homes = Homes::new(assignment, body.vregs.len());
    if observer.is_listening() {
        homes.tell(problem, observer);
    }
    let moves = Vec::with_capacity(body.instructions.len());
    let mut resolver = Resolver { problem, homes, moves, stores: Vec::new() };
    let registers = resolver.seat_operands()?;
    for value in body.vregs.keys() {
        resolver.connect_homes(value);
    }
    resolver.pass_arguments();
    match given {
        Some(stores) => stores.into_iter().for_each(|(value, site)| resolver.store(value, site)),
        None => resolver.place_stores(),
    }
    let slots = resolver.share_slots();
    Ok(Allocation { items: resolver.interleave(&registers), registers, slots })
}

fn place_unbounded(
    problem: &Problem,
    assignment: &mut Assignment,
    reserved: &[PReg],
    observer: &mut dyn Observer,
) {
    for class in problem.unbounded_classes() {
        let mut pool = Pool::default();
        let mut numbers = (0..).filter(|&index| !reserved.contains(&PReg::new(class, index)));
        for web in problem.webs(class) {
            let number = pool.lend(web, || numbers.next().unwrap_or_default());
            let (register, first) = (PReg::new(class, number), web.ranges[0]);
            let reason = format_args!("its class has as many registers as are wanted");
            observer.decided(first.value, first.start, Decision::Assign(register), reason);
            for range in web.ranges {
                assignment.place(range.value, range.start, Home::Register(register));
            }
        }
    }
}

/// Where moves happen. The three points of an instruction name three sites, all ahead of it: the
/// edge into its block, its own moves, and the edge that it jumps along.
type Site = Point;

struct Resolver<'a> {
    problem: &'a Problem<'a>,
    homes: Homes,
    /// Until slots are shared out, a slot's number is that of its web.
    moves: Vec<(Site, Move)>,
    /// Stores to a value's own slot, which one at its definition would replace.
    stores: Vec<(Site, Move)>,
}

impl Resolver<'_> {
    fn definition(&self, value: VReg) -> Definition {
        self.problem.lifetimes.definitions[value.index()]
    }

    fn slot(&self, value: VReg) -> Location {
        Location::Slot(self.problem.webs.of_value[value.index()].unwrap_or_default())
    }

    fn location(&self, value: VReg, point: Point) -> Location {
        match (self.homes.at(value, point), self.definition(value)) {
            (Home::Register(register), _) => Location::Register(register),
            (Home::Memory, Definition::Rematerializable(inst)) => Location::Recomputed(inst),
            (Home::Memory, _) => self.slot(value),
        }
    }

    /// Where the moves ahead of `inst` find `value`.
    fn source(&self, value: VReg, inst: Inst) -> Location {
        if self.problem.flow.starts_block(Point::before(inst)) {
            return self.location(value, Point::before(inst));
        }
        let previous = Inst::from_u32(inst.as_u32() - 1);
        match self.definition(value) {
            Definition::FixedResult(at, register) if at == previous => Location::Register(register),
            _ => self.location(value, Point::writing(previous)),
        }
    }

    fn add(&mut self, site: Site, value: VReg, from: Location, to: Location) {
        let list = match to {
            Location::Recomputed(_) => return,
            _ if from == to => return,
            Location::Slot(_) if to == self.slot(value) => &mut self.stores,
            _ => &mut self.moves,
        };
        list.push((site, Move { to, from, value }));
    }

    /// The registers of all operands. An instruction whose result is computed later gets none.
    fn seat_operands(&mut self) -> Result<Table<PReg>, Error> {
        let instructions = &self.problem.body().instructions;
        let mut table = Table::with_capacity(instructions.len(), instructions.len() * 3);
        for (inst, instruction) in instructions {
            for (operand, placement) in placements(instruction) {
                let reads = operand.timing == Timing::Use;
                let point = if reads { Point::reading(inst) } else { Point::writing(inst) };
                let register = match placement {
                    Placement::Fixed(register) => register,
                    Placement::HomeOf(owner) => match self.homes.at(owner, point) {
                        Home::Register(register) => register,
                        Home::Memory if !reads && self.problem.is_rematerializable(owner) => {
                            continue;
                        }
                        Home::Memory => return Err(Error::NoRegister(owner, point)),
                    },
                };
                if reads && placement != Placement::HomeOf(operand.vreg) {
                    let from = self.source(operand.vreg, inst);
                    self.add(point, operand.vreg, from, Location::Register(register));
                }
                table.push(register);
            }
            table.close_row();
        }
        Ok(table)
    }

    /// Adds the moves that take `value` from each of its homes to the next.
    fn connect_homes(&mut self, value: VReg) {
        let is_fixed = matches!(self.definition(value), Definition::FixedResult(..));
        let life = self.problem.lifetime(value);
        let Some(birth) = life.ranges.first().map(|range| range.start) else { return };
        if !is_fixed && self.homes.changes(value).last().is_none_or(|it| it.0 <= birth) {
            return;
        }
        let mut settled = match self.definition(value) {
            Definition::FixedResult(..) => {
                self.follow(value, birth.inst());
                Some(birth.inst())
            }
            Definition::Parameter(_) => None,
            _ => Some(birth.inst()),
        };
        let mut ever_moves = false;
        for index in 0..self.homes.changes(value).len() {
            let (point, home) = self.homes.changes(value)[index];
            if point <= birth || index > 0 && self.homes.changes(value)[index - 1].1 == home {
                continue;
            }
            ever_moves = true;
            let inst = point.inst();
            if settled != Some(inst) && life.covers(Point::reading(inst)) {
                self.follow(value, inst);
                settled = Some(inst);
            }
        }
        if ever_moves {
            self.mend_edges(value, birth);
        }
    }

    /// Brings `value` to the homes that it has during `inst`.
    fn follow(&mut self, value: VReg, inst: Inst) {
        let (site, from) = (Point::reading(inst), self.source(value, inst));
        let reading = self.location(value, site);
        self.add(site, value, from, reading);
        let writing = self.location(value, Point::writing(inst));
        if writing != reading && self.problem.lifetime(value).covers(Point::writing(inst)) {
            self.add(site, value, from, writing);
        }
    }

    fn mend_edges(&mut self, value: VReg, birth: Point) {
        let (body, flow) = (self.problem.body(), &self.problem.flow);
        let (mut home, mut steady) = self.homes.around(value, birth);
        for range in self.problem.lifetime(value).ranges {
            let mut label = flow.block(range.end.previous());
            while flow.start(label) >= range.start.max(birth.next()) {
                let entry = flow.start(label);
                if !steady.contains(&entry) {
                    (home, steady) = self.homes.around(value, entry);
                }
                // No edge inside a region needs mending if the home stays the same across it.
                let first =
                    flow.regions.start(label, flow.block(steady.start.max(range.start)).index());
                if first < label {
                    label = first;
                    continue;
                }
                for &predecessor in flow.predecessors(label) {
                    let exit = flow.end(predecessor).previous();
                    if !steady.contains(&exit) && self.homes.at(value, exit) != home {
                        let jumps = body.instructions[exit.inst()].kind == Kind::Jump;
                        let (from, to) = (self.location(value, exit), self.location(value, entry));
                        self.add(if jumps { exit } else { entry }, value, from, to);
                    }
                }
                label = Label::new(label.index() - 1);
            }
        }
    }

    fn pass_arguments(&mut self) {
        let (body, flow) = (self.problem.body(), &self.problem.flow);
        for (label, block) in &body.blocks {
            let Some(&next) = block.successors.first() else { continue };
            let exit = Point::writing(flow.terminator(label));
            for (&value, &parameter) in block.arguments.iter().zip(&body.blocks[next].parameters) {
                if self.problem.lifetime(parameter).ranges.is_empty() {
                    continue;
                }
                let (from, to) =
                    (self.location(value, exit), self.location(parameter, flow.start(next)));
                if self.problem.is_rematerializable(value) {
                    self.moves.push((exit, Move { to, from, value }));
                } else {
                    self.add(exit, value, from, to);
                }
            }
        }
    }

    fn store(&mut self, mut value: VReg, site: Site) {
        let (blocks, flow) = (&self.problem.body().blocks, &self.problem.flow);
        let (block, to) = (&blocks[flow.block(site)], self.slot(value));
        let from = if site.is_writing() {
            let parameter =
                blocks[block.successors[0]].parameters.iter().position(|&it| it == value);
            value = parameter.map_or(value, |index| block.arguments[index]);
            self.location(value, site)
        } else if site == Point::reading(site.inst()) {
            self.source(value, site.inst())
        } else {
            self.location(value, flow.end(block.predecessors[0]).previous())
        };
        self.moves.push((site, Move { to, from, value }));
    }

    fn place_stores(&mut self) {
        let flow = &self.problem.flow;
        let mut stores = std::mem::take(&mut self.stores);
        stores.sort_by_key(|(_, store)| store.value);
        for group in stores.chunk_by(|left, right| left.1.value == right.1.value) {
            let store = group[0].1;
            let Some(after_definition) = self.problem.after_definition(store.value) else {
                continue;
            };
            let (site, from) =
                (Point::reading(after_definition), self.source(store.value, after_definition));
            let cost: f32 = group.iter().map(|&(site, _)| flow.frequency(site)).sum();
            if from == store.to {
                // It is a parameter that arrives in its slot.
            } else if flow.frequency(site) <= cost {
                self.moves.push((site, Move { from, ..store }));
            } else {
                self.moves.extend_from_slice(group);
            }
        }
    }

    /// Gives each spilled web a slot, and returns the slots' sizes.
    fn share_slots(&mut self) -> Vec<u32> {
        let mut number = vec![None; self.problem.webs.rows.len()];
        for location in self.moves.iter().flat_map(|(_, it)| [it.from, it.to]) {
            if let Location::Slot(web) = location {
                number[web as usize] = Some(0);
            }
        }
        let (mut sizes, mut pools) = (Vec::new(), Vec::<Pool>::new());
        for (web, number) in number.iter_mut().enumerate().filter(|(_, it)| it.is_some()) {
            let life = self.problem.web(web);
            let bytes = life.ranges.iter().map(|it| self.problem.body().vregs[it.value].bytes);
            let bytes = bytes.fold(1, u32::max);
            pools.resize_with(pools.len().max(bytes.ilog2() as usize + 1), Pool::default);
            if self.problem.body().calls_setjmp {
                pools[bytes.ilog2() as usize] = Pool::default();
            }
            *number = Some(pools[bytes.ilog2() as usize].lend(life, || {
                sizes.push(bytes);
                sizes.len() as u32 - 1
            }));
        }
        for location in self.moves.iter_mut().flat_map(|(_, it)| [&mut it.from, &mut it.to]) {
            if let Location::Slot(slot) = location {
                *slot = number[*slot as usize].unwrap_or_default();
            }
        }
        sizes
    }

    fn interleave(mut self, registers: &Table<PReg>) -> Table<Item> {
        let body = self.problem.body();
        self.moves.sort_by_key(|&(site, _)| site);
        let mut sites = self.moves.chunk_by(|left, right| left.0 == right.0).peekable();
        let total = body.instructions.len() + self.moves.len();
        let mut table = Table::with_capacity(body.blocks.len(), total);
        let mut parallel = Vec::new();
        for block in body.blocks.values() {
            for inst in block.instructions.clone().map(Inst::from_u32) {
                while let Some(site) = sites.next_if(|site| site[0].0.inst() == inst) {
                    if let [(_, only)] = *site
                        && only.from != only.to
                    {
                        table.push(Item::Move(only, inst));
                        continue;
                    }
                    parallel.clear();
                    parallel.extend(site.iter().map(|&(_, it)| it));
                    sequence(&mut parallel, |it| table.push(Item::Move(it, inst)));
                }
                if registers.row(inst.index()).len() == body.instructions[inst].operands.len() {
                    table.push(Item::Instruction(inst));
                }
            }
            table.close_row();
        }
        table
    }
}
