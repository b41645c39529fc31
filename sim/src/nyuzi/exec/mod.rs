//! What instructions do.
//!
//! [`execute`] carries out one instruction, or one lane of a gather or scatter, for either mode.
//! The modes differ only in their [`Port`]: fast mode's goes straight to memory, and the timing
//! model's may refuse an access, which is then tried again. A refused or trapping instruction
//! changes no register.

mod access;
mod alu;
mod block;
mod extension;
mod float;
mod interpreter;
mod op;

pub(super) use access::scalar_size;
pub(super) use alu::{TRUE, arithmetic};
pub(super) use block::block_layout;
pub use extension::CustomInstructions;
pub(super) use extension::{Customs, checks_divisor};
pub(super) use float::ESTIMATE;
pub(super) use interpreter::{Interpreter, count_ticks};
pub(super) use op::{DecodeCache, Kind, Op, Predecoded};
use trilane_isa::nyuzi::{MAX_LANES, Opcode, Properties, Scalar, Vector};

use super::family::family;
use super::memory::{Lanes, Line, Store, line_of};
use super::state::{State, Thread};
use super::stats::Event;
use super::tlb::PageFlags;
use super::trap::{Access, Flags, Trap, TrapKind};
use super::{Effect, FaultCause, Observer, Site};

/// An operation on one line of the caches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum CacheControl {
    Flush,
    InvalidateData,
    InvalidateCode,
}

/// One thread's way to memory and the devices. Addresses are physical and known to exist. `None`
/// means that the thread must try again.
pub(super) trait Port {
    /// The result of the `store_sync` or device access that was refused last, if it went ahead.
    fn answer(&mut self) -> Option<u32> {
        None
    }
    /// The contents of `line`, as this thread sees them; `sync` also reserves it.
    fn load<'a>(&'a mut self, state: &'a mut State, line: u32, sync: bool) -> Option<&'a Line>;
    fn store(&mut self, state: &mut State, store: &Store) -> Option<()>;
    /// A vector has been moved, in this many `lines`, each of which was an `event`.
    #[inline(always)]
    fn finish_block(&mut self, _state: &mut State, _event: Event, _lines: u64) {}
    /// Stores if the thread's reservation holds, and says whether it did.
    fn store_sync(&mut self, state: &mut State, store: &Store) -> Option<bool>;
    /// Writes `value` to a device register, or reads it if there is no value.
    fn device(&mut self, state: &mut State, address: u32, value: Option<u32>) -> Option<u32>;
    fn cache_control(&mut self, state: &mut State, control: CacheControl, line: u32) -> Option<()>;
    fn barrier(&mut self, state: &mut State) -> Option<()>;
}

/// What a thread does after [`execute`]. Its `pc` and `lane` already say where.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Flow {
    /// Goes on to the next word.
    Next,
    /// Goes on to the next lane of the same instruction.
    NextLane,
    /// Branched, or entered a trap handler.
    Jump,
    /// Tries the same instruction and lane again.
    Replay,
    Fault(FaultCause),
}

/// Why an instruction did not complete.
enum Abort {
    Refused,
    Trap(Trap),
    Fault(FaultCause),
}

/// One instruction in the course of execution.
struct Step<'a, P, O> {
    state: &'a mut State,
    op: &'a Op,
    site: Site,
    port: &'a mut P,
    observer: &'a mut O,
}

/// Carries out `op` as the next instruction of thread `id`.
#[inline(always)]
pub(super) fn execute<P: Port, O: Observer>(
    state: &mut State,
    id: usize,
    op: &Op,
    port: &mut P,
    observer: &mut O,
) -> Flow {
    let site = Site { thread: id, pc: state.threads[id].pc, word: op.word, clock: state.clock };
    let flow = match (Step { state, op, site, port, observer }).run() {
        Ok(flow) => flow,
        Err(Abort::Refused) => return Flow::Replay,
        Err(Abort::Fault(cause)) => return Flow::Fault(cause),
        Err(Abort::Trap(trap)) if state.enter_trap(id, trap) => {
            observer.effect(site, Effect::Trap(trap));
            return Flow::Jump;
        }
        Err(Abort::Trap(trap)) => return Flow::Fault(FaultCause::Trap(trap)),
    };
    let thread = &mut state.threads[id];
    state.cores[thread.core].counters.add(Event::Retired, 1);
    if flow == Flow::Next {
        thread.pc = site.pc.wrapping_add(4);
    }
    if flow != Flow::NextLane {
        thread.retired += 1;
        state.retired += 1;
        observer.retired(site, thread.pc);
    }
    flow
}

