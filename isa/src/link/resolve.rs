//! Which objects are linked, what each name means, and which sections can be reached.

use std::borrow::Cow;
use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, VecDeque};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Error, Input, Script, Undefined};
use crate::object::*;

/// The names that the linker defines when no input does.
pub(super) const BOUNDARIES: [&str; 7] = [
    "__init_array_start",
    "__init_array_end",
    "_GLOBAL_OFFSET_TABLE_",
    "__bss_start",
    "_etext",
    "_edata",
    "_end",
];

/// A section of an input, or one that the linker makes.
pub(super) struct Piece<'a> {
    /// An index into [`Program::inputs`]; `None` in the linker's own pieces.
    pub input: Option<usize>,
    pub section: Cow<'a, Section>,
}

/// What a symbol stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Target<'a> {
    /// An offset in one of [`Program::pieces`].
    Piece(usize, u64),
    Absolute(u64),
    /// A name that gets its value from the layout.
    Assigned(&'a str),
    /// A name without a definition.
    Missing,
}

pub(super) struct Program<'a> {
    /// The inputs that are linked, each with the index of its first piece.
    pub inputs: Vec<(&'a Input, usize)>,
    pub pieces: Vec<Piece<'a>>,
    pub entry: &'a str,
    /// The winning definition of each global name, and its input.
    globals: FxHashMap<&'a str, (usize, &'a Symbol)>,
    pub assigned: FxHashSet<&'a str>,
    /// The names of the sections whose `__start_` or `__stop_` symbol an input asks for.
    pub bounded: FxHashSet<&'a str>,
}

fn global_definitions(input: &Input) -> impl Iterator<Item = &Symbol> {
    let symbols = input.object.symbols.iter();
    symbols.filter(|it| it.binding != Binding::Local && it.definition != Definition::Undefined)
}

/// The inputs that are always linked, and the archive members that they need, in their order.
fn choose<'a>(inputs: &'a [Input], entry: &'a str) -> Vec<&'a Input> {
    let mut offers = FxHashMap::default();
    let mut defined = FxHashSet::default();
    let mut chosen = vec![false; inputs.len()];
    let mut wanted = VecDeque::from([entry]);
    let mut ready = Vec::new();
    for (index, input) in inputs.iter().enumerate().rev() {
        if input.on_demand {
            offers.extend(global_definitions(input).map(|symbol| (symbol.name.as_str(), index)));
        } else {
            ready.push(index);
        }
    }
    loop {
        if let Some(index) = ready.pop() {
            chosen[index] = true;
            defined.extend(global_definitions(&inputs[index]).map(|symbol| symbol.name.as_str()));
            let needed = inputs[index].object.symbols.iter().filter(|symbol| {
                symbol.definition == Definition::Undefined && symbol.binding == Binding::Global
            });
            wanted.extend(needed.map(|symbol| symbol.name.as_str()));
        } else if let Some(name) = wanted.pop_front() {
            ready.extend(offers.get(name).filter(|_| !defined.contains(name)));
        } else {
            return inputs
                .iter()
                .zip(chosen)
                .filter_map(|(it, chosen)| chosen.then_some(it))
                .collect();
        }
    }
}

/// Ranks definitions: a global one beats a common one, the larger the better, and that a weak one.
fn strength(input: &Input, symbol: &Symbol) -> (bool, Option<u64>) {
    let common_size = match symbol.definition {
        Definition::InSection { section, size, .. } => {
            (input.object.sections[section.0].name == Section::COMMON).then_some(size)
        }
        _ => None,
    };
    (symbol.binding == Binding::Global, common_size)
}

impl<'a> Program<'a> {
    pub fn new(inputs: &'a [Input], script: &'a Script) -> Result<Self, Error> {
        let mut program = Self {
            inputs: Vec::new(),
            pieces: Vec::new(),
            entry: script.entry(),
            globals: FxHashMap::default(),
            assigned: FxHashSet::default(),
            bounded: FxHashSet::default(),
        };
        for input in choose(inputs, program.entry) {
            program.add(input)?;
        }
        for (name, is_default) in script.assigned().chain(BOUNDARIES.map(|name| (name, true))) {
            if !is_default || !program.globals.contains_key(name) {
                program.assigned.insert(name);
            }
        }
        let objects = || program.inputs.iter().map(|it| &it.0.object);
        let sections: FxHashSet<_> =
            objects().flat_map(|it| &it.sections).map(|it| &*it.name).collect();
        for Symbol { name, .. } in objects().flat_map(|it| &it.symbols) {
            if let Some((section, _)) = Section::bounded_by(name)
                && sections.contains(section)
                && !program.globals.contains_key(&**name)
            {
                program.assigned.insert(name);
                program.bounded.insert(section);
            }
        }
        if program.global(program.entry) == Target::Missing {
            return Err(Error::NoEntry(program.entry.into()));
        }
        Ok(program)
    }

