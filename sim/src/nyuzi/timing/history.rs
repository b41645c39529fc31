//! Why a cache did not have a line.

use rustc_hash::FxHashMap;

/// When each line last came into a cache, in that cache's fills.
pub struct History {
    fills: u64,
    capacity: u64,
    latest: FxHashMap<u32, u64>,
}

impl History {
    pub fn new(lines: usize) -> Self {
        Self { fills: 0, capacity: lines as u64, latest: FxHashMap::default() }
    }

    /// Notes a fill, and adds it to one of the counts of compulsory, capacity and conflict misses. It
    /// is a conflict if a fully associative FIFO with the same fills would still have the line.
    pub fn fill(&mut self, line: u32, [compulsory, capacity, conflict]: [&mut u64; 3]) {
        self.fills += 1;
        *match self.latest.insert(line, self.fills) {
            None => compulsory,
            Some(earlier) if self.fills - earlier > self.capacity => capacity,
            Some(_) => conflict,
        } += 1;
    }
}
