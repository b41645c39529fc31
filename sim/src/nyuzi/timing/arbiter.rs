//! Round-robin arbitration over bit masks.

/// Grants the first requester at or after its pointer.
#[derive(Clone, Copy, Debug, Default)]
pub struct Arbiter {
    pointer: u32,
}

impl Arbiter {
    /// The winner among `requests`, which must not be 0.
    #[inline(always)]
    pub fn winner(self, requests: impl Into<u64>) -> usize {
        ((self.pointer + requests.into().rotate_right(self.pointer).trailing_zeros()) % 64) as usize
    }

    #[inline(always)]
    pub fn move_past(&mut self, winner: usize) {
        self.pointer = winner as u32 + 1;
    }

    /// Gives the winner, and moves past it.
    #[inline(always)]
    pub fn grant(&mut self, requests: impl Into<u64>) -> usize {
        let winner = self.winner(requests);
        self.move_past(winner);
        winner
    }
}

/// The entries of a queue that wait to be sent, one for each thread.
#[derive(Clone, Copy, Debug, Default)]
pub struct Unsent {
    pub entries: u32,
    arbiter: Arbiter,
}

impl Unsent {
    /// This cycle's candidate. The pointer moves whether or not it is then sent.
    #[inline(always)]
    pub fn offer(&mut self) -> Option<usize> {
        (self.entries != 0).then(|| self.arbiter.grant(self.entries))
    }

    pub fn add(&mut self, entry: usize) {
        self.entries |= 1 << entry;
    }

    pub fn remove(&mut self, entry: usize) {
        self.entries &= !(1 << entry);
    }

    pub fn contains(&self, entry: usize) -> bool {
        self.entries >> entry & 1 != 0
    }
}

/// The positions of the set bits of `mask`, lowest first.
#[inline(always)]
pub fn bits(mask: impl Into<u64>) -> impl Iterator<Item = usize> {
    let mut mask = mask.into();
    std::iter::from_fn(move || {
        let bit = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        bit
    })
}
