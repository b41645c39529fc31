//! Linker scripts: which sections go where. The default layout is one too.

mod parse;

use crate::TextError;
use crate::elf::PAGE_SIZE;
use crate::object::{Section, SectionKind};

/// A layout in the language of GNU ld.
///
/// It may use `ENTRY`, `SECTIONS`, assignments, `PROVIDE`, output sections with an address or
/// `ALIGN`, `/DISCARD/`, patterns with `*` and `?`, `KEEP` and `SORT`.
#[derive(Clone, Debug)]
pub struct Script {
    entry: String,
    pub(super) statements: Vec<Statement>,
}

#[derive(Clone, Debug)]
pub(super) enum Statement {
    Assignment(Assignment),
    Output(Output),
}

#[derive(Clone, Debug)]
pub(super) struct Assignment {
    /// A symbol, or `.` for the location counter.
    pub name: String,
    pub value: Expression,
    /// Whether a definition in an input takes precedence.
    pub is_default: bool,
}

/// An output section.
#[derive(Clone, Debug, Default)]
pub(super) struct Output {
    pub address: Option<Expression>,
    /// The address once it has been aligned as the script asks.
    pub aligned: Option<Expression>,
    pub discards: bool,
    pub items: Vec<Item>,
}

#[derive(Clone, Debug)]
pub(super) enum Item {
    Assignment(Assignment),
    Rule(Rule),
}

/// Chooses the input sections that go to one place.
#[derive(Clone, Debug)]
pub(super) struct Rule {
    selector: Selector,
    pub order: Order,
    /// Whether they stay even if nothing refers to them.
    pub keeps: bool,
}

#[derive(Clone, Debug)]
enum Selector {
    Kind(SectionKind),
    Patterns { input: String, sections: Vec<String> },
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Order {
    Input,
    Name,
    Priority,
}

#[derive(Clone, Debug)]
pub(super) enum Expression {
    Number(u64),
    Here,
    Symbol(String),
    Binary(Operation, Box<[Expression; 2]>),
}

type Operation = fn(u64, u64) -> Option<u64>;

impl Script {
    /// Reads a script.
    pub fn parse(text: &str) -> Result<Self, TextError> {
        parse::script(text)
    }

    /// The default when the entry point opens the code, which can then come first.
    pub(super) fn code_first() -> Self {
        use SectionKind::*;
        Self::of_pages(&[&[Text], &[ReadOnly, InitArray], &[Data, Zeroed]])
    }

    /// The default otherwise. It is upstream's, whose tests expect their code on the second page.
    pub(super) fn constants_first() -> Self {
        use SectionKind::*;
        Self::of_pages(&[&[ReadOnly], &[Text], &[InitArray], &[Data, Zeroed]])
    }

    /// Each group of kinds after the first starts a page.
    fn of_pages(groups: &[&[SectionKind]]) -> Self {
        let output = |kinds: &[SectionKind]| {
            let rule = |&kind| Rule {
                selector: Selector::Kind(kind),
                order: Order::Priority,
                keeps: false,
            };
            let page = Expression::aligned(Expression::Here, Expression::Number(PAGE_SIZE.into()));
            let address = if kinds == groups[0] { Expression::Here } else { page };
            let items = kinds.iter().map(rule).map(Item::Rule).collect();
            Statement::Output(Output { address: Some(address), items, ..Output::default() })
        };
        Self { entry: "_start".into(), statements: groups.iter().copied().map(output).collect() }
    }

    pub(super) fn entry(&self) -> &str {
        &self.entry
    }

    pub(super) fn outputs(&self) -> impl Iterator<Item = &Output> {
        self.statements.iter().filter_map(|statement| match statement {
            Statement::Output(output) => Some(output),
            Statement::Assignment(_) => None,
        })
    }

    /// The rules, each with the index of its output section and its index among the items there.
    pub(super) fn rules(&self) -> impl Iterator<Item = (usize, usize, &Rule)> {
        self.outputs().enumerate().flat_map(|(index, output)| {
            output.items.iter().enumerate().filter_map(move |(place, item)| match item {
                Item::Rule(rule) => Some((index, place, rule)),
                Item::Assignment(_) => None,
            })
        })
    }

