//! Sends each instruction to the encoder and, if assembly is wanted, to the printer.

use std::fmt::Write;

use cranelift_entity::EntityRef;
use trilane_ir::Symbol;
use trilane_isa::object::SymbolId;
use trilane_isa::x86::{self, Assembler, EncodeError, Instruction, Target, is_reserved_word};

use super::X86;
use crate::emit::{Emission, Fixup, FunctionCode, Listed, Mark, Referent};
use crate::machine::{Label, Step};

/// Stands for the function's pool where the assembler wants a symbol.
pub(super) const POOL: SymbolId = SymbolId(usize::MAX);

pub(super) fn symbol_id(symbol: Symbol) -> SymbolId {
    SymbolId(symbol.index())
}

fn referent(id: SymbolId) -> Referent {
    if id == POOL { Referent::Pool } else { Referent::Symbol(Symbol::new(id.0)) }
}

/// An instruction, with labels at its start and end.
type Bounded = (Instruction, [x86::Label; 2]);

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
}

impl<'a> Writer<'a> {
    pub fn new(emission: &'a Emission<'a, X86>) -> Writer<'a> {
        let mut assembler = Assembler::default();
        for _ in emission.body.blocks.keys() {
            assembler.new_label();
        }
        let text = (emission.wants_assembly || emission.wants_listing).then(String::new);
        let (aliased, marks, listing) = Default::default();
        Writer { emission, assembler, text, aliased, marks, listing, error: None }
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
            let bounded = Some((instruction, [start, self.unnamed_label()]));
            self.listing.last_mut().into_iter().for_each(|line| line.1 = bounded);
        }
    }

    pub fn finish(mut self) -> Result<FunctionCode, EncodeError> {
        self.error.take().map_or(Ok(()), Err)?;
        let mut code = self.emission.start_code();
        if let Some(text) = self.text.take() {
            self.aliased.sort_unstable();
            self.aliased.dedup();
            for &symbol in &self.aliased {
                let name = self.emission.name(Referent::Symbol(symbol));
                code.assembly += &format!("\t.set {}, {name}\n", self.alias(symbol));
            }
            // Directives stay outside, where no symbol can be taken for a register.
            code.assembly += &format!("\t.intel_syntax noprefix\n{text}\t.att_syntax\n");
        }
        let assembled = self.assembler.finish()?;
        let offset = |label| assembled.offset(label).unwrap_or(0) as u32;
        for &label in self.emission.layout.blocks() {
            code.labels[label] = offset(x86::Label(label.as_u32()));
        }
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
                instruction.fields(&assembled.bytes[start..end])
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
            Target::Label(label) => format!(".Lagain{}_{}", emission.symbol.as_u32(), label.0),
            Target::Symbol(id) | Target::Plt(id) | Target::Got(id) => match referent(id) {
                Referent::Symbol(symbol) if needs_alias(&emission.module.globals[symbol].name) => {
                    self.alias(symbol)
                }
                other => emission.name(other),
            },
        }
    }

    fn alias(&self, symbol: Symbol) -> String {
        format!(".Lname{}_{}", self.emission.symbol.as_u32(), symbol.as_u32())
    }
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
        Target::Symbol(id) | Target::Plt(id) | Target::Got(id) if id != POOL => {
            Some(Symbol::new(id.0))
        }
        _ => None,
    }
}
