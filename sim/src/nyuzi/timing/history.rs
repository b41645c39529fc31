//! Why a cache did not have a line.

const PAGE: usize = 1 << 10;

/// When each line last came into a cache, in that cache's fills.
pub struct History {
    /// It wraps, and skips 0, which stands for never.
    fills: u32,
    capacity: u32,
    latest: Vec<Option<Box<[u32; PAGE]>>>,
}

impl History {
    pub fn new(lines: usize) -> Self {
        Self { fills: 0, capacity: lines as u32, latest: Vec::new() }
    }

    /// Notes a fill, and adds it to one of the counts of compulsory, capacity and conflict misses. It
    /// is a conflict if a fully associative FIFO with the same fills would still have the line.
    pub fn fill(&mut self, line: u32, [compulsory, capacity, conflict]: [&mut u64; 3]) {
        let page = line as usize / PAGE;
        if page >= self.latest.len() {
            self.latest.resize(page + 1, None);
        }
        self.fills = self.fills.wrapping_add(1).max(1);
        let latest =
            &mut self.latest[page].get_or_insert_with(|| Box::new([0; _]))[line as usize % PAGE];
        *match std::mem::replace(latest, self.fills) {
            0 => compulsory,
            earlier if self.fills.wrapping_sub(earlier) > self.capacity => capacity,
            _ => conflict,
        } += 1;
    }
}
