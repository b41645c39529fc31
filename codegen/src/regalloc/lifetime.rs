//! When each value is live, and what it needs when.
//!
//! In SSA a value is live wherever a walk back from a use goes before it meets the definition. One
//! such walk a value needs no sets, and costs about as much as its answer is long.

use cranelift_entity::EntityRef;
use serde::Serialize;

use super::Point;
use super::flow::Flow;
use super::operands::{Placement, placements, starts_early};
use super::table::Table;
use crate::machine::{Body, Class, Constraint, Inst, Instruction, Label, PReg, Timing, VReg};

/// A stretch of points at which a value is live.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LiveRange {
    /// The first point.
    pub start: Point,
    /// The point after the last.
    pub end: Point,
    /// The value.
    pub value: VReg,
}

/// What a point asks of a value's home.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Need {
    /// It must be a register.
    Register,
    /// It must be a register, and the same one at the next point.
    EarlyRegister,
    /// A move reads it, so any home will do; a register is cheaper.
    Source,
    /// The value arrives, in any home: a parameter, a fixed result or a rematerialisable one.
    Arrival,
}

impl Need {
    /// Whether only a register will do.
    pub fn is_register(self) -> bool {
        matches!(self, Need::Register | Need::EarlyRegister)
    }
}

/// A home that would save a move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Hint {
    /// This register, which need not be allocatable.
    Register(PReg),
    /// That of this value.
    Value(VReg),
}

/// A point at which a value is read or written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Use {
    /// When.
    pub point: Point,
    /// What it needs.
    pub need: Need,
    /// What it would like.
    pub hint: Option<Hint>,
}

/// The life of one value, or of a web of values that are never live together.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Lifetime<'a> {
    /// The register class.
    pub class: Class,
    /// In order, and disjoint.
    pub ranges: &'a [LiveRange],
    /// In order, and each inside a range.
    pub uses: &'a [Use],
}

impl<'a> Lifetime<'a> {
    /// The ranges that end after `point`.
    #[inline]
    pub fn ranges_from(&self, point: Point) -> &'a [LiveRange] {
        match self.ranges {
            [first, ..] if first.end > point => self.ranges,
            ranges => &ranges[ranges.partition_point(|range| range.end <= point)..],
        }
    }

    /// The uses before `point`, and the rest.
    #[inline]
    pub fn uses_around(&self, point: Point) -> (&'a [Use], &'a [Use]) {
        match self.uses {
            [first, ..] if first.point >= point => (&[], self.uses),
            uses => uses.split_at(uses.partition_point(|it| it.point < point)),
        }
    }

    /// Whether it is live at `point`.
    pub fn covers(&self, point: Point) -> bool {
        self.ranges_from(point).first().is_some_and(|range| range.start <= point)
    }
}

/// Where a value comes from.
#[derive(Clone, Copy)]
pub(super) enum Definition {
    Unused,
    Parameter(Label),
    Result(Inst),
    FixedResult(Inst, PReg),
    Rematerializable(Inst),
}

pub(super) struct Lifetimes {
    pub definitions: Vec<Definition>,
    /// A row for each value, and then one for each web of several.
    pub ranges: Table<LiveRange>,
    pub uses: Table<Use>,
    /// Each copy of one value into another's home: its source, when, and that other.
    pub moves: Vec<(VReg, Point, VReg)>,
}

impl Lifetimes {
    pub fn new(body: &Body, flow: &Flow, rematerialize: bool) -> Lifetimes {
        let count = body.vregs.len();
        let filler = Use { point: Point::END, need: Need::Arrival, hint: None };
        let mut mentions = Mentions {
            rematerialize,
            definitions: vec![Definition::Unused; count],
            uses: Table::with_room(most_uses(body).into_iter(), filler),
            moves: Vec::new(),
        };
        for label in body.blocks.keys() {
            mentions.scan_block(body, flow, label);
        }
        let Mentions { definitions, mut uses, moves, .. } = mentions;
        let (live_out, pieces, work) = (vec![None; body.blocks.len()], Vec::new(), Vec::new());
        let ranges = Table::with_capacity(count + count / 4, count * 2);
        let mut walk = Walk { flow, live_out, pieces, work, ranges };
        for (value, &definition) in body.vregs.keys().zip(&definitions) {
            let row = uses.row_mut(value.index());
            if !row.is_sorted_by_key(|it| it.point) {
                row.sort_by_key(|it| it.point);
            }
            let live = walk.run(value, definition, row).len();
            uses.keep_last(value.index(), live);
            walk.ranges.close_row();
        }
        Lifetimes { definitions, ranges: walk.ranges, uses, moves }
    }
}

fn most_uses(body: &Body) -> Vec<u32> {
    let mut counts = vec![0; body.vregs.len()];
    for instruction in body.instructions.values() {
        for operand in &instruction.operands {
            let is_early = starts_early(operand.timing, operand.constraint);
            counts[operand.vreg.index()] += 1 + u32::from(is_early);
        }
    }
    for block in body.blocks.values() {
        block.parameters.iter().chain(&block.arguments).for_each(|it| counts[it.index()] += 1);
    }
    counts
}

struct Mentions {
    rematerialize: bool,
    definitions: Vec<Definition>,
    uses: Table<Use>,
    moves: Vec<(VReg, Point, VReg)>,
}

