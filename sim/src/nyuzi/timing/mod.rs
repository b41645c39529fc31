//! The timing model: the RTL's pipelines, caches, bus and SDRAM, cycle by cycle.
//!
//! ```text
//! fetch -> issue -> pipeline -> data ---+--> delay line --> l2 --> bus --> dram, as in the RTL
//!   |         (each core)          |    +--> or network --> l2 ----------> dram
//!   +------------------------------|----+
//!                                  +-------> I/O bus --> devices
//! ```
//!
//! Instructions take effect in modelled time, through the same [`execute`](super::exec::execute) as
//! in fast mode. Every decision in a cycle sees the state at the start of that cycle. So the shared
//! parts go first and choose among requests from earlier cycles, and what L2 answers changes tags
//! and memory only after the cores have had their turn. A core with nothing to do is not visited,
//! one that is alone runs on until a shared part has work, and cycles in which nothing has anything
//! to do are skipped.

mod arbiter;
mod bus;
mod cache;
mod data;
mod decode;
mod delay_line;
mod dram;
mod fetch;
mod history;
mod issue;
mod l2;
mod ledger;
mod network;
mod pipeline;
mod queues;
mod trees;
mod warming;

use std::collections::VecDeque;

use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;

use self::arbiter::{Arbiter, bits};
pub(super) use self::decode::{CLASSES, class, unit_class};
use self::delay_line::DelayLine;
pub use self::dram::Dram;
use self::l2::{L2, Pass, RequestKind, Response};
use self::ledger::Executed;
use self::network::Network;
use self::pipeline::{Pipeline, Shared, Standing};
use super::counters;
use super::exec::DecodeCache;
use super::memory::Store;
use super::policy::Policies;
use super::state::State;
use super::stop::{Bound, Break};
use super::thread_set::ThreadSet;
use super::totals::Totals;
use super::{Config, Observer, ThreadStats};
use trilane_isa::nyuzi::Opcode;

pub(super) struct Timing {
    cores: Vec<Pipeline>,
    shared: Shared,
    l2: L2,
    delay_line: DelayLine,
    /// What takes the place of that, if memory overlaps.
    network: Option<Box<Network>>,
    /// The responses that the network brings the cores in this cycle, and room for those that it gives.
    delivered: Vec<Response>,
    answered: Vec<Response>,
    l2_arbiter: Arbiter,
    /// The next cycle in which L2 has work of its own.
    l2_event: u64,
    /// The store that L2 answers in this cycle. Its queue entry may be taken again at once.
    landing: Store,
    io_arbiter: Arbiter,
    device_latency: u64,
    /// The cycle, core and thread of each wake after a device access.
    io_wakes: VecDeque<(u64, usize, usize)>,
    /// The enable mask that the pipelines have yet to see: they learn of a change a cycle late.
    next_enabled: Option<ThreadSet>,
    seen_changes: u32,
    halted: bool,
    /// Masks of cores: those with work, with a request for L2, and with one for a device.
    awake: u64,
    requesting: u64,
    requesting_io: u64,
}

impl Timing {
    /// Empty pipelines, about to run from `state`. The caches are empty too, or as `earlier` left them.
    pub fn new(
        config: &Config,
        state: &State,
        policies: &Policies,
        earlier: Option<Box<Timing>>,
    ) -> Box<Self> {
        let mut cores = Vec::from_iter(
            (0..state.cores.len()).map(|it| Pipeline::new(config, state, it, policies)),
        );
        let (l2, decoded, random) = match earlier {
            None => (
                L2::new(config, policies),
                DecodeCache::new(state.units),
                Xoshiro256PlusPlus::seed_from_u64(config.seed.into()),
            ),
            Some(earlier) => {
                cores
                    .iter_mut()
                    .zip(earlier.cores)
                    .for_each(|(core, old)| core.inherit(old, state));
                (earlier.l2.resumed(), earlier.shared.decoded, earlier.shared.random)
            }
        };
        let executed = Executed { all: [0; _], vectors: [[0; _]; _] };
        let mut timing = Box::new(Self {
            cores,
            shared: Shared { decoded, random, executed, stop: None },
            l2,
            delay_line: DelayLine::new(config, state.clock),
            network: (!config.has_serial_memory())
                .then(|| Box::new(Network::new(config, state.clock))),
            delivered: Vec::new(),
            answered: Vec::new(),
            device_latency: config.latency.device.into(),
            l2_arbiter: Arbiter::default(),
            l2_event: u64::MAX,
            landing: Store::default(),
            io_arbiter: Arbiter::default(),
            io_wakes: VecDeque::new(),
            next_enabled: None,
            seen_changes: state.enabled.changes(),
            halted: false,
            awake: 0,
            requesting: 0,
            requesting_io: 0,
        });
        timing.distribute_enabled(&state.enabled, state, &mut ());
        timing
    }

