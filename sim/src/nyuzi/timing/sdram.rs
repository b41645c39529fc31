//! The SDRAM controller, as arithmetic on each transaction.
//!
//! A line is two bursts of eight words. Each of four banks keeps its last row open, and a refresh,
//! which closes them all, goes ahead of any burst that has not begun.

use crate::nyuzi::memory::LINE_BYTES;

const INITIALISATION: u64 = 11;
const REFRESH_INTERVAL: u64 = 750;
const REFRESH: u64 = 4;
const PRECHARGE: u64 = 2;
const ACTIVATE: u64 = 2;
const BURST: u64 = 8;
/// From the command to the first word, with the cycle that the command takes.
const READ_LATENCY: u64 = 3;

pub struct Sdram {
    open_rows: [Option<u32>; 4],
    /// The first cycle in which the controller can start something.
    free: u64,
    refresh_due: u64,
    write_end: u64,
    /// The line of a write whose second burst is still to be placed, and its earliest cycle.
    half_written: Option<(u32, u64)>,
}

impl Sdram {
    pub fn new(now: u64) -> Self {
        Self {
            open_rows: [None; 4],
            free: INITIALISATION.max(now),
            refresh_due: now + REFRESH_INTERVAL,
            write_end: 0,
            half_written: None,
        }
    }

    /// Reads a line for a transaction that starts at `start`; gives the cycle after its last word.
    pub fn read(&mut self, line: u32, start: u64) -> u64 {
        let mut time = start + 3;
        // A refresh can hold up the second half of a write for so long that this read overtakes it.
        if self.half_written.is_some_and(|(_, earliest)| self.ready(earliest) < time) {
            self.finish_write();
        }
        for _ in 0..2 {
            self.free = self.begin_burst(line, time) + READ_LATENCY + BURST;
            time = self.free + 1;
        }
        self.finish_write();
        time
    }

    /// Writes a line for a transaction that starts at `start`; gives the cycle of its last beat.
    pub fn write(&mut self, line: u32, start: u64) -> u64 {
        self.finish_write();
        let buffered = (start + 2).max(self.write_end) + BURST + 1;
        self.free = self.begin_burst(line, buffered) + 1 + BURST;
        self.half_written = Some((line, self.free + 1));
        self.free
    }

    fn finish_write(&mut self) {
        if let Some((line, earliest)) = self.half_written.take() {
            self.free = self.begin_burst(line, earliest) + 1 + BURST;
            self.write_end = self.free;
        }
    }

    /// The cycle, from `time` on, at which the row of `line` is open.
    fn begin_burst(&mut self, line: u32, time: u64) -> u64 {
        let time = self.ready(time);
        let address = line * LINE_BYTES;
        let (row, bank) = (address >> 12, address as usize >> 10 & 3);
        match self.open_rows[bank].replace(row) {
            Some(open) if open == row => time,
            Some(_) => time + PRECHARGE + ACTIVATE,
            None => time + ACTIVATE,
        }
    }

    /// The first free cycle from `time` on, after any refreshes that are due by then.
    fn ready(&mut self, time: u64) -> u64 {
        while self.refresh_due <= self.free.max(time) {
            let closing = if self.open_rows == [None; 4] { 0 } else { PRECHARGE };
            let command = self.free.max(self.refresh_due) + closing + 1;
            self.open_rows = [None; 4];
            self.free = command + REFRESH;
            self.refresh_due = command + REFRESH_INTERVAL + 1;
        }
        self.free.max(time)
    }
}
