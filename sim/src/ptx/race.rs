//! Finds races in shared memory: two threads touch a byte, one of them changes it, and no barrier
//! lies between.
//!
//! Each byte remembers its last change and two readers. Time is counted in epochs: the block's
//! advances at a barrier, and a warp's when its threads meet. Volatile accesses are taken to be
//! deliberate, and a fence to be part of a lock.

use super::WARP_SIZE;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Use {
    Read,
    Write,
    Atomic,
}

/// One thread's access.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Touch {
    pub thread: u32,
    pub operation: u32,
    is_atomic: bool,
    /// 0 is long ago.
    epoch: u64,
    warp_epoch: u64,
}

#[derive(Clone, Copy, Default)]
struct History {
    writer: Touch,
    /// The first of the epoch, and another, from a different warp if there is one.
    readers: [Touch; 2],
}

pub(super) struct Races {
    bytes: Vec<History>,
    epoch: u64,
    warp_epochs: [u64; 32],
}

impl Races {
    /// Watches the first `bytes` of shared memory.
    pub fn new(bytes: usize) -> Races {
        Races { bytes: vec![History::default(); bytes], epoch: 1, warp_epochs: [0; 32] }
    }

    pub fn order_block(&mut self) {
        self.epoch += 1;
    }

    pub fn order_warp(&mut self, first_thread: usize) {
        self.warp_epochs[first_thread / WARP_SIZE] += 1;
    }

    /// Records an access, and gives an earlier one that it races with. A write that `changes` nothing
    /// is harmless, as when many threads raise one flag.
    pub fn touch(
        &mut self,
        bytes: std::ops::Range<usize>,
        (thread, operation): (u32, u32),
        kind: Use,
        changes: bool,
    ) -> Option<Touch> {
        let warp = |thread: u32| thread as usize / WARP_SIZE;
        let (epoch, warp_epoch) = (self.epoch, self.warp_epochs[warp(thread)]);
        let now = Touch { thread, operation, is_atomic: kind == Use::Atomic, epoch, warp_epoch };
        let is_ordered_here =
            |it: &Touch| warp(it.thread) == warp(thread) && it.warp_epoch != warp_epoch;
        let is_concurrent =
            |it: &Touch| it.epoch == epoch && it.thread != thread && !is_ordered_here(it);
        for History { writer, readers } in self.bytes.get_mut(bytes)? {
            let matters = kind == Use::Read || changes;
            if matters && is_concurrent(writer) && !(writer.is_atomic && now.is_atomic) {
                return Some(*writer);
            }
            if kind != Use::Read {
                if let Some(reader) = readers.iter().find(|it| changes && is_concurrent(it)) {
                    return Some(*reader);
                }
                // After a second write of the same value, its author may read it.
                *writer = if !changes && is_concurrent(writer) && !now.is_atomic {
                    Touch::default()
                } else {
                    now
                };
            } else if readers[0].epoch != epoch || is_ordered_here(&readers[0]) {
                readers[0] = now;
            } else if is_concurrent(&readers[0])
                && (readers[1].epoch != epoch || warp(readers[1].thread) == warp(readers[0].thread))
            {
                readers[1] = now;
            }
        }
        None
    }
}
