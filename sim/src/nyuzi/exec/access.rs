//! Loads and stores.

use trilane_isa::nyuzi::{Opcode, Properties};

use super::{Abort, Flow, Port, Step, lane_address, scalar_address};
use crate::nyuzi::devices::DEVICE_BASE;
use crate::nyuzi::family::family;
use crate::nyuzi::memory::{Store, line_of, word_in_line};
use crate::nyuzi::state::ALL_LANES;
use crate::nyuzi::stats::Event;
use crate::nyuzi::stop::Break;
use crate::nyuzi::tlb::PageFlags;
use crate::nyuzi::trap::{Access, Flags, Trap, TrapKind};
use crate::nyuzi::{Effect, FaultCause, Observer};

/// The bytes that a scalar load or store moves.
#[inline(always)]
pub const fn scalar_size(opcode: Opcode) -> u32 {
    match opcode {
        Opcode::LoadU8 | Opcode::LoadS8 | Opcode::Store8 => 1,
        Opcode::LoadU16 | Opcode::LoadS16 | Opcode::Store16 => 2,
        Opcode::Load32 | Opcode::LoadSync | Opcode::Store32 | Opcode::StoreSync => 4,
        // Of one lane.
        family!(vector_access) => 4,
        family!(not_access) => unreachable!(),
    }
}

/// The result of a scalar load from `address`, given the word that holds it.
#[inline(always)]
pub const fn extract(opcode: Opcode, address: u32, word: u32) -> u32 {
    let low = word >> (address % 4 * 8);
    match opcode {
        Opcode::LoadU8 => low as u8 as u32,
        Opcode::LoadS8 => low as i8 as u32,
        Opcode::LoadU16 => low as u16 as u32,
        Opcode::LoadS16 => low as i16 as u32,
        Opcode::Load32 | Opcode::LoadSync | family!(store | vector_access) => word,
        family!(not_access) => unreachable!(),
    }
}

/// Where a physical address leads.
enum Place {
    Ram(u32),
    Device(u32),
}

