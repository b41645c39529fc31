//! The RTL's SDRAM controller, as arithmetic on each transaction.
//!
//! A line is two bursts. Each bank keeps its last row open, and a refresh,
//! which closes them all, goes ahead of any burst that has not begun.

use crate::nyuzi::Config;
use crate::nyuzi::counters::Activity;
use crate::nyuzi::memory::LINE_BYTES;

const INITIALISATION: u64 = 11;

pub struct Sdram {
    open_rows: Vec<Option<u32>>,
    row_bits: u32,
    /// Cycles. `read_latency` is from the command to the first word, with the command's own.
    burst: u64,
    read_latency: u64,
    precharge: u64,
    activate: u64,
    refresh: u64,
    refresh_interval: u64,
    /// The first cycle in which the controller can start something.
    free: u64,
    refresh_due: u64,
    write_end: u64,
    /// The line of a write whose second burst is still to be placed, and its earliest cycle.
    half_written: Option<(u32, u64)>,
}

impl Sdram {
    pub fn new(config: &Config, now: u64) -> Self {
        let sdram = &config.sdram;
        Self {
            open_rows: vec![None; sdram.banks as usize],
            row_bits: sdram.row.ilog2(),
            burst: (8 * LINE_BYTES / 2 / config.bus.width).into(),
            read_latency: u64::from(sdram.cas) + 1,
            precharge: sdram.precharge.into(),
            activate: sdram.activate.into(),
            refresh: sdram.refresh.into(),
            refresh_interval: sdram.refresh_interval.into(),
            free: INITIALISATION.max(now),
            refresh_due: now + u64::from(sdram.refresh_interval),
            write_end: 0,
            half_written: None,
        }
    }

    /// Reads a line for a transaction that starts at `start`; gives the cycle after its last word.
    pub fn read(&mut self, line: u32, start: u64, activity: &mut Activity) -> u64 {
        let mut time = start + 3;
        // A refresh can hold up the second half of a write for so long that this read overtakes it.
        if self.half_written.is_some_and(|(_, earliest)| self.ready(earliest) < time) {
            self.finish_write();
        }
        self.ready(time);
        activity.count_access(false, self.is_open(line));
        for _ in 0..2 {
            self.free = self.begin_burst(line, time) + self.read_latency + self.burst;
            time = self.free + 1;
        }
        self.finish_write();
        activity.memory_read_cycles += time - start;
        time
    }

    /// Writes a line for a transaction that starts at `start`; gives the cycle of its last beat.
    pub fn write(&mut self, line: u32, start: u64, activity: &mut Activity) -> u64 {
        self.finish_write();
        let buffered = (start + 2).max(self.write_end) + self.burst + 1;
        self.ready(buffered);
        activity.count_access(true, self.is_open(line));
        self.free = self.begin_burst(line, buffered) + 1 + self.burst;
        self.half_written = Some((line, self.free + 1));
        self.free
    }

    fn finish_write(&mut self) {
        if let Some((line, earliest)) = self.half_written.take() {
            self.free = self.begin_burst(line, earliest) + 1 + self.burst;
            self.write_end = self.free;
        }
    }

    fn is_open(&self, line: u32) -> bool {
        self.open_rows.contains(&Some((line * LINE_BYTES) >> self.row_bits))
    }

    /// The cycle, from `time` on, at which the row of `line` is open.
    fn begin_burst(&mut self, line: u32, time: u64) -> u64 {
        let time = self.ready(time);
        let row = (line * LINE_BYTES) >> self.row_bits;
        let bank = row as usize & (self.open_rows.len() - 1);
        match self.open_rows[bank].replace(row) {
            Some(open) if open == row => time,
            Some(_) => time + self.precharge + self.activate,
            None => time + self.activate,
        }
    }

    /// The first free cycle from `time` on, after any refreshes that are due by then.
    fn ready(&mut self, time: u64) -> u64 {
        while self.refresh_due <= self.free.max(time) {
            let closing =
                if self.open_rows.iter().all(Option::is_none) { 0 } else { self.precharge };
            let command = self.free.max(self.refresh_due) + closing + 1;
            self.open_rows.fill(None);
            self.free = command + self.refresh;
            self.refresh_due = command + self.refresh_interval + 1;
        }
        self.free.max(time)
    }
}
