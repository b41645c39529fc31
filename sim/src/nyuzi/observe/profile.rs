//! An exact profile: every cycle of every running thread, by instruction and by call stack.
//!
//! A wait is charged to the instruction that waits, and a rollback to the one that caused it.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::Write;

use rustc_hash::FxHashMap;
use trilane_isa::Image;

use super::calls::CallStack;
use super::{function_name, instruction_text};
use crate::nyuzi::{Cause, Effect, Observer, Site, Stalls};

/// Stacks are cut at this depth, which bounds the folded output.
const DEEPEST: u32 = 128;
/// The rows in each of the tables.
const ROWS: usize = 20;
const HEADER: &str = "      cycles   share  instructions  l1i miss  l1d miss   l2 miss  main stall";

#[derive(Clone, Copy, Default)]
struct Cost {
    instructions: u64,
    stalls: Stalls,
    /// The waits for L1I, for L1D, and for L2 as well.
    misses: [u64; 3],
}

impl Cost {
    fn add(&mut self, other: &Self) {
        self.instructions += other.instructions;
        self.stalls += other.stalls;
        self.misses = std::array::from_fn(|index| self.misses[index] + other.misses[index]);
    }

    fn row(&self, total: u64) -> String {
        let (cycles, instructions, [l1i, l1d, l2]) =
            (self.stalls.total(), self.instructions, self.misses);
        let stalls =
            self.stalls.iter().filter(|&(cause, cycles)| cause != Cause::Useful && cycles > 0);
        let worst = stalls.max_by_key(|&(_, cycles)| cycles);
        let worst = worst.map_or_else(String::new, |(cause, part)| {
            format!("{} {}%", cause.name(), 100 * part / cycles)
        });
        let share = 100.0 * cycles as f64 / total.max(1) as f64;
        format!("{cycles:12}{share:7.1}%{instructions:14}{l1i:10}{l1d:10}{l2:10}  {worst:16}")
    }
}

/// A chain of calls: the one that it extends, the calling function, and its length.
#[derive(Clone, Copy)]
struct Context {
    parent: usize,
    caller: u32,
    depth: u32,
}

#[derive(Clone, Default)]
struct Thread {
    /// Each frame has the context of the function that it called.
    stack: CallStack<usize>,
    /// The latest instruction and its context, since it is paid for after it has changed the stack.
    latest: Option<(u32, usize)>,
}

impl Thread {
    fn context(&self) -> usize {
        self.stack.frames.last().map_or(0, |frame| frame.data)
    }
}

/// Counts as a run goes, and reports afterwards.
pub struct Profile<'a> {
    image: Cow<'a, Image>,
    costs: FxHashMap<u32, (Option<u32>, Cost)>,
    /// Context 0 is the empty chain.
    contexts: Vec<Context>,
    children: FxHashMap<(usize, u32), usize>,
    /// Cycles by context and address.
    samples: FxHashMap<(usize, u32), u64>,
    threads: Vec<Thread>,
}

impl<'a> Profile<'a> {
    /// An empty profile of a timed run of `image`.
    pub fn new(image: &'a Image) -> Self {
        let (costs, children, samples, threads) = Default::default();
        Self {
            image: Cow::Borrowed(image),
            costs,
            contexts: vec![Context { parent: 0, caller: 0, depth: 0 }],
            children,
            samples,
            threads,
        }
    }

    /// Each address that has been charged, with how often its instruction completed, and its cycles.
    pub fn instructions(&self) -> impl Iterator<Item = (u32, u64, Stalls)> {
        self.costs.iter().map(|(&address, (_, cost))| (address, cost.instructions, cost.stalls))
    }

    /// The costliest functions, source lines and instructions. `source` names an address's line.
    pub fn tables(&self, source: &dyn Fn(u32) -> Option<String>) -> String {
        let instruction = |address| {
            format!("{address:08x} {}: {}", function_name(&self.image, address), self.text(address))
        };
        [
            self.table("function", &|address| Some(function_name(&self.image, address))),
            self.table("line", source),
            self.table("instruction", &|address| Some(instruction(address))),
        ]
        .concat()
    }

    /// Every instruction that ran, with its costs, under its function and source line.
    pub fn annotated(&self, source: &dyn Fn(u32) -> Option<String>) -> String {
        let (mut text, total, mut function, mut line) =
            (format!("{HEADER}\n"), self.total(), None, None);
        for (&address, (_, cost)) in self.costs.iter().collect::<BTreeMap<_, _>>() {
            let (name, place) = (function_name(&self.image, address), source(address));
            if function.as_ref() != Some(&name) {
                _ = writeln!(text, "\n{}:", function.insert(name));
            }
            let comment = place
                .as_ref()
                .filter(|_| place != line)
                .map_or_else(String::new, |place| format!("  # {place}"));
            _ = writeln!(
                text,
                "{} {address:08x}  {}{comment}",
                cost.row(total),
                self.text(address)
            );
            line = place;
        }
        text
    }

