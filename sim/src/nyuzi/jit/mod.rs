//! Runs hot Nyuzi code as x86-64 code, with the interpreter's results to the tick.
//!
//! The interpreter runs a basic block at a time and counts where it arrives. A place that is
//! reached often becomes a *trace*: host code for the straight path from there. Traces jump
//! directly to each other.
//!
//! Translated code does only the common case. Before an instruction that may trap, or touch a
//! device, translated code or a reserved line, and before a block that its budget cannot pay for,
//! it *exits* with every register and count as the interpreter would have left them. So all that
//! is rare is written once, elsewhere.

mod cache;
mod convention;
mod host;
mod shortcut;
mod translate;

use self::cache::{Cache, Place};
use self::convention::{Exit, MOST_TICKS, Resume};
use self::shortcut::Shortcuts;
use super::exec::{Interpreter, count_ticks};
use super::memory::RESERVED;
use super::state::State;
use super::tlb::PageFlags;
use super::trap::Flags;
use trilane_isa::nyuzi::UnitSet;
use trilane_isa::nyuzi::config::{Config, Translate};

pub struct Jit {
    cache: Cache,
    shortcuts: Shortcuts,
    /// The lines that are marked [`RESERVED`].
    reserved: Vec<u32>,
    translated_ticks: u64,
}

impl Jit {
    /// `None` if translation is switched off, or the processor or the system does not allow it.
    pub fn new(config: &Config, units: UnitSet) -> Option<Self> {
        if config.jit == Translate::Never {
            return None;
        }
        Some(Self {
            cache: Cache::new(config, units)?,
            shortcuts: Shortcuts::new(config),
            reserved: Vec::new(),
            translated_ticks: 0,
        })
    }

    pub fn translated_ticks(&self) -> u64 {
        self.translated_ticks
    }

    /// Does what [`Interpreter::run`] does.
    pub fn run(
        &mut self,
        interpreter: &mut Interpreter,
        state: &mut State,
        id: usize,
        budget: u64,
    ) -> u64 {
        let mut left = budget;
        // A turn can begin anywhere. Counting that would in time start a trace at every word.
        let mut arrival = Resume::Anywhere;
        while left > 0 {
            if let Some(code) = self.find_trace(state, id, arrival) {
                let (ticks, resume) = self.run_traces(state, id, code, left);
                left -= ticks;
                arrival = resume;
                if arrival != Resume::Anywhere {
                    continue;
                }
            }
            let (ticks, ended) = interpreter.run_block(state, id, left);
            left -= ticks;
            if !ended {
                break;
            }
            arrival = Resume::Block;
        }
        budget - left
    }

    /// The host code for the thread's next instruction, translated now if that is due.
    fn find_trace(&mut self, state: &mut State, id: usize, arrival: Resume) -> Option<usize> {
        let thread = &state.threads[id];
        let (pc, flags) = (thread.pc, thread.flags());
        // Translated gathers and scatters start from the first lane.
        (thread.lane == 0).then_some(())?;
        let itlb = &state.cores[thread.core].itlb;
        let physical = itlb.translate(pc, 4, PageFlags::EXECUTABLE, flags, thread.asid).ok()?;
        state.memory.word(physical)?;
        let place = Place { pc, physical, paged: flags.contains(Flags::MMU) };
        let code = self.cache.find(place, arrival, &mut state.memory)?;
        if place.paged {
            self.shortcuts.of(state, id).learn_code(pc, physical);
        }
        Some(code)
    }

    /// Runs host code for at most `budget` ticks, and returns the ticks spent.
    fn run_traces(
        &mut self,
        state: &mut State,
        id: usize,
        code: usize,
        budget: u64,
    ) -> (u64, Resume) {
        if std::mem::take(&mut state.reservations.changed) {
            self.mark_reservations(state);
        }
        let paged = state.threads[id].flags().contains(Flags::MMU);
        let view = paged.then(|| self.shortcuts.of(state, id));
        let budget = budget.min(MOST_TICKS.into()) as u32;
        let (thread, memory) = (&mut state.threads[id], &mut state.memory);
        let Exit { pc, unspent, tally, resume } =
            self.cache.enter(code, thread, memory, view.as_deref(), budget);
        thread.pc = pc;
        tally.add_events_to(&mut state.cores[thread.core].counters);
        let ticks = u64::from(budget - unspent);
        count_ticks(state, id, ticks, tally.extra_lanes());
        self.translated_ticks += ticks;
        if let Some(view) = view.filter(|_| resume == Resume::Anywhere) {
            view.learn_data(state, id);
        }
        (ticks, resume)
    }

    /// Makes translated code leave the stores that cancel a reservation to the interpreter.
    fn mark_reservations(&mut self, state: &mut State) {
        let lines = state.memory.marks.as_chunks_mut::<16>().0;
        for line in self.reserved.drain(..) {
            lines[line as usize].iter_mut().for_each(|mark| *mark &= !RESERVED);
        }
        for line in state.reservations.lines() {
            lines[line as usize].iter_mut().for_each(|mark| *mark |= RESERVED);
            self.reserved.push(line);
        }
    }
}
