//! The description of a machine, from which both the simulator and the compiler's target are built.
//!
//! The keys are whatever [`Config`] serialises to. A new one needs a field with its default here,
//! and a row in `keys.rs`, which gives its range and says what the RTL can do.

mod custom;
mod derived;
mod keys;
mod memory;
mod policies;
mod settings;

use serde::{Deserialize, Serialize};

pub use self::custom::Custom;
pub use self::derived::Timing;
pub use self::memory::{Bus, Cache, Geometry, Interconnect, Mapping, Queues, Sdram, SharedCache};
pub use self::policies::{Predictor, Prefetcher, Replacement, Schedule};
#[cfg(doc)]
use super::Unit;

/// The most hardware threads in a machine. The RTL stops at 32.
pub const MAX_THREADS: u32 = 512;

macro_rules! tables {
    ($($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty,)* })*) => {$(
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        $(#[$doc])*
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

use {choices, tables};

tables! {
    /// A machine. The default is the RTL's: 1 core of 4 threads, with 16 MiB of memory.
    /// [`Config::describe`] explains every key.
    #[serde(default)]
    Config {
        /// The number of cores.
        cores: u32,
        /// The hardware threads of each core.
        threads: u32,
        /// The 32-bit lanes of a vector register.
        lanes: u32,
        /// The bytes of RAM, from address 0.
        memory: u32,
        /// Whether a program that needs more RAM gets it. Setting the key `memory` turns this off.
        #[serde(default)]
        memory_grows: bool,
        /// The clock's rate, which turns cycles into the time that a program reads.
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
        /// Which optional units the cores have.
        units: Units,
        /// How long the functional units take.
        latency: Latencies,
        /// How often the optional ones can start.
        interval: Intervals,
        /// The depths of queues.
        queue: Queues,
        /// Each core's instruction cache.
        l1i: Cache,
        /// Each core's data cache.
        l1d: Cache,
        /// The shared cache.
        l2: SharedCache,
        /// The way between the cores and its banks.
        interconnect: Interconnect,
        /// Each core's instruction TLB.
        itlb: Geometry,
        /// Each core's data TLB.
        dtlb: Geometry,
        /// The way to memory.
        bus: Bus,
        /// The memory.
        sdram: Sdram,
        /// The user's own instructions. Their order gives their encodings.
        instructions: Vec<Custom>,
    }

    /// Whether the cores have each optional [`Unit`].
    #[derive(Default)]
    Units {
        /// [`Unit::Fma`].
        fma: bool,
        /// [`Unit::Divide`].
        divide: bool,
        /// [`Unit::FloatDivide`].
        float_divide: bool,
        /// [`Unit::Sqrt`].
        sqrt: bool,
        /// [`Unit::Double`].
        double: bool,
        /// [`Unit::Bytes`].
        bytes: bool,
        /// [`Unit::Unaligned`].
        unaligned: bool,
    }

    /// Cycles from an instruction's issue until its core can issue another to the same unit.
    Intervals {
        /// For [`Unit::Fma`].
        fma: u32,
        /// For [`Unit::Divide`].
        divide: u32,
        /// For [`Unit::FloatDivide`].
        float_divide: u32,
        /// For [`Unit::Sqrt`].
        sqrt: u32,
        /// For [`Unit::Double`].
        double: u32,
        /// For [`Unit::Bytes`].
        bytes: u32,
        /// For [`Unit::Unaligned`].
        unaligned: u32,
    }

    /// Cycles from an instruction's issue until one that needs its result can issue.
    #[serde(default)]
    Latencies {
        /// For the integer pipeline.
        integer: u32,
        /// For integer multiplication.
        multiply: u32,
        /// For floating point.
        float: u32,
        /// From a device access until its thread is woken.
        device: u32,
        /// For [`Unit::Fma`].
        fma: u32,
        /// For [`Unit::Divide`].
        divide: u32,
        /// For [`Unit::FloatDivide`].
        float_divide: u32,
        /// For [`Unit::Sqrt`].
        sqrt: u32,
        /// For [`Unit::Double`].
        double: u32,
        /// For [`Unit::Bytes`], beyond the latency of L1D.
        bytes: u32,
        /// For [`Unit::Unaligned`], beyond the latency of L1D.
        unaligned: u32,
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

    /// Which code to translate. Where the host has no translator, everything is interpreted.
    Translate {
        /// Code that has run often enough to repay it.
        Hot,
        /// All code, at first sight.
        Always,
        /// None.
        Never,
    }
}

/// A setting or a configuration that cannot be used. The message names the key.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(String);

impl Default for Latencies {
    fn default() -> Self {
        Self {
            integer: 5,
            multiply: 9,
            float: 9,
            device: 2,
            fma: 9,
            divide: 22,
            float_divide: 18,
            sqrt: 18,
            double: 11,
            bytes: 1,
            unaligned: 2,
        }
    }
}

impl Default for Config {
    fn default() -> Self {
        let cache =
            |sets, ways, latency| Cache { sets, ways, latency, replacement: Replacement::Rtl };
        Self {
            cores: 1,
            threads: 4,
            lanes: 16,
            memory: 16 << 20,
            memory_grows: true,
            clock_mhz: 50,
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
            units: Units::default(),
            latency: Latencies::default(),
            interval: Intervals {
                fma: 1,
                divide: 16,
                float_divide: 12,
                sqrt: 12,
                double: 1,
                bytes: 1,
                unaligned: 2,
            },
            instructions: Vec::new(),
            queue: Queues::default(),
            l1i: cache(64, 4, 4),
            l1d: cache(64, 4, 6),
            l2: SharedCache::default(),
            interconnect: Interconnect::default(),
            itlb: Geometry { sets: 16, ways: 4 },
            dtlb: Geometry { sets: 16, ways: 4 },
            bus: Bus { width: 32 },
            sdram: Sdram::default(),
        }
    }
}
