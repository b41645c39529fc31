//! Runs a grid block by block, and a block's warps in turn from one barrier to the next.

use std::io::Write;

use super::error::LaneFault;
use super::operation::Operation;
use super::program::Routine;
use super::race::Races;
use super::warp::{State, Strand, Warp, lanes};
use super::{Cause, Device, Fault, Launch, Program, Statistics, WARP_SIZE};

/// What the warps of the running block have in common.
pub(super) struct Block<'a> {
    pub device: &'a mut Device,
    pub program: &'a Program,
    pub launch: &'a Launch,
    pub output: &'a mut dyn Write,
    pub index: [u32; 3],
    pub shared: Vec<u8>,
    pub races: Races,
    /// One thread alone can neither race nor coalesce.
    pub is_watched: bool,
    /// Of the whole launch so far.
    pub statistics: Statistics,
}

pub(super) fn run_grid(
    device: &mut Device,
    program: &Program,
    kernel: &Routine,
    launch: &Launch,
    arguments: &[&[u8]],
    output: &mut dyn Write,
) -> Result<Statistics, Box<Fault>> {
    let threads = launch.threads_per_block();
    let mut warps: Vec<Warp> = (0..threads)
        .step_by(WARP_SIZE)
        .map(|first| Warp::new(first, WARP_SIZE.min(threads - first), &program.constants))
        .collect();
    let shared = vec![0; program.shared_bytes as usize + launch.shared_bytes as usize];
    let (index, statistics) = ([0; 3], Statistics::default());
    let (races, is_watched) =
        (Races::new(if device.checks_races { shared.len() } else { 0 }), threads > 1);
    let mut block =
        Block { device, program, launch, output, index, shared, races, is_watched, statistics };
    let [width, height, depth] = launch.grid;
    let outcome = (0..depth)
        .flat_map(|z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])))
        .try_for_each(|index| {
            block.index = index;
            block.run(&mut warps, kernel, arguments)
        });
    let budget = &mut block.device.instruction_budget;
    *budget = budget.saturating_sub(block.statistics.thread_instructions);
    outcome.map(|()| block.statistics)
}

impl Block<'_> {
    fn run(
        &mut self,
        warps: &mut [Warp],
        kernel: &Routine,
        arguments: &[&[u8]],
    ) -> Result<(), Box<Fault>> {
        self.shared.fill(0);
        self.races.order_block();
        for warp in warps.iter_mut() {
            warp.start(kernel, arguments, self).map_err(|f| self.fault(warp, kernel.start, f))?;
        }
        loop {
            let mut ran = false;
            for warp in warps.iter_mut() {
                ran |= warp.take_turn(self).map_err(|(at, fault)| self.fault(warp, at, fault))?;
            }
            if warps.iter().all(|warp| warp.strands.is_empty()) {
                return Ok(());
            }
            if !ran {
                self.check_barrier(warps)?;
                self.release_barrier(warps);
            }
        }
    }

    fn fault(&self, warp: &Warp, operation: u32, (lane, cause): LaneFault) -> Box<Fault> {
        let source = self.program.source(operation);
        Box::new(Fault {
            cause,
            block: self.index,
            thread: self.launch.thread_index(warp.first_thread + lane),
            function: self.program.routines[source.routine].name.clone(),
            instruction: source.text.clone(),
            line: source.line,
        })
    }

    /// What a load gives that has failed with `fault`.
    #[cold]
    pub fn forgive(
        &mut self,
        warp: &Warp,
        operation: u32,
        fault: LaneFault,
    ) -> Result<u64, LaneFault> {
        let is_near = match fault.1 {
            Cause::OutOfBounds { space: "global", address, .. } => {
                self.device.memory.find(address).is_some()
            }
            Cause::OutOfBounds { space, .. } => space == "shared",
            _ => false,
        };
        let Some(strays) = self.device.strays.as_ref().filter(|_| is_near) else {
            return Err(fault);
        };
        if strays.iter().all(|it| it.line != self.program.source(operation).line) {
            let fault = *self.fault(warp, operation, fault);
            self.device.strays.get_or_insert_default().push(fault);
        }
        Ok(0)
    }

    /// The number of the barrier that a strand waits at, and whether it is an aligned one.
    fn barrier(&self, warp: &Warp, strand: &Strand) -> Option<(u32, bool)> {
        let operation = self.program.operations[strand.next as usize];
        let Operation::Barrier { number, aligned, .. } = operation else { return None };
        Some((warp.registers.get(strand.base, number, strand.first_lane()) as u32, aligned))
    }

    /// With no thread ready, all that have not exited must be at one barrier.
    fn check_barrier(&self, warps: &[Warp]) -> Result<(), Box<Fault>> {
        let waiting = || warps.iter().flat_map(|w| w.strands.iter().map(move |strand| (w, strand)));
        let Some((first_warp, first)) = waiting().next() else { return Ok(()) };
        let divergent = |warp: &Warp, lane: usize, whereabouts| {
            let other = self.launch.thread_index(warp.first_thread + lane);
            let cause = Cause::DivergentBarrier { other, whereabouts };
            Err(self.fault(first_warp, first.next, (first.first_lane(), cause)))
        };
        let barrier = self.barrier(first_warp, first);
        let aligned = barrier.is_some_and(|(_, aligned)| aligned);
        for (warp, strand) in waiting().skip(1) {
            let elsewhere = aligned && strand.next != first.next;
            if barrier.is_none() || self.barrier(warp, strand) != barrier || elsewhere {
                let source = self.program.source(strand.next);
                let whereabouts = format!("waits at `{}` on line {}", source.text, source.line);
                return divergent(warp, strand.first_lane(), whereabouts);
            }
        }
        Ok(())
    }

    fn release_barrier(&mut self, warps: &mut [Warp]) {
        self.statistics.barriers += 1;
        self.races.order_block();
        let operands = |strand: &Strand| match self.program.operations[strand.next as usize] {
            Operation::Barrier { vote, counts, .. } => (vote, counts),
            _ => unreachable!("all threads are at a barrier"),
        };
        let mut totals = [0; 2];
        for warp in warps.iter() {
            for strand in &warp.strands {
                let (vote, _) = operands(strand);
                for lane in lanes(strand.mask) {
                    totals[usize::from(warp.registers.get(strand.base, vote, lane) == 0)] += 1;
                }
            }
        }
        for warp in warps {
            for strand in &mut warp.strands {
                for (slot, total) in operands(strand).1.into_iter().zip(totals) {
                    lanes(strand.mask)
                        .for_each(|lane| warp.registers.set(strand.base, slot, lane, total));
                }
                (strand.next, strand.state) = (strand.next + 1, State::Ready);
            }
        }
    }
}