    fn add(&mut self, input: &'a Input) -> Result<(), Error> {
        if input.object.machine != Machine::Nyuzi {
            return Err(Error::WrongMachine(input.name.clone()));
        }
        let index = self.inputs.len();
        self.inputs.push((input, self.pieces.len()));
        let piece = |section| Piece { input: Some(index), section: Cow::Borrowed(section) };
        self.pieces.extend(input.object.sections.iter().map(piece));
        for symbol in global_definitions(input) {
            match self.globals.entry(&symbol.name) {
                Entry::Vacant(vacant) => _ = vacant.insert((index, symbol)),
                Entry::Occupied(mut best) => {
                    let (rival_input, rival) = (self.inputs[best.get().0].0, best.get().1);
                    if symbol.binding == Binding::Global && rival.binding == Binding::Global {
                        return Err(Error::Duplicate {
                            symbol: symbol.name.clone(),
                            first: rival_input.name.clone(),
                            second: input.name.clone(),
                        });
                    }
                    if strength(input, symbol) > strength(rival_input, rival) {
                        best.insert((index, symbol));
                    }
                }
            }
        }
        Ok(())
    }

    /// Adds a section of the linker's own, which has no relocations.
    pub fn add_piece(&mut self, section: Section) -> usize {
        self.pieces.push(Piece { input: None, section: Cow::Owned(section) });
        self.pieces.len() - 1
    }

    /// Where the input itself says that its `symbol` is.
    pub fn own_target(&self, input: usize, symbol: &Symbol) -> Target<'a> {
        match symbol.definition {
            Definition::Undefined => Target::Missing,
            Definition::Absolute(value) => Target::Absolute(value),
            Definition::InSection { section, offset, .. } => {
                Target::Piece(self.inputs[input].1 + section.0, offset)
            }
        }
    }

    pub fn global(&self, name: &str) -> Target<'a> {
        match (self.assigned.get(name), self.globals.get(name)) {
            (Some(name), _) => Target::Assigned(name),
            (None, Some(&(input, symbol))) => self.own_target(input, symbol),
            (None, None) => Target::Missing,
        }
    }

    pub fn target(&self, input: usize, symbol: &Symbol) -> Target<'a> {
        match symbol.binding {
            Binding::Local => self.own_target(input, symbol),
            _ => self.global(&symbol.name),
        }
    }

    /// The relocations of `piece`, each with its symbol and that symbol's meaning.
    pub fn references(
        &self,
        piece: usize,
    ) -> impl Iterator<Item = (&Relocation, &'a Symbol, Target<'a>)> {
        let Piece { input, section } = &self.pieces[piece];
        section.relocations.iter().filter_map(|relocation| {
            let symbol = &self.inputs[(*input)?].0.object.symbols[relocation.symbol.0];
            Some((relocation, symbol, self.target((*input)?, symbol)))
        })
    }

    pub fn input_name(&self, piece: usize) -> &'a str {
        self.pieces[piece].input.map_or("the linker", |input| &self.inputs[input].0.name)
    }

    /// The pieces that can be reached from `roots`, in their order.
    pub fn reach(&self, mut roots: Vec<usize>) -> Vec<usize> {
        let mut live = vec![false; self.pieces.len()];
        while let Some(piece) = roots.pop() {
            if !std::mem::replace(&mut live[piece], true) {
                roots.extend(self.references(piece).filter_map(|(_, _, target)| target.piece()));
            }
        }
        (0..live.len()).filter(|&piece| live[piece]).collect()
    }

    /// Fails if one of `pieces` needs a symbol that is missing.
    pub fn check_defined(&self, pieces: &[usize]) -> Result<(), Error> {
        let mut seen = FxHashSet::default();
        let mut missing = Vec::new();
        let mut names = None;
        for &piece in pieces {
            for (relocation, symbol, target) in self.references(piece) {
                if target == Target::Missing
                    && symbol.binding != Binding::Weak
                    && seen.insert(&symbol.name)
                {
                    let names = names.get_or_insert_with(|| self.names_by_place());
                    let nearest = names.range((piece, 0)..=(piece, relocation.offset)).next_back();
                    missing.push(Undefined {
                        symbol: symbol.name.clone(),
                        input: self.input_name(piece).into(),
                        user: nearest.map_or(&*self.pieces[piece].section.name, |it| it.1).into(),
                    });
                }
            }
        }
        if missing.is_empty() { Ok(()) } else { Err(Error::Undefined(missing)) }
    }

    /// Every symbol that means something to a reader, with its input.
    pub fn named_symbols(&self) -> impl Iterator<Item = (usize, &'a Symbol)> {
        let inputs = self.inputs.iter().enumerate();
        let symbols =
            inputs.flat_map(|(index, it)| it.0.object.symbols.iter().map(move |it| (index, it)));
        symbols.filter(|(_, symbol)| !symbol.is_temporary())
    }

    fn names_by_place(&self) -> BTreeMap<(usize, u64), &'a str> {
        let place = |(input, symbol): (usize, &'a Symbol)| match self.own_target(input, symbol) {
            Target::Piece(piece, offset) => Some(((piece, offset), symbol.name.as_str())),
            _ => None,
        };
        self.named_symbols().filter_map(place).collect()
    }
}

impl Target<'_> {
    pub fn piece(self) -> Option<usize> {
        match self {
            Self::Piece(piece, _) => Some(piece),
            _ => None,
        }
    }
}