impl<P: Port, O: Observer> Step<'_, P, O> {
    #[inline(always)]
    pub(super) fn access(&mut self) -> Result<Flow, Abort> {
        let address = scalar_address(self.thread(), self.op);
        if let Some(answer) = self.port.answer() {
            self.take_answer(address, answer);
            return Ok(Flow::Next);
        }
        match self.op.opcode {
            Opcode::LoadGath | Opcode::StoreScat => return self.lane_access(),
            family!(block) => self.block_access(address)?,
            Opcode::LoadSync => {
                let physical = self.locate_in_ram(address, 4, Access::Load)?;
                let value = self.load_word(address, physical, true)?;
                self.write_scalar(self.op.data, value);
            }
            Opcode::StoreSync => {
                let physical = self.locate_in_ram(address, 4, Access::Store)?;
                let value = self.scalar(self.op.data);
                let store = Store::scalar(physical, 4, value);
                let stored = self.port.store_sync(self.state, &store).ok_or(Abort::Refused)?;
                self.take_answer(address, stored.into());
            }
            Opcode::Store8 | Opcode::Store16 | Opcode::Store32 => self.scalar_store(address)?,
            family!(not_access) => unreachable!(),
            opcode @ (Opcode::LoadU8
            | Opcode::LoadS8
            | Opcode::LoadU16
            | Opcode::LoadS16
            | Opcode::Load32) => {
                let word = match self.locate(address, scalar_size(opcode), Access::Load)? {
                    Place::Ram(physical) => self.load_word(address, physical, false)?,
                    Place::Device(physical) => {
                        self.port.device(self.state, physical, None).ok_or(Abort::Refused)?
                    }
                };
                self.write_scalar(self.op.data, extract(opcode, address, word));
            }
        }
        Ok(Flow::Next)
    }

    /// Completes a `store_sync` or a device access.
    #[inline(always)]
    fn take_answer(&mut self, address: u32, answer: u32) {
        let (opcode, value) = (self.op.opcode, self.scalar(self.op.data));
        if opcode == Opcode::StoreSync && answer != 0 {
            self.observer.effect(self.site, Effect::Store { address, size: 4, value });
        }
        if opcode.is(Properties::LOAD | Properties::SYNC) {
            self.write_scalar(self.op.data, extract(opcode, address, answer));
        }
    }

    #[inline(always)]
    fn scalar_store(&mut self, address: u32) -> Result<(), Abort> {
        let (size, value) = (scalar_size(self.op.opcode), self.scalar(self.op.data));
        match self.locate(address, size, Access::Store)? {
            Place::Ram(physical) => {
                let store = Store::scalar(physical, size, value);
                self.port.store(self.state, &store).ok_or(Abort::Refused)?;
                self.observer.effect(self.site, Effect::Store { address, size, value });
            }
            Place::Device(physical) => {
                self.port.device(self.state, physical, Some(value)).ok_or(Abort::Refused)?;
            }
        }
        Ok(())
    }

    /// One lane of a gather or scatter. A lane that is masked off is not even translated.
    #[inline(always)]
    fn lane_access(&mut self) -> Result<Flow, Abort> {
        let lane = self.thread().lane;
        let address = lane_address(self.thread(), self.op, lane);
        let mask = self.scalar(self.op.mask) & 1 << lane;
        if self.op.opcode == Opcode::LoadGath {
            let (number, mut values) = (usize::from(self.op.data) % 32, [0; _]);
            if mask != 0 {
                let physical = self.locate_in_ram(address, 4, Access::Load)?;
                let word = self.load_word(address, physical, false)?;
                self.thread_mut().vectors[number][usize::from(lane) % 32] = word;
                values[usize::from(lane) % 32] = word;
            }
            if self.observer.is_active() {
                self.write_vector(mask, &values);
            }
        } else if mask != 0 {
            let physical = self.locate_in_ram(address, 4, Access::Store)?;
            let value = self.thread().vectors[usize::from(self.op.data) % 32][usize::from(lane)];
            let store = Store::scalar(physical, 4, value);
            self.port.store(self.state, &store).ok_or(Abort::Refused)?;
            self.observer.effect(self.site, Effect::ScatterStore { address, lane, value });
        }
        let next = (lane + 1) & (self.thread().lanes - 1);
        self.thread_mut().lane = next;
        Ok(if next == 0 { Flow::Next } else { Flow::NextLane })
    }

    #[inline(always)]
    fn load_word(&mut self, address: u32, physical: u32, sync: bool) -> Result<u32, Abort> {
        let line = self.port.load(self.state, line_of(physical), sync).ok_or(Abort::Refused)?;
        let word = line[word_in_line(physical)];
        self.observer
            .effect(self.site, Effect::Load { address, size: scalar_size(self.op.opcode) });
        Ok(word)
    }

    #[inline(always)]
    fn locate(&mut self, address: u32, size: u32, access: Access) -> Result<Place, Abort> {
        self.place(address, size, (size, 1), access)
    }

    /// `lanes` has the bytes of a lane, and the mask of those that are touched.
    #[inline(always)]
    fn place(
        &mut self,
        address: u32,
        align: u32,
        lanes: (u32, u32),
        access: Access,
    ) -> Result<Place, Abort> {
        let thread = self.thread();
        let needed = if access == Access::Store { PageFlags::WRITABLE } else { PageFlags::empty() };
        let tlb = &self.state.cores[thread.core].dtlb;
        match tlb.translate(address, align, needed, thread.flags(), thread.asid) {
            Ok(physical) if physical < self.state.memory.size() => {
                if self.state.memory.is_suspect(physical, lanes.0 * (32 - lanes.1.leading_zeros()))
                {
                    self.reborrow().check(physical, lanes, access)?;
                }
                Ok(Place::Ram(physical))
            }
            Ok(physical) if physical >= DEVICE_BASE => Ok(Place::Device(physical)),
            Ok(physical) => Err(Abort::Fault(FaultCause::OutsideMemory(access, physical))),
            Err(kind) => {
                if kind == TrapKind::TlbMiss {
                    self.count(Event::DtlbMiss);
                }
                Err(Abort::Trap(Trap::new(kind, access, address)))
            }
        }
    }

    #[inline(always)]
    fn locate_in_ram(&mut self, address: u32, size: u32, access: Access) -> Result<u32, Abort> {
        self.locate_lanes(address, size, (size, 1), access)
    }

    #[inline(always)]
    pub(super) fn locate_lanes(
        &mut self,
        address: u32,
        align: u32,
        lanes: (u32, u32),
        access: Access,
    ) -> Result<u32, Abort> {
        match self.place(address, align, lanes, access)? {
            Place::Ram(physical) => Ok(physical),
            Place::Device(physical) => {
                Err(Abort::Fault(FaultCause::DeviceAccess(access, physical)))
            }
        }
    }

    /// Judges an access near address 0 or a guard. With the MMU on, that is the program's own affair.
    #[cold]
    fn check(
        &mut self,
        address: u32,
        (size, mask): (u32, u32),
        access: Access,
    ) -> Result<(), Abort> {
        let memory = &self.state.memory;
        let mut words = (0..32)
            .filter(|lane| mask >> lane & 1 != 0)
            .map(|lane| address + size * lane)
            .peekable();
        if self.thread().flags().contains(Flags::MMU) || words.peek().is_none() {
            return Ok(());
        }
        if address < memory.null_bytes {
            return Err(Abort::Fault(FaultCause::Null(access, address)));
        }
        // An unaligned vector is read as the two whole lines that hold it.
        let may_overreach = access == Access::Load
            && self.op.mask == ALL_LANES
            && self.op.opcode == Opcode::LoadV
            && (self.thread().lanes > 16 || words.clone().any(|it| !memory.is_guarded(it)));
        match words.find(|&it| memory.is_guarded(it)) {
            Some(address) if access == Access::Store => {
                return Err(Abort::Fault(FaultCause::Overrun(address)));
            }
            Some(address) if !may_overreach && self.state.strays.insert(self.site.pc) => {
                self.state.devices.ask(Break::Stray(self.site.thread, self.site.pc, address))
            }
            _ => {}
        }
        Ok(())
    }
}
