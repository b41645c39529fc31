//! Address translation for translated code: one probe of a direct-mapped table.
//!
//! A shortcut repeats what the core's TLB would say to one thread in one mode, and only for a page
//! in RAM. It goes when the TLB's entry does. So a hit cannot trap, and a miss is merely an exit.

use trilane_isa::nyuzi::{Pipeline, Properties};

use crate::nyuzi::Config;
use crate::nyuzi::exec::{Op, lane_address, scalar_address};
use crate::nyuzi::state::State;
use crate::nyuzi::tlb::{OFFSET_MASK, PAGE_SHIFT, PageFlags};
use crate::nyuzi::trap::Flags;

pub const SLOTS: usize = 256;

#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub struct Shortcut {
    /// The virtual address of the page if it can be read, or else of a page of another slot.
    pub readable: u32,
    pub writable: u32,
    /// Its physical address.
    pub frame: u32,
}

impl Shortcut {
    fn empty(slot: usize) -> Self {
        let elsewhere = (slot as u32 ^ 1) << PAGE_SHIFT;
        Self { readable: elsewhere, writable: elsewhere, frame: 0 }
    }
}

fn slot_of(address: u32) -> usize {
    (address >> PAGE_SHIFT) as usize % SLOTS
}

/// The shortcuts of one thread in one mode.
#[repr(C)]
pub struct View {
    pub data: [Shortcut; SLOTS],
    pub code: [Shortcut; SLOTS],
    asid: u8,
}

impl View {
    fn new(asid: u8) -> Self {
        let empty = std::array::from_fn(Shortcut::empty);
        Self { data: empty, code: empty, asid }
    }

    pub fn learn_code(&mut self, pc: u32, physical: u32) {
        let shortcut = &mut self.code[slot_of(pc)];
        (shortcut.readable, shortcut.frame) = (pc & !OFFSET_MASK, physical & !OFFSET_MASK);
    }

    /// Learns the pages that the next instruction of thread `id` names, if it names any.
    pub fn learn_data(&mut self, state: &State, id: usize) {
        let thread = &state.threads[id];
        let (core, flags) = (&state.cores[thread.core], thread.flags());
        let fetched = core.itlb.translate(thread.pc, 4, PageFlags::EXECUTABLE, flags, thread.asid);
        let Some(word) = fetched.ok().and_then(|at| state.memory.word(at)) else { return };
        let mut learn = |address: u32| {
            let (page, slot) = (address & !OFFSET_MASK, slot_of(address));
            let find = |permission| core.dtlb.translate(page, 1, permission, flags, thread.asid);
            if let Some(frame) =
                find(PageFlags::empty()).ok().filter(|&it| it < state.memory.size())
            {
                let writable =
                    find(PageFlags::WRITABLE).map_or(Shortcut::empty(slot).writable, |_| page);
                self.data[slot] = Shortcut { readable: page, writable, frame };
            }
        };
        let op = Op::decode(word);
        if op.opcode.is(Properties::PER_LANE) {
            (0..thread.lanes).for_each(|lane| learn(lane_address(thread, &op, lane)));
        } else if op.opcode.pipeline() == Pipeline::Memory {
            learn(scalar_address(thread, &op));
        }
    }
}

/// Empties the slots of the pages whose numbers modulo 64 are bits of `pages`.
fn forget(table: &mut [Shortcut; SLOTS], mut pages: u64) {
    while pages != 0 {
        for slot in (pages.trailing_zeros() as usize..SLOTS).step_by(64) {
            table[slot] = Shortcut::empty(slot);
        }
        pages &= pages - 1;
    }
}

/// Each thread's views in user and in supervisor mode, made when they are first needed.
pub struct Shortcuts(Vec<[Option<Box<View>>; 2]>);

impl Shortcuts {
    pub fn new(config: &Config) -> Self {
        Self((0..config.thread_count()).map(|_| [None, None]).collect())
    }

    /// The present view of thread `id`, rid of all that its TLBs no longer say.
    pub fn of(&mut self, state: &mut State, id: usize) -> &mut View {
        let thread = &state.threads[id];
        let core = &mut state.cores[thread.core];
        let [code, data] = [&mut core.itlb.changed, &mut core.dtlb.changed].map(std::mem::take);
        if code | data != 0 {
            let siblings = &mut self.0[thread.core * state.threads_per_core..];
            for view in siblings[..state.threads_per_core].iter_mut().flatten().flatten() {
                forget(&mut view.code, code);
                forget(&mut view.data, data);
            }
        }
        let view = &mut self.0[id][usize::from(thread.flags().contains(Flags::SUPERVISOR))];
        view.take_if(|view| view.asid != thread.asid);
        view.get_or_insert_with(|| Box::new(View::new(thread.asid)))
    }
}
