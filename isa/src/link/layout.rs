//! Gives each live piece an address, by running the script.
//!
//! A piece goes to the first rule that matches it. One that matches none follows the output
//! section whose contents are most like it.

use rustc_hash::FxHashMap;

use super::resolve::{BOUNDARIES, Program, Target};
use super::script::{Assignment, Expression, Item, Order, Output, Rule, Statement};
use super::{Error, Options, Script};
use crate::nyuzi::{Instruction, Opcode};
use crate::object::{RelocationKind, Section, SectionKind};

pub(super) struct Layout<'a> {
    /// The address of each piece that is part of the program.
    pub addresses: Vec<Option<u64>>,
    /// The values of the names that the script and the linker define.
    pub assigned: FxHashMap<&'a str, u64>,
    /// The piece that is the global offset table, and the offset of each target's slot in it.
    pub table: (usize, FxHashMap<Target<'a>, u64>),
    /// The piece that is to hold a branch to the entry point.
    pub boot: Option<usize>,
    /// The location counter, `.` in a script.
    next: u64,
}

/// The pieces of one output section: a list for each of its items, and last the strays.
type Contents = Vec<Vec<usize>>;

impl<'a> Layout<'a> {
    pub fn new(
        program: &mut Program<'a>,
        script: &'a Script,
        options: &Options,
    ) -> Result<Self, Error> {
        let mut live = live_pieces(program, script, options);
        program.check_defined(&live)?;

        let mut slots = FxHashMap::default();
        for (relocation, _, target) in live.iter().flat_map(|&piece| program.references(piece)) {
            if relocation.kind == RelocationKind::NyuziGot {
                let next = 4 * slots.len() as u64;
                slots.entry(target).or_insert(next);
            }
        }
        let table = Section::new(".got", SectionKind::Data, 4, vec![0; 4 * slots.len()]);
        let table = program.add_piece(table);
        live.push(table);

        let boot =
            if options.script.is_none() { lead_with_entry(program, &mut live) } else { None };
        let mut layout = Self {
            addresses: vec![None; program.pieces.len()],
            assigned: FxHashMap::default(),
            table: (table, slots),
            boot,
            next: options.image_base.into(),
        };
        layout.run(program, script, &distribute(program, script, &live))?;
        layout.define_boundaries(program);
        Ok(layout)
    }

    /// The address of `target`, if it has one yet. That of a missing weak symbol is 0.
    pub fn address(&self, target: Target) -> Option<u64> {
        match target {
            Target::Piece(piece, offset) => Some(self.addresses[piece]?.wrapping_add(offset)),
            Target::Absolute(value) => Some(value),
            Target::Assigned(name) => self.assigned.get(name).copied(),
            Target::Missing => Some(0),
        }
    }

    fn run(
        &mut self,
        program: &Program<'a>,
        script: &'a Script,
        all: &[Contents],
    ) -> Result<(), Error> {
        let mut all = all.iter();
        for statement in &script.statements {
            match statement {
                Statement::Assignment(assignment) => self.assign(program, assignment, None)?,
                Statement::Output(output) => {
                    let contents = all.next().expect("each output section has its contents");
                    self.place_output(program, output, contents)?;
                }
            }
        }
        all.flatten().try_for_each(|strays| self.place(program, strays))
    }

    fn place_output(
        &mut self,
        program: &Program<'a>,
        output: &'a Output,
        contents: &Contents,
    ) -> Result<(), Error> {
        if output.discards {
            return Ok(());
        }
        let (strays, listed) = contents.split_last().expect("the strays come last");
        let alignments = listed.iter().flatten().map(|&it| alignment(&program.pieces[it].section));
        self.next = match &output.address {
            Some(address) => self.evaluate(program, address)?,
            None => self.next.next_multiple_of(alignments.max().unwrap_or(1)),
        };
        if let Some(aligned) = &output.aligned {
            self.next = self.evaluate(program, aligned)?;
        }
        let start = self.next;
        for (item, pieces) in output.items.iter().zip(listed) {
            match item {
                Item::Assignment(assignment) => self.assign(program, assignment, Some(start))?,
                Item::Rule(_) => self.place(program, pieces)?,
            }
        }
        self.place(program, strays)
    }