/// What [`execute`] does, unobserved, with an instruction that [is plain](Op::is_plain). Says
/// whether it jumps.
#[inline(always)]
pub(super) fn execute_plain(state: &mut State, id: usize, op: &Op) -> bool {
    let thread = &mut state.threads[id];
    let (counters, next) = (&mut state.cores[thread.core].counters, thread.pc.wrapping_add(4));
    counters.add(Event::Retired, 1);
    thread.retired += 1;
    state.retired += 1;
    if op.kind == Kind::Scalar {
        thread.scalars[usize::from(op.data)] = alu::scalar(thread, op, state.float);
    } else if op.kind == Kind::Branch {
        let (event, target) = branch_target(thread, op);
        counters.add(event, 1);
        if matches!(op.opcode, Opcode::Call | Opcode::CallRegister) {
            thread.scalars[usize::from(Scalar::RA.number())] = next;
        }
        thread.pc = target.unwrap_or(next);
        return target.is_some();
    } else {
        arithmetic(thread, op, state.float);
    }
    thread.pc = next;
    false
}

/// What a branch counts as, and where it goes if it is taken.
#[inline(always)]
fn branch_target(thread: &Thread, op: &Op) -> (Event, Option<u32>) {
    let (register, relative) =
        (thread.scalars[usize::from(op.first)], thread.pc.wrapping_add(op.immediate));
    match op.opcode {
        Opcode::Bz | Opcode::Bnz => match (op.opcode == Opcode::Bz) == (register == 0) {
            true => (Event::BranchTaken, Some(relative)),
            false => (Event::BranchNotTaken, None),
        },
        Opcode::B | Opcode::Call => (Event::Jump, Some(relative)),
        Opcode::BRegister | Opcode::CallRegister => (Event::Jump, Some(register)),
        family!(arithmetic | extension | access | control | trap) => unreachable!(),
    }
}

/// The physical address of thread `id`'s instruction at `pc`, or what runs in its place.
#[inline(always)]
pub(super) fn locate_instruction(state: &mut State, id: usize, pc: u32) -> Result<u32, Op> {
    let thread = &state.threads[id];
    let core = &mut state.cores[thread.core];
    match core.itlb.translate(pc, 4, PageFlags::EXECUTABLE, thread.flags(), thread.asid) {
        Ok(address) if address < state.memory.size() => Ok(address),
        Ok(address) => Err(Op::failed(Kind::Unfetchable, address)),
        Err(kind) => {
            core.counters.add(Event::ItlbMiss, (kind == TrapKind::TlbMiss).into());
            Err(Op::trap(kind))
        }
    }
}

/// The address that a load, store or cache operation names with a scalar pointer.
#[inline(always)]
pub(super) fn scalar_address(thread: &Thread, op: &Op) -> u32 {
    thread.scalars[usize::from(op.first)].wrapping_add(op.immediate)
}

/// The address that `lane` of a gather or scatter names.
#[inline(always)]
pub(super) fn lane_address(thread: &Thread, op: &Op, lane: u8) -> u32 {
    thread.vectors[usize::from(op.first) % 32][usize::from(lane) % 32].wrapping_add(op.immediate)
}

