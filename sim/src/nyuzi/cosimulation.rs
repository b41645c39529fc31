//! Checks the `+trace` output of the RTL's testbench against the simulator, event by event.
//!
//! The trace fixes the order of threads: for each line, its thread runs up to its next register
//! write or store, which must be the same. What depends on timing is taken from the hardware:
//! interrupts, the outcome of `store_sync`, and reads of devices, the clock and the counters.
//!
//! The testbench fails to log a register write in any cycle in which a `store_sync` executes. So a
//! trace may lack a few writes for each `store_sync` of the program, and no others.

use std::fmt;
use std::io::{self, BufRead, Read, Write};

use trilane_isa::nyuzi::{Needs, Opcode};

use super::control::depends_on_timing;
use super::exec::{Kind, Op, scalar_address};
use super::family::family;
use super::fast::{next_instruction, step_directly};
use super::memory::{LINE_BYTES, LINE_WORDS, Line, Store, blend, line_of};
use super::state::State;
use super::stop::Break;
use super::{Effect, Machine, Observer, Site, TrapKind};

/// The most instructions that a thread may run between two events.
const SILENT_STEPS: usize = 1 << 20;
/// The passes that a `store_sync` may take, each of which can hide a write.
const LOSSES_PER_SYNC: u64 = 3;
const LONGEST_LINE: u64 = 1 << 16;
const KEYWORDS: [&str; 4] = ["swriteback ", "vwriteback ", "store ", "interrupt "];
const HALTED: &str = "***HALTED***";

/// Why a cosimulation failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CosimulationError {
    /// The hardware and the simulator did different things.
    #[error("COSIM MISMATCH, thread {thread}\nReference: {reference}\nHardware:  {hardware}")]
    Mismatch {
        /// The thread that differs.
        thread: usize,
        /// What it did in the simulator.
        reference: String,
        /// What it did in the trace.
        hardware: String,
    },
    /// The trace ends before the hardware halts.
    #[error("program did not finish normally")]
    Unfinished,
    /// The trace could not be read, or the echo written.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// What a trace line says. Line and bytes outside a mask are 0.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Event {
    Scalar(u8, u32),
    Vector(u8, u16, Line),
    /// The line's address, a mask whose bit i is byte i, and the data.
    Store(u32, u64, Line),
    Interrupt,
}

impl Event {
    fn vector(register: u8, mask: u32, values: &[u32]) -> Self {
        let mut written = [0; LINE_WORDS];
        blend(&mut written, values, mask);
        Self::Vector(register, mask as u16, written)
    }

    fn store(store: Store) -> Self {
        let mut written = [0; LINE_WORDS];
        store.apply(&mut written);
        Self::Store(store.line * LINE_BYTES, store.bytes, written)
    }

    /// The thread, address and event of a line that starts with a keyword.
    fn parse(text: &str) -> Option<(usize, u32, Self)> {
        let word = |text: &str| u32::from_str_radix(text, 16).ok();
        let wide = |text: &str| u64::from_str_radix(text, 16).ok();
        let lanes = |text: &str| -> Option<Line> {
            let words = (0..LINE_WORDS).map(|lane| word(text.get(8 * lane..8 * lane + 8)?));
            words.collect::<Option<Vec<_>>>()?.try_into().ok()
        };
        let fields: Vec<_> = text.split_whitespace().collect();
        let event = match fields[..] {
            ["interrupt", thread, pc] => {
                return Some((thread.parse().ok()?, word(pc)?, Self::Interrupt));
            }
            ["swriteback", _, _, register, value] => {
                Self::Scalar(word(register)? as u8, word(value)?)
            }
            ["vwriteback", _, _, register, mask, data] => {
                Self::vector(word(register)? as u8, u32::from(wide(mask)? as u16), &lanes(data)?)
            }
            ["store", _, _, address, mask, data] => Self::store(Store {
                line: line_of(word(address)?),
                bytes: wide(mask)?.reverse_bits(),
                data: lanes(data)?.map(u32::swap_bytes),
            }),
            _ => return None,
        };
        Some((word(fields[2])? as usize, word(fields[1])?, event))
    }
}

