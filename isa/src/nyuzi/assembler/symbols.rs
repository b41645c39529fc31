//! The symbol table.
//!
//! A symbol's meaning never changes once it has one. Setting a name again makes a new symbol, and
//! so does each numeric label, so an expression always means what it meant where it was written.

use rustc_hash::FxHashMap;

use super::expression::{Expression, Failure, Value};
use super::source::{Fault, Outcome, Place};
use crate::object::{Binding, Definition, Object, SectionId, Symbol, SymbolId, SymbolKind};

pub(super) type SymbolIndex = usize;

/// A section and an offset in it.
pub(super) type Position = (SectionId, u64);

#[derive(Default)]
enum Meaning {
    #[default]
    Unknown,
    /// Defined by another object; only at the end of the file is that certain.
    External,
    Label(Position),
    /// Set to an expression that has no value yet.
    Formula(Expression, Place),
    Value(Value),
}

#[derive(Default)]
pub(super) struct Entry {
    name: String,
    meaning: Meaning,
    /// Whether the name is a number, or now stands for another symbol.
    is_hidden: bool,
    pub binding: Option<Binding>,
    pub kind: Option<SymbolKind>,
    pub size: Option<(Expression, Place)>,
}

#[derive(Default)]
pub(super) struct Symbols {
    entries: Vec<Entry>,
    by_name: FxHashMap<String, SymbolIndex>,
    preceding: FxHashMap<u64, SymbolIndex>,
    following: FxHashMap<u64, SymbolIndex>,
}

impl Symbols {
    fn add(&mut self, entry: Entry) -> SymbolIndex {
        self.entries.push(entry);
        self.entries.len() - 1
    }

    pub fn named(&mut self, name: &str) -> SymbolIndex {
        self.by_name.get(name).copied().unwrap_or_else(|| {
            self.by_name.insert(name.into(), self.entries.len());
            self.add(Entry { name: name.into(), ..Entry::default() })
        })
    }

    pub fn entry(&mut self, name: &str) -> &mut Entry {
        let index = self.named(name);
        &mut self.entries[index]
    }

    pub fn is_defined(&self, name: &str) -> bool {
        self.by_name
            .get(name)
            .is_some_and(|&it| !matches!(self.entries[it].meaning, Meaning::Unknown))
    }

    pub fn anonymous(&mut self, position: Position) -> SymbolIndex {
        self.add(Entry { meaning: Meaning::Label(position), is_hidden: true, ..Entry::default() })
    }

    pub fn preceding(&self, number: u64) -> Option<SymbolIndex> {
        self.preceding.get(&number).copied()
    }

    pub fn following(&mut self, number: u64) -> SymbolIndex {
        self.following.get(&number).copied().unwrap_or_else(|| {
            self.following.insert(number, self.entries.len());
            self.add(Entry { name: format!("{number}f"), is_hidden: true, ..Entry::default() })
        })
    }

    pub fn define_numbered(&mut self, number: u64, position: Position) {
        let index = self.following(number);
        self.entries[index].meaning = Meaning::Label(position);
        self.following.remove(&number);
        self.preceding.insert(number, index);
    }

    pub fn define_label(&mut self, name: &str, position: Position) -> Result<(), String> {
        if self.is_defined(name) {
            return Err(format!("`{name}` is already defined"));
        }
        self.entry(name).meaning = Meaning::Label(position);
        Ok(())
    }

    pub fn set(&mut self, name: &str, expression: Expression, place: Place) -> Outcome<()> {
        let value = expression.evaluate(self);
        let meaning = value.map_or(Meaning::Formula(expression, place), Meaning::Value);
        let old = self.entry(name);
        match old.meaning {
            Meaning::Unknown => old.meaning = meaning,
            Meaning::Label(_) => return Err(Fault(place, format!("`{name}` is already a label"))),
            _ => {
                old.is_hidden = true;
                let (binding, kind, size) = (old.binding.take(), old.kind, old.size.take());
                let new = self.add(Entry {
                    name: name.into(),
                    meaning,
                    is_hidden: false,
                    binding,
                    kind,
                    size,
                });
                self.by_name.insert(name.into(), new);
            }
        }
        Ok(())
    }

    /// What `symbol` stands for in an expression, if that is known yet.
    pub fn value(&self, symbol: SymbolIndex) -> Option<Value> {
        let itself = Value { symbol: Some(symbol), number: 0 };
        match self.entries[symbol].meaning {
            Meaning::Unknown | Meaning::Formula(..) => None,
            // Another object may override a weak alias, so it must not turn into its target.
            Meaning::Value(_) if self.is_weak(symbol) && self.position(symbol).is_some() => {
                Some(itself)
            }
            Meaning::Value(value) => Some(value),
            Meaning::External | Meaning::Label(_) => Some(itself),
        }
    }

