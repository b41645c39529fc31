//! Runs the threads of a warp, an operation at a time.

use super::block::Block;
use super::error::LaneFault;
use super::operation::{Operation, Slot, Special};
use super::race::Use;
use super::warp::{State, Strand, Warp, lanes};
use super::{Cause, WARP_SIZE};

/// Instructions that a warp runs before the next has its turn.
const TURN: u64 = 2000;

impl Warp {
    fn ready(&self) -> impl Iterator<Item = (usize, &Strand)> {
        self.strands.iter().enumerate().filter(|(_, strand)| strand.state == State::Ready)
    }

    /// Runs for one turn, and says whether anything was ready. A fault comes with its operation.
    pub fn take_turn(&mut self, block: &mut Block) -> Result<bool, (u32, LaneFault)> {
        let end = block.statistics.warp_instructions + TURN;
        let mut favoured = None;
        if std::mem::take(&mut self.polled) {
            self.yields += 1;
            favoured = Some(1 << (self.yields % self.locals.len()));
        }
        let mut ran = false;
        while block.statistics.warp_instructions < end {
            let priority = |strand: &Strand| {
                (
                    favoured.is_none_or(|lane: u32| strand.mask & lane == 0),
                    !strand.base,
                    strand.next,
                )
            };
            let Some((index, _)) = self.ready().min_by_key(|(_, strand)| priority(strand)) else {
                break;
            };
            let mut strand = self.strands.swap_remove(index);
            ran = true;
            self.run(&mut strand, block, end).map_err(|fault| (strand.next, fault))?;
            if self.strands.iter().any(|strand| strand.state == State::AtCollective) {
                self.finish_collectives(block.program);
                block.races.order_warp(self.first_thread);
            }
        }
        Ok(ran)
    }

    /// Runs a strand until it splits, waits or may have to give way, and puts its lanes back.
    fn run(&mut self, strand: &mut Strand, block: &mut Block, end: u64) -> Result<(), LaneFault> {
        let program = block.program;
        let alone = self.ready().next().is_none();
        let ahead = self.ready().map(|(_, other)| other).filter(|other| other.base == strand.base);
        let stop = ahead.map(|other| other.next).filter(|next| *next > strand.next).min();
        let stop = stop.map_or(program.operations.len(), |next| next as usize);
        loop {
            let start = strand.next;
            let operations = &program.operations[start as usize..stop];
            let control = match strand.mask {
                1 => self.straight_line(operations, strand, block, || 0..1)?,
                mask => self.straight_line(operations, strand, block, || lanes(mask))?,
            };
            let source = |operation: u32| u64::from(program.source_of[operation as usize]);
            let count = source(strand.next) - source(start) + u64::from(control.is_some());
            block.statistics.warp_instructions += count;
            block.statistics.thread_instructions += count * u64::from(strand.mask.count_ones());
            if block.statistics.thread_instructions > block.device.instruction_budget {
                return Err((strand.first_lane(), Cause::InstructionLimit));
            }
            let Some(control) = control else { break };
            if !self.transfer(control, strand, block)? {
                return Ok(());
            }
            if !alone || block.statistics.warp_instructions >= end {
                break;
            }
        }
        self.push(*strand);
        Ok(())
    }

