//! The timing model: the RTL's pipelines, caches, bus and SDRAM, cycle by cycle.
//!
//! ```text
//! fetch -> pipeline -> data ---+
//!   |       (each core)   |    +--> l2 --> bus --> sdram
//!   +---------------------|----+
//!                         +-------> I/O bus --> devices
//! ```
//!
//! Instructions take effect in modelled time, through the same [`execute`](super::exec::execute) as
//! in fast mode. Every decision in a cycle sees the state at the start of that cycle. So the shared
//! parts go first and choose among requests from earlier cycles, and what L2 answers changes tags
//! and memory only after the cores have had their turn. A core with nothing to do is not visited,
//! and cycles in which nothing has anything to do are skipped.

mod arbiter;
mod bus;
mod cache;
mod data;
mod decode;
mod fetch;
mod l2;
mod pipeline;
mod queues;
mod sdram;

use std::collections::VecDeque;

use rand::SeedableRng;
use rand::rngs::SmallRng;

use self::arbiter::{Arbiter, bits};
use self::l2::{L2, Pass, RequestKind, Response};
use self::pipeline::{Pipeline, Shared};
use super::exec::DecodeCache;
use super::memory::Store;
use super::state::State;
use super::stop::{Bound, Break};
use super::{Config, L2Events, Observer};

/// The cycles from a device access until its thread is woken.
const DEVICE_LATENCY: u64 = 2;

pub(super) struct Timing {
    cores: Vec<Pipeline>,
    shared: Shared,
    l2: L2,
    l2_arbiter: Arbiter,
    /// The next cycle in which L2 has work of its own.
    l2_event: u64,
    /// The store that L2 answers in this cycle. Its queue entry may be taken again at once.
    landing: Store,
    io_arbiter: Arbiter,
    /// The cycle, core and thread of each wake after a device access.
    io_wakes: VecDeque<(u64, usize, usize)>,
    /// The enable mask as the pipelines see it in this cycle, and in the next.
    enabled: [u32; 2],
    /// Masks of cores: those with work, with a request for L2, and with one for a device.
    awake: u32,
    requesting: u32,
    requesting_io: u32,
}

impl Timing {
    /// Empty pipelines and caches, about to run from `state`.
    pub fn new(config: &Config, state: &State, events: L2Events) -> Self {
        let random = SmallRng::seed_from_u64(config.seed.into());
        let mut timing = Self {
            cores: (0..state.cores.len()).map(|core| Pipeline::new(config, state, core)).collect(),
            shared: Shared { decoded: DecodeCache::new(), random, stop: None },
            l2: L2::new(config.l2, state.threads_per_core, state.clock, events),
            l2_arbiter: Arbiter::default(),
            l2_event: u64::MAX,
            landing: Store::default(),
            io_arbiter: Arbiter::default(),
            io_wakes: VecDeque::new(),
            enabled: [state.enabled; 2],
            awake: 0,
            requesting: 0,
            requesting_io: 0,
        };
        timing.distribute_enabled(state);
        timing
    }

    pub fn l2_events(&self) -> L2Events {
        self.l2.events()
    }

    pub fn run(
        &mut self,
        state: &mut State,
        bound: Bound,
        observer: &mut impl Observer,
    ) -> Result<(), Break> {
        if self.enabled[0] == 0 || state.devices.exit_status().is_some() {
            return Err(Break::Halted);
        }
        while state.clock < bound.clock && state.retired < bound.retired {
            state.poll_devices();
            self.tick(state, observer);
            state.clock += 1;
            if self.enabled != [state.enabled; 2] {
                self.enabled = [self.enabled[1], state.enabled];
                self.distribute_enabled(state);
            }
            if let Some(stop) = self.shared.stop {
                return Err(stop);
            }
            if observer.wants_pause() {
                return Err(Break::Observer);
            }
            if self.awake | self.requesting | self.requesting_io == 0 && self.io_wakes.is_empty() {
                let next = self.l2_event.min(state.devices.next_event()).min(bound.clock);
                state.clock = state.clock.max(next);
            }
        }
        Ok(())
    }

