//! Parameters and results, with their attributes and those of their function.

use super::{Printer, join};
use crate::keywords::{CONVENTIONS, PARAMETER_FLAGS, name};
use crate::{Attributes, Extension, MemoryEffects, Parameter, ParameterFlags, Signature};

impl Printer<'_> {
    pub(super) fn parameter(&mut self, parameter: &Parameter) -> String {
        self.ty(parameter.ty) + &self.attributes(parameter)
    }

    /// The calling convention and the result type, with a space before each.
    pub(super) fn results(&mut self, signature: &Signature) -> String {
        let convention = match signature.convention {
            0 => String::new(),
            number => {
                name(CONVENTIONS, number).map_or(format!(" cc {number}"), |it| format!(" {it}"))
            }
        };
        match &signature.results[..] {
            [] => format!("{convention} void"),
            [result] => format!("{convention}{} {}", self.attributes(result), self.ty(result.ty)),
            several => {
                format!("{convention} ({})", join(several.iter().map(|result| self.ty(result.ty))))
            }
        }
    }

    fn attributes(&self, parameter: &Parameter) -> String {
        let parameter = if self.is_complete { *parameter } else { parameter.passing() };
        let present = PARAMETER_FLAGS.iter().filter(|flag| parameter.flags.contains(flag.1));
        let mut text: String = present.flat_map(|flag| [" ", flag.0]).collect();
        text += match parameter.extension {
            Extension::Any => "",
            Extension::Zero => " zeroext",
            Extension::Sign => " signext",
        };
        match (parameter.by_value, parameter.align) {
            (Some((size, align)), _) => text += &format!(" byval([{size} x i8]) align {align}"),
            (None, align @ 1..) => text += &format!(" align {align}"),
            (None, 0) => {}
        }
        if parameter.dereferenceable != 0 {
            text += &format!(" dereferenceable({})", parameter.dereferenceable);
        }
        if parameter.struct_return {
            text += " sret(i8)";
        }
        if parameter.flags.contains(ParameterFlags::ELEMENTTYPE) {
            text += " elementtype(i8)";
        }
        text
    }
}

/// The attributes of a function or call, each after a space.
pub(super) fn function_attributes(attributes: &Attributes) -> String {
    let mut text: String = attributes.flags.iter_names().flat_map(|flag| [" ", flag.0]).collect();
    text.make_ascii_lowercase();
    if attributes.memory != MemoryEffects::all() {
        let [arguments, inaccessible, other] = [0, 2, 4].map(|shift| {
            ["none", "read", "write", "readwrite"]
                [usize::from(attributes.memory.bits() >> shift & 3)]
        });
        let kinds = [("argmem", arguments), ("inaccessiblemem", inaccessible)];
        let mut parts: Vec<_> = kinds
            .iter()
            .filter(|it| it.1 != other)
            .map(|(kind, access)| format!("{kind}: {access}"))
            .collect();
        if other != "none" || parts.is_empty() {
            parts.insert(0, other.to_owned());
        }
        text += &format!(" memory({})", parts.join(", "));
    }
    text + attributes.strings.as_deref().unwrap_or_default()
}
