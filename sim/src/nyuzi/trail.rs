//! The accesses that fast mode makes, noted so that the timing model's caches can follow them.

/// The most ticks between two readings of a trail.
pub const MOST_TICKS: u64 = 1 << 12;
/// A tick leaves two steps at most, and translated code may leave a gather for the interpreter to do again.
const STEPS: usize = 4 * MOST_TICKS as usize;

/// One access. Translated code writes these.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Step {
    /// Physical.
    pub address: u32,
    /// The instruction's address, plus the flags below.
    pub origin: u32,
}

impl Step {
    pub const STORES: u32 = 1;
    /// It reaches into the next line.
    pub const SPANS: u32 = 2;
}

pub struct Trail {
    steps: Box<[Step]>,
    length: usize,
}

impl Trail {
    pub fn new() -> Self {
        Self { steps: vec![Step::default(); STEPS].into(), length: 0 }
    }

    #[cold]
    pub fn add(&mut self, address: u32, pc: u32, stores: bool) {
        if let Some(step) = self.room().first_mut() {
            *step = Step { address, origin: pc & !3 | u32::from(stores) };
            self.length += 1;
        }
    }

    /// What can be written next, before [`extend`](Self::extend).
    pub fn room(&mut self) -> &mut [Step] {
        &mut self.steps[self.length..]
    }

    pub fn extend(&mut self, steps: usize) {
        self.length += steps;
    }

    /// Gives the steps, and forgets them.
    pub fn take(&mut self) -> &[Step] {
        &self.steps[..std::mem::take(&mut self.length)]
    }
}
