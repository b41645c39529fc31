//! The events that the hardware counts. The guest's performance counters read the same totals.

use serde::{Deserialize, Serialize};

macro_rules! events {
    ($($variant:ident, $field:ident, $doc:literal;)*) => {
        /// Something that a core counts. Its value is the number that selects it in the guest.
        #[derive(Clone, Copy, Debug)]
        pub(super) enum Event { $($variant),* }

        /// The events of one core, or of all. In fast mode every cache access is a hit.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
        #[non_exhaustive]
        pub struct Events { $(#[doc = $doc] pub $field: u64,)* }

        impl Events {
            pub(super) fn of(core: &Counters) -> Self {
                Self { $($field: core.totals[Event::$variant as usize],)* }
            }

            pub(super) fn counts(&mut self) -> impl Iterator<Item = &mut u64> {
                [$(&mut self.$field),*].into_iter()
            }
        }
    };
}

events! {
    Interrupt,      interrupts,             "Interrupts taken.";
    StoreRollback,  store_rollbacks,        "Rollbacks raised by the store queue.";
    Store,          stores,                 "Plain stores sent to L2, after combining.";
    Retired,        retired_slots,          "Instructions completed; a gather or scatter counts each lane.";
    Issued,         issued,                 "Issue slots used, with replays and wrong paths.";
    FetchMiss,      l1i_misses,             "Fetches that missed L1I.";
    FetchHit,       l1i_hits,               "Fetches that hit L1I.";
    ItlbMiss,       itlb_misses,            "Fetches that missed the TLB.";
    LoadMiss,       l1d_misses,             "Loads that missed L1D.";
    LoadHit,        l1d_hits,               "Loads that hit L1D.";
    DtlbMiss,       dtlb_misses,            "Data accesses that missed the TLB.";
    Jump,           unconditional_branches, "Jumps, calls and returns.";
    BranchTaken,    branches_taken,         "Conditional branches taken.";
    BranchNotTaken, branches_not_taken,     "Conditional branches not taken.";
}

/// A core's event totals, and its two performance counters as views of them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Counters {
    totals: [u64; 16],
    selected: [usize; 2],
    /// What each counter reads beyond its event's total, since selecting does not clear it.
    offsets: [u64; 2],
}

impl Counters {
    #[inline(always)]
    pub fn add(&mut self, event: Event, count: u64) {
        self.totals[event as usize] += count;
    }

    pub fn replace(&mut self, event: Event, counted: u64, meant: u64) {
        self.totals[event as usize] = self.totals[event as usize] - counted + meant;
    }

    pub fn read(&self, counter: usize) -> u64 {
        self.totals[self.selected[counter] % self.totals.len()].wrapping_add(self.offsets[counter])
    }

    pub fn select(&mut self, counter: usize, event: u32) {
        let value = self.read(counter);
        self.selected[counter] = event as usize % self.totals.len();
        self.offsets[counter] = value.wrapping_sub(self.totals[self.selected[counter]]);
    }
}

/// The events of the shared cache, all 0 in fast mode.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct L2Events {
    /// Requests from the cores that found their line.
    pub l2_hits: u64,
    /// Requests from the cores that had to wait for their line.
    pub l2_misses: u64,
    /// Lines installed.
    pub l2_fills: u64,
    /// Lines queued for writing to memory.
    pub l2_writebacks: u64,
    /// Cycles in which the memory bus was in use.
    pub bus_busy_cycles: u64,
}
