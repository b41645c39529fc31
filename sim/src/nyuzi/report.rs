//! The statistics of a run.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use serde_json::Value;

use super::totals::Totals;
use super::{
    Config, Copies, Counters, Events, Host, IntervalStats, KernelStats, L2Events, Mode,
    RegionStats, Sampled, Stalls,
};

/// What one thread did. Only the timing model counts more than its instructions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ThreadStats {
    /// Instructions completed; a gather or scatter counts once.
    pub instructions: u64,
    /// Those that read or write a vector.
    pub vector_instructions: u64,
    /// The lanes that their masks let through.
    pub active_lanes: u64,
    /// Fetches that hit L1I.
    pub l1i_hits: u64,
    /// Fetches that missed L1I.
    pub l1i_misses: u64,
    /// Loads that hit L1D.
    pub l1d_hits: u64,
    /// Loads that missed L1D.
    pub l1d_misses: u64,
    /// Its cycles, which add up to those of the run.
    pub stalls: Stalls,
    /// Those of them that it spent in the library's software arithmetic.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub arithmetic_cycles: u64,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

/// What one core did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CoreStats {
    /// Instructions completed by its threads.
    pub instructions: u64,
    /// Those for each cycle.
    pub ipc: Option<f64>,
    /// The share of its vector instructions' lanes that were active.
    pub lane_use: Option<f64>,
    /// Its events.
    #[serde(flatten)]
    pub events: Events,
    /// Its cycles, which add up to those of the run. One in which nothing completes is charged to
    /// what held up the next instruction that does.
    pub stalls: Stalls,
}

/// Figures of the whole machine that follow from the counts. Each is `None` in fast mode, or with
/// nothing to divide by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Rates {
    /// Instructions for each cycle.
    pub ipc: Option<f64>,
    /// The share of vector instructions' lanes that were active.
    pub lane_use: Option<f64>,
    /// The share of fetches that hit.
    pub l1i_hit_rate: Option<f64>,
    /// The share of loads that hit; a load that misses is tried again, and then counts again.
    pub l1d_hit_rate: Option<f64>,
    /// The share of L2's requests that hit.
    pub l2_hit_rate: Option<f64>,
    /// The share of cycles in which the memory bus was in use.
    pub bus_use: Option<f64>,
}

/// Energy and area, or a part of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cost {
    /// The energy of the run.
    pub energy_joules: f64,
    /// The area of the machine.
    pub area_mm2: f64,
}

/// Figures for comparing machines. They are no measurements.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    /// The sum of the components.
    #[serde(flatten)]
    pub total: Cost,
    /// Each part of the machine.
    pub components: BTreeMap<String, Cost>,
    /// Says what these figures are, and where they come from.
    pub estimates: String,
}

/// The statistics of what was measured: everything since reset, unless a part was left out.
///
/// What only the timing model can count is 0 in fast mode, and null in JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
#[non_exhaustive]
pub struct Stats {
    /// Clock cycles. Fast mode counts none.
    pub cycles: u64,
    /// Instructions completed by all threads; a gather or scatter counts once.
    pub instructions: u64,
    /// The mode of the latest run that was measured.
    pub mode: Mode,
    /// What follows from the counts.
    #[serde(flatten)]
    pub rates: Rates,
    /// The events of all cores together.
    #[serde(flatten)]
    pub events: Events,
    /// The events of the shared cache.
    #[serde(flatten)]
    pub l2: L2Events,
    /// The cycles of the average core, rounded so that they add up to the timed cycles.
    pub stalls: Stalls,
    /// The work of each pipeline and unit that did any, by its key under `latency` or its mnemonics. A
    /// scalar instruction counts once, and any other once for each active lane.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub operations: BTreeMap<String, u64>,
    /// More counts of a timed run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub counters: Option<Counters>,
    /// If this is there, every figure but the counts of instructions is estimated from samples.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sampled: Option<Sampled>,
    /// What a run costs, where the runtime has estimated it.
    #[serde(flatten)]
    pub estimate: Option<Estimate>,
    /// Each core.
    pub cores: Vec<CoreStats>,
    /// Each thread.
    pub threads: Vec<ThreadStats>,
    /// Each region that the program has named.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub regions: Vec<RegionStats>,
    /// The run in stretches of equal length, if those were asked for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub intervals: Vec<IntervalStats>,
    /// Where host code ran, if the program has kernels.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub host: Option<Host>,
    /// Under a native host, each kernel that was measured. Their cycles add up to the run's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub kernels: Vec<KernelStats>,
    /// Under a native host, how many launches ran and were not measured.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub skipped_launches: Option<u64>,
    /// Under a native host, its copies.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub copies: Option<Copies>,
    /// See [`Config::beyond_the_rtl`].
    pub beyond_the_rtl: Vec<String>,
    /// The whole configuration, defaults included.
    pub config: Config,
    /// The simulator's version.
    pub version: String,
    /// The SHA-256 of the program as it was loaded.
    pub input_hash: String,
}

/// Calls `change` on each count of `stats`, as JSON, that only the timing model makes.
fn each_timed_count(stats: &mut Value, is_timed: bool, change: fn(&mut Value)) {
    const TIMED: [&str; 9] = [
        "cycles",
        "stalls",
        "issued",
        "store_rollbacks",
        "vector_instructions",
        "active_lanes",
        "l1",
        "l2_",
        "bus_",
    ];
    match stats {
        Value::Object(fields) => {
            for (key, value) in fields.iter_mut().filter(|it| {
                !matches!(&**it.0, "config" | "components" | "operations" | "counters" | "sampled")
            }) {
                let is_count = !key.ends_with("_rate") && key != "bus_use";
                each_timed_count(
                    value,
                    is_timed || is_count && TIMED.iter().any(|it| key.starts_with(it)),
                    change,
                );
            }
        }
        Value::Array(items) => {
            items.iter_mut().for_each(|it| each_timed_count(it, is_timed, change))
        }
        count if is_timed => change(count),
        _ => {}
    }
}

impl Serialize for Stats {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        if self.mode == Mode::Timed {
            return Stats::serialize(self, to);
        }
        let mut json =
            Stats::serialize(self, serde_json::value::Serializer).map_err(ser::Error::custom)?;
        each_timed_count(&mut json, false, |count| *count = Value::Null);
        json.serialize(to)
    }
}

impl<'de> Deserialize<'de> for Stats {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let mut json = Value::deserialize(from)?;
        each_timed_count(&mut json, false, |count| *count = count.as_u64().unwrap_or(0).into());
        Stats::deserialize(json).map_err(de::Error::custom)
    }
}

impl Stats {
    /// Those of a timed run of no cycles.
    pub fn idle(machine: &Config) -> Stats {
        Totals::new(machine).into_stats(Mode::Timed, machine, String::new())
    }

    /// The number of threads that completed an instruction.
    pub fn busy_threads(&self) -> usize {
        self.threads.iter().filter(|thread| thread.instructions > 0).count()
    }
}
