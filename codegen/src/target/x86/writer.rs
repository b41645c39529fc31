//! Sends each instruction to the encoder and, if assembly is wanted, to the printer.

use std::fmt::Write;

use cranelift_entity::EntityRef;
use trilane_ir::{Landing, Symbol};
use trilane_isa::Field;
use trilane_isa::dwarf::FrameRule;
use trilane_isa::object::SymbolId;
use trilane_isa::x86::{self, Assembler, EncodeError, Instruction, Target, is_reserved_word};

use super::verbatim::Verbatim;
use super::{X86, handlers};
use crate::emit::{Emission, Fixup, FunctionCode, Listed, Mark, Referent, handlers_name};
use crate::machine::{Label, Step};

/// Stands for the function's pool where the assembler wants a symbol.
pub(super) const POOL: SymbolId = SymbolId(usize::MAX);

pub(super) fn symbol_id(symbol: Symbol) -> SymbolId {
    SymbolId(symbol.index())
}

fn referent(id: SymbolId) -> Referent {
    if id == POOL { Referent::Pool } else { Referent::Symbol(Symbol::new(id.0)) }
}

/// An instruction, unless it is verbatim, with labels at its start and end.
type Bounded = (Option<Instruction>, [x86::Label; 2]);

pub(super) struct Writer<'a> {
    emission: &'a Emission<'a, X86>,
    /// Its first labels are those of the blocks, with the same numbers.
    assembler: Assembler,
    text: Option<String>,
    /// The symbols that the text names by an alias.
    aliased: Vec<Symbol>,
    marks: Vec<(x86::Label, Mark)>,
    /// If a listing is wanted, each line's text and instruction.
    listing: Vec<(String, Option<Bounded>)>,
    error: Option<EncodeError>,
    frame: Vec<(x86::Label, FrameRule)>,
    /// The calls that may unwind: the labels before and after each, and that of its pad.
    pub sites: Vec<([x86::Label; 3], &'a Landing)>,
}