    pub fn is_weak(&self, symbol: SymbolIndex) -> bool {
        self.entries[symbol].binding == Some(Binding::Weak)
    }

    /// Where `symbol` is, if it is in this object.
    pub fn position(&self, mut symbol: SymbolIndex) -> Option<Position> {
        let mut distance = 0u64;
        loop {
            match self.entries[symbol].meaning {
                Meaning::Label((section, offset)) => {
                    return Some((section, offset.wrapping_add(distance)));
                }
                Meaning::Value(value) => {
                    (symbol, distance) = (value.symbol?, distance.wrapping_add_signed(value.number))
                }
                _ => return None,
            }
        }
    }

    pub fn distance(&self, from: SymbolIndex, to: SymbolIndex) -> Option<i64> {
        let (from, to) = (self.position(from)?, self.position(to)?);
        (from.0 == to.0).then_some(to.1.wrapping_sub(from.1) as i64)
    }

    /// The name of a symbol that the file does not define.
    pub fn external_name(&self, symbol: SymbolIndex) -> Option<&str> {
        let Entry { name, meaning, .. } = &self.entries[symbol];
        matches!(meaning, Meaning::External).then_some(name)
    }

    pub fn explain(&self, failure: Failure) -> String {
        match failure {
            Failure::Waits(symbol) => {
                format!("`{}` is not defined at this point", self.entries[symbol].name)
            }
            Failure::Invalid(message) => message.into(),
        }
    }

    /// Ends the file: unknown names become external, and every formula gets its value.
    pub fn settle(&mut self) -> Outcome<()> {
        for entry in &mut self.entries {
            let is_private =
                entry.is_hidden || entry.binding.is_none() && entry.name.starts_with(".L");
            if matches!(entry.meaning, Meaning::Unknown) && !is_private {
                entry.meaning = Meaning::External;
            }
        }
        // A formula is visited twice: to queue those that it uses, and after them to evaluate it.
        let mut pending: Vec<_> = (0..self.entries.len()).rev().map(|it| (it, false)).collect();
        let mut visited = vec![false; self.entries.len()];
        while let Some((symbol, is_ready)) = pending.pop() {
            let Meaning::Formula(expression, place) = &self.entries[symbol].meaning else {
                continue;
            };
            if is_ready {
                self.entries[symbol].meaning =
                    Meaning::Value(self.final_value(expression, *place)?);
            } else if std::mem::replace(&mut visited[symbol], true) {
                return Err(Fault(
                    *place,
                    format!("`{}` is defined by itself", self.entries[symbol].name),
                ));
            } else {
                pending.push((symbol, true));
                pending.extend(expression.symbols().map(|used| (used, false)));
            }
        }
        Ok(())
    }

    /// The value of `expression` once the table is settled.
    pub fn final_value(&self, expression: &Expression, place: Place) -> Outcome<Value> {
        expression.evaluate(self).map_err(|failure| match failure {
            Failure::Waits(symbol) => {
                Fault(place, format!("the label `{}` is never defined", self.entries[symbol].name))
            }
            Failure::Invalid(message) => Fault(place, message.into()),
        })
    }

    /// Adds the named symbols to `object`, and the others for which `is_used` holds.
    pub fn export(&self, is_used: &[bool], object: &mut Object) -> Outcome<Vec<Option<SymbolId>>> {
        let mut exported = Vec::new();
        for (index, entry) in self.entries.iter().enumerate() {
            let size = match &entry.size {
                None => 0,
                Some((expression, place)) => match self.final_value(expression, *place)? {
                    Value { symbol: None, number: size @ 0.. } => size as u64,
                    _ => return Err(Fault(*place, "a size must be a number, not below 0".into())),
                },
            };
            let (definition, binding) = match (&entry.meaning, self.position(index)) {
                (_, Some((section, offset))) => {
                    (Some(Definition::InSection { section, offset, size }), Binding::Local)
                }
                (Meaning::Value(Value { symbol: None, number }), _) => {
                    (Some(Definition::Absolute(*number as u64)), Binding::Local)
                }
                (Meaning::External, _) => (Some(Definition::Undefined), Binding::Global),
                _ => (None, Binding::Local),
            };
            let symbol = definition.map(|definition| Symbol {
                visibility: Default::default(),
                name: if entry.is_hidden { String::new() } else { entry.name.clone() },
                binding: entry.binding.filter(|&it| it != Binding::Local).unwrap_or(binding),
                kind: entry.kind.unwrap_or(SymbolKind::Label),
                definition,
            });
            let wanted = symbol.filter(|symbol| is_used[index] || !symbol.is_temporary());
            exported.push(wanted.map(|symbol| object.add_symbol(symbol)));
        }
        Ok(exported)
    }

    pub fn count(&self) -> usize {
        self.entries.len()
    }
}
