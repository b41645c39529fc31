//! Lays out a run of instructions whose branches have no size until the labels are placed.
//!
//! Fixed bytes go to one buffer; branches and padding are *gaps* between them. Every branch starts
//! near, and becomes short if it reaches with all padding at its largest. Gaps only shrink, so the
//! layout is right after any number of rounds, and two find nearly every short branch.

use super::{Condition, EncodeError, Instruction, Label, Mnemonic, Operand, Target};
use crate::object::{Relocation, RelocationKind};

const RELAXATION_ROUNDS: usize = 2;

/// Collects instructions, data and labels.
#[derive(Debug, Default)]
pub struct Assembler {
    fixed: Vec<u8>,
    gaps: Vec<Gap>,
    labels: Vec<Option<Position>>,
    fields: Vec<Field>,
}

/// Finished code.
#[derive(Clone, Debug)]
pub struct Assembled {
    /// The bytes.
    pub bytes: Vec<u8>,
    /// Its references to symbols.
    pub relocations: Vec<Relocation>,
    offsets: Vec<Option<usize>>,
}

impl Assembled {
    /// Where a label is, if it was bound.
    pub fn offset(&self, label: Label) -> Option<usize> {
        *self.offsets.get(label.0 as usize)?
    }
}

/// A place, as the number of fixed bytes and of gaps before it.
#[derive(Clone, Copy, Debug)]
struct Position {
    fixed: usize,
    gaps: usize,
}

#[derive(Debug)]
struct Gap {
    fixed: usize,
    bytes: usize,
    filling: Filling,
}

#[derive(Clone, Copy, Debug)]
enum Filling {
    Branch(Option<Condition>, Label),
    Padding { alignment: usize },
}

/// Four bytes that hold `target + addend`, measured from `origin` or else from themselves.
#[derive(Debug)]
struct Field {
    at: Position,
    target: Target,
    addend: i64,
    origin: Option<Label>,
}

impl Assembler {
    /// A label that marks no place yet. They count up from 0.
    pub fn new_label(&mut self) -> Label {
        self.labels.push(None);
        Label(self.labels.len() as u32 - 1)
    }

    /// Makes one of this assembler's labels mark the current place.
    pub fn bind(&mut self, label: Label) {
        self.labels[label.0 as usize] = Some(self.here());
    }

    /// Appends an instruction.
    pub fn emit(&mut self, instruction: &Instruction) -> Result<(), EncodeError> {
        use Operand::{Condition as If, Target as To};
        match (instruction.mnemonic, instruction.operands()) {
            (Mnemonic::Jmp, &[To(Target::Label(label))]) => {
                self.leave_gap(5, Filling::Branch(None, label));
            }
            (Mnemonic::J, &[If(condition), To(Target::Label(label))]) => {
                self.leave_gap(6, Filling::Branch(Some(condition), label));
            }
            _ => {
                if let Some(reference) = instruction.encode(&mut self.fixed)? {
                    let at = Position { fixed: reference.offset, ..self.here() };
                    let (target, addend) = (reference.target, reference.addend);
                    self.fields.push(Field { at, target, addend, origin: None });
                }
            }
        }
        Ok(())
    }

    /// Appends data.
    pub fn data(&mut self, bytes: &[u8]) {
        self.fixed.extend(bytes);
    }

    /// Appends the 32-bit distance from one label to another, as in a jump table.
    pub fn distance(&mut self, from: Label, to: Label) {
        let target = Target::Label(to);
        self.fields.push(Field { at: self.here(), target, addend: 0, origin: Some(from) });
        self.fixed.extend([0; 4]);
    }

    /// Pads with no-ops to a multiple of `alignment` from the start.
    pub fn align(&mut self, alignment: usize) {
        let alignment = alignment.max(1);
        self.leave_gap(alignment - 1, Filling::Padding { alignment });
    }

