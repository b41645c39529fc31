//! The bus unit: L2's queues of fills and writebacks, served one transaction at a time.

use std::collections::VecDeque;

use super::dram::Sdram;
use super::l2::{Pass, Request, RequestKind, Writeback};
use crate::nyuzi::Config;
use crate::nyuzi::counters::Activity;

/// L2 refuses the cores while a queue has no more room than this, which is for requests under way.
pub const RESERVE: u32 = 4;

#[derive(Clone, Copy)]
enum Transaction {
    Fill,
    Writeback,
}

pub struct Bus {
    /// An entry stays in its queue until its transaction ends. A fill has the cycle in which it came.
    pub fills: VecDeque<(Request, Pass, u64)>,
    pub writebacks: VecDeque<Writeback>,
    /// The transaction under way, and its last cycle.
    current: Option<(Transaction, u64)>,
    sdram: Sdram,
    almost_full: usize,
    pub busy_cycles: u64,
    pub activity: Activity,
}

impl Bus {
    pub fn new(config: &Config, now: u64) -> Self {
        let (fills, writebacks) = Default::default();
        Self {
            fills,
            writebacks,
            current: None,
            sdram: Sdram::new(config, now),
            almost_full: (config.queue.l2 - RESERVE) as usize,
            busy_cycles: 0,
            activity: Activity::default(),
        }
    }

    #[inline(always)]
    pub fn is_almost_full(&self) -> bool {
        self.fills.len().max(self.writebacks.len()) >= self.almost_full
    }

    /// The next cycle in which [`tick`](Self::tick) has something to do.
    #[inline(always)]
    pub fn next_event(&self) -> u64 {
        match self.current {
            Some((_, end)) => end,
            None if self.fills.is_empty() && self.writebacks.is_empty() => u64::MAX,
            None => 0,
        }
    }

    /// One cycle. Gives the request that goes through L2 again in this cycle, if any.
    pub fn tick(&mut self, now: u64) -> Option<(Request, Pass)> {
        let Some((transaction, end)) = self.current else {
            self.current = self.start(now);
            self.busy_cycles += self.current.map_or(0, |(_, end)| end + 1 - now);
            return None;
        };
        if now < end {
            return None;
        }
        self.current = None;
        match transaction {
            Transaction::Fill => {
                let (request, pass, since) = self.fills.pop_front()?;
                self.activity.l2_miss_cycles += if pass == Pass::Fill { now - since } else { 0 };
                Some((request, pass))
            }
            Transaction::Writeback => Some((self.writebacks.pop_front()?.flush?, Pass::Flushed)),
        }
    }

    fn start(&mut self, now: u64) -> Option<(Transaction, u64)> {
        if let Some(writeback) = self.writebacks.front() {
            return Some((
                Transaction::Writeback,
                self.sdram.write(writeback.line, now, &mut self.activity),
            ));
        }
        let &(request, pass, _) = self.fills.front()?;
        let needs_data = pass == Pass::Fill && request.kind != RequestKind::StoreLine;
        Some((
            Transaction::Fill,
            if needs_data {
                self.sdram.read(request.line, now, &mut self.activity)
            } else {
                now + 1
            },
        ))
    }
}
