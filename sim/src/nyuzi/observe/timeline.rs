//! Each thread's calls and long waits, in the JSON trace format that Perfetto opens.

use std::borrow::Cow;
use std::io::{self, Write};

use serde_json::{Value, json};
use trilane_isa::Image;

use super::calls::CallStack;
use super::{Log, function_name};
use crate::nyuzi::{Cause, Config, Effect, Observer, Site};

/// Writes two tracks for each thread, grouped by core: its calls, and its waits for anything
/// outside the pipeline. A cycle is shown as a microsecond. A failure to write pauses the run;
/// [`finish`](Self::finish) reports it.
pub struct Timeline<'a, W> {
    log: Log<W>,
    image: Cow<'a, Image>,
    /// Each frame has the time at which it began, and its function's address once that is known.
    stacks: Vec<CallStack<(u64, Option<u32>)>>,
    threads_per_core: usize,
    clock: u64,
}

impl<'a, W: Write> Timeline<'a, W> {
    /// A timeline of a run of `image` that goes to `out`, which should be buffered.
    pub fn new(out: W, image: &'a Image, config: &Config) -> Self {
        let (threads, threads_per_core) = (config.thread_count() as usize, config.threads as usize);
        let mut log = Log::new(out);
        log.line(format_args!("["));
        let name = |kind: &str, core: usize, track: usize, name: String| json!({ "ph": "M", "name": kind, "pid": core + 1, "tid": track, "args": { "name": name } });
        for thread in 0..threads {
            let core = thread / threads_per_core;
            log.line(format_args!(
                "{},",
                name("thread_name", core, 2 * thread + 1, format!("thread {thread}"))
            ));
            log.line(format_args!(
                "{},",
                name("thread_name", core, 2 * thread + 2, format!("thread {thread} waits"))
            ));
        }
        for core in 0..config.cores as usize {
            log.line(format_args!("{},", name("process_name", core, 0, format!("core {core}"))));
        }
        Self {
            log,
            image: Cow::Borrowed(image),
            stacks: vec![CallStack::default(); threads],
            threads_per_core,
            clock: 0,
        }
    }

    /// Ends the calls that are still open, and gives the writer back.
    pub fn finish(mut self) -> io::Result<W> {
        for thread in 0..self.stacks.len() {
            while let Some(frame) = self.stacks[thread].frames.pop() {
                self.call(thread, frame.data);
            }
        }
        let end =
            json!({ "ph": "i", "s": "g", "name": "end", "pid": 1, "tid": 1, "ts": self.clock });
        self.log.line(format_args!("{end}]"));
        self.log.finish()
    }

    fn call(&mut self, thread: usize, (start, function): (u64, Option<u32>)) {
        if let Some(function) = function {
            self.span(
                thread,
                1,
                function_name(&self.image, function).into(),
                start,
                self.clock - start,
            );
        }
    }

    fn span(&mut self, thread: usize, track: usize, name: Value, start: u64, cycles: u64) {
        let (process, track) = (thread / self.threads_per_core + 1, 2 * thread + track);
        self.log.line(format_args!(r#"{{"ph":"X","name":{name},"pid":{process},"tid":{track},"ts":{start},"dur":{cycles}}},"#));
    }
}

impl<W: Write> Observer for Timeline<'_, W> {
    fn loaded(&mut self, image: &Image) {
        self.image = Cow::Owned(image.clone());
    }

    fn effect(&mut self, site: Site, effect: Effect<'_>) {
        if let Effect::Trap(_) = effect {
            self.clock = site.clock;
            self.stacks[site.thread].trap(site, (site.clock, None));
        }
    }

    fn retired(&mut self, site: Site, next_pc: u32) {
        self.clock = site.clock;
        let stack = &mut self.stacks[site.thread];
        if let Some(frame) = stack.frames.last_mut() {
            frame.data.1.get_or_insert(site.pc);
        }
        for frame in stack.retire(site, next_pc, (site.clock, None)).into_iter().rev() {
            self.call(site.thread, frame.data);
        }
    }

    fn spent(&mut self, site: Site, cause: Cause, cycles: u64) {
        use Cause::{Device, FetchMiss, LoadMiss, Memory, StoreQueue, Suspended, Sync};
        if matches!(cause, FetchMiss | LoadMiss | Memory | StoreQueue | Sync | Device | Suspended) {
            self.span(site.thread, 2, cause.name().into(), site.clock, cycles);
        }
    }

    fn wants_pause(&mut self) -> bool {
        self.log.has_failed()
    }
}