impl<'a> Writer<'a> {
    pub fn new(emission: &'a Emission<'a, X86>) -> Writer<'a> {
        let mut assembler = Assembler::default();
        for _ in emission.body.blocks.keys() {
            assembler.new_label();
        }
        let text = (emission.wants_assembly || emission.wants_listing).then(String::new);
        let (aliased, marks, listing, frame, sites) = Default::default();
        Writer { emission, assembler, text, aliased, marks, listing, error: None, frame, sites }
    }

    /// Where a branch to this block goes.
    pub fn block(&self, label: Label) -> x86::Label {
        x86::Label(self.emission.layout.destination(label).as_u32())
    }

    pub fn bind(&mut self, label: x86::Label) {
        self.assembler.bind(label);
        self.print(|writer| format!("{}:", writer.name(Target::Label(label))));
    }

    /// A new label for the current place.
    pub fn here(&mut self) -> x86::Label {
        let label = self.assembler.new_label();
        self.bind(label);
        label
    }

    pub fn align(&mut self, bytes: usize) {
        self.assembler.align(bytes);
        self.print(|_| format!("\t.p2align {}", bytes.ilog2()));
    }

    /// Says that the code from here on serves `step`.
    pub fn mark(&mut self, step: &Step) {
        let mark = Mark::of(step, 0);
        if self.marks.last().is_none_or(|(_, last)| *last != mark) {
            let label = self.unnamed_label();
            self.marks.push((label, mark));
        }
    }

    fn unnamed_label(&mut self) -> x86::Label {
        let label = self.assembler.new_label();
        self.assembler.bind(label);
        label
    }

    pub fn put(&mut self, instruction: Instruction) {
        let start = self.emission.wants_listing.then(|| self.unnamed_label());
        if let Err(error) = self.assembler.emit(&instruction) {
            self.error.get_or_insert(error);
        }
        if self.text.is_some() {
            let symbols = instruction.operands().iter().filter_map(named_symbol);
            let module = self.emission.module;
            self.aliased.extend(symbols.filter(|&it| needs_alias(&module.globals[it].name)));
        }
        self.print(|writer| match instruction.display(|target| writer.name(target)) {
            Ok(text) => format!("\t{text}"),
            Err(_) => String::new(),
        });
        if let Some(start) = start {
            let bounded = Some((Some(instruction), [start, self.unnamed_label()]));
            self.listing.last_mut().into_iter().for_each(|line| line.1 = bounded);
        }
    }

    pub fn put_verbatim(&mut self, (bytes, text): Verbatim) {
        let start = self.unnamed_label();
        self.assembler.data(bytes);
        self.print(|_| format!("\t{text}"));
        let bounded = Some((None, [start, self.unnamed_label()]));
        self.listing.last_mut().into_iter().for_each(|line| line.1 = bounded);
    }

    /// A label that marks no place yet.
    pub fn new_label(&mut self) -> x86::Label {
        self.assembler.new_label()
    }

    /// Says how to find the caller's frame from here on.
    pub fn frame_rule(&mut self, rule: FrameRule) {
        let label = self.unnamed_label();
        self.frame.push((label, rule));
        self.text.iter_mut().for_each(|text| _ = writeln!(text, "\t{rule}"));
    }

    pub fn finish(mut self) -> Result<FunctionCode, EncodeError> {
        self.error.take().map_or(Ok(()), Err)?;
        let (mut code, emission) = (self.emission.start_code(), self.emission);
        let name = |symbol| emission.name(Referent::Symbol(symbol));
        let end = (!self.sites.is_empty()).then(|| self.here());
        if let Some(text) = self.text.take() {
            self.aliased.sort_unstable();
            self.aliased.dedup();
            for &symbol in &self.aliased {
                let name = self.emission.name(Referent::Symbol(symbol));
                code.assembly += &format!("\t.set {}, {name}\n", self.alias(symbol));
            }
            // Directives stay outside, where no symbol can be taken for a register.
            code.assembly += "\t.cfi_startproc\n";
            if let Some((_, landing)) = self.sites.first() {
                // The encodings are a 32-bit distance: to a word with the address, and to the table.
                let (personality, table) =
                    (name(landing.personality), handlers_name(emission.symbol));
                code.assembly +=
                    &format!("\t.cfi_personality 0x9b, {personality}\n\t.cfi_lsda 0x1b, {table}\n");
            }
            code.assembly +=
                &format!("\t.intel_syntax noprefix\n{text}\t.att_syntax\n\t.cfi_endproc\n");
        }
        let assembled = self.assembler.finish()?;
        let offset = |label| assembled.offset(label).unwrap_or(0) as u32;
        for &label in self.emission.layout.blocks() {
            code.labels[label] = offset(x86::Label(label.as_u32()));
        }
        code.frame = self.frame.into_iter().map(|(label, rule)| (offset(label), rule)).collect();
        let point = |label: x86::Label| (offset(label), inner_label(emission, label));
        let sites = self.sites.iter().map(|&([from, to, pad], landing)| handlers::Site {
            call: [from, to].map(point),
            pad: point(pad),
            landing,
        });
        let start = (0, emission.label_name(emission.layout.blocks()[0]).to_string());
        code.handlers =
            end.and_then(|end| handlers::table(&Vec::from_iter(sites), [start, point(end)], name));
        for (label, mark) in self.marks {
            let offset = offset(label);
            code.marks.pop_if(|last| last.offset == offset);
            code.marks.push(Mark { offset, ..mark });
        }
        code.fixups.extend(assembled.relocations.iter().map(|relocation| Fixup {
            offset: relocation.offset as u32,
            kind: relocation.kind,
            referent: referent(relocation.symbol),
            addend: relocation.addend,
        }));
        for (text, bounded) in self.listing {
            let fields = bounded.map(|(instruction, ends)| {
                let [start, end] = ends.map(|label| offset(label) as usize);
                let bytes = &assembled.bytes[start..end];
                let plain =
                    || bytes.iter().map(|&byte| Field::new("byte", byte.into(), 8, "")).collect();
                instruction.map_or_else(plain, |it| it.fields(bytes))
            });
            let offset = bounded.map(|(_, [start, _])| offset(start));
            code.listing.push(Listed { text, offset, fields: fields.unwrap_or_default() });
        }
        if self.emission.wants_listing {
            code.list_fixups(["displacement", "distance"]);
        }
        code.text = assembled.bytes;
        Ok(code)
    }

    fn print(&mut self, line: impl FnOnce(&Self) -> String) {
        if let Some(mut text) = self.text.take() {
            let line = line(self);
            writeln!(text, "{line}").expect("a string takes any text");
            self.listing
                .extend(self.emission.wants_listing.then(|| (line.trim().to_owned(), None)));
            self.text = Some(text);
        }
    }

    fn name(&self, target: Target) -> String {
        let emission = self.emission;
        match target {
            Target::Label(label) if (label.0 as usize) < emission.body.blocks.len() => {
                emission.label_name(Label::from_u32(label.0)).to_string()
            }
            Target::Label(label) => inner_label(emission, label),
            Target::Symbol(id) | Target::Plt(id) | Target::Got(id) | Target::TlsGd(id) => {
                match referent(id) {
                    Referent::Symbol(symbol)
                        if needs_alias(&emission.module.globals[symbol].name) =>
                    {
                        self.alias(symbol)
                    }
                    other => emission.name(other),
                }
            }
        }
    }

    fn alias(&self, symbol: Symbol) -> String {
        format!(".Lname{}_{}", self.emission.symbol.as_u32(), symbol.as_u32())
    }
}

fn inner_label(emission: &Emission<'_, X86>, label: x86::Label) -> String {
    format!(".Lagain{}_{}", emission.symbol.as_u32(), label.0)
}

/// Whether an operand in Intel syntax could misread this name, quoted or not.
fn needs_alias(name: &str) -> bool {
    is_reserved_word(name)
        || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(&byte))
}

fn named_symbol(operand: &x86::Operand) -> Option<Symbol> {
    let (x86::Operand::Target(target)
    | x86::Operand::Memory(x86::Memory { base: x86::Base::Rip(target), .. })) = *operand
    else {
        return None;
    };
    match target {
        Target::Symbol(id) | Target::Plt(id) | Target::Got(id) | Target::TlsGd(id)
            if id != POOL =>
        {
            Some(Symbol::new(id.0))
        }
        _ => None,
    }
}