impl fmt::Display for Event {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let values = match self {
            Self::Interrupt => return out.write_str("interrupt"),
            Self::Scalar(register, value) => return write!(out, "s{register} <= {value:08x}"),
            Self::Vector(register, mask, values) => {
                write!(out, "v{register}{{{mask:04x}}} <=").map(|()| values)
            }
            Self::Store(address, mask, values) => {
                write!(out, "memory[{address:x}]{{{:016x}}} <=", mask.reverse_bits())
                    .map(|()| values)
            }
        };
        values?.iter().try_for_each(|value| write!(out, " {value:08x}"))
    }
}

/// The writes that the trace lacks.
#[derive(Default)]
struct Losses {
    first: Option<CosimulationError>,
    count: u64,
    excused: u64,
}

/// Keeps the last event of one instruction.
#[derive(Default)]
struct Recorder {
    event: Option<Event>,
    read_ram: bool,
}

impl Observer for Recorder {
    fn effect(&mut self, _: Site, effect: Effect<'_>) {
        self.event = Some(match effect {
            Effect::Scalar(register, value) => Event::Scalar(register.number(), value),
            Effect::Vector(register, mask, values) => {
                Event::vector(register.number(), mask, values)
            }
            Effect::Store { address, size, value } => {
                Event::store(Store::scalar(address, size, value))
            }
            Effect::ScatterStore { address, value, .. } => {
                Event::store(Store::scalar(address, 4, value))
            }
            Effect::BlockStore { mask: 0, .. } | Effect::Trap(_) => return,
            Effect::BlockStore { address, size, mask, values } => {
                Event::store(Store::block(address, size, mask, values))
            }
            Effect::Load { .. } => return self.read_ram = true,
        });
    }
}

/// Follows `trace` to its end on a `machine` that has not run, and gives the number of events that
/// agreed. Whatever else the trace holds is copied to `echo`. The machine should have `float=rtl`.
pub fn cosimulate(
    machine: &mut Machine,
    mut trace: impl BufRead,
    mut echo: impl Write,
    observer: &mut dyn Observer,
) -> Result<u64, CosimulationError> {
    if Needs::all_of(machine.config()) != Needs::default() {
        return Err(io::Error::other("the RTL has 16 lanes, and no optional unit").into());
    }
    let (state, mut bytes, mut events) = (machine.state_mut(), Vec::new(), 0);
    let mut losses = Losses::default();
    while (&mut trace).take(LONGEST_LINE).read_until(b'\n', &mut bytes)? > 0 {
        let line = String::from_utf8_lossy(&bytes);
        // The program's own output shares the stream, with no newline before an event.
        let parsed = KEYWORDS.iter().find_map(|keyword| {
            let start = line.rfind(keyword)?;
            Some((start, Event::parse(&line[start..])?))
        });
        if let Some((start, (thread, pc, event))) = parsed {
            echo.write_all(line[..start].as_bytes())?;
            follow(state, thread, pc, event, &mut losses, observer)?;
            events += 1;
        } else if line.trim_end().ends_with(HALTED) {
            losses.first.filter(|_| losses.count > losses.excused).map_or(Ok(()), Err)?;
            return finish(state, observer).map(|()| events);
        } else {
            echo.write_all(&bytes)?;
        }
        state.devices.output.clear();
        bytes.clear();
    }
    Err(CosimulationError::Unfinished)
}

