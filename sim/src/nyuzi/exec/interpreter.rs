//! The inner loop of fast mode.
//!
//! [`Interpreter::run`] does the common instructions of one thread, each exactly as
//! [`execute`](super::execute) would, and stops before anything else: whatever traps, or touches
//! a device, a TLB or a control register. It may stop early for any reason, as its caller then
//! takes one step the general way. The translator takes its place on the same terms.

use trilane_isa::nyuzi::{Opcode, Scalar, UnitSet};

use super::access::{extract, scalar_size};
use super::{DecodeCache, Kind, Op, alu, checks_divisor, lane_address, scalar_address};
use crate::nyuzi::family::family;
use crate::nyuzi::memory::{LINE_BYTES, Memory, Reservations, blend, line_of, word_in_line};
use crate::nyuzi::state::{Core, State, Thread};
use crate::nyuzi::stats::Event;
use crate::nyuzi::tlb::PageFlags;
use crate::nyuzi::trap::Flags;
use trilane_isa::nyuzi::config::Float;

/// Straight code is cut into blocks at multiples of this many bytes.
const BLOCK_BYTES: u32 = 256;

pub struct Interpreter {
    pub decoded: DecodeCache<Op>,
}

/// One thread's run, with the MMU on or off throughout.
struct Run<'a, const MMU: bool> {
    id: usize,
    thread: &'a mut Thread,
    core: &'a mut Core,
    memory: &'a mut Memory,
    reservations: &'a mut Reservations,
    float: Float,
    /// That of the instruction at hand.
    pc: u32,
    /// The ticks that may still be spent.
    budget: u64,
    /// Of the ticks spent, those that went to lanes other than an instruction's last.
    extra_lanes: u64,
}

impl Interpreter {
    pub fn new(units: UnitSet) -> Self {
        Self { decoded: DecodeCache::new(units) }
    }

    /// Runs thread `id` for at most `budget` ticks of the clock, and returns the ticks spent.
    pub fn run(&mut self, state: &mut State, id: usize, budget: u64) -> u64 {
        if state.threads[id].flags().contains(Flags::MMU) {
            self.run_with::<true, false>(state, id, budget).0
        } else {
            self.run_with::<false, false>(state, id, budget).0
        }
    }

    /// Like [`run`](Self::run), but goes no further than the end of a basic block, and says
    /// whether it got there.
    pub fn run_block(&mut self, state: &mut State, id: usize, budget: u64) -> (u64, bool) {
        if state.threads[id].flags().contains(Flags::MMU) {
            self.run_with::<true, true>(state, id, budget)
        } else {
            self.run_with::<false, true>(state, id, budget)
        }
    }

    #[inline(never)]
    fn run_with<const MMU: bool, const ONE_BLOCK: bool>(
        &mut self,
        state: &mut State,
        id: usize,
        budget: u64,
    ) -> (u64, bool) {
        let thread = &mut state.threads[id];
        let mut run = Run::<MMU> {
            pc: thread.pc,
            core: &mut state.cores[thread.core],
            id,
            thread,
            memory: &mut state.memory,
            reservations: &mut state.reservations,
            float: state.float,
            budget,
            extra_lanes: 0,
        };
        let mut ended = false;
        while !ended
            && run.budget > 0
            && let Some(address) = run.translate(run.pc, 4, PageFlags::EXECUTABLE)
            && let Some(word) = run.memory.word(address)
            && let op = self.decoded.get(address, word)
            && let Some(next) = run.step(op, run.pc, address)
        {
            run.pc = next;
            run.budget -= 1;
            ended = ONE_BLOCK && (op.kind == Kind::Branch || next.is_multiple_of(BLOCK_BYTES));
        }
        run.thread.pc = run.pc;
        let (ticks, extra_lanes) = (budget - run.budget, run.extra_lanes);
        count_ticks(state, id, ticks, extra_lanes);
        (ticks, ended)
    }
}

/// Counts `ticks` of thread `id`, of which `extra_lanes` completed no instruction.
#[inline(always)]
pub fn count_ticks(state: &mut State, id: usize, ticks: u64, extra_lanes: u64) {
    let thread = &mut state.threads[id];
    for event in [Event::Retired, Event::Issued, Event::FetchHit] {
        state.cores[thread.core].counters.add(event, ticks);
    }
    thread.retired += ticks - extra_lanes;
    state.retired += ticks - extra_lanes;
}

