//! GPU launches. Blocks run one after another, so one copy of each shared variable serves them
//! all. Within a block, each thread in turn runs until it must wait for others.

use super::execute::Thread;
use super::{Fault, Host, Interpreter, Stop};
use crate::{Op, Value, WarpOp};

/// CUDA's limit on the threads of one block.
const MAX_BLOCK_THREADS: u64 = 1024;
const WARP_SIZE: usize = 32;

/// A variable that is only declared in shared memory is the block's dynamic part. No GPU gives more.
pub(super) const DYNAMIC_SHARED_BYTES: u64 = 256 << 10;

/// The warp operation that a thread has stopped at, and its operands.
fn collective(thread: &Thread<'_>) -> Option<(WarpOp, Value, [u32; 4])> {
    let frame = thread.frames.last()?;
    let value = frame.code.values[frame.next.checked_sub(1)?];
    let node = &frame.code.function[value];
    let Op::Warp(op) = node.op else { return None };
    let word = |&arg: &Value| thread.slots[frame.base + frame.code.slots[arg] as usize] as u32;
    Some((op, value, std::array::from_fn(|index| node.args.get(index).map_or(0, word))))
}

/// Completes the operations of a warp for which all members have come. Gives the lanes that go on.
pub(super) fn exchange(warp: &mut [Thread<'_>]) -> u32 {
    let stops: Vec<_> = warp.iter().map(collective).collect();
    let lanes = |holds: &dyn Fn(usize) -> bool| {
        (0..stops.len()).map(|it| u32::from(holds(it)) << it).sum::<u32>()
    };
    let (live, mut released) = (lanes(&|lane| !warp[lane].frames.is_empty()), 0);
    for (lane, thread) in warp.iter_mut().enumerate() {
        let Some((op, value, [members, own, operand, bounds])) = stops[lane] else { continue };
        let arrived =
            lanes(&|other| stops[other].is_some_and(|it| it.0 == op && it.2[0] == members));
        let offered = |lane: usize| stops.get(lane).copied().flatten().map(|it| it.2[1]);
        let result = match op {
            WarpOp::Active => {
                Some(lanes(&|other| stops[other].is_some_and(|it| (it.0, it.1) == (op, value))))
            }
            _ if members & live & !arrived != 0 => continue,
            WarpOp::Sync => None,
            WarpOp::Ballot => Some(members & lanes(&|other| offered(other) == Some(1))),
            _ => offered(op.source_lane(lane as u32, operand, bounds) as usize).or(Some(own)),
        };
        if let (Some(result), Some(frame)) = (result, thread.frames.last()) {
            thread.slots[frame.base + frame.code.slots[value] as usize] = result.into();
        }
        released |= 1 << lane;
    }
    released
}

fn points([x, y, z]: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    (0..z).flat_map(move |z| (0..y).flat_map(move |y| (0..x).map(move |x| [x, y, z])))
}

impl<'m> Interpreter<'m> {
    /// Runs the kernel at the address `kernel` in every thread of a grid.
    /// `arguments` is the address of an array that holds the address of each argument.
    pub fn launch(
        &mut self,
        host: &mut dyn Host,
        kernel: u64,
        grid: [u32; 3],
        block: [u32; 3],
        arguments: u64,
    ) -> Result<(), Stop> {
        let threads =
            block.iter().fold(1, |product, &size| u64::from(size).saturating_mul(product));
        if !(1..=MAX_BLOCK_THREADS).contains(&threads) || grid.contains(&0) {
            let shape = format!("cannot launch a grid of {grid:?} blocks of {block:?} threads");
            let rule = format!("no size may be 0, and a block has at most {MAX_BLOCK_THREADS}");
            return Err(Fault::new(format!("{shape}: {rule}")).into());
        }
        let words = self.kernel_arguments(kernel, arguments)?;
        self.nested(|this| {
            for block_index in points(grid) {
                let mut waiting: Vec<Thread<'m>> = Vec::new();
                for thread_index in points(block) {
                    let mut thread = this.start(kernel, &words)?;
                    thread.grid = Some([thread_index, block, block_index, grid]);
                    waiting.push(thread);
                }
                while waiting.iter().any(|thread| !thread.frames.is_empty()) {
                    for warp in waiting.chunks_mut(WARP_SIZE) {
                        this.run_to_barrier(host, warp)?;
                    }
                }
            }
            Ok(())
        })
    }

    fn run_to_barrier(&mut self, host: &mut dyn Host, warp: &mut [Thread<'m>]) -> Result<(), Stop> {
        let mut ready = u32::MAX;
        while ready != 0 {
            for (_, thread) in warp.iter_mut().enumerate().filter(|it| ready >> it.0 & 1 != 0) {
                self.run(host, thread)?;
            }
            ready = exchange(warp);
        }
        let Some(thread) = warp.iter().find(|it| collective(it).is_some()) else { return Ok(()) };
        let mut fault = Fault::new("a shuffle or vote waits for a member that never comes");
        fault.locate(self.module, thread);
        Err(fault.into())
    }

    fn kernel_arguments(&self, kernel: u64, array: u64) -> Result<Vec<u64>, Fault> {
        let pointer_bytes = u64::from(self.module.pointer_bits / 8);
        let mut words = Vec::new();
        for (index, parameter) in (0..).zip(&self.defined_at(kernel)?.1.signature.params) {
            let address =
                self.memory.load(array.wrapping_add(index * pointer_bytes), pointer_bytes)?;
            let start = words.len();
            if parameter.by_value.is_some() {
                words.push(address);
            } else {
                self.memory.read(address, self.words.bytes(parameter.ty))?;
                words.resize(start + self.words.count(parameter.ty), 0);
                self.words.load(&self.memory, address, parameter.ty, &mut words[start..])?;
            }
        }
        Ok(words)
    }
}