    #[cold]
    fn distribute_enabled(&mut self, state: &State) {
        let threads = state.threads_per_core;
        for (index, core) in self.cores.iter_mut().enumerate() {
            core.enabled = self.enabled[0] >> (index * threads) & u32::MAX >> (32 - threads);
            self.awake |= 1 << index;
        }
        if self.enabled[0] == 0 {
            self.shared.stop.get_or_insert(Break::Halted);
        }
    }

    #[inline(always)]
    fn tick(&mut self, state: &mut State, observer: &mut impl Observer) {
        let now = state.clock;
        let l2_has_work = self.requesting != 0 || now >= self.l2_event;
        let response = if l2_has_work { self.tick_l2(state) } else { None };
        if self.requesting_io != 0 {
            self.tick_io(state);
        }
        for index in bits(self.awake) {
            let core = &mut self.cores[index];
            let own = response.as_ref().filter(|it| usize::from(it.request.core) == index);
            core.tick(state, &mut self.shared, own, observer);
            self.awake &= !(u32::from(core.is_idle(now)) << index);
            self.requesting |= u32::from(core.has_request()) << index;
            self.requesting_io |= u32::from(core.data.unsent_device_accesses.entries != 0) << index;
        }
        if let Some(response) = &response {
            self.broadcast(state, response);
        }
        if let Some((_, core, thread)) = self.io_wakes.pop_front_if(|wake| wake.0 <= now) {
            self.cores[core].wake(1 << thread);
            self.awake |= 1 << core;
        }
    }

    #[inline(never)]
    fn tick_l2(&mut self, state: &mut State) -> Option<Response> {
        let now = state.clock;
        let (response, open) = self.l2.tick(now, &mut state.reservations);
        let winner = (open && self.requesting != 0).then(|| self.l2_arbiter.grant(self.requesting));
        for index in bits(self.requesting) {
            let core = &mut self.cores[index];
            if let Some(request) = core.offer_request(state, winner == Some(index)) {
                self.l2.accept(now, request, Pass::First);
                self.requesting &= !(u32::from(!core.has_request()) << index);
            }
        }
        self.l2_event = self.l2.next_event();
        let request = response?.request;
        self.awake |= 1 << request.core;
        if request.kind.is_store() {
            self.landing = self.cores[usize::from(request.core)].data.threads
                [usize::from(request.entry)]
            .store;
        }
        response
    }

    #[inline(never)]
    fn tick_io(&mut self, state: &mut State) {
        let winner = self.io_arbiter.grant(self.requesting_io);
        for index in bits(self.requesting_io) {
            let data = &mut self.cores[index].data;
            if let Some(thread) = data.unsent_device_accesses.offer().filter(|_| index == winner) {
                let (address, value) = data.threads[thread].device;
                data.threads[thread].answer =
                    Some(state.devices.access(state.clock, address, value));
                data.unsent_device_accesses.remove(thread);
                self.requesting_io &=
                    !(u32::from(data.unsent_device_accesses.entries == 0) << index);
                self.io_wakes.push_back((state.clock + DEVICE_LATENCY, index, thread));
            }
        }
        if state.devices.exit_status().is_some() {
            self.shared.stop.get_or_insert(Break::Halted);
        }
    }

    /// What a response does to memory and to every core.
    fn broadcast(&mut self, state: &mut State, response: &Response) {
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

    /// Lets the memory system finish its work, off the clock and with the cores stopped, so that
    /// `state` alone describes the machine.
    pub fn drain(mut self, state: &mut State, observer: &mut impl Observer) {
        let clock = state.clock;
        while self.requesting != 0 || self.l2_event != u64::MAX {
            if let Some(response) = self.tick_l2(state) {
                self.cores[usize::from(response.request.core)].act_on(state, &response, 0);
                self.broadcast(state, &response);
            }
            state.clock += 1;
        }
        state.clock = clock;
        self.cores.iter_mut().for_each(|core| core.complete_second_passes(state, observer));
    }
}
