//! Address translation: software-filled TLBs, with the hardware's replacement and its quirks.

use serde::{Deserialize, Serialize};

use super::trap::{Flags, TrapKind};
use trilane_isa::nyuzi::config::Geometry;

pub(super) const PAGE_SHIFT: u32 = 12;
pub(super) const OFFSET_MASK: u32 = (1 << PAGE_SHIFT) - 1;

/// The low bits of a TLB entry.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct PageFlags(u8);

bitflags::bitflags! {
    impl PageFlags: u8 {
        const PRESENT = 1;
        const WRITABLE = 2;
        const EXECUTABLE = 4;
        const SUPERVISOR = 8;
        const GLOBAL = 16;
    }
}

/// What an address translates to.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mapping {
    pub physical: u32,
    pub flags: PageFlags,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Entry {
    page: Option<u32>,
    frame: u32,
    asid: u8,
    flags: PageFlags,
}

impl Entry {
    fn matches(&self, address: u32, asid: u8) -> bool {
        self.page == Some(address >> PAGE_SHIFT)
            && (self.asid == asid || self.flags.contains(PageFlags::GLOBAL))
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Tlb {
    entries: Vec<Entry>,
    geometry: Geometry,
    /// One pointer serves all sets, and moves before each insert.
    latest_way: usize,
    /// Has bit `page % 64` for each page that lost an entry or gained one. The translator clears it.
    pub changed: u64,
}

impl Tlb {
    pub fn new(geometry: Geometry) -> Self {
        let entries = vec![Entry::default(); (geometry.sets * geometry.ways) as usize];
        Self { entries, geometry, latest_way: 0, changed: 0 }
    }

    /// A TLB of this shape with the entries of `saved`, or as many as fit.
    pub fn refilled(&self, saved: &Self) -> Self {
        let mut tlb = Self::new(self.geometry);
        if (saved.geometry, saved.entries.len()) == (self.geometry, self.entries.len()) {
            tlb.entries.clone_from(&saved.entries);
            tlb.latest_way = saved.latest_way % self.geometry.ways as usize;
            return tlb;
        }
        for entry in &saved.entries {
            let set = entry.page.map_or(0..0, |page| tlb.set(page << PAGE_SHIFT));
            tlb.entries[set]
                .iter_mut()
                .filter(|free| free.page.is_none())
                .take(1)
                .for_each(|free| *free = *entry);
        }
        tlb
    }

    fn set(&self, address: u32) -> std::ops::Range<usize> {
        let first = (address >> PAGE_SHIFT & (self.geometry.sets - 1)) * self.geometry.ways;
        first as usize..(first + self.geometry.ways) as usize
    }

    #[inline]
    pub fn find(&self, address: u32, asid: u8) -> Option<Mapping> {
        let entry = self.entries[self.set(address)].iter().find(|it| it.matches(address, asid))?;
        Some(Mapping { physical: entry.frame | address & OFFSET_MASK, flags: entry.flags })
    }

    /// Translates an access of `size` bytes that needs `permission`. The checks are in the order
    /// of their traps' priority.
    #[inline(always)]
    pub fn translate(
        &self,
        address: u32,
        size: u32,
        permission: PageFlags,
        flags: Flags,
        asid: u8,
    ) -> Result<u32, TrapKind> {
        let aligned = address & (size - 1) == 0;
        if !flags.contains(Flags::MMU) {
            return if aligned { Ok(address) } else { Err(TrapKind::Unaligned) };
        }
        let page = self.find(address, asid).ok_or(TrapKind::TlbMiss)?;
        if !page.flags.contains(PageFlags::PRESENT) {
            Err(TrapKind::PageFault)
        } else if page.flags.contains(PageFlags::SUPERVISOR) && !flags.contains(Flags::SUPERVISOR) {
            Err(TrapKind::SupervisorAccess)
        } else if !aligned {
            Err(TrapKind::Unaligned)
        } else if page.flags.contains(permission) {
            Ok(page.physical)
        } else if permission == PageFlags::WRITABLE {
            Err(TrapKind::IllegalStore)
        } else {
            Err(TrapKind::NotExecutable)
        }
    }

    pub fn insert(&mut self, address: u32, asid: u8, value: u32) {
        let flags = PageFlags::from_bits_truncate(value as u8);
        let page = Some(address >> PAGE_SHIFT);
        self.latest_way = (self.latest_way + 1) % self.geometry.ways as usize;
        let global = flags.contains(PageFlags::GLOBAL);
        let entry = Entry { page, frame: value & !OFFSET_MASK, asid, flags };
        self.replace(address, entry, |old| {
            old.matches(address, asid) || global && old.page == page
        });
    }

    pub fn invalidate(&mut self, address: u32, asid: u8) {
        self.replace(address, Entry::default(), |old| old.matches(address, asid));
    }

    pub fn clear(&mut self) {
        self.entries.fill(Entry::default());
        self.changed = u64::MAX;
    }

    /// Overwrites the entries that `chosen` accepts, or else the way of the latest insert.
    fn replace(&mut self, address: u32, new: Entry, chosen: impl Fn(&Entry) -> bool) {
        let range = self.set(address);
        let set = &mut self.entries[range];
        self.changed |= 1 << ((address >> PAGE_SHIFT) % 64);
        if set.iter().any(&chosen) {
            set.iter_mut().filter(|old| chosen(old)).for_each(|old| *old = new);
        } else {
            let evicted = std::mem::replace(&mut set[self.latest_way], new);
            self.changed |= evicted.page.map_or(0, |page| 1 << (page % 64));
        }
    }
}