    /// Runs operations up to the first that transfers control, and returns that one.
    #[inline(always)]
    fn straight_line<'p, Lanes: Iterator<Item = usize>>(
        &mut self,
        operations: &'p [Operation],
        strand: &mut Strand,
        block: &mut Block,
        active: impl Fn() -> Lanes,
    ) -> Result<Option<&'p Operation>, LaneFault> {
        let base = strand.base;
        for operation in operations {
            match *operation {
                Operation::Compute { function, to, inputs: [a, b, c] } => {
                    for lane in active() {
                        let get = |slot| self.registers.get(base, slot, lane);
                        let value = function(get(a), get(b), get(c));
                        self.registers.set(base, to, lane, value);
                    }
                }
                Operation::Load { to, access, signed } => {
                    if block.is_watched {
                        self.watch(access, Use::Read, None, strand, block)?;
                    }
                    self.polled |= access.polls;
                    let unused = if signed { 64 - 8 * access.bytes } else { 0 };
                    for lane in active() {
                        let pointer = self.registers.get(base, access.base, lane);
                        let value = match block.load(&self.locals[lane], access, pointer) {
                            Ok(value) => value,
                            Err(cause) => block.forgive(self, strand.next, (lane, cause))?,
                        };
                        let value = ((value << unused) as i64 >> unused) as u64;
                        self.registers.set(base, to, lane, value);
                    }
                }
                Operation::Store { from, access } => {
                    if block.is_watched {
                        self.watch(access, Use::Write, Some(from), strand, block)?;
                    }
                    for lane in active() {
                        let get = |slot| self.registers.get(base, slot, lane);
                        block
                            .store(&mut self.locals[lane], access, get(access.base), get(from))
                            .map_err(|cause| (lane, cause))?;
                    }
                }
                Operation::Atomic { function, to, access, inputs: [b, c] } => {
                    if block.is_watched {
                        self.watch(access, Use::Atomic, None, strand, block)?;
                    }
                    self.polled = true;
                    for lane in active() {
                        let get = |slot| self.registers.get(base, slot, lane);
                        let old = block
                            .update(access, get(access.base), |old| function(old, get(b), get(c)))
                            .map_err(|cause| (lane, cause))?;
                        self.registers.set(base, to, lane, old);
                    }
                }
                Operation::Fence => block.races.order_block(),
                Operation::Special { to, which } => {
                    for lane in active() {
                        let value = self.special(which, strand.mask, lane, block);
                        self.registers.set(base, to, lane, value);
                    }
                }
                Operation::Alloca { to, bytes, alignment } => {
                    for lane in active() {
                        let get = |slot| self.registers.get(base, slot, lane);
                        let (top, bytes) = (get(Slot::STACK), get(bytes));
                        let start = self.claim(lane, top, bytes, alignment.into(), block)?;
                        self.registers.set(base, Slot::STACK, lane, start + bytes);
                        self.registers.set(base, to, lane, start);
                    }
                }
                _ => return Ok(Some(operation)),
            }
            strand.next += 1;
        }
        Ok(None)
    }

    fn special(&self, which: Special, active: u32, lane: usize, block: &Block) -> u64 {
        let launch = block.launch;
        u64::from(match which {
            Special::Thread(axis) => launch.thread_index(self.first_thread + lane)[axis as usize],
            Special::BlockSize(axis) => launch.block[axis as usize],
            Special::Block(axis) => block.index[axis as usize],
            Special::GridSize(axis) => launch.grid[axis as usize],
            Special::Lane => lane as u32,
            Special::Warp => (self.first_thread / WARP_SIZE) as u32,
            Special::ActiveMask => active,
            Special::DynamicSharedBytes => launch.shared_bytes,
            Special::Clock => return block.statistics.warp_instructions,
        })
    }

    /// Runs an operation that transfers control. Returns whether the strand is still whole and
    /// ready; if not, its lanes have been put back or have exited.
    #[inline(always)]
    fn transfer(
        &mut self,
        operation: &Operation,
        strand: &mut Strand,
        block: &mut Block,
    ) -> Result<bool, LaneFault> {
        match *operation {
            Operation::Jump { target } => strand.next = target,
            Operation::Branch { predicate, when, target, is_guard } => {
                let taken = lanes(strand.mask)
                    .filter(|lane| (self.registers.get(strand.base, predicate, *lane) != 0) == when)
                    .fold(0, |mask, lane| mask | 1 << lane);
                strand.next = if taken == strand.mask { target } else { strand.next + 1 };
                if taken != 0 && taken != strand.mask {
                    block.statistics.divergent_branches += u64::from(!is_guard);
                    self.push(Strand { mask: taken, next: target, ..*strand });
                    self.push(Strand { mask: strand.mask & !taken, ..*strand });
                    return Ok(false);
                }
            }
            Operation::Table { index, length } => {
                let mut first = None;
                let mut diverges = false;
                for lane in lanes(strand.mask) {
                    let entry = self.registers.get(strand.base, index, lane) as u32;
                    if entry >= length {
                        return Err((lane, Cause::BranchIndex(entry.into())));
                    }
                    let jump = &block.program.operations[(strand.next + 1 + entry) as usize];
                    let Operation::Jump { target } = *jump else {
                        unreachable!("a table is followed by its jumps");
                    };
                    diverges |= *first.get_or_insert(target) != target;
                    self.push(Strand { mask: 1 << lane, next: target, ..*strand });
                }
                block.statistics.divergent_branches += u64::from(diverges);
                return Ok(false);
            }
            Operation::Trap => return Err((strand.first_lane(), Cause::Trap)),
            _ => {
                match *operation {
                    Operation::Call(site) => self.call(site, strand, block)?,
                    Operation::Return => self.leave(strand, block.program),
                    Operation::Barrier { .. } => {
                        self.push(Strand { state: State::AtBarrier, ..*strand });
                    }
                    Operation::Collective { .. } => {
                        self.push(Strand { state: State::AtCollective, ..*strand });
                    }
                    _ => debug_assert!(matches!(operation, Operation::Exit)),
                }
                return Ok(false);
            }
        }
        Ok(true)
    }
}
