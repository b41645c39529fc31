//! What the instructions that allocation added cost in a simulated run.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use trilane_codegen::CompiledFunction;
use trilane_codegen::machine::Role;
use trilane_isa::Image;
use trilane_isa::nyuzi::{Instruction, Operand, Properties};
use trilane_sim::nyuzi::{Cause, Observer, Site};

use super::Collected;

/// No instruction waits for one that is more than this many before it.
const LONGEST_WAIT: u32 = 8;

/// Why an instruction is there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Purpose {
    /// The program asks for it.
    Program,
    /// It stores to a spill slot.
    Spill,
    /// It loads from one.
    Reload,
    /// It copies a register.
    Move,
    /// It computes a value again.
    Rematerialization,
    /// It computes a frame address that is out of reach.
    FarAddress,
    /// It stores to an emergency slot, or loads from one.
    Emergency,
}

impl Purpose {
    /// Those of the instructions that allocation adds.
    pub(crate) const ADDED: &[Purpose] = &[
        Purpose::Spill,
        Purpose::Reload,
        Purpose::Move,
        Purpose::Rematerialization,
        Purpose::FarAddress,
        Purpose::Emergency,
    ];

    /// Its key in JSON.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Purpose::Program => "program",
            Purpose::Spill => "spill",
            Purpose::Reload => "reload",
            Purpose::Move => "move",
            Purpose::Rematerialization => "rematerialization",
            Purpose::FarAddress => "far_address",
            Purpose::Emergency => "emergency",
        }
    }

    fn of(role: Role) -> Purpose {
        match role {
            Role::Spill => Purpose::Spill,
            Role::Reload => Purpose::Reload,
            Role::Move => Purpose::Move,
            Role::Rematerialize => Purpose::Rematerialization,
            Role::FarAddress => Purpose::FarAddress,
            Role::EmergencySave | Role::EmergencyRestore => Purpose::Emergency,
            _ => Purpose::Program,
        }
    }
}

/// What some instructions took, summed over all threads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Stored", into = "Stored")]
#[non_exhaustive]
pub struct Spent {
    /// How many ran.
    pub instructions: u64,
    /// Their issue slots, their own stalls, and the waits of other instructions for their results.
    pub cycles: u64,
}

/// Instructions that took no cycles were not timed.
#[derive(Serialize, Deserialize)]
struct Stored {
    instructions: u64,
    cycles: Option<u64>,
}

impl From<Spent> for Stored {
    fn from(Spent { instructions, cycles }: Spent) -> Stored {
        Stored { instructions, cycles: (cycles > 0 || instructions == 0).then_some(cycles) }
    }
}

impl From<Stored> for Spent {
    fn from(Stored { instructions, cycles }: Stored) -> Spent {
        Spent { instructions, cycles: cycles.unwrap_or(0) }
    }
}

impl std::ops::AddAssign for Spent {
    fn add_assign(&mut self, other: Spent) {
        self.instructions += other.instructions;
        self.cycles += other.cycles;
    }
}

/// What the instructions of each purpose took.
pub(crate) type Usage = BTreeMap<Purpose, Spent>;

/// The purpose of each instruction of some Nyuzi code: stretches, by first address and end.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct CodeMap(Vec<(u32, u32, Purpose)>);

impl CodeMap {
    /// The map of each of `functions` that is in `image`, by name.
    pub(crate) fn of_each(image: &Image, functions: &Collected) -> BTreeMap<String, CodeMap> {
        let named = |(name, function, start): (&String, _, _)| {
            (name.clone(), CodeMap::new(function, start))
        };
        functions.placed(image).map(named).collect()
    }

    /// One map of them all.
    pub(crate) fn of_all(image: &Image, functions: &Collected) -> CodeMap {
        CodeMap(CodeMap::of_each(image, functions).into_values().flat_map(|map| map.0).collect())
    }

    fn new(function: &CompiledFunction, start: u32) -> CodeMap {
        let ends = function.marks.iter().skip(1).map(|it| it.offset);
        let marks = function.marks.iter().zip(ends.chain([function.statistics.text_bytes as u32]));
        CodeMap(
            marks.map(|(it, end)| (start + it.offset, start + end, Purpose::of(it.role))).collect(),
        )
    }
}

#[derive(Clone, Copy, Default)]
struct Tally {
    word: u32,
    spent: Spent,
    /// Cycles of waiting for an operand, which are its producer's to pay.
    integer_wait: u64,
    load_wait: u64,
}

/// Watches a run on Nyuzi.
#[derive(Default)]
pub(crate) struct Counter(FxHashMap<u32, Tally>);

impl Observer for Counter {
    fn retired(&mut self, site: Site, _: u32) {
        let tally = self.0.entry(site.pc).or_default();
        tally.word = site.word;
        tally.spent.instructions += 1;
    }

    fn spent(&mut self, site: Site, cause: Cause, cycles: u64) {
        let tally = self.0.entry(site.pc).or_default();
        match cause {
            Cause::Suspended => {}
            Cause::Integer => tally.integer_wait += cycles,
            Cause::Load => tally.load_wait += cycles,
            _ => tally.spent.cycles += cycles,
        }
    }
}

impl Counter {
    /// What the code of `map` took.
    pub(crate) fn usage(&self, map: &CodeMap) -> Usage {
        let addresses = || {
            let words = |&(start, end, purpose): &(u32, u32, Purpose)| {
                (start..end).step_by(4).map(move |it| (it, purpose))
            };
            map.0.iter().flat_map(words)
        };
        let purposes: FxHashMap<_, _> = addresses().collect();
        let mut usage: Usage = Purpose::ADDED.iter().map(|&it| (it, Spent::default())).collect();
        for (address, purpose) in addresses() {
            let Some(tally) = self.0.get(&address) else { continue };
            *usage.entry(purpose).or_default() += tally.spent;
            for (cycles, is_load) in [(tally.integer_wait, false), (tally.load_wait, true)] {
                let producer = self.producer(address, is_load).and_then(|it| purposes.get(&it));
                usage.entry(*producer.unwrap_or(&purpose)).or_default().cycles += cycles;
            }
        }
        usage
    }

    pub(super) fn runs(&self, address: u32) -> u64 {
        self.0.get(&address).map_or(0, |tally| tally.spent.instructions)
    }

    /// The nearest load, or other instruction, before `address` that writes one of its registers.
    fn producer(&self, address: u32, is_load: bool) -> Option<u32> {
        let decode = |address: u32| Instruction::decode(self.0.get(&address)?.word);
        let waiter = decode(address)?;
        let before = (1..=LONGEST_WAIT).map_while(|distance| {
            let address = address.checked_sub(4 * distance)?;
            Some((address, decode(address)?))
        });
        let feeds = |it: &Instruction| {
            let result = it.destination().map(Operand::from);
            it.opcode.is(Properties::LOAD) == is_load
                && waiter.operands().any(|it| Some(it) == result)
        };
        before.filter(|(_, it)| feeds(it)).map(|(address, _)| address).next()
    }
}
