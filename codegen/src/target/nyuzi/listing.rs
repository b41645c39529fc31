//! A function's instructions while they still name labels and symbols, and their encoding.

use std::fmt::{Arguments, Write};

use trilane_ir::Origin;
use trilane_isa::nyuzi::config::Config;
use trilane_isa::nyuzi::{
    ImmediateField, Instruction, Opcode, Operand, Properties, Register, Scalar,
};
use trilane_isa::object::RelocationKind;

use super::Nyuzi;
use crate::emit::{Emission, Fixup, FunctionCode, Listed, Mark, Referent};
use crate::machine::{Label, Role, Step};
use crate::schedule::{Effect, Extent};

/// What stands for an instruction's constant.
#[derive(Clone, Copy)]
pub(super) enum Reference {
    Label(Label),
    Relocated(RelocationKind, Referent, i64),
    /// The line only keeps room for inline assembly: the statement at this index, if it is its first.
    Pasted(Option<usize>),
}

/// Whether one instruction can make this word.
pub(super) fn is_short(value: i32) -> bool {
    ImmediateField::ARITHMETIC.fits(value.into()) || value & 0x1fff == 0
}

#[derive(Clone, Copy)]
pub(super) struct Line {
    pub instruction: Instruction,
    /// What keeps it in its place, beyond its registers.
    pub effect: Effect,
    reference: Option<Reference>,
    /// The number of the step that it is part of, with that step's mark.
    step: (usize, Mark),
}

impl Line {
    /// A line that only makes this one wait.
    pub(super) fn spacer(self, instruction: Instruction) -> Line {
        let role = Role::Selected("room between stores");
        let step = (usize::MAX, Mark { role, inst: None, ..self.step.1 });
        Line { instruction, effect: Effect::None, reference: None, step }
    }
}

#[derive(Default)]
pub(super) struct Listing {
    lines: Vec<Line>,
    /// What the lines to come get.
    step: Option<(usize, Mark)>,
    pub effect: Option<Effect>,
    /// Each label with the index of the line that it precedes, in order.
    labels: Vec<(Label, usize)>,
    /// Inline assembly, in order.
    pasted: Vec<(Origin, String)>,
    machine: Config,
}

impl Listing {
    pub(super) fn new(machine: &Config) -> Listing {
        Listing { machine: machine.clone(), ..Listing::default() }
    }

    /// The bytes so far.
    pub(super) fn size(&self) -> usize {
        4 * self.lines.len()
    }

    pub(super) fn bind(&mut self, label: Label) {
        self.labels.push((label, self.lines.len()));
    }

    /// Starts on the lines of `step`.
    pub(super) fn begin(&mut self, step: &Step) {
        (self.step, self.effect) = (Some((self.lines.len(), Mark::of(step, 0))), None);
    }

    pub(super) fn push(&mut self, instruction: Instruction) {
        self.push_line(instruction, None);
    }

    pub(super) fn push_referring(&mut self, instruction: Instruction, reference: Reference) {
        self.push_line(instruction, Some(reference));
    }

    /// An access of a spill slot or a saved register.
    pub(super) fn push_private(
        &mut self,
        opcode: Opcode,
        data: Register,
        base: Scalar,
        offset: i32,
    ) {
        let extent = Extent::private(
            base.number().into(),
            offset,
            if data.is_vector() { self.machine.vector_bytes() } else { 4 },
        );
        let effect = if opcode.is(Properties::LOAD) { Effect::Load } else { Effect::Store };
        let outer = self.effect.replace(effect(extent));
        self.push(Instruction::memory(opcode, data, base, offset));
        self.effect = outer;
    }

    fn push_line(&mut self, instruction: Instruction, reference: Option<Reference>) {
        let (effect, step) =
            (self.effect.unwrap_or(Effect::None), self.step.expect("a step has begun"));
        self.lines.push(Line { instruction, effect, reference, step });
    }

    /// Puts the lines of each block in a better order.
    pub(super) fn improve(&mut self, target: &Nyuzi) {
        let old = std::mem::take(&mut self.lines);
        let ends: Vec<_> = self.labels.iter().skip(1).map(|it| it.1).chain([old.len()]).collect();
        for ((_, start), end) in self.labels.iter_mut().zip(ends) {
            let block = &old[std::mem::replace(start, self.lines.len())..end];
            super::reorder::improve(block, &mut self.lines, target);
        }
    }

    pub(super) fn paste(&mut self, origin: Origin, text: String) {
        for word in 0..super::inline::words(&text, &self.machine).max(1) {
            let statement = (word == 0).then_some(self.pasted.len());
            self.push_referring(Instruction::RET, Reference::Pasted(statement));
        }
        self.pasted.push((origin, text));
    }

    pub(super) fn binary(
        &mut self,
        opcode: Opcode,
        to: Scalar,
        first: Scalar,
        second: impl Into<Operand>,
    ) {
        self.push(Instruction::binary(opcode, to, first, second));
    }

