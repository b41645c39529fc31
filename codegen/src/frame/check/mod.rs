//! Proves that finished code reads what the body says it should.
//!
//! The proof runs backwards. Each use raises a *claim*: this place holds that value. A copy, load
//! or store into the place moves the claim to its source; the head of a block hands it to each
//! predecessor, with parameters renamed to arguments; the value's definition settles it. Any other
//! write to the place refutes it. A block takes a claim only once, so the search ends.
//!
//! Nothing here uses the allocator's analyses, or the scavenger's.

mod effects;
mod geometry;
mod shortcuts;

use std::collections::BTreeMap;
use std::fmt;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use self::effects::{Effect, Place};
use crate::machine::{Body, Code, FrameRules, Inst, Label, RegisterFile, Role, Step, VReg};

/// How code departs from its body.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Violation {
    /// On some path, an instruction does not read the value that it should.
    #[error(
        "{inst} ({rule}) expects {expected}, but in {block}, {place} holds {found}{}",
        describe(path)
    )]
    #[non_exhaustive]
    WrongValue {
        /// The instruction.
        inst: Inst,
        /// The rule that selected it.
        rule: &'static str,
        /// The value, by the name that it has in `block`.
        expected: VReg,
        /// Where the path goes wrong.
        block: Label,
        /// The index there of the step that overwrites it; `None` if nothing ever put it there.
        step: Option<u32>,
        /// The register or memory that the value would come from.
        place: String,
        /// What is there.
        found: String,
        /// Blocks on the way from there to the instruction, both included.
        path: Vec<Label>,
    },
    /// A step breaks a constraint, is out of reach or out of order, or writes what it may not.
    #[error("step {step} of {block} {problem}")]
    #[non_exhaustive]
    BadStep {
        /// Its block.
        block: Label,
        /// Its index there.
        step: usize,
        /// What is wrong.
        problem: String,
    },
    /// The frame is ill-formed.
    #[error("the frame {0}")]
    BadFrame(&'static str),
}

fn describe(path: &[Label]) -> String {
    const SHOWN_AT_EACH_END: usize = 6;
    let mut names: Vec<_> = path.iter().map(Label::to_string).collect();
    if path.len() > 2 * SHOWN_AT_EACH_END + 1 {
        names.splice(SHOWN_AT_EACH_END..path.len() - SHOWN_AT_EACH_END, ["...".to_owned()]);
    }
    if path.len() > 1 { format!(", on the path {}", names.join(" -> ")) } else { String::new() }
}

/// Checks `code` against `body`. Free operands must use the allocatable registers of `file`.
pub fn check(
    body: &Body,
    file: &RegisterFile,
    rules: &FrameRules,
    code: &Code,
) -> Result<(), Violation> {
    let effects = effects::effects(body, file, rules, code)?;
    let mut waiting: BTreeMap<Label, Vec<(Place, Claim)>> = BTreeMap::new();
    waiting.extend(body.blocks.keys().map(|label| (label, Vec::new())));
    let shortcuts = shortcuts::Shortcuts::new(body, |label| &effects[label]);
    let mut visited = SecondaryMap::<Label, bool>::new();
    let (mut taken, mut trail) = (FxHashSet::default(), Vec::new());
    while let Some((label, inherited)) = waiting.pop_last() {
        let (steps, claims) = (&code.blocks[label], BTreeMap::new());
        let mut open = Open { body, label, steps, effect: None, trail: &mut trail, claims };
        inherited.into_iter().for_each(|(place, claim)| open.raise(place, claim));
        let is_first_visit = !std::mem::replace(&mut visited[label], true);
        for (index, effect) in effects[label].iter().enumerate().rev() {
            open.effect = Some(index);
            open.undo(effect, is_first_visit)?;
        }
        open.effect = None;
        debug_assert_eq!(effects[label].len(), open.effect_ends().last().unwrap_or(0));
        let block = &body.blocks[label];
        let parameters: BTreeMap<_, _> = block.parameters.iter().copied().zip(0..).collect();
        for (&place, claims) in &open.claims {
            if block.predecessors.is_empty() {
                return Err(open.refute(place, claims[0], format_args!("nothing")));
            }
            let sources = |&claim: &Claim| {
                let skip = shortcuts.skip(label, place, claim.bytes, claim.value);
                skip.into_iter()
                    .chain(block.predecessors.iter().copied().take_while(move |_| skip.is_none()))
                    .map(move |from| (claim, from))
            };
            for (claim, from) in claims.iter().flat_map(sources) {
                let argument =
                    parameters.get(&claim.value).map(|&it| body.blocks[from].arguments[it]);
                let value = argument.unwrap_or(claim.value);
                if taken.insert((from, place, value)) {
                    let bytes = claim.bytes.max(body.vregs[value].bytes);
                    let onward = Some(open.trail.len() as u32);
                    open.trail.push((label, claim.onward));
                    let claim = Claim { value, bytes, onward, ..claim };
                    waiting.entry(from).or_default().push((place, claim));
                }
            }
        }
    }
    Ok(())
}

