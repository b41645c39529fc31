//! Dumps machine instructions, before and after their registers are chosen.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;
use trilane_ir::{Function, Module, Op, Origin, Symbol, Type};

use super::Dumper;
use super::allocation::AllocationLog;
use super::frame::FrameMap;
use super::model::{Line, Phase, PlaceId};
use super::text::described;
use crate::description::Description;
use crate::machine::{
    Action, Area, Class, Code, Constraint, FrameAddress, Inst, Kind, Label, PReg, Role, Slot, Step,
    Timing, VReg,
};
use crate::select::{Selected, Source};

/// The text of one instruction's operands, from which its target displays it.
pub(crate) struct OperandNames<'a> {
    module: &'a Module,
    labels: &'a PrimaryMap<Label, String>,
    pub operands: Vec<String>,
    timings: Vec<Timing>,
    /// The base and offset of its frame operand.
    pub frame: Option<(String, i32)>,
}

impl OperandNames<'_> {
    pub(crate) fn symbol(&self, symbol: Symbol) -> String {
        format!("@{}", self.module.globals[symbol].name.escape_debug())
    }

    pub(crate) fn label(&self, label: Label) -> &str {
        &self.labels[label]
    }

    /// `operation` with all the operands: what it reads in brackets, then what it writes.
    pub(crate) fn plain(&self, operation: &str) -> String {
        let list = |reads: bool| {
            let all = self.operands.iter().zip(&self.timings);
            let chosen = all.filter(|(_, timing)| (**timing == Timing::Use) == reads);
            chosen.map(|(text, _)| text.as_str()).collect::<Vec<_>>().join(", ")
        };
        let around = |before, text: String, after| match text.is_empty() {
            true => text,
            false => format!("{before}{text}{after}"),
        };
        format!("{operation}{}{}", around("(", list(true), ")"), around(" -> ", list(false), ""))
    }
}

/// What the parts of a selected function are called: as in the IR, if they stand for something there.
pub(super) struct Names {
    pub values: PrimaryMap<VReg, String>,
    pub origins: SecondaryMap<VReg, Option<Origin>>,
    pub slots: PrimaryMap<Slot, String>,
    pub labels: PrimaryMap<Label, String>,
}

/// The legal IR that a selected function came from, and its target.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    pub module: &'a Module,
    pub function: &'a Function,
    pub target: &'a Description,
    /// The text of the target's operation at an index.
    pub display: &'a dyn Fn(u32, &OperandNames<'_>) -> String,
}

/// A selected function, with names for its parts.
pub(super) struct Printer<'a> {
    module: &'a Module,
    pub target: &'a Description,
    pub selected: &'a Selected,
    display: &'a dyn Fn(u32, &OperandNames<'_>) -> String,
    pub names: Names,
}

impl Dumper {
    /// Dumps the instructions as `pass` has left them.
    pub(crate) fn selected(&mut self, pass: &'static str, view: View<'_>, selected: &Selected) {
        let View { module, function, .. } = view;
        let (printer, body) = (self.printer(view, selected), &selected.body);
        let (folded, mut lines) = (folded(function, selected), Vec::new());
        for (label, block) in &body.blocks {
            lines.push(self.heading(&printer, label));
            for inst in block.instructions.clone().map(Inst::from_u32) {
                let instruction = &body.instructions[inst];
                let origins = match instruction.kind {
                    Kind::Entry => printer.origins(instruction.operands.iter().map(|it| it.vreg)),
                    _ => folded.get(&instruction.origin).cloned().unwrap_or_default(),
                };
                let places = self.places(module, [instruction.origin].into_iter().chain(origins));
                self.served[inst].clone_from(&places);
                let (text, rule) = (printer.instruction(label, inst, None, None), instruction.rule);
                lines.push(Line { text, places, rule: Some(rule), ..Line::default() });
            }
        }
        self.add_stage(described(pass), Phase::Selected, lines, Vec::new());
    }

    /// Dumps the allocator's decisions, the frame, and the code that they led to.
    pub(crate) fn allocated(
        &mut self,
        view: View<'_>,
        selected: &Selected,
        code: &Code,
        log: AllocationLog,
    ) {
        let module = view.module;
        let printer = self.printer(view, selected);
        let mut frame = FrameMap::new(&printer, code);
        let mut lines = Vec::new();
        for (label, steps) in &code.blocks {
            lines.push(self.heading(&printer, label));
            self.labels.insert(
                (view.target.label_name)(self.symbol, label),
                printer.names.labels[label].clone(),
            );
            for step in steps {
                let mut line = self.line_for(module, step.origin, step.role, step.inst);
                let moved = step.value.and_then(|value| printer.names.origins[value]);
                line.places.splice(..0, moved.and_then(|origin| self.place(module, origin)));
                (line.text, line.region) = (printer.step(label, step), frame.region(step));
                lines.push(line);
            }
        }
        self.dump.frame = frame.regions;
        self.dump.allocation = log.finish(&printer, |origin| self.place(module, origin));
        self.add_stage(described("allocate"), Phase::Allocated, lines, Vec::new());
    }