impl Mentions {
    fn add(&mut self, value: VReg, point: Point, need: Need, hint: Option<Hint>) {
        self.uses.add(value.index(), Use { point, need, hint });
    }

    fn add_move(&mut self, value: VReg, point: Point, to: VReg) {
        self.add(value, point, Need::Source, Some(Hint::Value(to)));
        self.moves.push((value, point, to));
    }

    fn scan_block(&mut self, body: &Body, flow: &Flow, label: Label) {
        let block = &body.blocks[label];
        for (index, &parameter) in block.parameters.iter().enumerate() {
            self.definitions[parameter.index()] = Definition::Parameter(label);
            let first = block.predecessors.iter().min();
            let hint = first.map(|&from| Hint::Value(body.blocks[from].arguments[index]));
            self.add(parameter, flow.start(label), Need::Arrival, hint);
        }
        for inst in block.instructions.clone().map(Inst::from_u32) {
            self.scan_instruction(inst, &body.instructions[inst]);
        }
        for (index, &argument) in block.arguments.iter().enumerate() {
            let parameter = body.blocks[block.successors[0]].parameters[index];
            self.add_move(argument, Point::writing(flow.terminator(label)), parameter);
        }
    }

    fn scan_instruction(&mut self, inst: Inst, instruction: &Instruction) {
        let (reading, writing) = (Point::reading(inst), Point::writing(inst));
        for (operand, placement) in placements(instruction) {
            let value = operand.vreg;
            match (operand.timing, placement) {
                (Timing::Use, Placement::HomeOf(owner)) if owner == value => {
                    self.add(value, reading, Need::Register, None);
                }
                (Timing::Use, Placement::HomeOf(owner)) => {
                    self.add_move(value, Point::before(inst), owner);
                }
                (Timing::Use, Placement::Fixed(register)) => {
                    let hint = Some(Hint::Register(register));
                    self.add(value, Point::before(inst), Need::Source, hint);
                }
                (_, Placement::Fixed(register)) => {
                    // It stays in that register until the next moves, and only then needs a home.
                    self.definitions[value.index()] = Definition::FixedResult(inst, register);
                    let arrival = Point::reading(Inst::from_u32(inst.as_u32() + 1));
                    self.add(value, arrival, Need::Arrival, Some(Hint::Register(register)));
                }
                _ if instruction.rematerializable && self.rematerialize => {
                    self.definitions[value.index()] = Definition::Rematerializable(inst);
                    self.add(value, writing, Need::Arrival, None);
                }
                _ => {
                    self.definitions[value.index()] = Definition::Result(inst);
                    if starts_early(operand.timing, operand.constraint) {
                        let hint = match operand.constraint {
                            Constraint::Tied(source) => {
                                Some(Hint::Value(instruction.operands[usize::from(source)].vreg))
                            }
                            _ => None,
                        };
                        self.add(value, reading, Need::EarlyRegister, hint);
                    }
                    self.add(value, writing, Need::Register, None);
                }
            }
        }
    }
}

struct Walk<'a> {
    flow: &'a Flow,
    /// The last value found to be live at the end of each block.
    live_out: Vec<Option<VReg>>,
    pieces: Vec<LiveRange>,
    work: Vec<(Label, Point)>,
    ranges: Table<LiveRange>,
}

impl Walk<'_> {
    /// Writes the ranges of `value`, and returns those of its uses that lie in them.
    fn run<'u>(&mut self, value: VReg, definition: Definition, uses: &'u [Use]) -> &'u [Use] {
        let uses = match definition {
            Definition::FixedResult(..) => {
                &uses[uses.iter().take_while(|it| it.need != Need::Arrival).count()..]
            }
            _ => uses,
        };
        let Some(first) = uses.first() else { return uses };
        if uses.len() == 1 && first.need == Need::Arrival {
            return &[];
        }
        let (start, defining_block) = (first.point, self.flow.block(first.point));
        let end = uses[uses.len() - 1].point;
        if self.flow.block(end) == defining_block {
            self.ranges.push(LiveRange { start, end: end.next(), value });
            return uses;
        }
        self.pieces.clear();
        for it in uses {
            let block = self.flow.block(it.point);
            self.work.pop_if(|&mut (last, _)| last == block);
            self.work.push((block, it.point.next()));
        }
        while let Some((block, end)) = self.work.pop() {
            let first = self.flow.regions.start(block, defining_block.index() + 1);
            let start = if block == defining_block { start } else { self.flow.start(first) };
            // The walk mostly goes to the block just before, which leaves little to sort.
            match self.pieces.last_mut() {
                Some(last) if start <= last.end && last.start <= end => {
                    (last.start, last.end) = (last.start.min(start), last.end.max(end));
                }
                _ => self.pieces.push(LiveRange { start, end, value }),
            }
            if block == defining_block {
                continue;
            }
            for &from in self.flow.predecessors(first) {
                if self.live_out[from.index()].replace(value) != Some(value) {
                    self.work.push((from, self.flow.end(from)));
                }
            }
        }
        self.pieces.sort_unstable_by_key(|range| range.start);
        self.pieces.dedup_by(|next, kept| {
            let touches = next.start <= kept.end;
            if touches {
                kept.end = kept.end.max(next.end);
            }
            touches
        });
        self.pieces.iter().for_each(|&range| self.ranges.push(range));
        uses
    }
}