    fn assignments(&self) -> impl Iterator<Item = &Assignment> {
        let outer = self.statements.iter().filter_map(|statement| match statement {
            Statement::Assignment(assignment) => Some(assignment),
            Statement::Output(_) => None,
        });
        outer.chain(self.outputs().flat_map(|output| &output.items).filter_map(|item| match item {
            Item::Assignment(assignment) => Some(assignment),
            Item::Rule(_) => None,
        }))
    }

    /// The symbols that the script defines, each with whether an input may override it.
    pub(super) fn assigned(&self) -> impl Iterator<Item = (&str, bool)> {
        self.assignments().filter(|it| it.name != ".").map(|it| (it.name.as_str(), it.is_default))
    }

    /// The entry point and the symbols in expressions.
    pub(super) fn used_symbols(&self) -> Vec<&str> {
        let addresses = self.outputs().flat_map(|it| it.address.iter().chain(&it.aligned));
        let mut pending: Vec<_> = self.assignments().map(|it| &it.value).chain(addresses).collect();
        let mut names = vec![self.entry()];
        while let Some(expression) = pending.pop() {
            match expression {
                Expression::Symbol(name) => names.push(name),
                Expression::Binary(_, operands) => pending.extend(operands.iter()),
                Expression::Number(_) | Expression::Here => {}
            }
        }
        names
    }
}

impl Rule {
    pub fn matches(&self, input_name: &str, section: &Section) -> bool {
        match &self.selector {
            Selector::Kind(kind) => *kind == section.kind,
            Selector::Patterns { input, sections } => {
                matches(input, input_name) && sections.iter().any(|it| matches(it, &section.name))
            }
        }
    }
}

/// Whether `name` fits `pattern`, in which `*` is any text and `?` any byte.
fn matches(pattern: &str, name: &str) -> bool {
    let same = |part: &[u8], text: &[u8]| {
        part.len() == text.len()
            && part.iter().zip(text).all(|(&wanted, &found)| wanted == b'?' || wanted == found)
    };
    let mut parts = pattern.split('*').map(str::as_bytes);
    let (first, name) = (parts.next().unwrap_or_default(), name.as_bytes());
    let Some(last) = parts.next_back() else { return same(first, name) };
    let Some(end) = name.len().checked_sub(last.len()).filter(|&end| end >= first.len()) else {
        return false;
    };
    let middle =
        parts.filter(|part| !part.is_empty()).try_fold(&name[first.len()..end], |rest, part| {
            Some(&rest[rest.windows(part.len()).position(|text| same(part, text))? + part.len()..])
        });
    middle.is_some() && same(first, &name[..first.len()]) && same(last, &name[end..])
}

impl Expression {
    fn aligned(value: Self, alignment: Self) -> Self {
        Self::Binary(u64::checked_next_multiple_of, [value, alignment].into())
    }

    pub fn is_constant(&self) -> bool {
        match self {
            Self::Number(_) => true,
            Self::Here | Self::Symbol(_) => false,
            Self::Binary(_, operands) => operands.iter().all(Self::is_constant),
        }
    }

    pub fn evaluate(
        &self,
        here: u64,
        value_of: &dyn Fn(&str) -> Option<u64>,
    ) -> Result<u64, String> {
        match self {
            Self::Number(value) => Ok(*value),
            Self::Here => Ok(here),
            Self::Symbol(name) => value_of(name)
                .ok_or_else(|| format!("the script uses `{name}` before it has an address")),
            Self::Binary(operation, operands) => {
                let [left, right] = &**operands;
                operation(left.evaluate(here, value_of)?, right.evaluate(here, value_of)?)
                    .ok_or_else(|| "the script divides by zero or overflows".into())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::matches;

    #[test]
    fn patterns_match_whole_names() {
        for (pattern, name) in
            [("*", ""), (".text*", ".text.a"), ("*a?c*d", "xabcabcd"), ("a**", "a")]
        {
            assert!(matches(pattern, name), "{pattern} {name}");
        }
        for (pattern, name) in [(".text", ".text.a"), ("a*a", "a"), ("*b*c*", "cb"), ("?", "")] {
            assert!(!matches(pattern, name), "{pattern} {name}");
        }
    }
}
