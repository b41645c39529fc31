//! The attributes of parameters, functions and calls.
//!
//! Every release of LLVM adds attributes, nearly all of them promises that may be ignored. So those
//! that the IR keeps are known by name, and any other word in their position is skipped.

use super::constant::starts_value;
use super::lexer::Kind;
use super::{Parser, Result};
use crate::keywords::{CONVENTIONS, PARAMETER_FLAGS, find, function_flag};
use crate::{Attributes, Extension, MemoryEffects, Parameter, ParameterFlags, Type};

/// Reading and writing, for each kind of memory.
const ARGUMENTS: MemoryEffects =
    MemoryEffects::READS_ARGUMENTS.union(MemoryEffects::WRITES_ARGUMENTS);
const INACCESSIBLE: MemoryEffects =
    MemoryEffects::READS_INACCESSIBLE.union(MemoryEffects::WRITES_INACCESSIBLE);

impl Parser<'_> {
    /// Reads one attribute of a parameter or result whose type starts at token `type_start`.
    fn attribute(&mut self, parameter: &mut Parameter, type_start: usize) -> Result<()> {
        let at = self.next;
        match self.bump() {
            word if let Some(flag) = find(PARAMETER_FLAGS, word) => parameter.flags |= flag,
            "zeroext" => parameter.extension = Extension::Zero,
            "signext" => parameter.extension = Extension::Sign,
            "sret" => parameter.struct_return = true,
            "byval" => {
                // Before LLVM 12 the type could be left to the pointer.
                let shape = match self.kind() {
                    Kind::Paren => self.visit(self.next + 1, Self::sized_shape)?,
                    _ => self.visit(type_start, Self::pointee)?,
                };
                let size = u32::try_from(shape.size);
                let size =
                    size.map_err(|_| self.error(at, "this is too large to pass by value"))?;
                parameter.by_value = Some((size, shape.align));
            }
            "inalloca" | "preallocated" | "swifterror" => {
                return Err(self.unsupported(at, &self.quote(at)));
            }
            "align" if self.kind() == Kind::Paren => {
                parameter.align = self.visit(at + 2, Self::promised_alignment)?
            }
            "align" => return self.promised_alignment().map(|align| parameter.align = align),
            "dereferenceable" => {
                parameter.dereferenceable = self.text_at(at + 2).parse().unwrap_or(0)
            }
            "captures" if self.text_at(at + 2) == "none" && self.text_at(at + 3) == ")" => {
                parameter.flags |= ParameterFlags::NOCAPTURE
            }
            "elementtype" => parameter.flags |= ParameterFlags::ELEMENTTYPE,
            _ if self.eat("=") => self.skip(),
            _ => {}
        }
        self.skip_if(Kind::Paren);
        Ok(())
    }

    /// The calling convention and attributes before a result type; the result is still `Void`.
    pub(super) fn result_attributes(&mut self) -> Result<(u16, Parameter)> {
        let (mut convention, mut result) = (0, Parameter::new(Type::Void));
        while matches!(self.kind(), Kind::Word | Kind::String) && !self.at_type() {
            match self.text() {
                _ if self.token(self.next + 1).kind == Kind::Global => break,
                _ if self.eat("cc") => convention = self.number()?,
                word if let Some(number) = find(CONVENTIONS, word) => {
                    (convention, self.next) = (number, self.next + 1)
                }
                word if word.ends_with("cc") => {
                    let what = format!("the calling convention {}", self.quote(self.next));
                    return Err(self.unsupported(self.next, &what));
                }
                _ => self.attribute(&mut result, self.next)?,
            }
        }
        Ok((convention, result))
    }

    /// The attributes after the type `ty`, which starts at token `type_start`.
    pub(super) fn parameter(&mut self, ty: Type, type_start: usize) -> Result<Parameter> {
        let mut parameter = Parameter::new(ty);
        while matches!(self.kind(), Kind::Word | Kind::String) {
            // Nearly every argument has this one.
            if self.eat("noundef") {
                parameter.flags |= ParameterFlags::NOUNDEF;
            } else if starts_value(self.text()) {
                break;
            } else {
                self.attribute(&mut parameter, type_start)?;
            }
        }
        if let (Some(by_value), 1..) = (&mut parameter.by_value, parameter.align) {
            by_value.1 = std::mem::take(&mut parameter.align);
        }
        Ok(parameter)
    }

    /// Adds one attribute of a function or call, or a whole group, to `attributes`.
    pub(super) fn function_attribute(&mut self, attributes: &mut Attributes) {
        let (at, kind, word) = (self.next, self.kind(), self.bump());
        let mut more = Attributes::default();
        match word {
            _ if kind == Kind::Group => more = self.group(word),
            _ if kind == Kind::String => {
                let value = if self.eat("=") { format!("={}", self.bump()) } else { String::new() };
                more.strings = Some(format!(" {word}{value}").into());
            }
            "memory" => more.memory = self.memory_effects(at + 1),
            "readnone" => more.memory = MemoryEffects::empty(),
            "readonly" => more.memory = MemoryEffects::READS,
            "writeonly" => more.memory = MemoryEffects::WRITES,
            "argmemonly" => more.memory = ARGUMENTS,
            "inaccessiblememonly" => more.memory = INACCESSIBLE,
            "inaccessiblemem_or_argmemonly" => more.memory = ARGUMENTS | INACCESSIBLE,
            _ if self.eat("=") => self.skip(),
            "align" => self.skip_if(Kind::Integer),
            _ => more.flags.extend(function_flag(word)),
        }
        self.skip_if(Kind::Paren);
        attributes.flags |= more.flags;
        attributes.memory &= more.memory;
        attributes.strings = match (attributes.strings.take(), more.strings) {
            (Some(old), Some(new)) => Some(format!("{old}{new}").into()),
            (old, new) => old.or(new),
        };
    }

    fn group(&mut self, name: &str) -> Attributes {
        // It is taken out meanwhile, so a group that names itself does no harm.
        let Some((name, (open, known))) = self.groups.remove_entry(name) else {
            return Attributes::default();
        };
        let attributes = known.unwrap_or_else(|| {
            self.visit(open + 1, |parser| {
                let mut attributes = Attributes::default();
                while parser.next + 1 < parser.after(open) {
                    match parser.kind() {
                        Kind::Word | Kind::String => parser.function_attribute(&mut attributes),
                        _ => parser.skip(),
                    }
                }
                attributes
            })
        });
        self.groups.insert(name, (open, Some(attributes.clone())));
        attributes
    }

    /// Reads `(read, argmem: readwrite)`, which opens at token `open`.
    fn memory_effects(&self, open: usize) -> MemoryEffects {
        if self.token(open).kind != Kind::Paren {
            return MemoryEffects::all();
        }
        let mut effects = MemoryEffects::empty();
        for at in (open + 1..self.after(open)).filter(|&at| self.token(at).kind == Kind::Word) {
            let access = match self.text_at(at) {
                "none" => MemoryEffects::empty(),
                "read" => MemoryEffects::READS,
                "write" => MemoryEffects::WRITES,
                _ => MemoryEffects::all(),
            };
            effects = match self.text_at(at - 1) {
                "(" => access,
                "argmem:" => (effects - ARGUMENTS) | access & ARGUMENTS,
                "inaccessiblemem:" => (effects - INACCESSIBLE) | access & INACCESSIBLE,
                // A kind of memory that later releases tell apart, such as `errno`.
                _ => effects | (access - ARGUMENTS),
            };
        }
        effects
    }
}
