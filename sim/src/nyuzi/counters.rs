//! The counts that only the timing model makes and that the hardware lacks, with what follows from them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use trilane_isa::nyuzi::{Extension, Opcode, Pipeline, Properties, Unit};

use super::exec::block_layout;
use super::family::family;
use super::memory::LINE_BYTES;
use super::{Config, Events};

macro_rules! activity {
    ($($field:ident, $doc:literal;)*) => {
        /// Counts of the whole machine.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(default)]
        #[non_exhaustive]
        pub struct Activity { $(#[doc = $doc] pub $field: u64,)* }

        impl Activity {
            pub(super) fn counts(&mut self) -> impl Iterator<Item = &mut u64> {
                [$(&mut self.$field),*].into_iter()
            }
        }
    };
}

activity! {
    flops,                 "Floating-point operations of instructions, by active lane. A fused one is two.";
    l1d_bytes,             "Bytes that instructions loaded and stored.";
    l2_bytes,              "Bytes between the cores and L2: lines that were read, and bytes that were stored.";
    memory_bytes_read,     "Bytes from SDRAM.";
    memory_bytes_written,  "Bytes to SDRAM.";
    l1d_compulsory_misses, "Lines that a load brought into an L1D which had never had them.";
    l1d_capacity_misses,   "Those that it had had, more fills ago than it has lines.";
    l1d_conflict_misses,   "Those that it had had more recently.";
    l2_compulsory_misses,  "Lines brought into L2 that it had never had.";
    l2_capacity_misses,    "Those that it had had, more fills ago than it has lines.";
    l2_conflict_misses,    "Those that it had had more recently.";
    l2_fetch_misses,       "L2's misses for code.";
    l2_load_misses,        "L2's misses for loads.";
    l2_store_misses,       "L2's misses for stores.";
    l2_prefetch_misses,    "L2's misses for prefetches.";
    l2_merged_misses,      "Those of all four whose line was on its way already.";
    prefetches,            "Lines that a prefetcher brought.";
    useful_prefetches,     "Those that a load used while they were in L1D, or waited for.";
    late_prefetches,       "Those that a load waited for.";
    mispredictions,        "Conditional branches after which fetch had gone the wrong way.";
    row_hits,              "Lines that SDRAM moved from or to a row that an earlier one had opened.";
    row_misses,            "The others.";
    load_queue_cycles,     "The cycles of each load's or prefetch's request, from leaving its core to its response.";
    store_queue_cycles,    "The same for stores.";
    l2_miss_cycles,        "The cycles for which L2 waited for each line.";
    memory_read_cycles,    "The cycles of each read, from reaching its channel to its last word.";
}

impl Activity {
    pub(super) fn add(&mut self, mut other: Activity) {
        self.counts().zip(other.counts()).for_each(|(count, other)| *count += *other);
    }

    /// Counts a line that SDRAM moves.
    pub(super) fn count_access(&mut self, is_write: bool, is_hit: bool) {
        *if is_write { &mut self.memory_bytes_written } else { &mut self.memory_bytes_read } +=
            u64::from(LINE_BYTES);
        *if is_hit { &mut self.row_hits } else { &mut self.row_misses } += 1;
    }

    /// The bytes from and to SDRAM.
    pub fn memory_bytes(&self) -> u64 {
        self.memory_bytes_read + self.memory_bytes_written
    }
}

/// The kinds of instruction in the mix.
pub(super) const KINDS: [&str; 10] = [
    "integer", "multiply", "float", "load", "store", "gather", "scatter", "branch", "control",
    "custom",
];

/// The scalar instructions of each kind, and the others.
pub(super) type Mix = [[u64; 2]; KINDS.len()];

/// The place of `opcode` among [`KINDS`].
pub(super) fn kind(opcode: Opcode) -> usize {
    let name = match opcode.pipeline() {
        _ if matches!(opcode.unit(), Some(Unit::Custom(_))) => "custom",
        _ if opcode.is(Properties::BRANCH) => "branch",
        _ if opcode == Opcode::LoadGath => "gather",
        _ if opcode == Opcode::StoreScat => "scatter",
        _ if opcode.is(Properties::LOAD) => "load",
        _ if opcode.is(Properties::STORE) => "store",
        _ if opcode.is(Properties::FLOAT) => "float",
        Pipeline::Memory => "control",
        Pipeline::Integer => "integer",
        Pipeline::Multiply => "multiply",
        Pipeline::Float => "float",
    };
    KINDS.iter().position(|&it| it == name).unwrap_or(0)
}

/// The floating-point operations and the bytes of memory of one lane of `opcode`.
pub(super) fn work(opcode: Opcode, config: &Config) -> [u32; 2] {
    use Extension as E;
    let flops = match opcode {
        Opcode::AddF | Opcode::SubF | Opcode::MulF | Opcode::Reciprocal => 1,
        Opcode::Extension(E::FMA_F) => 2,
        Opcode::Extension(E::DIV_F | E::SQRT_F) => 1,
        Opcode::Extension(E::ADD_D_HI | E::SUB_D_HI | E::MUL_D_HI | E::DIV_D_HI | E::SQRT_D_HI) => {
            1
        }
        _ => opcode.unit().and_then(|it| config.custom(it)).map_or(0, |it| it.flops),
    };
    let bytes = match opcode {
        Opcode::LoadU8 | Opcode::LoadS8 | Opcode::Store8 => 1,
        Opcode::LoadU16 | Opcode::LoadS16 | Opcode::Store16 => 2,
        family!(block) => block_layout(opcode, 16).0,
        _ if opcode.is(Properties::LOAD) || opcode.is(Properties::STORE) => 4,
        _ => 0,
    };
    [flops, bytes]
}

/// What a timed run, or a part of one, did in detail. A rate is `None` with nothing to divide by.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Counters {
    /// Instructions by kind. Those with a vector operand have `vector_` before it.
    pub mix: BTreeMap<String, u64>,
    /// The counts.
    #[serde(flatten)]
    pub activity: Activity,
    /// The share of prefetches that were useful.
    pub prefetch_accuracy: Option<f64>,
    /// The share of the lines that loads needed which a prefetch brought.
    pub prefetch_coverage: Option<f64>,
    /// The share of conditional branches that were mispredicted.
    pub misprediction_rate: Option<f64>,
    /// The share of SDRAM's accesses that hit their row.
    pub row_hit_rate: Option<f64>,
    /// The share of the channels' bandwidth that moved data.
    pub bandwidth_use: Option<f64>,
    /// The mean cycles of a read of SDRAM.
    pub memory_latency: Option<f64>,
    /// The mean number of a core's loads and prefetches that are with L2.
    pub load_queue_occupancy: Option<f64>,
    /// The same for stores.
    pub store_queue_occupancy: Option<f64>,
    /// The mean number of lines that a bank of L2 waits for.
    pub l2_miss_occupancy: Option<f64>,
    /// The mean number of reads in a channel.
    pub memory_occupancy: Option<f64>,
}

impl Counters {
    pub(super) fn new(
        mix: &Mix,
        mut activity: Activity,
        (cycles, events): (u64, &Events),
        config: &Config,
    ) -> Self {
        let named = KINDS.iter().zip(mix).flat_map(|(&name, &[scalars, vectors])| {
            let prefix = if matches!(name, "gather" | "scatter") { "" } else { "vector_" };
            [(name.to_owned(), scalars), (format!("{prefix}{name}"), vectors)]
        });
        if config.predictor == trilane_isa::nyuzi::config::Predictor::None {
            activity.mispredictions = events.branches_taken;
        }
        let ratio = |part: u64, whole: u64| (whole > 0).then(|| part as f64 / whole as f64);
        // A part of a run may use what an earlier one prefetched.
        let share = |part: u64, whole: u64| ratio(part.min(whole), whole);
        let (it, per) = (activity, |copies: u32| cycles * u64::from(copies));
        let missed = it.l1d_compulsory_misses + it.l1d_capacity_misses + it.l1d_conflict_misses;
        Self {
            mix: named.filter(|it| it.1 > 0).collect(),
            activity,
            prefetch_accuracy: share(it.useful_prefetches, it.prefetches),
            prefetch_coverage: share(it.useful_prefetches, it.useful_prefetches + missed),
            misprediction_rate: share(
                it.mispredictions,
                events.branches_taken + events.branches_not_taken,
            ),
            row_hit_rate: share(it.row_hits, it.row_hits + it.row_misses),
            bandwidth_use: ratio(it.memory_bytes(), cycles).map(|it| it / config.bytes_per_cycle()),
            memory_latency: ratio(
                it.memory_read_cycles,
                it.memory_bytes_read / u64::from(LINE_BYTES),
            ),
            load_queue_occupancy: ratio(it.load_queue_cycles, per(config.cores)),
            store_queue_occupancy: ratio(it.store_queue_cycles, per(config.cores)),
            l2_miss_occupancy: ratio(it.l2_miss_cycles, per(config.l2.banks)),
            memory_occupancy: ratio(it.memory_read_cycles, per(config.sdram.channels)),
        }
    }
}
