//! The description of a machine, from which both the simulator and the compiler's target are built.
//!
//! The keys are whatever [`Config`] serialises to. A new one needs a field with its default here,
//! and a row in `keys.rs`, which gives its range and says what the RTL can do.

mod keys;
mod settings;

use serde::{Deserialize, Serialize};

use super::Pipeline;

/// The most hardware threads in a machine. The RTL stops at 32.
pub const MAX_THREADS: u32 = 512;

macro_rules! tables {
    ($($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(deny_unknown_fields)]
        #[non_exhaustive]
        pub struct $name { $($(#[$field_doc])* pub $field: $type,)* }
    )*};
}

macro_rules! choices {
    ($($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(rename_all = "kebab-case")]
        pub enum $name { $($(#[$variant_doc])* $variant,)* }
    )*};
}

tables! {
    /// A machine. The default is the RTL's: 1 core of 4 threads, with 16 MiB of memory.
    /// [`Config::describe`] explains every key.
    Config {
        /// The number of cores.
        cores: u32,
        /// The hardware threads of each core.
        threads: u32,
        /// The bytes of RAM, from address 0.
        memory: u32,
        /// Whether a program that needs more RAM gets it. Setting the key `memory` turns this off.
        #[serde(default)]
        memory_grows: bool,
        /// The clock's rate, which turns cycles into the time that a program reads.
        #[serde(default = "nominal_mhz")]
        clock_mhz: u32,
        /// Which floating-point arithmetic the cores have.
        float: Float,
        /// How threads take turns.
        schedule: Schedule,
        /// The instructions in a thread's turn, in fast mode.
        quantum: u32,
        /// Which code fast mode translates to the host's instructions. It changes no result.
        jit: Translate,
        /// Seeds the random policies and the one random choice that the hardware makes.
        seed: u32,
        /// Whether results go straight to the instructions that wait for them.
        forwarding: bool,
        /// Whether neighbouring lanes of a gather or scatter share a slot if they share a line.
        coalesce: bool,
        /// Whether the device registers that the hardware lacks exist: exit status, thread count,
        /// arguments and so on. Without them our start-up code does just what it does on the RTL.
        extensions: bool,
        /// How the front end guesses branches.
        predictor: Predictor,
        /// How L1D guesses loads.
        prefetcher: Prefetcher,
        /// How many lines or strides ahead it guesses.
        prefetch_distance: u32,
        /// The functional units.
        latency: Latencies,
        /// The depths of queues.
        queue: Queues,
        /// Each core's instruction cache.
        l1i: Cache,
        /// Each core's data cache.
        l1d: Cache,
        /// The shared cache.
        l2: Cache,
        /// Each core's instruction TLB.
        itlb: Geometry,
        /// Each core's data TLB.
        dtlb: Geometry,
        /// The way to memory.
        bus: Bus,
        /// The memory.
        sdram: Sdram,
    }

    /// Cycles from an instruction's issue until one that needs its result can issue.
    Latencies {
        /// For the integer pipeline.
        integer: u32,
        /// For integer multiplication.
        multiply: u32,
        /// For floating point.
        float: u32,
        /// From a device access until its thread is woken.
        device: u32,
    }

    /// Numbers of entries.
    Queues {
        /// Fetched instructions, for each thread.
        fetch: u32,
        /// Lines being stored, for each thread.
        store: u32,
        /// L2's fills, and its writebacks.
        l2: u32,
    }

    /// A cache of 64-byte lines.
    Cache {
        /// The number of sets, a power of two.
        sets: u32,
        /// The lines in each set, a power of two.
        ways: u32,
        /// The cycles that a hit takes.
        latency: u32,
        /// Which line makes room.
        replacement: Replacement,
    }

    /// The shape of a TLB.
    #[derive(Copy)]
    Geometry {
        /// The number of sets, a power of two.
        sets: u32,
        /// The entries in each set, a power of two.
        ways: u32,
    }

    /// The bus between L2 and SDRAM.
    Bus {
        /// The bits that it moves in a cycle.
        width: u32,
    }

    /// The SDRAM. Times are in cycles.
    Sdram {
        /// The number of banks, each of which keeps one row open.
        banks: u32,
        /// The bytes in a row of a bank.
        row: u32,
        /// From a read command to its first word.
        cas: u32,
        /// Closing a row.
        precharge: u32,
        /// Opening a row.
        activate: u32,
        /// One refresh.
        refresh: u32,
        /// From one refresh to the next.
        refresh_interval: u32,
    }
}

choices! {
    /// A kind of floating-point arithmetic.
    Float {
        /// IEEE 754, rounding to nearest even.
        Ieee,
        /// The hardware's own results, bit for bit.
        Rtl,
    }

    /// An order of threads. Fast mode takes all but `Random` as `RoundRobin`.
    Schedule {
        /// Each in turn, as the hardware does.
        RoundRobin,
        /// At random, from [`Config::seed`], to shake out races.
        Random,
        /// One thread until it stalls, then the one that has waited longest.
        Greedy,
        /// Always the one that has waited longest.
        Oldest,
    }

    /// Which code to translate. Where the host has no translator, everything is interpreted.
    Translate {
        /// Code that has run often enough to repay it.
        Hot,
        /// All code, at first sight.
        Always,
        /// None.
        Never,
    }

    /// A branch predictor. Each follows direct jumps and calls, and none guesses a register's value.
    Predictor {
        /// Fetch runs straight on, as in the hardware.
        None,
        /// A conditional branch is taken if it goes backward.
        Static,
        /// A two-bit counter for each branch.
        Bimodal,
        /// The same, chosen also by the thread's latest branches.
        Gshare,
    }

    /// A prefetcher of data.
    Prefetcher {
        /// None, as in the hardware.
        None,
        /// Fetches ahead of each line that a thread loads from.
        NextLine,
        /// Fetches ahead of each load instruction that moves in even steps.
        Stride,
    }

    /// A replacement policy.
    Replacement {
        /// The hardware's tree, which is faulty with 2 ways and with 8.
        Rtl,
        /// The textbook pseudo-LRU tree.
        Plru,
        /// The line used longest ago.
        Lru,
        /// The line installed longest ago.
        Fifo,
        /// Any line, from [`Config::seed`].
        Random,
    }
}

/// A setting or a configuration that cannot be used. The message names the key.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(String);

/// That of the FPGA board.
fn nominal_mhz() -> u32 {
    50
}

impl Default for Config {
    fn default() -> Self {
        let cache =
            |sets, ways, latency| Cache { sets, ways, latency, replacement: Replacement::Rtl };
        Self {
            cores: 1,
            threads: 4,
            memory: 16 << 20,
            memory_grows: true,
            clock_mhz: nominal_mhz(),
            float: Float::Ieee,
            schedule: Schedule::RoundRobin,
            quantum: 256,
            jit: Translate::Hot,
            seed: 1,
            forwarding: false,
            coalesce: false,
            extensions: true,
            predictor: Predictor::None,
            prefetcher: Prefetcher::None,
            prefetch_distance: 2,
            latency: Latencies { integer: 5, multiply: 9, float: 9, device: 2 },
            queue: Queues { fetch: 8, store: 1, l2: 8 },
            l1i: cache(64, 4, 4),
            l1d: cache(64, 4, 6),
            l2: cache(256, 8, 5),
            itlb: Geometry { sets: 16, ways: 4 },
            dtlb: Geometry { sets: 16, ways: 4 },
            bus: Bus { width: 32 },
            sdram: Sdram {
                banks: 4,
                row: 1024,
                cas: 2,
                precharge: 2,
                activate: 2,
                refresh: 4,
                refresh_interval: 750,
            },
        }
    }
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

    /// The cycles from the issue of an instruction to that of one that reads its result.
    pub fn latency_of(&self, pipeline: Pipeline) -> u32 {
        self.writeback_latency(pipeline) + Self::RELEASE - self.forwarding_gain()
    }

    /// The cycles from its issue until it writes that result.
    pub fn writeback_latency(&self, pipeline: Pipeline) -> u32 {
        let latency = match pipeline {
            Pipeline::Integer => self.latency.integer,
            Pipeline::Memory => self.l1d.latency,
            Pipeline::Multiply => self.latency.multiply,
            Pipeline::Float => self.latency.float,
        };
        latency - Self::RELEASE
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
        (self.l2.latency + 1).div_ceil(self.queue.store)
    }
}
