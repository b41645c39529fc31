//! The keys of the memory system.

use serde::{Deserialize, Serialize};

use super::keys::MAX_LATENCY;
use super::{Config, Replacement, choices, tables};

tables! {
    /// Numbers of entries.
    #[serde(default)]
    Queues {
        /// Fetched instructions, for each thread.
        fetch: u32,
        /// Lines being stored, for each thread.
        store: u32,
        /// Lines being prefetched, for each core.
        prefetch: u32,
        /// L2's fills, and its writebacks.
        l2: u32,
    }

    /// A cache of 64-byte lines.
    Cache {
        /// The number of sets, a power of two.
        sets: u32,
        /// The lines in each set, a power of two.
        ways: u32,
        /// The cycles that a hit takes.
        latency: u32,
        /// Which line makes room.
        replacement: Replacement,
    }

    /// A [`Cache`] in banks.
    #[serde(default)]
    SharedCache {
        /// The number of sets in all banks together, a power of two.
        sets: u32,
        /// The lines in each set, a power of two.
        ways: u32,
        /// The cycles that a hit takes.
        latency: u32,
        /// Which line makes room.
        replacement: Replacement,
        /// Each takes one request in a cycle. Neighbouring lines are in different ones.
        banks: u32,
        /// The lines that a bank can wait for; 0 for as many as memory can serve.
        mshrs: u32,
    }

    /// A crossbar, with a link for each core and each bank in either direction.
    Interconnect {
        /// The cycles that a message takes, one way.
        latency: u32,
        /// The bits that a link moves in a cycle.
        width: u32,
    }

    /// The shape of a TLB.
    #[derive(Copy)]
    Geometry {
        /// The number of sets, a power of two.
        sets: u32,
        /// The entries in each set, a power of two.
        ways: u32,
    }

    /// The data bus of each channel of SDRAM.
    Bus {
        /// The bits that it moves in a cycle of the SDRAM's clock.
        width: u32,
    }

    /// The SDRAM. Times are in cycles of its clock, and the short names are JEDEC's.
    #[serde(default)]
    Sdram {
        /// Each has its own bus, controller and banks.
        channels: u32,
        /// The reads that a channel may have outstanding.
        requests: u32,
        /// The rate of its clock; 0 for that of the cores.
        clock_mhz: u32,
        /// The ranks of a channel.
        ranks: u32,
        /// The groups into which the banks of a rank fall.
        groups: u32,
        /// The banks of a rank, each of which keeps one row open.
        banks: u32,
        /// The bytes in a row of a bank.
        row: u32,
        /// Where neighbouring lines lie.
        mapping: Mapping,
        /// Whether channel, group and bank are each mixed with the fields above, so that no stride keeps to one.
        hashed: bool,
        /// From a read command to its first word.
        cas: u32,
        /// Closing a row.
        precharge: u32,
        /// Opening a row.
        activate: u32,
        /// One refresh.
        refresh: u32,
        /// From one refresh to the next.
        refresh_interval: u32,
        /// From a write command to its first word.
        cwl: u32,
        /// From opening a row to closing it.
        ras: u32,
        /// From a read to closing its row.
        rtp: u32,
        /// From the end of a write to closing its row.
        wr: u32,
        /// From the end of a write to a read in its rank.
        wtr_s: u32,
        /// The same in its group.
        wtr_l: u32,
        /// Between reads, or writes, in a group.
        ccd_l: u32,
        /// Between opening rows in a rank.
        rrd_s: u32,
        /// The same in a group.
        rrd_l: u32,
        /// The time in which a rank opens four rows at most.
        faw: u32,
    }
}

choices! {
    /// An order of the fields of an address, from the lowest.
    Mapping {
        /// Column, channel, group, bank, rank, row.
        Row,
        /// Channel, group, column, bank, rank, row.
        Line,
    }
}

impl Default for Queues {
    fn default() -> Self {
        Self { fetch: 8, store: 1, prefetch: 8, l2: 8 }
    }
}

impl Default for SharedCache {
    fn default() -> Self {
        Self { sets: 256, ways: 8, latency: 5, replacement: Replacement::Rtl, banks: 1, mshrs: 0 }
    }
}

impl Default for Interconnect {
    fn default() -> Self {
        Self { latency: 0, width: 512 }
    }
}

impl Default for Sdram {
    fn default() -> Self {
        Self {
            channels: 1,
            requests: 1,
            clock_mhz: 0,
            ranks: 1,
            groups: 1,
            banks: 4,
            row: 1024,
            mapping: Mapping::Row,
            hashed: false,
            cas: 2,
            precharge: 2,
            activate: 2,
            refresh: 4,
            refresh_interval: 750,
            cwl: 0,
            ras: 0,
            rtp: 0,
            wr: 0,
            wtr_s: 0,
            wtr_l: 0,
            ccd_l: 0,
            rrd_s: 0,
            rrd_l: 0,
            faw: 0,
        }
    }
}

impl SharedCache {
    /// Its banks as one cache.
    pub fn whole(&self) -> Cache {
        let SharedCache { sets, ways, latency, .. } = *self;
        Cache { sets, ways, latency, replacement: self.replacement.clone() }
    }
}

impl Sdram {
    /// Whether each channel has the RTL's controller, which is so unless a key asks for what that lacks.
    pub fn is_serial(&self) -> bool {
        let Sdram {
            channels,
            banks,
            row,
            mapping,
            cas,
            precharge,
            activate,
            refresh,
            refresh_interval,
            ..
        } = *self;
        *self
            == Sdram {
                channels,
                banks,
                row,
                mapping,
                cas,
                precharge,
                activate,
                refresh,
                refresh_interval,
                ..Sdram::default()
            }
    }
}

impl Config {
    /// Whether L2 has the RTL's one port and bus unit.
    pub fn has_serial_memory(&self) -> bool {
        (self.l2.banks, self.l2.mshrs, self.sdram.channels) == (1, 0, 1)
            && self.l2.latency <= MAX_LATENCY
            && self.interconnect == Interconnect::default()
            && self.sdram.is_serial()
    }

    /// The rate of the SDRAM's clock.
    pub fn sdram_mhz(&self) -> u32 {
        if self.sdram.clock_mhz == 0 { self.clock_mhz } else { self.sdram.clock_mhz }
    }

    /// The bytes that the buses of all channels can move in a cycle of the cores.
    pub fn bytes_per_cycle(&self) -> f64 {
        let bytes = self.sdram.channels * self.bus.width / 8;
        f64::from(bytes) * f64::from(self.sdram_mhz()) / f64::from(self.clock_mhz)
    }
}