    /// A line for each call stack with its cycles, as flame graph tools read it. A function that
    /// calls itself appears once.
    pub fn folded(&self) -> String {
        let mut by_function = FxHashMap::<_, u64>::default();
        for (&(context, address), cycles) in &self.samples {
            *by_function.entry((context, self.function(address))).or_default() += cycles;
        }
        let mut stacks = BTreeMap::<String, u64>::new();
        for ((context, function), cycles) in by_function {
            let chain = std::iter::successors(Some(self.contexts[context]), |it| {
                Some(self.contexts[it.parent])
            });
            let callers = chain.take_while(|it| it.depth > 0).map(|it| it.caller);
            let mut names: Vec<_> = [function]
                .into_iter()
                .chain(callers)
                .map(|it| function_name(&self.image, it))
                .collect();
            names.reverse();
            names.dedup();
            *stacks.entry(names.join(";")).or_default() += cycles;
        }
        stacks.into_iter().map(|(stack, cycles)| format!("{stack} {cycles}\n")).collect()
    }

    fn table(&self, title: &str, group: &dyn Fn(u32) -> Option<String>) -> String {
        let mut groups = BTreeMap::<String, Cost>::new();
        for (&address, (_, cost)) in &self.costs {
            group(address).into_iter().for_each(|name| groups.entry(name).or_default().add(cost));
        }
        let mut groups: Vec<_> = groups.into_iter().collect();
        groups.sort_by_key(|(_, cost)| std::cmp::Reverse(cost.stalls.total()));
        if groups.len() > ROWS {
            let (count, mut rest) = (groups.len() - ROWS, Cost::default());
            groups.drain(ROWS..).for_each(|(_, cost)| rest.add(&cost));
            groups.push((format!("({count} more)"), rest));
        }
        let total = self.total();
        let rows: String =
            groups.iter().map(|(name, cost)| format!("{} {name}\n", cost.row(total))).collect();
        if rows.is_empty() { rows } else { format!("\n{HEADER}       {title}\n{rows}") }
    }

    fn total(&self) -> u64 {
        self.samples.values().sum()
    }

    fn text(&self, address: u32) -> String {
        let word = self.costs.get(&address).and_then(|(word, _)| *word);
        word.map_or_else(
            || "(never completed)".into(),
            |word| instruction_text(word, address, &self.image),
        )
    }

    fn function(&self, address: u32) -> u32 {
        self.image.symbol_at(address).map_or(u32::MAX, |symbol| symbol.address)
    }

    fn thread(&mut self, id: usize) -> &mut Thread {
        self.threads.resize_with(self.threads.len().max(id + 1), Thread::default);
        &mut self.threads[id]
    }

    /// Gives the frame that `site` has just pushed, a copy of its caller's, a context of its own.
    fn enter(&mut self, site: Site) {
        let (parent, function) = (self.thread(site.thread).context(), self.function(site.pc));
        let Context { caller, depth, .. } = self.contexts[parent];
        if depth == DEEPEST || depth > 0 && caller == function {
            return;
        }
        let context = *self.children.entry((parent, function)).or_insert_with(|| {
            self.contexts.push(Context { parent, caller: function, depth: depth + 1 });
            self.contexts.len() - 1
        });
        self.thread(site.thread)
            .stack
            .frames
            .last_mut()
            .into_iter()
            .for_each(|frame| frame.data = context);
    }
}

impl Observer for Profile<'_> {
    fn loaded(&mut self, image: &Image) {
        self.image = Cow::Owned(image.clone());
    }

    fn effect(&mut self, site: Site, effect: Effect<'_>) {
        if let Effect::Trap(_) = effect {
            let thread = self.thread(site.thread);
            thread.latest = Some((site.pc, thread.context()));
            thread.stack.trap(site, thread.context());
            self.enter(site);
        }
    }

    fn retired(&mut self, site: Site, next_pc: u32) {
        let (word, cost) = self.costs.entry(site.pc).or_default();
        (*word, cost.instructions) = (Some(site.word), cost.instructions + 1);
        let thread = self.thread(site.thread);
        let (context, depth) = (thread.context(), thread.stack.frames.len());
        thread.latest = Some((site.pc, context));
        thread.stack.retire(site, next_pc, context);
        if thread.stack.frames.len() > depth {
            self.enter(site);
        }
    }

    fn spent(&mut self, site: Site, cause: Cause, cycles: u64) {
        let misses = match cause {
            Cause::Suspended => return,
            Cause::FetchMiss => [1, 0, 0],
            Cause::LoadMiss => [0, 1, 0],
            Cause::Memory => [0, 1, 1],
            _ => [0; 3],
        };
        let cost = &mut self.costs.entry(site.pc).or_default().1;
        cost.stalls[cause] += cycles;
        cost.misses.iter_mut().zip(misses).for_each(|(count, more)| *count += more);
        let thread = self.thread(site.thread);
        let context =
            thread.latest.filter(|&(pc, _)| pc == site.pc).map_or(thread.context(), |it| it.1);
        *self.samples.entry((context, site.pc)).or_default() += cycles;
    }
}