impl<P: Port, O: Observer> Step<'_, P, O> {
    #[inline(always)]
    fn run(&mut self) -> Result<Flow, Abort> {
        let (op, float) = (self.op, self.state.float);
        match op.kind {
            Kind::Scalar => {
                let value = alu::scalar(self.thread(), op, float);
                if self.thread().overflows_stack(op.data, value) {
                    let bytes = (self.thread().stack_limit as u32).wrapping_sub(value);
                    return Err(Abort::Fault(FaultCause::StackOverflow(bytes)));
                }
                self.write_scalar(op.data, value);
            }
            Kind::VectorScalar | Kind::VectorVector => self.reborrow().vector_arithmetic(),
            Kind::ScalarExtension | Kind::VectorExtension => self.reborrow().extension()?,
            Kind::Nop => {}
            Kind::Branch => return Ok(self.branch()),
            Kind::Access => return self.access(),
            Kind::Control => return self.reborrow().control(),
            Kind::Trap(kind) => {
                let trap = Trap::new(kind, Access::Fetch, self.site.pc);
                return Err(Abort::Trap(Trap { syscall: op.immediate as u16 & 0x7fff, ..trap }));
            }
            Kind::Unfetchable => {
                return Err(Abort::Fault(FaultCause::OutsideMemory(Access::Fetch, op.immediate)));
            }
        }
        Ok(Flow::Next)
    }

    /// A copy for a function that is not inlined, so that the original can stay in registers.
    #[inline(always)]
    fn reborrow(&mut self) -> Step<'_, P, O> {
        Step {
            state: self.state,
            op: self.op,
            site: self.site,
            port: self.port,
            observer: self.observer,
        }
    }

    #[inline(always)]
    fn thread(&self) -> &Thread {
        &self.state.threads[self.site.thread]
    }

    #[inline(always)]
    fn thread_mut(&mut self) -> &mut Thread {
        &mut self.state.threads[self.site.thread]
    }

    #[inline(always)]
    fn scalar(&self, slot: u8) -> u32 {
        self.thread().scalars[usize::from(slot)]
    }

    #[inline(always)]
    fn count(&mut self, event: Event) {
        let core = self.thread().core;
        self.state.cores[core].counters.add(event, 1);
    }

    #[inline(always)]
    fn write_scalar(&mut self, number: u8, value: u32) {
        self.thread_mut().scalars[usize::from(number)] = value;
        if self.observer.is_active() {
            self.observer.effect(self.site, Effect::Scalar(Scalar::new(number % 32), value));
        }
    }

    #[inline(always)]
    fn write_vector(&mut self, mask: u32, values: &Lanes) {
        let number = self.op.data % 32;
        alu::write_vector(self.thread_mut(), number, values, mask);
        if self.observer.is_active() {
            let values = &values[..self.thread().lanes.into()];
            self.observer.effect(self.site, Effect::Vector(Vector::new(number), mask, values));
        }
    }

    #[inline(never)]
    fn vector_arithmetic(&mut self) {
        match alu::vector::<MAX_LANES>(self.thread(), self.op, self.state.float) {
            alu::Value::Scalar(value) => self.write_scalar(self.op.data, value),
            alu::Value::Vector(values) => {
                self.write_vector(self.thread().mask(self.op.mask), &values)
            }
        }
    }

    #[inline(never)]
    fn extension(&mut self) -> Result<(), Abort> {
        if checks_divisor(self.op) && self.scalar(self.op.second) == 0 {
            return Err(Abort::Fault(FaultCause::DivisionByZero));
        }
        let results = extension::results(self.thread(), self.op);
        match self.op.kind {
            Kind::ScalarExtension => self.write_scalar(self.op.data, results[0]),
            _ => self.write_vector(self.thread().mask(self.op.mask), &results),
        }
        Ok(())
    }

    #[inline(always)]
    fn branch(&mut self) -> Flow {
        let (event, target) = branch_target(self.thread(), self.op);
        self.count(event);
        let Some(target) = target else { return Flow::Next };
        if matches!(self.op.opcode, Opcode::Call | Opcode::CallRegister) {
            self.write_scalar(Scalar::RA.number(), self.site.pc.wrapping_add(4));
        }
        self.thread_mut().pc = target;
        Flow::Jump
    }

    #[inline(never)]
    fn control(&mut self) -> Result<Flow, Abort> {
        let (op, id) = (self.op, self.site.thread);
        let (address, asid) = (self.scalar(op.first), self.thread().asid);
        let (entry, core) = (self.scalar(op.second), self.thread().core);
        let controls = [
            (Opcode::DFlush, CacheControl::Flush),
            (Opcode::DInvalidate, CacheControl::InvalidateData),
            (Opcode::IInvalidate, CacheControl::InvalidateCode),
        ];
        let cache_control = controls.into_iter().find(|it| it.0 == op.opcode).map(|it| it.1);
        // A TLB miss comes before the check of privilege.
        let line = cache_control.map(|control| self.cached_line(control, address)).transpose()?;
        if op.opcode.is(Properties::PRIVILEGED)
            && !self.thread().flags().contains(Flags::SUPERVISOR)
        {
            let address = if op.opcode == Opcode::Eret { self.site.pc } else { address };
            return Err(Abort::Trap(Trap::new(TrapKind::Privileged, Access::Fetch, address)));
        }
        if let Some((control, line)) = cache_control.zip(line.flatten()) {
            self.port.cache_control(self.state, control, line).ok_or(Abort::Refused)?;
        }
        let core = &mut self.state.cores[core];
        match op.opcode {
            Opcode::GetCr => {
                let value = self.state.read_control_register(id, op.immediate);
                self.write_scalar(op.data, value)
            }
            Opcode::SetCr => {
                self.state.set_control_register(id, op.immediate, self.scalar(op.data))
            }
            Opcode::Membar => self.port.barrier(self.state).ok_or(Abort::Refused)?,
            Opcode::DTlbInsert => core.dtlb.insert(address, asid, entry),
            Opcode::ITlbInsert => core.itlb.insert(address, asid, entry),
            Opcode::TlbInval => {
                core.itlb.invalidate(address, asid);
                core.dtlb.invalidate(address, asid);
            }
            Opcode::TlbInvalAll => {
                core.itlb.clear();
                core.dtlb.clear();
            }
            Opcode::Eret => {
                self.state.return_from_trap(id);
                return Ok(Flow::Jump);
            }
            Opcode::DFlush | Opcode::DInvalidate | Opcode::IInvalidate => {}
            family!(arithmetic | extension | access | branch | trap) => unreachable!(),
        }
        Ok(Flow::Next)
    }

    /// The line that a cache operation acts on, if any. It raises no page or permission fault.
    fn cached_line(&mut self, control: CacheControl, address: u32) -> Result<Option<u32>, Abort> {
        let thread = self.thread();
        let mut physical = Some(address);
        if thread.flags().contains(Flags::MMU) {
            let page = self.state.cores[thread.core].dtlb.find(address, thread.asid);
            if page.is_none() && control != CacheControl::InvalidateCode {
                self.count(Event::DtlbMiss);
                return Err(Abort::Trap(Trap::new(TrapKind::TlbMiss, Access::Load, address)));
            }
            physical =
                page.filter(|it| it.flags.contains(PageFlags::PRESENT)).map(|it| it.physical);
        }
        Ok(physical.filter(|&physical| physical < self.state.memory.size()).map(line_of))
    }
}