    /// What only this model counts, with every cycle up to the clock charged.
    pub fn totals(&self, config: &Config, state: &State) -> Totals {
        let mut totals = Totals { l2: self.l2.events, threads: Vec::new(), ..Totals::new(config) };
        (totals.l2.bus_busy_cycles, totals.activity) = match &self.network {
            None => (self.delay_line.bus.busy_cycles, self.delay_line.bus.activity),
            Some(network) => network.dram.counts(),
        };
        totals.activity.add(self.l2.activity);
        let Executed { all, vectors } = &self.shared.executed;
        for opcode in Opcode::all().filter(|it| all[usize::from(it.number())] > 0) {
            let [vectors, lanes] = vectors[usize::from(opcode.number())];
            let scalars = all[usize::from(opcode.number())] - vectors;
            let [flops, bytes] =
                counters::work(opcode, config).map(|it| u64::from(it) * (scalars + lanes));
            totals.operations[usize::from(class(opcode))] += scalars + lanes;
            totals.mix[counters::kind(opcode)][0] += scalars;
            totals.mix[counters::kind(opcode)][1] += vectors;
            totals.activity.flops += flops;
            totals.activity.l1d_bytes += bytes;
        }
        for (core, counted) in self.cores.iter().zip(&mut totals.cores) {
            let ledger = core.settled(u32::MAX, state, &mut ());
            counted.stalls = ledger.stalls;
            totals.activity.add(core.data.activity);
            for ((account, data), fifo) in
                ledger.threads.iter().zip(&core.data.threads).zip(&core.front.fifos)
            {
                totals.threads.push(ThreadStats {
                    l1i_hits: fifo.hits,
                    l1i_misses: fifo.misses,
                    l1d_hits: data.hits,
                    l1d_misses: data.misses,
                    ..account.stats
                });
            }
        }
        totals
    }

    /// Charges every cycle up to the clock for good.
    pub fn settle(&mut self, state: &State, observer: &mut impl Observer) {
        self.cores
            .iter_mut()
            .for_each(|core| core.ledger = core.settled(u32::MAX, state, observer));
    }

    pub fn run(
        &mut self,
        state: &mut State,
        bound: Bound,
        observer: &mut impl Observer,
    ) -> Result<(), Break> {
        let outcome = self.run_cycles(state, bound, observer);
        self.cores.iter_mut().for_each(|core| core.publish(state));
        outcome
    }

    fn run_cycles<O: Observer>(
        &mut self,
        state: &mut State,
        bound: Bound,
        observer: &mut O,
    ) -> Result<(), Break> {
        state.devices.attend()?;
        if self.halted {
            return Err(Break::Halted);
        }
        while state.clock < bound.clock && state.retired < bound.retired {
            let (now, mut response, mut has_deliveries) = (state.clock, None, false);
            if self.requesting_io != 0 && self.waits_for_input(state) {
                return Err(Break::Input);
            }
            state.poll_devices();
            if self.requesting != 0 || now >= self.l2_event {
                match self.network {
                    None => response = self.tick_l2(state),
                    Some(_) => has_deliveries = self.tick_network(state),
                }
            }
            if self.requesting_io != 0 {
                self.tick_io(state);
            }
            match response {
                Some(response) => self.tick_with(state, &response, observer),
                None if has_deliveries => self.tick_with_deliveries(state, observer),
                None if observer.is_active() && self.awake != 0 => {
                    self.run_cores(state, now + 1, observer)
                }
                None => self.run_cores(state, self.quiet_until(state, bound), observer),
            }
            let now = state.clock;
            if let Some((_, core, thread)) = self.io_wakes.pop_front_if(|wake| wake.0 <= now) {
                self.cores[core].wake(1 << thread, now);
                self.awake |= 1 << core;
            }
            state.clock += 1;
            if self.next_enabled.is_some() || self.seen_changes != state.enabled.changes() {
                self.follow_enabled(state, observer);
            }
            if let Some(stop) = self.shared.stop.take() {
                return Err(stop);
            }
            if observer.wants_pause() {
                return Err(Break::Observer);
            }
        }
        Ok(())
    }

