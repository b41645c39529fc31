//! Guessing loads. Each core has a prefetcher, which works on physical lines.

use trilane_isa::nyuzi::config::Prefetcher;

use super::{Config, Policies};

/// A load, or one lane of a gather, as it first reaches L1D.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Load {
    /// The index of its thread in the core.
    pub thread: usize,
    /// The instruction's address.
    pub pc: u32,
    /// What it reads: a physical address over 64.
    pub line: u32,
    /// Whether L1D has that line.
    pub is_hit: bool,
    /// Whether it is the first to use a line that was prefetched.
    pub was_prefetched: bool,
    /// The cycle.
    pub now: u64,
}

/// A prefetcher into L1D.
pub trait Prefetch: Send {
    /// Sees `load`, and adds the lines that it wants. Those that L1D has, that lie outside memory or
    /// that find the queue full are dropped.
    fn observe(&mut self, load: Load, wanted: &mut Vec<u32>);
    /// Told in cycle `now` that a line has arrived, for a prefetch or for a load.
    fn filled(&mut self, _line: u32, _is_prefetch: bool, _now: u64) {}
}

impl Policies {
    pub(crate) fn prefetcher(&self, config: &Config) -> Option<Box<dyn Prefetch>> {
        let distance = config.prefetch_distance;
        Some(match &config.prefetcher {
            Prefetcher::None => return None,
            Prefetcher::NextLine => Box::new(NextLine { distance }),
            Prefetcher::Stride => Box::new(Stride {
                distance,
                streams: vec![[Stream::default(); STREAMS]; config.threads as usize],
            }),
            Prefetcher::Block => Box::new(Block { lines: distance }),
            Prefetcher::Other(name) => self.prefetchers[name](config),
        })
    }
}

struct NextLine {
    distance: u32,
}

impl Prefetch for NextLine {
    fn observe(&mut self, load: Load, wanted: &mut Vec<u32>) {
        wanted.push(load.line + self.distance);
    }
}

struct Block {
    lines: u32,
}

impl Prefetch for Block {
    fn observe(&mut self, load: Load, wanted: &mut Vec<u32>) {
        let first = load.line - load.line % self.lines;
        wanted.extend((first..first + self.lines).filter(|&it| !load.is_hit && it != load.line));
    }
}

/// The load instructions that are followed for each thread.
const STREAMS: usize = 64;

#[derive(Clone, Copy, Default)]
struct Stream {
    line: u32,
    step: u32,
}

/// Trusts a step between lines once it has seen it twice in a row.
struct Stride {
    distance: u32,
    streams: Vec<[Stream; STREAMS]>,
}

impl Prefetch for Stride {
    fn observe(&mut self, Load { thread, pc, line, .. }: Load, wanted: &mut Vec<u32>) {
        let stream = &mut self.streams[thread][pc as usize / 4 % STREAMS];
        let step = line.wrapping_sub(stream.line);
        if step != 0 && std::mem::replace(stream, Stream { line, step }).step == step {
            wanted.push(line.wrapping_add(step.wrapping_mul(self.distance)));
        }
    }
}