    /// Sizes the branches and resolves the labels.
    pub fn finish(mut self) -> Result<Assembled, EncodeError> {
        for _ in 0..RELAXATION_ROUNDS {
            self.shorten_branches()?;
        }
        let mut inserted = 0;
        for gap in &mut self.gaps {
            if let Filling::Padding { alignment } = gap.filling {
                let start = gap.fixed + inserted;
                gap.bytes = start.next_multiple_of(alignment) - start;
            }
            inserted += gap.bytes;
        }
        let inserted = self.inserted_before_each_gap();
        let offset = |position: Position| position.fixed + inserted[position.gaps];
        let find = |label| self.position(label).map(|position| offset(position) as i64);

        let mut bytes = Vec::with_capacity(offset(self.here()));
        let mut copied = 0;
        for gap in &self.gaps {
            bytes.extend(&self.fixed[copied..gap.fixed]);
            copied = gap.fixed;
            match gap.filling {
                Filling::Padding { .. } => write_no_ops(gap.bytes, &mut bytes),
                Filling::Branch(condition, label) => {
                    let distance = narrow(find(label)? - (bytes.len() + gap.bytes) as i64)?;
                    write_branch(condition, distance, gap.bytes == 2, &mut bytes);
                }
            }
        }
        bytes.extend(&self.fixed[copied..]);

        let mut relocations = Vec::new();
        for &Field { at, target, addend, origin } in &self.fields {
            let at = offset(at);
            let (kind, symbol) = match target {
                Target::Symbol(symbol) => (RelocationKind::X86Pc32, symbol),
                Target::Plt(symbol) => (RelocationKind::X86Plt32, symbol),
                Target::Got(symbol) => (RelocationKind::X86GotPcRel, symbol),
                Target::TlsGd(symbol) => (RelocationKind::X86TlsGd, symbol),
                Target::Label(label) => {
                    let distance = find(label)? + addend - origin.map_or(Ok(at as i64), find)?;
                    bytes[at..at + 4].copy_from_slice(&narrow(distance)?.to_le_bytes());
                    continue;
                }
            };
            relocations.push(Relocation { offset: at as u64, kind, symbol, addend });
        }
        let offsets = self.labels.iter().map(|position| position.map(offset)).collect();
        Ok(Assembled { bytes, relocations, offsets })
    }

    fn here(&self) -> Position {
        Position { fixed: self.fixed.len(), gaps: self.gaps.len() }
    }

    fn leave_gap(&mut self, bytes: usize, filling: Filling) {
        self.gaps.push(Gap { fixed: self.fixed.len(), bytes, filling });
    }

    fn position(&self, label: Label) -> Result<Position, EncodeError> {
        self.labels.get(label.0 as usize).copied().flatten().ok_or(EncodeError::UnboundLabel(label))
    }

    /// The bytes in the first `n` gaps, for every `n`.
    fn inserted_before_each_gap(&self) -> Vec<usize> {
        let mut sums = vec![0; self.gaps.len() + 1];
        for (index, gap) in self.gaps.iter().enumerate() {
            sums[index + 1] = sums[index] + gap.bytes;
        }
        sums
    }

    fn shorten_branches(&mut self) -> Result<(), EncodeError> {
        let inserted = self.inserted_before_each_gap();
        for index in 0..self.gaps.len() {
            let Filling::Branch(_, label) = self.gaps[index].filling else { continue };
            let target = self.position(label)?;
            let gap = &mut self.gaps[index];
            // A forward target moves with the branch's end; a backward one stays.
            let own_bytes = if target.gaps > index { gap.bytes } else { 2 };
            let end = gap.fixed + inserted[index] + own_bytes;
            if i8::try_from((target.fixed + inserted[target.gaps]) as i64 - end as i64).is_ok() {
                gap.bytes = 2;
            }
        }
        Ok(())
    }
}

fn narrow(distance: i64) -> Result<i32, EncodeError> {
    i32::try_from(distance).map_err(|_| EncodeError::TooFar)
}

fn write_branch(condition: Option<Condition>, distance: i32, short: bool, code: &mut Vec<u8>) {
    match (condition, short) {
        (None, true) => code.push(0xeb),
        (None, false) => code.push(0xe9),
        (Some(condition), true) => code.push(0x70 + condition as u8),
        (Some(condition), false) => code.extend([0x0f, 0x80 + condition as u8]),
    }
    code.extend(&distance.to_le_bytes()[..if short { 1 } else { 4 }]);
}

/// Writes the multi-byte no-ops that Intel recommends.
fn write_no_ops(mut bytes: usize, code: &mut Vec<u8>) {
    const NO_OPS: [&[u8]; 9] = [
        &[0x90],
        &[0x66, 0x90],
        &[0x0f, 0x1f, 0],
        &[0x0f, 0x1f, 0x40, 0],
        &[0x0f, 0x1f, 0x44, 0, 0],
        &[0x66, 0x0f, 0x1f, 0x44, 0, 0],
        &[0x0f, 0x1f, 0x80, 0, 0, 0, 0],
        &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
        &[0x66, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
    ];
    while bytes > 0 {
        let no_op = NO_OPS[bytes.min(NO_OPS.len()) - 1];
        code.extend(no_op);
        bytes -= no_op.len();
    }
}
