//! What names mean, in nested scopes. Looking up a name does not depend on the depth.

use rustc_hash::FxHashMap;
use trilane_isa::ptx::{Space, Type};

use super::program::Field;

#[derive(Clone, Copy, Debug)]
pub(super) enum Binding<'a> {
    /// Register `number` of a declaration, which is known by its place in the function.
    Register {
        ty: Type,
        declaration: usize,
        number: u64,
    },
    /// The prefix of `count` numbered registers.
    Registers {
        ty: Type,
        declaration: usize,
        count: u64,
    },
    /// A variable at a fixed address in its space.
    Static(Space, u64),
    /// A local variable or a parameter.
    Frame(Field),
    Function(u64),
    /// A label, known by its place in the function.
    Label(usize),
    BranchTargets(&'a [String]),
}

/// A name, and whether it is a prefix of registers.
type Key<'a> = (&'a str, bool);

#[derive(Default)]
pub(super) struct Scopes<'a> {
    /// Each name's meanings, with the depth of each, innermost last.
    bindings: FxHashMap<Key<'a>, Vec<(usize, Binding<'a>)>>,
    /// The names that each open scope declared; module scope is not among them.
    open: Vec<Vec<Key<'a>>>,
}

impl<'a> Scopes<'a> {
    pub fn open(&mut self) {
        self.open.push(Vec::new());
    }

    pub fn close(&mut self) {
        for key in self.open.pop().unwrap_or_default() {
            self.bindings.get_mut(&key).and_then(Vec::pop);
        }
    }

    pub fn declare(&mut self, name: &'a str, binding: Binding<'a>) -> Result<(), String> {
        let key = (name, matches!(binding, Binding::Registers { .. }));
        let meanings = self.bindings.entry(key).or_default();
        if meanings.last().is_some_and(|(depth, _)| *depth == self.open.len()) {
            return Err(format!("`{name}` is defined twice"));
        }
        meanings.push((self.open.len(), binding));
        if let Some(scope) = self.open.last_mut() {
            scope.push(key);
        }
        Ok(())
    }

    pub fn find(&self, name: &'a str) -> Option<Binding<'a>> {
        let plain = self.bindings.get(&(name, false)).and_then(|meanings| meanings.last().copied());
        let numbered = || {
            let prefix = name.trim_end_matches(|c: char| c.is_ascii_digit());
            let number = name[prefix.len()..].parse().ok()?;
            let meanings = self.bindings.get(&(prefix, true))?;
            meanings.iter().rev().find_map(|&(depth, binding)| match binding {
                Binding::Registers { ty, declaration, count } if number < count => {
                    Some((depth, Binding::Register { ty, declaration, number }))
                }
                _ => None,
            })
        };
        plain.into_iter().chain(numbered()).max_by_key(|(depth, _)| *depth).map(|found| found.1)
    }
}
