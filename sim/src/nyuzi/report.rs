//! The statistics of a run.
//!
//! The engines only ever add to their counts. Leaving a part of a run out is a subtraction of
//! [`Totals`], and sums and rates are worked out last.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use serde_json::Value;
use trilane_isa::nyuzi::Opcode;

use super::state::State;
use super::timing::{CLASSES, class, unit_class};
use super::{Config, Copies, Events, Host, KernelStats, L2Events, Mode, Stalls};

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
    /// What a run costs, where the runtime has estimated it.
    #[serde(flatten)]
    pub estimate: Option<Estimate>,
    /// Each core.
    pub cores: Vec<CoreStats>,
    /// Each thread.
    pub threads: Vec<ThreadStats>,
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
            for (key, value) in fields
                .iter_mut()
                .filter(|it| !matches!(&**it.0, "config" | "components" | "operations"))
            {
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
    /// The number of threads that completed an instruction.
    pub fn busy_threads(&self) -> usize {
        self.threads.iter().filter(|thread| thread.instructions > 0).count()
    }
}

#[derive(Clone)]
pub(super) struct Totals {
    pub cycles: u64,
    pub l2: L2Events,
    pub operations: [u64; CLASSES],
    pub cores: Vec<CoreStats>,
    pub threads: Vec<ThreadStats>,
}

impl Totals {
    pub fn new(config: &Config) -> Self {
        Self {
            cycles: 0,
            l2: L2Events::default(),
            operations: [0; _],
            cores: vec![CoreStats::default(); config.cores as usize],
            threads: vec![ThreadStats::default(); config.thread_count() as usize],
        }
    }

    /// Takes the counts that both modes keep from `state`.
    pub fn read(&mut self, state: &State) {
        self.cycles = state.clock;
        for (totals, core) in self.cores.iter_mut().zip(&state.cores) {
            totals.events = Events::of(&core.counters);
        }
        for (totals, thread) in self.threads.iter_mut().zip(&state.threads) {
            totals.instructions = thread.retired;
        }
    }

    fn counts(&mut self) -> impl Iterator<Item = &mut u64> {
        let L2Events { l2_hits, l2_misses, l2_fills, l2_writebacks, bus_busy_cycles } =
            &mut self.l2;
        let cores =
            self.cores.iter_mut().flat_map(|core| core.events.counts().chain(&mut core.stalls.0));
        let threads = self.threads.iter_mut().flat_map(|thread| {
            let ThreadStats {
                instructions,
                vector_instructions,
                active_lanes,
                l1i_hits,
                l1i_misses,
                l1d_hits,
                l1d_misses,
                stalls,
                arithmetic_cycles,
            } = thread;
            let counts = [
                instructions,
                vector_instructions,
                active_lanes,
                l1i_hits,
                l1i_misses,
                l1d_hits,
                l1d_misses,
                arithmetic_cycles,
            ];
            counts.into_iter().chain(&mut stalls.0)
        });
        let own = [&mut self.cycles, l2_hits, l2_misses, l2_fills, l2_writebacks, bus_busy_cycles];
        own.into_iter().chain(&mut self.operations).chain(cores).chain(threads)
    }

    pub fn plus(mut self, mut other: Self) -> Self {
        self.counts().zip(other.counts()).for_each(|(count, other)| *count += *other);
        self
    }

    pub fn minus(mut self, mut other: Self) -> Self {
        self.counts()
            .zip(other.counts())
            .for_each(|(count, other)| *count = count.saturating_sub(*other));
        self
    }

    pub fn into_stats(self, mode: Mode, config: &Config, input_hash: String) -> Stats {
        let Self { cycles, mut l2, operations, mut cores, threads } = self;
        // A transaction is counted whole when it starts.
        l2.bus_busy_cycles = l2.bus_busy_cycles.min(cycles);
        let ratio = |part: u64, whole: u64| {
            (mode == Mode::Timed && whole > 0).then(|| part as f64 / whole as f64)
        };
        let hit_rate = |hits, misses| ratio(hits, hits + misses);
        let work = |threads: &[ThreadStats]| {
            let sum = |count: fn(&ThreadStats) -> u64| threads.iter().map(count).sum::<u64>();
            let instructions = sum(|it| it.instructions);
            (
                instructions,
                ratio(instructions, cycles),
                ratio(
                    sum(|it| it.active_lanes),
                    u64::from(config.lanes) * sum(|it| it.vector_instructions),
                ),
            )
        };
        let (mut events, mut stalls) = (Events::default(), Stalls::default());
        for (core, threads) in cores.iter_mut().zip(threads.chunks(config.threads as usize)) {
            (core.instructions, core.ipc, core.lane_use) = work(threads);
            events.counts().zip(core.events.counts()).for_each(|(sum, count)| *sum += *count);
            stalls += core.stalls;
        }
        let (instructions, ipc, lane_use) = work(&threads);
        let rates = Rates {
            ipc,
            lane_use,
            l1i_hit_rate: hit_rate(events.l1i_hits, events.l1i_misses),
            l1d_hit_rate: hit_rate(events.l1d_hits, events.l1d_misses),
            l2_hit_rate: hit_rate(l2.l2_hits, l2.l2_misses),
            bus_use: ratio(l2.bus_busy_cycles, cycles),
        };
        Stats {
            cycles: if mode == Mode::Timed { cycles } else { 0 },
            instructions,
            mode,
            rates,
            events,
            l2,
            stalls: average(stalls, config.cores.into()),
            operations: named(&operations, config),
            estimate: None,
            cores,
            threads,
            host: None,
            kernels: Vec::new(),
            skipped_launches: None,
            copies: None,
            beyond_the_rtl: config.beyond_the_rtl(),
            config: config.clone(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            input_hash,
        }
    }
}

fn named(operations: &[u64; CLASSES], config: &Config) -> BTreeMap<String, u64> {
    let pipelines = [
        ("integer", Opcode::AddI),
        ("multiply", Opcode::MullI),
        ("float", Opcode::AddF),
        ("load_v, store_v", Opcode::LoadV),
    ];
    let units = trilane_isa::nyuzi::Unit::all()
        .map(|unit| (config.custom(unit).map_or(unit.name(), |it| &it.name), unit_class(unit)));
    let mut named = BTreeMap::new();
    for (name, class) in pipelines.map(|(name, it)| (name, class(it))).into_iter().chain(units) {
        named.extend(Some((name.to_owned(), operations[usize::from(class)])).filter(|it| it.1 > 0));
    }
    named
}

/// Each cause hands its remainder on to the next, so that none is lost.
fn average(mut sum: Stalls, cores: u64) -> Stalls {
    let mut remainder = 0;
    for cycles in &mut sum.0 {
        (*cycles, remainder) = ((*cycles + remainder) / cores, (*cycles + remainder) % cores);
    }
    sum
}