    pub(super) fn copy(&mut self, to: impl Into<Register>, from: impl Into<Operand>) {
        self.push(Instruction::unary(Opcode::Move, to, from));
    }

    pub(super) fn constant(&mut self, to: Register, value: i32) {
        if ImmediateField::ARITHMETIC.fits(value.into()) {
            return self.copy(to, value);
        }
        self.push(Instruction::unary(Opcode::MoveHi, to, (value as u32 >> 13) as i32));
        if value & 0x1fff != 0 {
            self.push(Instruction::binary(Opcode::Or, to, to, value & 0x1fff));
        }
    }

    /// `to = first opcode value`. `scratch`, which is not `first`, holds a large value.
    pub(super) fn with_constant(
        &mut self,
        opcode: Opcode,
        to: Scalar,
        first: Scalar,
        value: i32,
        scratch: Scalar,
    ) {
        if value == 0 && to == first && opcode == Opcode::AddI {
            return;
        }
        if ImmediateField::ARITHMETIC.fits(value.into()) {
            return self.binary(opcode, to, first, value);
        }
        self.constant(scratch.into(), value);
        self.binary(opcode, to, first, scratch);
    }

    /// Fills in the text, fixups, labels and assembly of `code`. Every branch must be in reach.
    pub(super) fn encode(&self, emission: &Emission<'_, Nyuzi>, code: &mut FunctionCode) {
        self.labels.iter().for_each(|&(label, line)| code.labels[label] = 4 * line as u32);
        let mut last_step = None;
        for (line, offset) in self.lines.iter().zip((0u32..).step_by(4)) {
            let Line { mut instruction, reference, step: (number, mark), .. } = *line;
            if last_step.replace(number) != Some(number) {
                code.marks.push(Mark { offset, ..mark });
            }
            match reference {
                Some(Reference::Label(label)) => {
                    let target = code.labels[emission.layout.destination(label)];
                    instruction.second = Some((target.wrapping_sub(offset) as i32).into());
                }
                Some(Reference::Relocated(kind, referent, addend)) => {
                    code.fixups.push(Fixup { offset, kind, referent, addend });
                }
                Some(Reference::Pasted(_)) | None => {}
            }
            let word = instruction.encode().expect("rules choose only forms that exist");
            code.text.extend_from_slice(&word.to_le_bytes());
        }
        code.pasted.clone_from(&self.pasted);
        if emission.wants_assembly {
            self.print(emission, &mut |index, text| {
                _ = writeln!(code.assembly, "{}{text}", if index.is_some() { "\t" } else { "" });
            });
        }
        if emission.wants_listing {
            self.list(emission, code);
        }
    }

    fn list(&self, emission: &Emission<'_, Nyuzi>, code: &mut FunctionCode) {
        let words = code.text.as_chunks().0;
        self.print(emission, &mut |index, text| {
            let own =
                index.filter(|&it| !matches!(self.lines[it].reference, Some(Reference::Pasted(_))));
            let instruction = own.and_then(|it| Instruction::decode(u32::from_le_bytes(words[it])));
            code.listing.extend(text.to_string().lines().map(|line| Listed {
                text: line.trim().to_owned(),
                offset: index.map(|index| 4 * index as u32),
                fields: instruction.map(|it| it.fields()).unwrap_or_default(),
            }));
        });
        code.list_fixups(["immediate", "offset"]);
    }

    /// Gives `put` the text of each label, and that of each line with its index.
    fn print(&self, emission: &Emission<'_, Nyuzi>, put: &mut dyn FnMut(Option<usize>, Arguments)) {
        // Nothing branches to the entry.
        let mut labels = self.labels.iter().skip(1).peekable();
        for (index, &Line { instruction, reference, .. }) in self.lines.iter().enumerate() {
            while let Some(&(label, _)) = labels.next_if(|label| label.1 == index) {
                put(None, format_args!("{}:", emission.label_name(label)));
            }
            let Some(reference) = reference else {
                put(Some(index), format_args!("{}", instruction.text(&emission.target.names)));
                continue;
            };
            let text = match reference {
                Reference::Pasted(statement) => {
                    statement
                        .iter()
                        .for_each(|&it| put(Some(index), format_args!("{}", self.pasted[it].1)));
                    continue;
                }
                Reference::Label(label) => emission.label_name(label).to_string(),
                Reference::Relocated(kind, referent, addend) => {
                    let mut place = emission.name(referent);
                    if addend != 0 {
                        place += &format!("{addend:+}");
                    }
                    match kind {
                        RelocationKind::NyuziHigh19 => format!("hi({place})"),
                        RelocationKind::NyuziLow13 => format!("lo({place})"),
                        _ => place,
                    }
                }
            };
            put(Some(index), format_args!("{}", instruction.display_with(text)));
        }
    }
}
