//! Assembly inside IR.
//!
//! A statement is a call of a declared function whose name is LLVM's own spelling of the callee,
//! `asm sideeffect "template", "constraints"`. So passes treat it as any call that they cannot see
//! into, and only a target that can assemble it has to know more.

use crate::text::{quoted, unquote};
use crate::{Global, Module, Symbol};

const PREFIX: &str = "asm sideeffect ";
const INTEL: &str = "inteldialect ";

/// One statement of inline assembly.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct InlineAssembly {
    /// Its text, in which `$0` or `${0}` stands for an operand.
    pub template: String,
    /// LLVM's list of its outputs, inputs and clobbers, such as `=r,r,~{memory}`.
    pub constraints: String,
}

impl InlineAssembly {
    pub(crate) fn name(template: &str, constraints: &str, is_intel: bool) -> String {
        let dialect = if is_intel { INTEL } else { "" };
        format!(
            "{PREFIX}{dialect}{}, {}",
            quoted(template.as_bytes()),
            quoted(constraints.as_bytes())
        )
    }
}

impl Global {
    /// The statement that a call of this symbol stands for, if it is no real function.
    pub fn inline_assembly(&self) -> Option<InlineAssembly> {
        let strings = self.name.strip_prefix(PREFIX).filter(|_| !self.is_defined())?;
        let strings = strings.trim_start_matches(INTEL);
        // A quote inside a string is escaped, so the second one ends the template.
        let (template, rest) = strings.split_at(strings.match_indices('"').nth(1)?.0 + 1);
        let constraints = unquote(rest.strip_prefix(", ")?).into_owned();
        Some(InlineAssembly { template: unquote(template).into_owned(), constraints })
    }
}

impl Module {
    /// The definitions that some assembly may name.
    pub fn named_in(&self, assembly: &str) -> Vec<Symbol> {
        let words = assembly.split(|it: char| !it.is_alphanumeric() && !"_.$".contains(it));
        let symbols = words.filter_map(|word| self.find(word));
        symbols.filter(|&symbol| self.globals[symbol].is_defined()).collect()
    }
}