    /// A line without text, for code that has this origin and role.
    pub(super) fn line_for(
        &mut self,
        module: &Module,
        origin: Origin,
        role: Role,
        inst: Option<Inst>,
    ) -> Line {
        let places = match inst {
            Some(inst) => self.served[inst].clone(),
            None => self.places(module, [origin]),
        };
        let role = match role {
            Role::Selected(rule) => return Line { places, rule: Some(rule), ..Line::default() },
            Role::Spill => "spill",
            Role::Reload => "reload",
            Role::Move => "move",
            Role::Rematerialize => "recompute",
            Role::FarAddress => "far address",
            Role::EmergencySave => "emergency save",
            Role::EmergencyRestore => "emergency restore",
            Role::Save => "save",
            Role::Restore => "restore",
        };
        Line { places, role: Some(role), ..Line::default() }
    }

    fn places(&mut self, module: &Module, all: impl IntoIterator<Item = Origin>) -> Vec<PlaceId> {
        all.into_iter().filter_map(|origin| self.place(module, origin)).collect()
    }

    fn heading(&mut self, printer: &Printer<'_>, label: Label) -> Line {
        let parameters = &printer.selected.body.blocks[label].parameters;
        let text = format!("{}{}:", printer.names.labels[label], printer.passed(parameters));
        let places = self.places(printer.module, printer.origins(parameters.iter().copied()));
        Line { text, heading: true, places, ..Line::default() }
    }

    pub(super) fn printer<'a>(&self, view: View<'a>, selected: &'a Selected) -> Printer<'a> {
        let View { module, function, target, display } = view;
        let (naming, body, ir_map) = (&self.naming, &selected.body, &selected.ir_map);
        let temporary = |vreg: VReg| format!("%{}", naming.fresh(format!("t{}", vreg.as_u32())));
        let label = |source: &Source| match *source {
            Source::Block(block) => naming.blocks[block].clone(),
            Source::Edge(from, to) => format!("{}>{}", naming.blocks[from], naming.blocks[to]),
        };
        let mut names = Names {
            values: body.vregs.keys().map(temporary).collect(),
            origins: SecondaryMap::new(),
            slots: body.slots.keys().map(|slot| slot.to_string()).collect(),
            labels: ir_map.blocks.values().map(label).collect(),
        };
        for value in function.params.iter().copied().chain(function.instructions()) {
            let Some(name) = naming.values[value].as_ref().map(|it| format!("%{it}")) else {
                continue;
            };
            match (ir_map.slots[value], ir_map.registers[value]) {
                (Some(slot), _) => names.slots[slot] = name,
                (_, Some(vreg)) if names.origins[vreg].is_none() => {
                    (names.values[vreg], names.origins[vreg]) =
                        (name, Some(function[value].origin));
                }
                _ => {}
            }
        }
        for instruction in body.instructions.values() {
            for operand in instruction.operands.iter().filter(|it| it.timing != Timing::Use) {
                names.origins[operand.vreg].get_or_insert(instruction.origin);
            }
        }
        Printer { module, target, selected, display, names }
    }
}

/// For each origin, those of the operands that have no register, since its rule took them in.
fn folded(function: &Function, selected: &Selected) -> FxHashMap<Origin, Vec<Origin>> {
    /// No pattern is deeper.
    const DEPTH: usize = 6;
    let ir_map = &selected.ir_map;
    let is_folded = |&value: &trilane_ir::Value| {
        let node = &function[value];
        ir_map.registers[value].is_none()
            && node.ty != Type::Void
            && !matches!(node.op, Op::Const(_) | Op::Param | Op::Phi(_) | Op::Call(_))
    };
    let mut found = FxHashMap::<Origin, Vec<Origin>>::default();
    for root in function.instructions().filter(|value| !is_folded(value)) {
        let (own, mut level) = (function[root].origin, vec![root]);
        for _ in 0..DEPTH {
            level =
                level.iter().flat_map(|&it| function[it].args.clone()).filter(is_folded).collect();
            for origin in level.iter().map(|&it| function[it].origin).filter(|&it| it != own) {
                let origins = found.entry(own).or_default();
                origins.extend((!origins.contains(&origin)).then_some(origin));
            }
        }
    }
    found
}

