//! Guessing loads. Each core has a prefetcher, which works on physical lines.

use crate::nyuzi::Config;
use trilane_isa::nyuzi::config::Prefetcher;

pub trait Prefetch: Send {
    /// Sees the load at `pc` read `line`, hit or miss, and may name a line to bring into L1D.
    fn observe(&mut self, thread: usize, pc: u32, line: u32) -> Option<u32>;
}

pub fn build(config: &Config) -> Option<Box<dyn Prefetch>> {
    let distance = config.prefetch_distance;
    Some(match config.prefetcher {
        Prefetcher::None => return None,
        Prefetcher::NextLine => Box::new(NextLine { distance }),
        Prefetcher::Stride => Box::new(Stride {
            distance,
            streams: vec![[Stream::default(); STREAMS]; config.threads as usize],
        }),
    })
}

struct NextLine {
    distance: u32,
}

impl Prefetch for NextLine {
    fn observe(&mut self, _: usize, _: u32, line: u32) -> Option<u32> {
        Some(line + self.distance)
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
    fn observe(&mut self, thread: usize, pc: u32, line: u32) -> Option<u32> {
        let stream = &mut self.streams[thread][pc as usize / 4 % STREAMS];
        let step = Some(line.wrapping_sub(stream.line)).filter(|&step| step != 0)?;
        let before = std::mem::replace(stream, Stream { line, step });
        (before.step == step).then(|| line.wrapping_add(step.wrapping_mul(self.distance)))
    }
}
