//! The counts from which statistics are made.
//!
//! The engines only ever add to their counts. Leaving a part of a run out is a subtraction of
//! [`Totals`], and sums and rates are worked out last.

use std::collections::BTreeMap;

use trilane_isa::nyuzi::Opcode;

use super::counters::Mix;
use super::state::State;
use super::timing::{CLASSES, class, unit_class};
use super::{
    Activity, Cause, Config, CoreStats, Counters, Events, Figures, L2Events, Mode, Rates, Stalls,
    Stats, ThreadStats,
};

#[derive(Clone)]
pub(super) struct Totals {
    pub cycles: u64,
    pub l2: L2Events,
    pub operations: [u64; CLASSES],
    pub mix: Mix,
    pub activity: Activity,
    pub cores: Vec<CoreStats>,
    pub threads: Vec<ThreadStats>,
}

impl Totals {
    pub fn new(config: &Config) -> Self {
        Self {
            cycles: 0,
            l2: L2Events::default(),
            operations: [0; _],
            mix: Mix::default(),
            activity: Activity::default(),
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
        let details = self.mix.as_flattened_mut().iter_mut().chain(self.activity.counts());
        own.into_iter().chain(&mut self.operations).chain(details).chain(cores).chain(threads)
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

    pub fn instructions(&self) -> u64 {
        self.threads.iter().map(|it| it.instructions).sum()
    }

    /// What the instructions of `skipped` would have counted, at the rates of these.
    pub fn extrapolated(mut self, skipped: &Totals) -> Self {
        let factor = skipped.instructions() as f64 / self.instructions().max(1) as f64;
        self.counts().for_each(|count| *count = (*count as f64 * factor).round() as u64);
        let cores = self.cores.iter_mut().map(|it| &mut it.stalls);
        // Rounding must leave their sums equal to the cycles.
        for stalls in cores.chain(self.threads.iter_mut().map(|it| &mut it.stalls)) {
            let most = stalls.iter().max_by_key(|it| it.1).map_or(Cause::Useful, |it| it.0);
            stalls[most] = (stalls[most] + self.cycles).saturating_sub(stalls.total());
        }
        self.threads
            .iter_mut()
            .zip(&skipped.threads)
            .for_each(|(own, real)| own.instructions = real.instructions);
        self
    }

    pub fn into_figures(self, mode: Mode, config: &Config) -> Figures {
        let Stats { cycles, instructions, rates, events, l2, stalls, counters, .. } =
            self.summed(mode, config, false);
        Figures { cycles, instructions, rates, events, l2, stalls, counters }
    }

    pub fn into_stats(self, mode: Mode, config: &Config, input_hash: String) -> Stats {
        Stats { input_hash, ..self.summed(mode, config, true) }
    }

    fn summed(self, mode: Mode, config: &Config, is_whole: bool) -> Stats {
        let Self { cycles, mut l2, operations, mix, activity, mut cores, threads } = self;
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
            counters: (mode == Mode::Timed)
                .then(|| Counters::new(&mix, activity, (cycles, &events), config)),
            sampled: None,
            regions: Vec::new(),
            intervals: Vec::new(),
            estimate: None,
            cores,
            threads,
            host: None,
            kernels: Vec::new(),
            skipped_launches: None,
            copies: None,
            beyond_the_rtl: if is_whole { config.beyond_the_rtl() } else { Vec::new() },
            config: config.clone(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            input_hash: String::new(),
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