impl Printer<'_> {
    /// An allocator knows values, points and registers only by number: `%7`, `inst3.read`, `r0.8`.
    pub fn in_words(&self, sentence: &str) -> String {
        let translate = |word: &str| {
            if let Some(number) = word.strip_prefix('%') {
                let number = number.parse().ok().filter(|&it| it < u32::MAX)?;
                return self.names.values.get(VReg::from_u32(number)).cloned();
            }
            if let Some(point) = word.strip_prefix("inst") {
                let number: u32 = point.split('.').next()?.parse().ok()?;
                return Some(format!("instruction {number}"));
            }
            let (class, index) = word.strip_prefix('r')?.split_once('.')?;
            let class: u8 = class.parse().ok()?;
            let known = &self.target.registers.classes.get(usize::from(class))?.allocatable;
            let register = PReg::new(Class(class), index.parse::<u16>().ok()?.into());
            let exists = known.as_ref().is_none_or(|all| all.contains(&register));
            exists.then(|| (self.target.register_name)(register))
        };
        let words = sentence.split(' ').map(|word| {
            let core = word.trim_end_matches(['.', ',', ':', ';']);
            translate(core).map_or(word.to_owned(), |name| name + &word[core.len()..])
        });
        words.collect::<Vec<_>>().join(" ")
    }

    fn origins(&self, values: impl Iterator<Item = VReg>) -> Vec<Origin> {
        values.filter_map(|value| self.names.origins[value]).collect()
    }

    fn passed(&self, values: &[VReg]) -> String {
        let names: Vec<_> = values.iter().map(|&it| self.names.values[it].as_str()).collect();
        if names.is_empty() { String::new() } else { format!("({})", names.join(", ")) }
    }

    fn instruction(
        &self,
        label: Label,
        inst: Inst,
        registers: Option<&[PReg]>,
        address: Option<FrameAddress>,
    ) -> String {
        let (Selected { body, .. }, names) = (self.selected, &self.names);
        let instruction = &body.instructions[inst];
        let operand = |(index, operand): (usize, &crate::machine::Operand)| {
            let name = &names.values[operand.vreg];
            match (registers.and_then(|all| all.get(index).copied()), operand.constraint) {
                (Some(register), _) | (_, Constraint::Fixed(register)) => {
                    format!("{name}:{}", (self.target.register_name)(register))
                }
                (_, Constraint::Tied(old)) => {
                    format!("{name}={}", names.values[instruction.operands[usize::from(old)].vreg])
                }
                (_, Constraint::Register) => name.clone(),
            }
        };
        let area = instruction.frame.as_ref().map(|frame| match frame.area {
            Area::Slot(slot) => (names.slots[slot].clone(), frame.offset),
            Area::Incoming => ("incoming".to_owned(), frame.offset),
            Area::Outgoing => ("outgoing".to_owned(), frame.offset),
        });
        let operand_names = OperandNames {
            module: self.module,
            labels: &names.labels,
            operands: instruction.operands.iter().enumerate().map(operand).collect(),
            timings: instruction.operands.iter().map(|it| it.timing).collect(),
            frame: address.map(|at| ((self.target.register_name)(at.base), at.offset)).or(area),
        };
        let at = operand_names.frame.as_ref().map(|(base, offset)| format!("[{base}{offset:+}]"));
        let (at, block) = (at.unwrap_or_default(), &body.blocks[label]);
        match instruction.kind {
            Kind::Entry => operand_names.plain("enter"),
            Kind::Return => operand_names.plain("return"),
            Kind::Jump => {
                format!(
                    "jump {}{}",
                    names.labels[block.successors[0]],
                    self.passed(&block.arguments)
                )
            }
            Kind::FrameAddress => format!("address {}, {at}", operand_names.operands[0]),
            Kind::FrameLoad(_) => format!("load {}, {at}", operand_names.operands[0]),
            Kind::FrameStore(_) => format!("store {}, {at}", operand_names.operands[0]),
            Kind::Target(op) => (self.display)(op, &operand_names),
        }
    }

    fn step(&self, label: Label, step: &Step) -> String {
        let (verb, register, at) = match step.action {
            Action::Instruction { inst, ref registers, address } => {
                return self.instruction(label, inst, Some(registers), address);
            }
            Action::Copy { to, from, .. } => {
                return format!(
                    "copy {}, {}",
                    self.moved(step, to),
                    (self.target.register_name)(from)
                );
            }
            Action::Load { to, at, .. } => ("load", to, at),
            Action::Store { from, at, .. } => ("store", from, at),
            Action::Address { to, at } => ("address", to, at),
        };
        match step.inst {
            Some(inst) => self.instruction(label, inst, Some(&[register]), Some(at)),
            None => {
                let (data, base) =
                    (self.moved(step, register), (self.target.register_name)(at.base));
                format!("{verb} {data}, [{base}{:+}]", at.offset)
            }
        }
    }

    fn moved(&self, step: &Step, register: PReg) -> String {
        let register = (self.target.register_name)(register);
        step.value.map_or(register.clone(), |it| format!("{}:{register}", self.names.values[it]))
    }
}