#[derive(Clone, Copy)]
struct Claim {
    value: VReg,
    bytes: u32,
    reader: Inst,
    /// The entry of the trail for the block that handed it to this one.
    onward: Option<u32>,
}

/// The claims that are open at one point of a block.
struct Open<'a> {
    body: &'a Body,
    label: Label,
    steps: &'a [Step],
    /// The index of the effect that is being undone.
    effect: Option<usize>,
    /// Each block that has handed on a claim, with that claim's own `onward`.
    trail: &'a mut Vec<(Label, Option<u32>)>,
    claims: BTreeMap<Place, SmallVec<[Claim; 1]>>,
}

impl Open<'_> {
    fn raise(&mut self, place: Place, claim: Claim) {
        let claims = self.claims.entry(place).or_default();
        claims.retain(|it| it.value != claim.value);
        claims.push(claim);
    }

    /// For each step, the number of effects up to its end.
    fn effect_ends(&self) -> impl Iterator<Item = usize> {
        self.steps.iter().scan(0, |end, step| {
            *end += match step.inst.map(|inst| &self.body.instructions[inst]) {
                Some(it) => it.operands.len() + it.clobbers.map_or(0, |set| set.iter().count()),
                None => usize::from(step.role != Role::Save),
            };
            Some(*end)
        })
    }

    fn refute(&self, place: Place, claim: Claim, found: fmt::Arguments) -> Violation {
        let next = |&(_, onward): &(Label, Option<u32>)| Some(self.trail[onward? as usize]);
        let path = std::iter::successors(Some((self.label, claim.onward)), next);
        let step = self.effect.and_then(|index| self.effect_ends().position(|end| index < end));
        Violation::WrongValue {
            step: step.map(|index| index as u32),
            path: path.map(|(label, _)| label).collect(),
            inst: claim.reader,
            rule: self.body.instructions[claim.reader].rule,
            expected: claim.value,
            block: self.label,
            place: place.to_string(),
            found: found.to_string(),
        }
    }

    fn undo(&mut self, effect: &Effect, raises: bool) -> Result<(), Violation> {
        match *effect {
            Effect::Read(register, value, reader) if raises => {
                let claim =
                    Claim { value, bytes: self.body.vregs[value].bytes, reader, onward: None };
                self.raise(Place::Register(register), claim);
            }
            Effect::Read(..) => {}
            Effect::Define(register, value) => {
                let place = Place::Register(register);
                let claims = self.claims.remove(&place).unwrap_or_default();
                if let Some(&claim) = claims.iter().find(|claim| claim.value != value) {
                    return Err(self.refute(place, claim, format_args!("{value}")));
                }
            }
            Effect::Destroy(register, remains) => {
                let place = Place::Register(register);
                if let Some(claims) = self.claims.get(&place) {
                    return Err(self.refute(place, claims[0], format_args!("{remains}")));
                }
            }
            Effect::Transfer { to, from, bytes } => {
                let claims = self.claims.remove(&to).unwrap_or_default();
                self.check_neighbours(to, bytes)?;
                for claim in claims {
                    if claim.bytes > bytes {
                        return Err(self.refute(to, claim, format_args!("only {bytes} bytes")));
                    }
                    self.raise(from, claim);
                }
            }
        }
        Ok(())
    }

    /// Refutes a claim that a store to `to` overlaps without starting at the same byte.
    fn check_neighbours(&self, to: Place, bytes: u32) -> Result<(), Violation> {
        let Place::Memory(start) = to else { return Ok(()) };
        let below_end =
            self.claims.range(Place::Memory(i64::MIN)..Place::Memory(start + i64::from(bytes)));
        // Open claims that overlap each other cannot both be settled, so the nearest will do.
        if let Some((&place @ Place::Memory(other), claims)) = below_end.into_iter().next_back()
            && let Some(&claim) = claims.iter().find(|it| other + i64::from(it.bytes) > start)
        {
            return Err(self.refute(place, claim, format_args!("part of a store to {to}")));
        }
        Ok(())
    }
}
