//! The RTL's way through the shared cache: a delay line that takes one request a cycle.
//!
//! ```text
//! A  accepted     A+2  looked up     A+4  in the bus unit's queues     A+5  answered, by default
//! ```

use super::bus::Bus;
use super::cache::NO_LINE;
use super::l2::{InFlight, L2, Pass, Request, RequestKind, Response};
use crate::nyuzi::Config;
use crate::nyuzi::memory::Reservations;

const LOOKUP: u64 = 2;
pub const ENQUEUE: u64 = 4;
/// More cycles than any latency that it is used for.
const IN_FLIGHT: usize = 64;

pub struct DelayLine {
    /// By the cycle of acceptance, modulo the length.
    in_flight: [InFlight; IN_FLIGHT],
    /// Bit n is set if a request comes to that stage, and has work there, n cycles after `latest`.
    lookups: u64,
    enqueues: u64,
    responses: u64,
    latest: u64,
    latency: u64,
    /// The stage of the lookup, which a short latency brings forward.
    lookup: u64,
    pub bus: Bus,
}

impl DelayLine {
    pub fn new(config: &Config, now: u64) -> Self {
        let nothing = Request {
            kind: RequestKind::Load,
            line: NO_LINE,
            core: 0,
            entry: 0,
            bytes: 0,
            pc: 0,
            sent: 0,
        };
        Self {
            in_flight: [InFlight::new(nothing, Pass::First); _],
            lookups: 0,
            enqueues: 0,
            responses: 0,
            latest: now,
            bus: Bus::new(config, now),
            latency: config.l2.latency.into(),
            lookup: LOOKUP.min(config.l2.latency.into()),
        }
    }

    /// The next cycle in which [`tick`](Self::tick) must run, even with no new request.
    #[inline(always)]
    pub fn next_event(&self) -> u64 {
        match (self.lookups | self.enqueues | self.responses) & !1 {
            0 => self.bus.next_event(),
            due => self.bus.next_event().min(self.latest + u64::from(due.trailing_zeros())),
        }
    }

    /// One cycle. Gives this cycle's response, and whether the port is open to the cores.
    #[inline(always)]
    pub fn tick(
        &mut self,
        now: u64,
        l2: &mut L2,
        reservations: &mut Reservations,
    ) -> (Option<Response>, bool) {
        let passed = (now - std::mem::replace(&mut self.latest, now)).min(63);
        for due in [&mut self.lookups, &mut self.enqueues, &mut self.responses] {
            *due = (*due & !1) >> passed;
        }
        let aged = |age: u64| now.wrapping_sub(age) as usize % IN_FLIGHT;
        if self.lookups & 1 != 0 {
            let mut flight = self.in_flight[aged(self.lookup)];
            let is_answered = l2.look_up(&mut flight, reservations);
            self.responses |= u64::from(is_answered) << (self.latency - self.lookup);
            let needs_bus = flight.fill.is_some() || flight.writeback.is_some();
            self.enqueues |= u64::from(needs_bus) << (ENQUEUE - self.lookup);
            self.in_flight[aged(self.lookup)] = flight;
        }
        if self.enqueues & 1 != 0 {
            let flight = &self.in_flight[aged(ENQUEUE)];
            self.bus.fills.extend(flight.fill.map(|pass| (flight.request, pass, now)));
            self.bus.writebacks.extend(flight.writeback);
        }
        let response =
            (self.responses & 1 != 0).then(|| self.in_flight[aged(self.latency)].response());
        let has_room = !self.bus.is_almost_full();
        let replay = if now >= self.bus.next_event() { self.bus.tick(now) } else { None };
        if let Some((request, pass)) = replay {
            self.accept(request, pass);
        }
        (response, has_room && replay.is_none())
    }

    /// Takes a request in the cycle of the latest tick.
    #[inline(always)]
    pub fn accept(&mut self, request: Request, pass: Pass) {
        self.in_flight[self.latest as usize % IN_FLIGHT] = InFlight::new(request, pass);
        self.lookups |= 1 << self.lookup;
    }
}
