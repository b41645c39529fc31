//! Fast mode: threads take turns of a fixed number of instructions, and memory answers at once.
//!
//! The clock ticks once for each instruction or lane. A turn survives a pause, so the result
//! depends neither on limits nor on which engine took which part of a turn. An engine runs through
//! the ends of turns and the device events that cannot affect its thread; they are made up after.

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::exec::{CacheControl, Flow, Interpreter, Kind, Op, Port, execute, locate_instruction};
use super::jit::Jit;
use super::memory::{LINE_BYTES, Line, Store};
use super::state::State;
use super::stats::Event;
use super::stop::{Bound, Break};
use super::thread_set::ThreadSet;
use super::trail::{self, Step};
use super::{Config, Observer, TrapKind};
use trilane_isa::nyuzi::UnitSet;
use trilane_isa::nyuzi::config::Schedule;

pub struct Fast {
    interpreter: Interpreter,
    jit: Option<Jit>,
    quantum: u32,
    /// Present for a random schedule.
    random: Option<Xoshiro256PlusPlus>,
    current: usize,
    turn_left: u64,
}

impl Fast {
    pub fn new(config: &Config, units: UnitSet) -> Self {
        let random = config.schedule == Schedule::Random;
        Self {
            interpreter: Interpreter::new(units),
            jit: Jit::new(config, units),
            quantum: config.quantum,
            random: random.then(|| Xoshiro256PlusPlus::seed_from_u64(config.seed.into())),
            current: config.thread_count() as usize - 1,
            turn_left: 0,
        }
    }

    pub fn translated_ticks(&self) -> u64 {
        self.jit.as_ref().map_or(0, Jit::translated_ticks)
    }

    /// If memory has a trail, `follow` is given its steps, with the core that took them.
    pub fn run<O: Observer>(
        &mut self,
        state: &mut State,
        bound: Bound,
        observer: &mut O,
        mut follow: impl FnMut(usize, &[Step]),
    ) -> Result<(), Break> {
        // Whether an engine has just stopped at an instruction that it leaves to us.
        let mut declined = false;
        loop {
            state.devices.attend()?;
            if state.enabled.is_empty() {
                return Err(Break::Halted);
            }
            if state.clock >= bound.clock || state.retired >= bound.retired {
                return Ok(());
            }
            state.poll_devices();
            if self.turn_left == 0 || !state.enabled.contains(self.current) {
                self.next_turn(&state.enabled);
            }
            let core = state.threads[self.current].core;
            if observer.is_active() || declined || state.is_interrupted(self.current) {
                declined = false;
                self.step(state, observer)?;
                state.clock += 1;
                self.turn_left -= 1;
            } else {
                let (id, budget) = (self.current, self.budget(state, bound));
                let ticks = match &mut self.jit {
                    Some(jit) => jit.run(&mut self.interpreter, state, id, budget),
                    None => self.interpreter.run(state, id, budget),
                };
                declined = ticks < budget;
                state.pass_time(ticks);
                self.spend_turns(ticks, &state.enabled);
            }
            if let Some(trail) = &mut state.memory.trail {
                follow(core, trail.take());
            }
            if observer.wants_pause() {
                return Err(Break::Observer);
            }
        }
    }

    /// The ticks for which nothing else can affect the current thread.
    fn budget(&self, state: &State, bound: Bound) -> u64 {
        let mut budget = (bound.clock - state.clock).min(bound.retired - state.retired);
        if state.enabled.len() > 1 {
            budget = budget.min(self.turn_left);
        }
        if state.memory.trail.is_some() {
            budget = budget.min(trail::MOST_TICKS);
        }
        if state.threads[self.current].is_interruptible() {
            budget = budget.min(state.devices.next_event() - state.clock);
        }
        budget
    }

    fn spend_turns(&mut self, mut ticks: u64, enabled: &ThreadSet) {
        while ticks > self.turn_left {
            ticks -= self.turn_left;
            self.next_turn(enabled);
        }
        self.turn_left -= ticks;
    }