    fn place(&mut self, program: &Program, pieces: &[usize]) -> Result<(), Error> {
        for &piece in pieces {
            let section = &program.pieces[piece].section;
            let address = self.next.next_multiple_of(alignment(section));
            self.addresses[piece] = Some(address);
            self.next = address.saturating_add(section.size());
            if self.next > 1 << 32 {
                let (name, input) = (&section.name, program.input_name(piece));
                return Err(Error::Layout(format!("`{name}` of {input} ends beyond 4 GiB")));
            }
        }
        Ok(())
    }

    fn evaluate(&self, program: &Program, expression: &Expression) -> Result<u64, Error> {
        let value_of = |name: &str| match program.global(name) {
            Target::Missing => None,
            target => self.address(target),
        };
        let value = expression.evaluate(self.next, &value_of).map_err(Error::Layout)?;
        if value > 1 << 32 {
            return Err(Error::Layout(format!("the address {value:#x} is beyond 4 GiB")));
        }
        Ok(value)
    }

    /// Inside an output section, which began at `start`, a plain number for `.` counts from there.
    fn assign(
        &mut self,
        program: &Program,
        assignment: &'a Assignment,
        start: Option<u64>,
    ) -> Result<(), Error> {
        let Assignment { name, value: expression, .. } = assignment;
        let mut value = self.evaluate(program, expression)?;
        if name != "." {
            self.assigned.insert(name, value);
            return Ok(());
        }
        if let Some(start) = start {
            value += if expression.is_constant() { start } else { 0 };
            if value < self.next {
                return Err(Error::Layout(format!(
                    "`.` moves back from {:#x} to {value:#x}",
                    self.next
                )));
            }
        }
        self.next = value;
        Ok(())
    }

    fn define_boundaries(&mut self, program: &Program<'a>) {
        let spans = |kinds: &'static [SectionKind]| {
            let placed = program.pieces.iter().zip(&self.addresses);
            let chosen = placed.filter(move |(piece, _)| kinds.contains(&piece.section.kind));
            chosen.filter_map(|(piece, &address)| Some((address?, address? + piece.section.size())))
        };
        let start = |kinds| spans(kinds).map(|span| span.0).min();
        let end = |kinds| spans(kinds).map(|span| span.1).max();
        use SectionKind::*;
        let last = end(&[Text, ReadOnly, InitArray, Data, Zeroed]).unwrap_or(self.next);
        let table = self.addresses[self.table.0];
        let values = [
            start(&[InitArray]),
            end(&[InitArray]),
            table,
            start(&[Zeroed]),
            end(&[Text]),
            end(&[Data]),
            None,
        ];
        for (name, value) in BOUNDARIES.into_iter().zip(values) {
            self.assigned.entry(name).or_insert(value.unwrap_or(last));
        }
        for &name in &program.assigned {
            let Some((section, is_end)) = Section::bounded_by(name) else { continue };
            let placed = program
                .pieces
                .iter()
                .zip(&self.addresses)
                .filter(|it| it.0.section.name == section);
            let ends =
                placed.filter_map(|(piece, &at)| Some([at?, at? + piece.section.size()])).flatten();
            self.assigned
                .entry(name)
                .or_insert(if is_end { ends.max() } else { ends.min() }.unwrap_or(last));
        }
    }
}

fn alignment(section: &Section) -> u64 {
    let holds_words = matches!(section.kind, SectionKind::Text | SectionKind::InitArray);
    section.alignment.clamp(if holds_words { 4 } else { 1 }, 1 << 33)
}

/// The first rule that takes `piece`, with the index of its output section and its place there.
fn find_rule<'a>(
    program: &Program,
    script: &'a Script,
    piece: usize,
) -> Option<(usize, usize, &'a Rule)> {
    let (input, section) = (program.input_name(piece), &program.pieces[piece].section);
    script.rules().find(|(_, _, rule)| rule.matches(input, section))
}

