//! A log of every instruction's way through the pipeline, in the Kanata format that Konata shows.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{self, Write};

use trilane_isa::Image;

use super::in_flight::InFlight;
use super::{Log, instruction_text};
use crate::nyuzi::{Observer, Stage};

/// Writes the stages `F` (from the L1I hit), `Is`, `X` and `Wb` of each instruction, wrong paths
/// included. A failure to write pauses the run; [`finish`](Self::finish) reports it.
pub struct PipelineLog<'a, W> {
    log: Log<W>,
    image: Cow<'a, Image>,
    threads: Vec<InFlight<u64>>,
    /// Lines that belong to cycles to come, since the format cannot go back in time.
    later: BTreeMap<u64, Vec<Later>>,
    clock: Option<u64>,
    fetched: u64,
    retired: u64,
}

enum Later {
    Writeback(u64),
    Retire(u64),
}

impl<'a, W: Write> PipelineLog<'a, W> {
    /// A log of a run of `image` that goes to `out`, which should be buffered.
    pub fn new(out: W, image: &'a Image) -> Self {
        let mut log = Log::new(out);
        log.line(format_args!("Kanata\t0004"));
        Self {
            log,
            image: Cow::Borrowed(image),
            threads: Vec::new(),
            later: BTreeMap::new(),
            clock: None,
            fetched: 0,
            retired: 0,
        }
    }

    /// Ends the log and gives its writer back.
    pub fn finish(mut self) -> io::Result<W> {
        let end = self.later.keys().copied().chain(self.clock).max().unwrap_or(0);
        for thread in 0..self.threads.len() {
            self.stage(thread, end, Stage::RolledBack);
        }
        self.log.finish()
    }

    fn move_to(&mut self, cycle: u64) {
        match self.clock.replace(cycle) {
            None => self.log.line(format_args!("C=\t{cycle}")),
            Some(before) if before < cycle => self.log.line(format_args!("C\t{}", cycle - before)),
            Some(_) => {}
        }
    }

    fn catch_up(&mut self, now: u64) {
        while let Some(entry) = self.later.first_entry().filter(|entry| *entry.key() <= now) {
            let (cycle, lines) = entry.remove_entry();
            self.move_to(cycle);
            for line in lines {
                match line {
                    Later::Writeback(number) => self.log.line(format_args!("S\t{number}\t0\tWb")),
                    Later::Retire(number) => {
                        self.log.line(format_args!("R\t{number}\t{}\t0", self.retired));
                        self.retired += 1;
                    }
                }
            }
        }
        self.move_to(now);
    }
}

impl<W: Write> Observer for PipelineLog<'_, W> {
    fn loaded(&mut self, image: &Image) {
        self.image = Cow::Owned(image.clone());
    }

    fn stage(&mut self, thread: usize, clock: u64, stage: Stage) {
        self.catch_up(clock);
        let in_flight = InFlight::of(&mut self.threads, thread);
        match stage {
            Stage::Fetched { pc, word } => {
                let (number, text) = (self.fetched, instruction_text(word, pc, &self.image));
                let text = text.replace(char::is_control, "_");
                self.log.line(format_args!("I\t{number}\t{number}\t{thread}\nL\t{number}\t0\t{pc:08x}: {text}\nS\t{number}\t0\tF"));
                in_flight.fetch(number);
                self.fetched += 1;
            }
            Stage::Issued { lanes_remain } => {
                if let Some(number) = in_flight.issue(lanes_remain) {
                    self.log.line(format_args!("S\t{number}\t0\tIs"));
                }
            }
            Stage::Executed { writeback: None } => {}
            Stage::Executed { writeback: Some(cycle) } => {
                let Some(number) = in_flight.complete() else { return };
                if cycle > clock {
                    self.log.line(format_args!("S\t{number}\t0\tX"));
                }
                self.later.entry(cycle).or_default().push(Later::Writeback(number));
                self.later.entry(cycle + 1).or_default().push(Later::Retire(number));
            }
            Stage::RolledBack => {
                in_flight
                    .roll_back()
                    .for_each(|number| self.log.line(format_args!("R\t{number}\t0\t1")));
            }
        }
    }

    fn wants_pause(&mut self) -> bool {
        self.log.has_failed()
    }
}