    /// The next cycle in which the cores, unless they reach out, are not all that has work.
    #[inline(always)]
    fn quiet_until(&self, state: &State, bound: Bound) -> u64 {
        if self.requesting | self.requesting_io != 0
            || self.next_enabled.is_some()
            || self.shared.stop.is_some()
            || self.seen_changes != state.enabled.changes()
        {
            return state.clock + 1;
        }
        let wake = self.io_wakes.front().map_or(u64::MAX, |wake| wake.0 + 1);
        // No core retires more than one instruction in a cycle, and there are 64 at most.
        let retiring = state.clock + ((bound.retired - state.retired) >> 6);
        let events = [self.l2_event, state.devices.next_event(), wake, retiring];
        events.into_iter().fold(bound.clock, u64::min).max(state.clock + 1)
    }

    /// Runs the cores up to `end`, or until one reaches out. Leaves the clock at the last cycle.
    #[inline(always)]
    fn run_cores(&mut self, state: &mut State, mut end: u64, observer: &mut impl Observer) {
        while self.awake != 0 {
            // Several cores go in step.
            let own_end = if self.awake & (self.awake - 1) == 0 { end } else { 0 };
            for index in bits(self.awake) {
                let core = &mut self.cores[index];
                match core.run(state, &mut self.shared, own_end, observer) {
                    Standing::Busy => {}
                    Standing::Asleep => self.awake &= !(1 << index),
                    Standing::Outgoing => {
                        self.requesting |= u64::from(core.has_request()) << index;
                        let wants_device = core.data.unsent_device_accesses.entries != 0;
                        self.requesting_io |= u64::from(wants_device) << index;
                        end = 0;
                    }
                }
            }
            if state.clock + 1 >= end {
                return;
            }
            state.clock += 1;
        }
        state.clock = end.max(state.clock + 1) - 1;
    }

    /// A cycle of the cores in which L2 gives `response`.
    fn tick_with(&mut self, state: &mut State, response: &Response, observer: &mut impl Observer) {
        let index = usize::from(response.request.core);
        let store_way = self.cores[index].expect(state, response, &mut self.shared.random);
        self.run_cores(state, 0, observer);
        self.deliver(state, response, store_way);
        self.take_effect(state, response);
    }

    /// The same for the responses from the network.
    #[inline(never)]
    fn tick_with_deliveries(&mut self, state: &mut State, observer: &mut impl Observer) {
        let mut store_ways = [None; u64::BITS as usize];
        for (response, way) in self.delivered.iter().zip(&mut store_ways) {
            let core = &mut self.cores[usize::from(response.request.core)];
            *way = core.expect(state, response, &mut self.shared.random).map(|it| it as u8);
        }
        self.run_cores(state, 0, observer);
        while let Some(response) = self.delivered.pop() {
            self.deliver(state, &response, store_ways[self.delivered.len()].map(usize::from));
        }
    }

    #[cold]
    fn follow_enabled(&mut self, state: &State, observer: &mut impl Observer) {
        if let Some(enabled) = self.next_enabled.take() {
            self.distribute_enabled(&enabled, state, observer);
        }
        if std::mem::replace(&mut self.seen_changes, state.enabled.changes()) != self.seen_changes {
            self.next_enabled = Some(state.enabled.clone());
        }
    }

    fn distribute_enabled(
        &mut self,
        enabled: &ThreadSet,
        state: &State,
        observer: &mut impl Observer,
    ) {
        let threads = state.threads_per_core;
        for (index, core) in self.cores.iter_mut().enumerate() {
            let bit = |thread| u32::from(enabled.contains(index * threads + thread)) << thread;
            let mask = (0..threads).map(bit).sum();
            self.awake |= u64::from(core.enable(mask, state, observer)) << index;
        }
        self.halted = enabled.is_empty();
        if self.halted {
            self.shared.stop.get_or_insert(Break::Halted);
        }
    }

    #[cold]
    fn waits_for_input(&self, state: &State) -> bool {
        bits(self.requesting_io).map(|core| &self.cores[core].data).any(|data| {
            let mut accesses =
                bits(data.unsent_device_accesses.entries).map(|it| data.threads[it].device);
            accesses.any(|(address, value)| state.devices.must_wait(address, value))
        })
    }

