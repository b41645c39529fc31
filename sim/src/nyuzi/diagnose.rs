//! What the simulator can tell of a program that trilane built: where its null pointers point, which
//! source line a thread is on, and whether its threads wait for each other in vain.

use trilane_isa::nyuzi::{Opcode, Scalar};
use trilane_isa::object::SymbolKind;
use trilane_isa::{Image, SourceLine};

use super::exec::{CacheControl, Flow, Kind, Op, Port, execute};
use super::fast::next_instruction;
use super::memory::{LINE_BYTES, Line, Memory, Store};
use super::state::{State, Thread};
use super::{FaultCause, TrapKind};

/// No field of a struct that a null pointer leads to is taken to lie further off.
const NULL_BYTES: u32 = 4096;
/// The most instructions in a loop that only waits.
const LONGEST_WAIT: usize = 256;
const DEEPEST_LIBRARY_CALL: usize = 32;

/// Whether it has our start-up code. Any other program may use the machine as it likes.
pub(super) fn is_ours(image: &Image) -> bool {
    image.symbol("__trilane_stack_top").is_some()
}

/// How many bytes from address 0 hold only code, or nothing.
pub(super) fn null_bytes(image: &Image) -> u32 {
    let data = image.symbols.iter().filter(|it| {
        it.kind != SymbolKind::Function && !it.name.starts_with('_') || it.kind == SymbolKind::Data
    });
    let code_ends = image
        .symbols
        .iter()
        .filter(|it| it.kind == SymbolKind::Function)
        .map(|it| it.address + it.size)
        .max();
    let others = image.segments.iter().filter(|it| !it.executable).map(|it| it.address);
    data.map(|it| it.address).chain(others).chain(code_ends).fold(NULL_BYTES, u32::min)
        & !(LINE_BYTES - 1)
}

/// The line of the instruction at `pc`, or else of the nearest call on `thread`'s stack that has one.
pub(super) fn line_of(
    image: &Image,
    memory: &Memory,
    thread: &Thread,
    mut pc: u32,
) -> Option<SourceLine> {
    let [sp, ra] = [Scalar::SP, Scalar::RA].map(Scalar::number);
    let (mut stack, mut link) =
        (thread.scalars()[usize::from(sp)], Some(thread.scalars()[usize::from(ra)]));
    for _ in 0..DEEPEST_LIBRARY_CALL {
        // A failed assertion has named its own place.
        let function = image.symbol_at(pc).filter(|it| it.name != "__assert_fail")?;
        let mut own = image.lines.range(function.address..=pc).filter_map(|it| it.1.as_ref());
        if let Some(line) = own.next_back() {
            return Some(line.clone());
        }
        // Its code says where it keeps its return address, if it has made a call on this path.
        let extent = function.address..function.address.saturating_add(function.size).max(pc);
        let code =
            extent.clone().step_by(4).map_while(|at| Some((at, Op::decode(memory.word(at)?))));
        let (mut frame, mut saved) = (None, None);
        for (at, op) in code {
            match op.opcode {
                Opcode::AddI if at < pc && (op.data, op.first) == (sp, sp) => {
                    _ = frame.get_or_insert(op.immediate.wrapping_neg())
                }
                Opcode::SubI if at < pc && (op.data, op.first) == (sp, sp) => {
                    _ = frame.get_or_insert(op.immediate)
                }
                Opcode::Store32 if (op.data, op.first) == (ra, sp) => {
                    _ = saved.get_or_insert(op.immediate)
                }
                _ => {}
            }
        }
        let is_intact = |link: &u32| saved.is_none() || !extent.contains(&link.wrapping_sub(4));
        pc = link
            .filter(is_intact)
            .or_else(|| memory.word(stack.wrapping_add(saved?)))?
            .wrapping_sub(4);
        let call = Op::decode(memory.word(pc)?).opcode;
        (link, stack) = (None, stack.wrapping_add(frame.unwrap_or(0)));
        matches!(call, Opcode::Call | Opcode::CallRegister).then_some(())?;
    }
    None
}

/// The library's division routines end in `break` if the divisor is 0.
pub(super) fn refine(cause: FaultCause, function: &str) -> FaultCause {
    let stem = function.strip_prefix("__").map(|it| it.trim_start_matches('u'));
    match cause {
        FaultCause::Trap(trap)
            if trap.kind == TrapKind::Breakpoint
                && stem.is_some_and(|it| it.starts_with("div") || it.starts_with("mod")) =>
        {
            FaultCause::DivisionByZero
        }
        other => other,
    }
}

/// A thread that reads memory in a loop, if no running thread can ever change any.
pub(super) fn spinning_thread(state: &mut State) -> Option<usize> {
    let mut reader = None;
    for id in 0..state.threads.len() {
        if state.enabled.contains(id) && rehearse(state, id)? {
            reader.get_or_insert(id);
        }
    }
    reader
}

/// Runs thread `id` ahead, and puts it back. If it comes round to the very same state with no
/// effect, says whether it read memory on the way.
fn rehearse(state: &mut State, id: usize) -> Option<bool> {
    let (start, core) = (state.threads[id].clone(), state.threads[id].core);
    let (counters, retired, mut port) =
        (state.cores[core].counters.clone(), state.retired, Rehearsal::default());
    let is_alone = !start.is_interruptible()
        && state.cores[core].trap_handler | state.cores[core].tlb_miss_handler == 0;
    let mut repeats = false;
    for _ in (0..LONGEST_WAIT).filter(|_| is_alone) {
        let op = next_instruction(state, id);
        if op.kind == Kind::Control && op.opcode != Opcode::Membar
            || matches!(execute(state, id, &op, &mut port, &mut ()), Flow::Replay | Flow::Fault(_))
        {
            break;
        }
        state.threads[id].retired = start.retired;
        repeats = state.threads[id].pc == start.pc && state.threads[id] == start;
        if repeats {
            break;
        }
    }
    (state.threads[id], state.cores[core].counters, state.retired) = (start, counters, retired);
    repeats.then_some(port.has_read)
}

/// Refuses whatever would have an effect.
#[derive(Default)]
struct Rehearsal {
    has_read: bool,
}

impl Port for Rehearsal {
    fn load<'a>(&'a mut self, state: &'a mut State, line: u32, _: bool) -> Option<&'a Line> {
        self.has_read = true;
        Some(&state.memory.lines()[line as usize])
    }

    fn store(&mut self, state: &mut State, store: &Store) -> Option<()> {
        let mut line = state.memory.lines()[store.line as usize];
        store.apply(&mut line);
        (line == state.memory.lines()[store.line as usize]).then_some(())
    }

    fn store_sync(&mut self, state: &mut State, store: &Store) -> Option<bool> {
        self.store(state, store).map(|()| true)
    }

    fn device(&mut self, _: &mut State, _: u32, _: Option<u32>) -> Option<u32> {
        None
    }

    fn cache_control(&mut self, _: &mut State, _: CacheControl, _: u32) -> Option<()> {
        None
    }

    fn barrier(&mut self, _: &mut State) -> Option<()> {
        Some(())
    }
}