fn follow(
    state: &mut State,
    id: usize,
    pc: u32,
    expected: Event,
    losses: &mut Losses,
    observer: &mut dyn Observer,
) -> Result<(), CosimulationError> {
    let hardware = || format!("{pc:08x} {expected}");
    let mismatch =
        |reference| CosimulationError::Mismatch { thread: id, reference, hardware: hardware() };
    if id >= state.threads.len() {
        return Err(mismatch("the machine has no such thread".into()));
    }
    if matches!(expected, Event::Store(_, 0, _)) {
        return Ok(());
    }
    let mut skipped = Vec::new();
    for _ in 0..SILENT_STEPS {
        let (op, here) = (next_instruction(state, id), state.threads[id].pc);
        match expected {
            Event::Interrupt if here == pc => {
                return step(state, id, &Op::trap(TrapKind::Interrupt), observer)
                    .map(drop)
                    .map_err(mismatch);
            }
            // The testbench may log the data of a `store_sync` before it knows the outcome.
            Event::Store(..) if here == pc && op.opcode == Opcode::StoreSync => return Ok(()),
            Event::Scalar(_, stored) if here == pc && op.opcode == Opcode::StoreSync => {
                let address = state.physical(id, scalar_address(&state.threads[id], &op));
                let line = address.filter(|_| stored != 0).map_or(u32::MAX, line_of);
                state.reservations.take(id, line);
            }
            _ => {}
        }
        let Recorder { event, read_ram } = step(state, id, &op, observer).map_err(mismatch)?;
        let Some(event) = event else { continue };
        let unpredictable = op.kind == Kind::Access && !read_ram
            || op.opcode == Opcode::GetCr && depends_on_timing(op.immediate);
        losses.excused += LOSSES_PER_SYNC * u64::from(op.opcode == Opcode::StoreSync);
        let is_other_write = match (event, expected) {
            _ if here == pc && event == expected => return Ok(()),
            (Event::Scalar(ours, _), Event::Scalar(theirs, value))
                if unpredictable && (here, ours) == (pc, theirs) =>
            {
                state.threads[id].scalars[usize::from(ours)] = value;
                return Ok(());
            }
            (Event::Vector(..), _) => here != pc || op.opcode == Opcode::LoadGath,
            (Event::Scalar(..), _) => here != pc,
            _ => false,
        };
        skipped.push(format!("{here:08x} {event}"));
        if !is_other_write || skipped.len() as u64 > LOSSES_PER_SYNC {
            return Err(mismatch(skipped.swap_remove(0)));
        }
        losses.count += 1;
        losses.first.get_or_insert_with(|| mismatch(skipped[0].clone()));
    }
    Err(mismatch(format!("no event in {SILENT_STEPS} instructions")))
}

fn step(
    state: &mut State,
    id: usize,
    op: &Op,
    observer: &mut dyn Observer,
) -> Result<Recorder, String> {
    let (mut recorder, pc) = (Recorder::default(), state.threads[id].pc);
    let mut both: &mut dyn Observer = &mut (&mut recorder, observer);
    match step_directly(state, id, op, &mut both) {
        Err(Break::Fault(_, cause)) => Err(format!("{pc:08x} {cause}")),
        _ => {
            state.clock += 1;
            Ok(recorder)
        }
    }
}

/// Runs every thread to its halt, which must take no further event. One thread may halt another
/// that has events ahead of it, so instructions that are silent for certain go first.
fn finish(state: &mut State, observer: &mut dyn Observer) -> Result<(), CosimulationError> {
    let mismatch = |thread, reference| CosimulationError::Mismatch {
        thread,
        reference,
        hardware: "HALTED".into(),
    };
    let is_silent = |op: &Op| match op.opcode {
        Opcode::GetCr | Opcode::Call | Opcode::CallRegister => false,
        family!(arithmetic | extension | access | trap) => op.kind == Kind::Nop,
        Opcode::B | Opcode::Bz | Opcode::Bnz | Opcode::BRegister => true,
        Opcode::SetCr | Opcode::Eret | family!(cache) => true,
    };
    let mut id = 0;
    for round in 0..2 * SILENT_STEPS {
        if state.enabled.is_empty() {
            return Ok(());
        }
        id = state.enabled.next_from(id + 1);
        let (op, pc) = (next_instruction(state, id), state.threads[id].pc);
        if (round >= SILENT_STEPS || is_silent(&op))
            && let Some(event) =
                step(state, id, &op, observer).map_err(|it| mismatch(id, it))?.event
        {
            return Err(mismatch(id, format!("{pc:08x} {event}")));
        }
    }
    Err(mismatch(id, "still running".into()))
}