    #[inline(always)]
    fn tick_l2(&mut self, state: &mut State) -> Option<Response> {
        let now = state.clock;
        let (response, open) = self.delay_line.tick(now, &mut self.l2, &mut state.reservations);
        let winner = (open && self.requesting != 0).then(|| self.l2_arbiter.grant(self.requesting));
        for index in bits(self.requesting) {
            let core = &mut self.cores[index];
            if let Some(request) = core.offer_request(state, winner == Some(index)) {
                self.delay_line.accept(request, Pass::First);
                self.requesting &= !(u64::from(!core.has_request()) << index);
            }
        }
        self.l2_event = self.delay_line.next_event();
        self.capture_store(response.as_ref()?);
        response
    }

    #[inline(always)]
    fn capture_store(&mut self, Response { request, .. }: &Response) {
        if request.kind.is_store() {
            let data = &self.cores[usize::from(request.core)].data;
            self.landing = data.threads[usize::from(request.entry)].store;
        }
    }

    /// Says whether any core gets a response in this cycle.
    #[inline(never)]
    fn tick_network(&mut self, state: &mut State) -> bool {
        let (Some(network), now) = (&mut self.network, state.clock) else { return false };
        // The cores take turns to be the first.
        let first = (now % self.cores.len() as u64) as u32;
        for index in bits(self.requesting.rotate_right(first)).map(|it| (it + first as usize) % 64)
        {
            let core = &mut self.cores[index];
            if let Some(request) = core.offer_request(state, network.is_open(index, now)) {
                network.send(request, now);
            }
            self.requesting &= !(u64::from(!core.has_request()) << index);
        }
        let mut answered = std::mem::take(&mut self.answered);
        network.tick(
            now,
            (&mut self.l2, &mut state.reservations),
            &mut answered,
            &mut self.delivered,
        );
        self.l2_event = network.next_event();
        for response in answered.drain(..) {
            self.capture_store(&response);
            self.take_effect(state, &response);
        }
        self.answered = answered;
        !self.delivered.is_empty()
    }

    #[inline(never)]
    fn tick_io(&mut self, state: &mut State) {
        let winner = self.io_arbiter.grant(self.requesting_io);
        for index in bits(self.requesting_io) {
            let data = &mut self.cores[index].data;
            if let Some(thread) = data.unsent_device_accesses.offer().filter(|_| index == winner) {
                let (address, value) = data.threads[thread].device;
                data.threads[thread].answer = Some(state.access_device(
                    index * state.threads_per_core + thread,
                    address,
                    value,
                ));
                data.unsent_device_accesses.remove(thread);
                self.requesting_io &=
                    !(u64::from(data.unsent_device_accesses.entries == 0) << index);
                self.io_wakes.push_back((state.clock + self.device_latency, index, thread));
            }
        }
        self.shared.stop = self.shared.stop.or_else(|| state.devices.attend().err());
    }

    /// What a response does to its own core.
    fn deliver(&mut self, state: &mut State, response: &Response, store_way: Option<usize>) {
        let core = &mut self.cores[usize::from(response.request.core)];
        core.act_on(state, response, store_way);
        self.requesting |= u64::from(core.has_request()) << response.request.core;
        self.awake |= 1 << response.request.core;
    }

    /// What it does to memory and to every core.
    fn take_effect(&mut self, state: &mut State, response: &Response) {
        self.l2.track_clean_copy(response, &mut state.memory);
        let line = response.request.line;
        match response.request.kind {
            RequestKind::InvalidateData => {
                self.cores.iter_mut().for_each(|core| core.data.invalidate(line));
            }
            RequestKind::InvalidateCode => {
                self.cores.iter_mut().for_each(|core| core.front.invalidate_set(line));
            }
            kind if kind.is_store() && response.succeeded => state.memory.commit(&self.landing),
            _ => {}
        }
    }

    /// Whether a store has yet to reach memory.
    pub fn has_stores(&self) -> bool {
        self.cores.iter().any(|core| core.data.has_stores())
    }

    /// Lets the memory system finish its work, off the clock and with the cores stopped, so that
    /// `state` alone describes the machine.
    pub fn drain(&mut self, state: &mut State, observer: &mut impl Observer) {
        let clock = state.clock;
        while self.requesting != 0 || self.l2_event != u64::MAX {
            if self.network.is_some() {
                self.tick_network(state);
                while let Some(response) = self.delivered.pop() {
                    self.deliver(state, &response, None);
                }
            } else if let Some(response) = self.tick_l2(state) {
                self.deliver(state, &response, None);
                self.take_effect(state, &response);
            }
            state.clock += 1;
        }
        state.clock = clock;
        self.cores.iter_mut().for_each(|core| core.complete_second_passes(state, observer));
    }
}