    fn next_turn(&mut self, enabled: &ThreadSet) {
        let (next, turn) = match &mut self.random {
            None => (enabled.next_from(self.current + 1), self.quantum),
            Some(random) => {
                let skipped = random.random_range(0..enabled.len());
                // Short turns find races, and long ones find assumptions about progress.
                let longest = self.quantum >> random.random_range(0..=self.quantum.ilog2());
                (enabled.nth(skipped), random.random_range(1..=longest))
            }
        };
        self.current = next;
        self.turn_left = turn.into();
    }

    /// One instruction or lane of the current thread, whatever it is.
    fn step(&mut self, state: &mut State, observer: &mut impl Observer) -> Result<(), Break> {
        let id = self.current;
        let op = if state.is_interrupted(id) {
            Op::trap(TrapKind::Interrupt)
        } else {
            locate_instruction(state, id, state.threads[id].pc).map_or_else(
                |failed| failed,
                |at| *self.interpreter.decoded.get(at, state.memory.word(at).unwrap_or_default()),
            )
        };
        step_directly(state, id, &op, observer)
    }
}

/// What thread `id` runs next, unless it is interrupted.
pub fn next_instruction(state: &mut State, id: usize) -> Op {
    let address = locate_instruction(state, id, state.threads[id].pc);
    address.map_or_else(
        |failed| failed,
        |at| Op::decode(state.memory.word(at).unwrap_or_default()).on(state.units),
    )
}

/// Carries out `op`, or one lane of it, as thread `id`'s next instruction. The clock stays.
pub fn step_directly(
    state: &mut State,
    id: usize,
    op: &Op,
    observer: &mut impl Observer,
) -> Result<(), Break> {
    if state.goal.is_some()
        && op.kind == Kind::Trap(TrapKind::Breakpoint)
        && locate_instruction(state, id, state.threads[id].pc).ok() == state.goal
    {
        return Err(Break::Observer);
    }
    let mut port = Direct { id, core: state.threads[id].core };
    match execute(state, id, op, &mut port, observer) {
        Flow::Fault(cause) => return Err(Break::Fault(id, cause)),
        Flow::Replay => return Err(Break::Input),
        _ => {}
    }
    port.count(state, Event::FetchHit);
    port.count(state, Event::Issued);
    Ok(())
}

/// Memory without caches.
struct Direct {
    id: usize,
    core: usize,
}

impl Direct {
    fn count(&self, state: &mut State, event: Event) {
        state.cores[self.core].counters.add(event, 1);
    }
}

impl Port for Direct {
    fn load<'a>(&'a mut self, state: &'a mut State, line: u32, sync: bool) -> Option<&'a Line> {
        self.count(state, Event::LoadHit);
        state.memory.note_access(line * LINE_BYTES, state.threads[self.id].pc, false);
        if sync {
            state.reservations.take(self.id, line);
        }
        Some(&state.memory.lines()[line as usize])
    }

    fn store(&mut self, state: &mut State, store: &Store) -> Option<()> {
        self.count(state, Event::Store);
        state.memory.note_access(store.line * LINE_BYTES, state.threads[self.id].pc, true);
        state.reservations.cancel(store.line);
        state.memory.commit(store);
        Some(())
    }

    /// Without caches, it is one access.
    fn finish_block(&mut self, state: &mut State, event: Event, lines: u64) {
        state.cores[self.core].counters.replace(event, lines, 1);
    }

    fn store_sync(&mut self, state: &mut State, store: &Store) -> Option<bool> {
        let held = state.reservations.holds(self.id, store.line);
        if held {
            state.reservations.cancel(store.line);
            state.memory.commit(store);
        }
        Some(held)
    }

    fn device(&mut self, state: &mut State, address: u32, value: Option<u32>) -> Option<u32> {
        (!state.devices.must_wait(address, value))
            .then(|| state.access_device(self.id, address, value))
    }

    fn cache_control(&mut self, _: &mut State, _: CacheControl, _: u32) -> Option<()> {
        Some(())
    }

    fn barrier(&mut self, _: &mut State) -> Option<()> {
        Some(())
    }
}
