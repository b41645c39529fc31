//! Loads and stores of consecutive lanes.
//!
//! They go to memory a line at a time. If a later line is refused or traps, the thread's `lane`
//! says where to go on.

use trilane_isa::nyuzi::{Opcode, Properties};

use super::{Abort, Port, Step};
use crate::nyuzi::memory::{LINE_BYTES, Lanes, Store, line_of, low_lanes, word_in_line};
use crate::nyuzi::stats::Event;
use crate::nyuzi::trap::Access;
use crate::nyuzi::{Effect, Observer};

/// The bytes of each lane, and what the address must be a multiple of.
#[inline(always)]
pub fn block_layout(opcode: Opcode, lanes: u8) -> (u32, u32) {
    if matches!(opcode, Opcode::LoadVb | Opcode::StoreVb) {
        (1, 1)
    } else if matches!(opcode, Opcode::LoadVu | Opcode::StoreVu) {
        (4, 4)
    } else {
        (4, LINE_BYTES.min(4 * u32::from(lanes)))
    }
}

impl<P: Port, O: Observer> Step<'_, P, O> {
    #[inline(always)]
    pub(super) fn block_access(&mut self, address: u32) -> Result<(), Abort> {
        // The RTL's own accesses get copies in which all is known.
        match (self.op.opcode, self.thread().lanes) {
            (Opcode::LoadV, 16) => self.move_lanes(address, Opcode::LoadV, 16),
            (Opcode::StoreV, 16) => self.move_lanes(address, Opcode::StoreV, 16),
            _ => self.reborrow().move_any_lanes(address),
        }
    }

    #[inline(never)]
    fn move_any_lanes(&mut self, address: u32) -> Result<(), Abort> {
        self.move_lanes(address, self.op.opcode, self.thread().lanes)
    }

    #[inline(always)]
    fn move_lanes(&mut self, address: u32, opcode: Opcode, lanes: u8) -> Result<(), Abort> {
        let (op, (size, align)) = (self.op, block_layout(opcode, lanes));
        let mask = self.thread().mask(op.mask);
        let access = if opcode.is(Properties::STORE) { Access::Store } else { Access::Load };
        let may_cross = size * u32::from(lanes) > align;
        let (mut first, mut lines) = (if may_cross { self.thread().lane.into() } else { 0 }, 0);
        while first < lanes.into() {
            let at = address.wrapping_add(first * size);
            // An address that is less aligned than it must be traps before this counts.
            let within = at % LINE_BYTES / align * align;
            let count = ((LINE_BYTES - within) / size).min(u32::from(lanes) - first);
            let part = mask >> first & low_lanes(count);
            // The hardware's own accesses go ahead with an empty mask too.
            if part != 0 || first == 0 && align > 4 {
                if may_cross {
                    self.thread_mut().lane = first as u8;
                }
                let physical = self.locate_lanes(at, align, (size, part), access)?;
                let range = first as usize..(first + count) as usize;
                if access == Access::Store {
                    let values = self.thread().vectors[usize::from(op.data) % 32];
                    let store = Store::block(physical / align * align, size, part, &values[range]);
                    self.port.store(self.state, &store).ok_or(Abort::Refused)?;
                    let (mask, values) = (part << first, &values[..lanes.into()]);
                    self.observer
                        .effect(self.site, Effect::BlockStore { address, size, mask, values });
                } else {
                    let line = self.port.load(self.state, line_of(physical), false);
                    let (line, mut values): (_, Lanes) = (line.ok_or(Abort::Refused)?, [0; _]);
                    if size == 4 {
                        values[range]
                            .copy_from_slice(&line[word_in_line(within)..][..count as usize]);
                    } else {
                        let byte = |at: u32| line[word_in_line(at)] >> (at % 4 * 8) & 0xff;
                        values[range].iter_mut().zip(within..).for_each(|(it, at)| *it = byte(at));
                    }
                    self.observer
                        .effect(self.site, Effect::Load { address: at, size: count * size });
                    self.write_vector(part << first, &values);
                }
                lines += 1;
            }
            first += count;
        }
        if may_cross {
            self.thread_mut().lane = 0;
        }
        let event = if access == Access::Store { Event::Store } else { Event::LoadHit };
        self.port.finish_block(self.state, event, lines);
        Ok(())
    }
}
