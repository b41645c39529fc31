//! What follows from a machine's keys, for compiler and simulator alike.

use super::{Config, Custom, Latencies};
use crate::nyuzi::{Opcode, Pipeline, Unit, UnitSet};

/// The cycles from an instruction's issue to what follows from it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Timing {
    /// To the issue of one that reads its result.
    pub latency: u32,
    /// To the writing of that result.
    pub writeback: u32,
    /// To the issue of the next instruction for the same unit.
    pub interval: u32,
}

impl Config {
    /// The cycles from issue to execution.
    pub const EXECUTE: u32 = 3;
    /// The cycles from writeback until an instruction that waits for the register can issue.
    const RELEASE: u32 = 2;

    /// The threads of all cores together.
    pub fn thread_count(&self) -> u32 {
        self.cores.saturating_mul(self.threads)
    }

    /// The time that `cycles` take.
    pub fn nanoseconds(&self, cycles: u64) -> u64 {
        (u128::from(cycles) * 1000 / u128::from(self.clock_mhz.max(1))) as u64
    }

    /// The bytes of a vector register.
    pub fn vector_bytes(&self) -> u32 {
        4 * self.lanes
    }

    /// Whether it has `unit`, with the unit's latency and interval.
    pub(super) fn unit(&self, unit: Unit) -> (bool, u32, u32) {
        let Self { units: has, latency, interval, .. } = self;
        let beyond_l1d = |cycles| self.l1d.latency + cycles;
        match unit {
            Unit::Fma => (has.fma, latency.fma, interval.fma),
            Unit::Divide => (has.divide, latency.divide, interval.divide),
            Unit::FloatDivide => (has.float_divide, latency.float_divide, interval.float_divide),
            Unit::Sqrt => (has.sqrt, latency.sqrt, interval.sqrt),
            Unit::Double => (has.double, latency.double, interval.double),
            Unit::Bytes => (has.bytes, beyond_l1d(latency.bytes), interval.bytes),
            Unit::Unaligned => (has.unaligned, beyond_l1d(latency.unaligned), interval.unaligned),
            Unit::Custom(_) => {
                self.custom(unit).map_or((false, 1, 1), |it| (it.enabled, it.latency, it.interval))
            }
        }
    }

    /// Whether it has `unit`.
    pub fn has(&self, unit: Unit) -> bool {
        self.unit(unit).0
    }

    /// The units that it has.
    pub fn unit_set(&self) -> UnitSet {
        Unit::all().filter(|&it| self.has(it)).collect()
    }

    /// The user's instruction that `unit` stands for.
    pub fn custom(&self, unit: Unit) -> Option<&Custom> {
        if let Unit::Custom(slot) = unit { self.instructions.get(usize::from(slot)) } else { None }
    }

    /// How `opcode` goes through a core.
    pub fn timing(&self, opcode: Opcode) -> Timing {
        let (latency, interval) = match (opcode.timed_as(), opcode.pipeline()) {
            (Some(unit), _) => (self.unit(unit).1, self.unit(unit).2),
            // L1D gives one line in a cycle.
            _ if matches!(opcode, Opcode::LoadV | Opcode::StoreV) && self.lanes > 16 => {
                (self.l1d.latency + 1, 2)
            }
            (None, Pipeline::Integer) => (self.latency.integer, 1),
            (None, Pipeline::Memory) => (self.l1d.latency, 1),
            (None, Pipeline::Multiply) => (self.latency.multiply, 1),
            (None, Pipeline::Float) => (self.latency.float, 1),
        };
        Timing {
            latency: latency.saturating_sub(self.forwarding_gain()).max(1),
            writeback: latency.saturating_sub(Self::RELEASE),
            interval,
        }
    }

    /// The cycles that forwarding saves: the release, and the stages before execution.
    pub fn forwarding_gain(&self) -> u32 {
        if self.forwarding { Self::RELEASE + Self::EXECUTE - 1 } else { 0 }
    }

    /// The cycles from the issue of a taken branch that was not predicted to that of its target.
    pub fn taken_branch_latency(&self) -> u32 {
        Self::EXECUTE + 1 + self.l1i.latency
    }

    /// The fewest cycles between two stores of a thread, if the second is not to be rolled back.
    pub fn store_spacing(&self) -> u32 {
        (self.l2.latency + 2 * self.interconnect.latency + 1).div_ceil(self.queue.store)
    }

    /// Takes the lanes, units and instructions of `other`, and keeps the rest.
    pub fn adopt_instruction_set(&mut self, other: &Config) {
        (self.lanes, self.units) = (other.lanes, other.units.clone());
        self.instructions.clone_from(&other.instructions);
    }

    /// The default machine, with as much of this one as the compiler reads. Where this is the same
    /// for two machines, so is their code.
    pub fn for_compiler(&self) -> Config {
        let mut read = Config::default();
        read.adopt_instruction_set(self);
        (read.float, read.forwarding) = (self.float, self.forwarding);
        read.latency = Latencies { device: read.latency.device, ..self.latency.clone() };
        (read.interval, read.queue.store) = (self.interval.clone(), self.queue.store);
        (read.l1i.latency, read.l1d.latency) = (self.l1i.latency, self.l1d.latency);
        (read.l2.latency, read.interconnect.latency) = (self.l2.latency, self.interconnect.latency);
        read
    }
}
