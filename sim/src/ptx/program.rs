//! A loaded module: its variables placed, its functions decoded into one array of operations.

use rustc_hash::FxHashMap;
use trilane_isa::ptx::Position;

use super::LoadError;
use super::operation::{Operation, Slot};

/// The most shared memory of a module, and the most that a launch may add.
pub(super) const SHARED_LIMIT: u64 = 1 << 20;

/// A parameter or result, within its function's frame.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Field {
    pub offset: u64,
    pub bytes: usize,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Routine {
    pub name: String,
    pub is_kernel: bool,
    /// Its launch bound.
    pub most_threads: Option<u64>,
    /// The executor's own implementation, for a function that the module only declares.
    pub service: Option<Service>,
    pub start: u32,
    pub slots: u32,
    pub frame_bytes: u64,
    pub frame_alignment: u64,
    pub parameters: Vec<Field>,
    pub results: Vec<Field>,
}

#[derive(Clone, Debug)]
pub(super) struct CallSite {
    /// Holds the callee's address.
    pub callee: Slot,
    pub arguments: Vec<Field>,
    pub results: Vec<Field>,
    pub caller: usize,
    pub resume: u32,
}

/// The instruction behind an operation.
#[derive(Clone, Debug)]
pub(super) struct Source {
    pub routine: usize,
    pub line: u32,
    pub text: String,
}

/// A module that is ready to launch on the device that loaded it.
#[derive(Debug, Default)]
pub struct Program {
    pub(super) operations: Vec<Operation>,
    /// For each operation, an index into `sources`. It counts instructions as well.
    pub(super) source_of: Vec<u32>,
    pub(super) sources: Vec<Source>,
    pub(super) routines: Vec<Routine>,
    pub(super) calls: Vec<CallSite>,
    pub(super) constants: Vec<u64>,
    /// Where dynamic shared memory starts.
    pub(super) shared_bytes: u64,
    constant_slots: FxHashMap<u64, Slot>,
    pub(super) variables: FxHashMap<String, u64>,
}

impl Program {
    /// The address of a `.global` or `.const` variable.
    pub fn address_of(&self, variable: &str) -> Option<u64> {
        self.variables.get(variable).copied()
    }

    pub(super) fn kernel(&self, name: &str) -> Option<&Routine> {
        self.routines.iter().find(|routine| routine.is_kernel && routine.name == name)
    }

    pub(super) fn source(&self, operation: u32) -> &Source {
        &self.sources[self.source_of[operation as usize] as usize]
    }

    pub(super) fn constant(&mut self, value: u64) -> Slot {
        *self.constant_slots.entry(value).or_insert_with(|| {
            self.constants.push(value);
            Slot(Slot::CONSTANT | (self.constants.len() as u32 - 1))
        })
    }
}

pub(super) fn at(position: Position) -> impl Fn(String) -> LoadError {
    move |message| LoadError { position, message }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Service {
    Print,
    Allocate,
    Free,
    FailAssertion,
}