fn live_pieces(program: &Program, script: &Script, options: &Options) -> Vec<usize> {
    let discarding: Vec<_> = script.outputs().map(|output| output.discards).collect();
    let is_root = |&piece: &usize| match find_rule(program, script, piece) {
        Some((output, _, _)) if discarding[output] => false,
        Some((_, _, rule)) if rule.keeps => true,
        _ if program.bounded.contains(&*program.pieces[piece].section.name) => true,
        _ => {
            let section = &program.pieces[piece].section;
            options.keep_unused
                || section.kind == SectionKind::InitArray
                || section.name == crate::nyuzi::Needs::SECTION
        }
    };
    let named = script
        .used_symbols()
        .into_iter()
        .chain(crate::Image::ARITHMETIC)
        .filter_map(|name| program.global(name).piece());
    program.reach((0..program.pieces.len()).filter(is_root).chain(named).collect())
}

/// The piece of code whose first word is the entry point, or leads to it.
pub(super) fn leading_piece(program: &Program) -> Option<usize> {
    let Target::Piece(piece, offset) = program.global(program.entry) else { return None };
    let section = &program.pieces[piece].section;
    let branch = Instruction::with_immediate(Opcode::B, offset as i32).encode();
    let leads = offset == 0
        || section.bytes.starts_with(goblin::elf::header::ELFMAG)
        || branch.is_ok_and(|word| section.bytes.starts_with(&word.to_le_bytes()));
    (leads && section.kind == SectionKind::Text).then_some(piece)
}

/// Makes the program's first word lead to the entry point, where hardware without a loader starts.
/// Returns the piece for a branch, if one is needed.
fn lead_with_entry(program: &mut Program, live: &mut Vec<usize>) -> Option<usize> {
    if let Some(piece) = leading_piece(program) {
        live.sort_by_key(|&other| other != piece);
        return None;
    }
    let boot = program.add_piece(Section::new(".rodata", SectionKind::ReadOnly, 4, vec![0; 4]));
    live.insert(0, boot);
    Some(boot)
}

/// Constructors run in rising order of the number that ends their section's name, if any.
fn priority(section: &Section) -> u64 {
    let number = section.name.rsplit_once('.').and_then(|(_, digits)| digits.parse().ok());
    number.filter(|_| section.kind == SectionKind::InitArray).unwrap_or(u64::MAX)
}

/// The contents of each output section, and last the strays that are like none of them.
fn distribute(program: &Program, script: &Script, live: &[usize]) -> Vec<Contents> {
    let section = |piece: usize| &*program.pieces[piece].section;
    let mut all: Vec<Contents> =
        script.outputs().map(|it| vec![Vec::new(); it.items.len() + 1]).collect();
    let mut strays = Vec::new();
    for &piece in live {
        match find_rule(program, script, piece) {
            Some((output, item, _)) => all[output][item].push(piece),
            None => strays.push(piece),
        }
    }
    for (output, item, rule) in script.rules() {
        match rule.order {
            Order::Input => {}
            Order::Name => all[output][item].sort_by_key(|&piece| &section(piece).name),
            Order::Priority => all[output][item].sort_by_key(|&piece| priority(section(piece))),
        }
    }
    let mut homes = Vec::new();
    for (index, (output, contents)) in script.outputs().zip(&all).enumerate() {
        let first = contents.iter().flatten().next().filter(|_| !output.discards);
        homes.extend(first.map(|&piece| (section(piece).kind, index)));
    }
    let last = all.len();
    all.push(vec![Vec::new()]);
    // Sections that lie between two symbols stay together, as if all of them held variables.
    let bounded = |piece| program.bounded.get(&*section(piece).name);
    let kind = |piece| bounded(piece).map_or(section(piece).kind, |_| SectionKind::Data);
    strays.sort_by_key(|&piece| (kind(piece), bounded(piece), priority(section(piece))));
    for piece in strays {
        let home = homes.iter().filter(|home| home.0 <= kind(piece)).max();
        all[home.map_or(last, |home| home.1)].last_mut().expect("the strays come last").push(piece);
    }
    all
}