impl<const MMU: bool> Run<'_, MMU> {
    #[inline(always)]
    fn translate(&self, address: u32, size: u32, permission: PageFlags) -> Option<u32> {
        let tlb =
            if permission == PageFlags::EXECUTABLE { &self.core.itlb } else { &self.core.dtlb };
        let flags = if MMU { self.thread.flags() } else { Flags::empty() };
        let physical = tlb.translate(address, size, permission, flags, self.thread.asid).ok()?;
        (MMU || permission == PageFlags::EXECUTABLE || !self.memory.is_suspect(physical, size))
            .then_some(physical)
    }

    /// Carries out `op`, fetched from `physical`, and returns the next pc; or returns `None` and
    /// leaves it to the caller.
    #[inline(always)]
    fn step(&mut self, op: &Op, pc: u32, physical: u32) -> Option<u32> {
        let data = usize::from(op.data);
        if matches!(op.kind, Kind::VectorScalar | Kind::VectorVector) {
            alu::arithmetic(self.thread, op, self.float);
            return Some(pc.wrapping_add(4));
        }
        let first = self.thread.scalars[usize::from(op.first)];
        match op.opcode {
            Opcode::Bz => return Some(self.branch_if(first == 0, op, pc)),
            Opcode::Bnz => return Some(self.branch_if(first != 0, op, pc)),
            Opcode::B => return Some(self.jump(pc.wrapping_add(op.immediate))),
            Opcode::BRegister => return Some(self.jump(first)),
            Opcode::Call => return Some(self.call(pc, pc.wrapping_add(op.immediate))),
            Opcode::CallRegister => return Some(self.call(pc, first)),
            Opcode::LoadU8 => self.load(op, Opcode::LoadU8)?,
            Opcode::LoadS8 => self.load(op, Opcode::LoadS8)?,
            Opcode::LoadU16 => self.load(op, Opcode::LoadU16)?,
            Opcode::LoadS16 => self.load(op, Opcode::LoadS16)?,
            Opcode::Load32 => self.load(op, Opcode::Load32)?,
            Opcode::Store8 => {
                self.store(first.wrapping_add(op.immediate), 1, self.thread.scalars[data])?
            }
            Opcode::Store16 => {
                self.store(first.wrapping_add(op.immediate), 2, self.thread.scalars[data])?
            }
            Opcode::Store32 => {
                self.store(first.wrapping_add(op.immediate), 4, self.thread.scalars[data])?
            }
            Opcode::LoadV | Opcode::StoreV => match self.thread.lanes {
                4 => self.move_block::<4, 1>(op)?,
                8 => self.move_block::<8, 1>(op)?,
                16 => self.move_block::<16, 1>(op)?,
                _ => self.move_block::<16, 2>(op)?,
            },
            family!(extension) => {
                if checks_divisor(op) && self.thread.scalars[usize::from(op.second)] == 0 {
                    return None;
                }
                alu::arithmetic(self.thread, op, self.float)
            }
            Opcode::LoadGath | Opcode::StoreScat => self.each_lane(op, physical)?,
            Opcode::LoadSync | Opcode::StoreSync => self.synchronised(op)?,
            Opcode::Membar | Opcode::IInvalidate => {}
            Opcode::DFlush => _ = self.translate(first, 1, PageFlags::empty())?,
            Opcode::LoadVu
            | Opcode::StoreVu
            | Opcode::LoadVb
            | Opcode::StoreVb
            | Opcode::Syscall
            | Opcode::Break
            | Opcode::Eret
            | Opcode::GetCr
            | Opcode::SetCr
            | Opcode::DTlbInsert
            | Opcode::DInvalidate
            | Opcode::TlbInval
            | Opcode::TlbInvalAll
            | Opcode::ITlbInsert => return None,
            family!(arithmetic) => {
                let value = alu::scalar(self.thread, op, self.float);
                if self.thread.overflows_stack(op.data, value) {
                    return None;
                }
                self.thread.scalars[data] = value;
            }
        }
        Some(pc.wrapping_add(4))
    }

    #[inline(always)]
    fn branch_if(&mut self, taken: bool, op: &Op, pc: u32) -> u32 {
        if taken {
            self.core.counters.add(Event::BranchTaken, 1);
            pc.wrapping_add(op.immediate)
        } else {
            self.core.counters.add(Event::BranchNotTaken, 1);
            pc.wrapping_add(4)
        }
    }

    #[inline(always)]
    fn jump(&mut self, target: u32) -> u32 {
        self.core.counters.add(Event::Jump, 1);
        target
    }

    #[inline(always)]
    fn call(&mut self, pc: u32, target: u32) -> u32 {
        self.thread.scalars[usize::from(Scalar::RA.number())] = pc.wrapping_add(4);
        self.jump(target)
    }

    #[inline(always)]
    fn load(&mut self, op: &Op, opcode: Opcode) -> Option<()> {
        let address = scalar_address(self.thread, op);
        let word = self.load_word(address, scalar_size(opcode))?;
        self.thread.scalars[usize::from(op.data)] = extract(opcode, address, word);
        Some(())
    }

    #[inline(always)]
    fn load_word(&mut self, address: u32, size: u32) -> Option<u32> {
        let physical = self.translate(address, size, PageFlags::empty())?;
        let word = self.memory.word(physical)?;
        self.memory.note_access(physical, self.pc, false);
        self.core.counters.add(Event::LoadHit, 1);
        Some(word)
    }

    #[inline(always)]
    fn store(&mut self, address: u32, size: u32, value: u32) -> Option<()> {
        let physical = self.translate(address, size, PageFlags::WRITABLE)?;
        self.memory.set(physical, size, value)?;
        self.memory.note_access(physical, self.pc, true);
        self.stored(line_of(physical));
        Some(())
    }

    #[inline(always)]
    fn stored(&mut self, line: u32) {
        self.reservations.cancel(line);
        self.core.counters.add(Event::Store, 1);
    }

    /// An aligned access of `LINES` lines, with `N` lanes in each.
    #[inline(always)]
    fn move_block<const N: usize, const LINES: usize>(&mut self, op: &Op) -> Option<()> {
        let (address, stores) = (scalar_address(self.thread, op), op.opcode == Opcode::StoreV);
        let permission = if stores { PageFlags::WRITABLE } else { PageFlags::empty() };
        let mut places = [0; LINES];
        for (place, offset) in places.iter_mut().zip([0, LINE_BYTES]) {
            *place = self.translate(address.wrapping_add(offset), 4 * N as u32, permission)?;
            self.memory.word(*place).filter(|_| LINES == 1 || self.thread.lane == 0)?;
        }
        let mask = self.thread.scalars[usize::from(op.mask)];
        for (place, first) in places.into_iter().zip([0, N]) {
            self.memory.note_access(place, self.pc, stores);
            let lanes = &mut self.thread.vectors[usize::from(op.data) % 32][first..][..N];
            let (line, start) = (line_of(place), if N == 16 { 0 } else { word_in_line(place) });
            if !stores {
                blend(lanes, &self.memory.lines()[line as usize][start..][..N], mask >> first);
            } else if first == 0 || mask >> first != 0 {
                blend(&mut self.memory.line_mut(line)[start..], lanes, mask >> first);
                self.reservations.cancel(line);
            }
        }
        self.core.counters.add(if stores { Event::Store } else { Event::LoadHit }, 1);
        Some(())
    }

    #[inline(always)]
    fn synchronised(&mut self, op: &Op) -> Option<()> {
        let (loads, data) = (op.opcode == Opcode::LoadSync, usize::from(op.data));
        let permission = if loads { PageFlags::empty() } else { PageFlags::WRITABLE };
        let physical = self.translate(scalar_address(self.thread, op), 4, permission)?;
        let (word, line) = (self.memory.word(physical)?, line_of(physical));
        self.memory.note_access(physical, self.pc, !loads);
        self.thread.scalars[data] = if loads {
            self.core.counters.add(Event::LoadHit, 1);
            self.reservations.take(self.id, line);
            word
        } else if self.reservations.holds(self.id, line) {
            self.reservations.cancel(line);
            self.memory.set(physical, 4, self.thread.scalars[data])?;
            1
        } else {
            0
        };
        Some(())
    }

    /// A gather or scatter. It may stop between lanes, with those before it done and paid for.
    #[inline(always)]
    fn each_lane(&mut self, op: &Op, physical: u32) -> Option<()> {
        let (mask, data) = (self.thread.scalars[usize::from(op.mask)], usize::from(op.data) % 32);
        loop {
            let lane = usize::from(self.thread.lane) % 32;
            let address = lane_address(self.thread, op, self.thread.lane);
            if mask >> lane & 1 != 0 {
                match op.opcode == Opcode::LoadGath {
                    true => self.thread.vectors[data][lane] = self.load_word(address, 4)?,
                    false => self.store(address, 4, self.thread.vectors[data][lane])?,
                }
            }
            self.thread.lane = (lane as u8 + 1) & (self.thread.lanes - 1);
            if self.thread.lane == 0 {
                return Some(());
            }
            self.extra_lanes += 1;
            self.budget -= 1;
            // Each lane is a fetch of its own, and a scatter can overwrite itself.
            if self.budget == 0 || self.memory.word(physical) != Some(op.word) {
                return None;
            }
        }
    }
}
