//! Runs a program twice: once for its profile, and once more for the pipeline in chosen windows.
//!
//! A long run has too many cycles for a page. So that any costly instruction can still be followed
//! to a stalled cycle, each gets a window around one of its first waits, costliest first.

use std::collections::BTreeMap;
use std::ops::Range;
use std::{fmt, io};

use rustc_hash::FxHashMap;
use serde::Serialize;
use trilane_runtime::{BuildOptions, Error, Executable, RunOptions, Simulation};
use trilane_sim::nyuzi::{
    Cause, Observer, PipelineDiagram, Profile, Site, Stalls, Stop, instruction_text,
};

/// The most cycles, over all cores, whose pipeline is kept.
const KEPT_CYCLES: u64 = 20_000;
/// The same for a window that the user chooses.
const MAX_WINDOW: u64 = 100_000;
/// The cycles that a window has before and after the instruction that it is for.
const MARGINS: (u64, u64) = (80, 120);
/// By this execution of an instruction, caches are warm and a loop has found its rhythm.
const TYPICAL_EXECUTION: u32 = 6;
/// Long enough for whatever is in the pipeline at the end of a window to leave it.
const DRAIN_CYCLES: u64 = 2_000;
const USUAL_CYCLES: u64 = 10_000_000;
const KEPT_OUTPUT_BYTES: usize = 4096;

/// What a run on Nyuzi cost, instruction by instruction.
#[derive(Debug, Serialize)]
pub struct Run {
    cycles: u64,
    instructions: u64,
    is_cut: bool,
    ending: String,
    output: String,
    /// The name and meaning of each cause; the first is useful work.
    causes: Vec<(&'static str, &'static str)>,
    /// The name, address and size of each function.
    functions: Vec<(String, u32, u32)>,
    /// Each address, how often it ran, and its cycles by cause.
    costs: Vec<(u32, u64, Vec<u64>)>,
    /// The instruction at each address in the diagram.
    texts: BTreeMap<u32, String>,
    windows: Vec<(u64, u64)>,
    /// Thread, address, fetch, issues, departure, and whether it was dropped.
    passages: Vec<(usize, u32, u64, Vec<u64>, u64, bool)>,
    /// Thread, address, cause, start and end.
    intervals: Vec<(usize, u32, usize, u64, u64)>,
}

/// When each instruction spent cycles on each cause for the typical time, or else for the last.
#[derive(Default)]
struct Visits(FxHashMap<(u32, usize), (u32, u64)>);

impl Observer for Visits {
    fn spent(&mut self, site: Site, cause: Cause, cycles: u64) {
        let (count, clock) = self.0.entry((site.pc, cause as usize)).or_default();
        if *count < TYPICAL_EXECUTION {
            (*count, *clock) = (*count + 1, site.clock + cycles);
        }
    }
}

impl Visits {
    /// A cycle in which the instruction has just waited for what it waits for most.
    fn moment(&self, pc: u32, stalls: Stalls) -> Option<u64> {
        let weight =
            |&(cause, cycles): &(Cause, u64)| (cycles > 0 && cause != Cause::Useful, cycles);
        Some(self.0.get(&(pc, stalls.iter().max_by_key(weight)?.0 as usize))?.1)
    }
}

impl Run {
    /// Runs a compilation's program. The `functions` with these names get their windows before others,
    /// unless one `window` is chosen. The run is cut short after counting `max_cycles`: by default ten
    /// million, or up to the end of a later window.
    pub fn new(
        executable: &Executable,
        build: &BuildOptions<'_>,
        functions: &[&str],
        options: &RunOptions,
        window: Option<Range<u64>>,
    ) -> Result<Run, Error> {
        let mut output = Vec::new();
        let mut simulation = start(executable, build, options, &mut output)?;
        let (first, usual) =
            (simulation.machine.clock(), window.as_ref().map_or(0, |it| it.end).max(USUAL_CYCLES));
        let last = first.saturating_add(options.max_cycles.unwrap_or(usual));
        simulation.plan.limits.cycles = Some(last);
        let mut observers = (Profile::new(&executable.image), Visits::default());
        let stop = simulation.run(&mut output, &mut observers)?;
        let image = &simulation.machine.image().clone();
        let (stats, (profile, visits)) = (simulation.machine.stats(), observers);
        let (cycles, cores) = (first..simulation.machine.clock(), options.machine.cores as u64);
        let mut costs: Vec<_> = profile.instructions().collect();
        let is_own = |pc| image.symbol_at(pc).is_some_and(|it| functions.contains(&&*it.name));
        costs.sort_by_cached_key(|&(pc, _, stalls)| (!is_own(pc), u64::MAX - stalls.total(), pc));
        let windows = match window {
            Some(window) => vec![checked(window, &cycles, cores)?],
            None => {
                let moments = costs.iter().filter_map(|cost| visits.moment(cost.0, cost.2));
                windows_around(moments, &cycles, KEPT_CYCLES / cores)
            }
        };
        let mut diagram = PipelineDiagram::new(windows.clone());
        let mut simulation = start(executable, build, options, &mut io::sink())?;
        simulation.plan.limits.cycles =
            Some(last.min(windows.last().map_or(0, |it| it.end) + DRAIN_CYCLES));
        simulation.run(&mut io::sink(), &mut diagram)?;
        let (passages, intervals) = diagram.finish();

        let words: BTreeMap<_, _> = passages.iter().map(|it| (it.pc, it.word)).collect();
        let symbols = costs.iter().filter_map(|cost| image.symbol_at(cost.0));
        let symbols: BTreeMap<_, _> = symbols.map(|symbol| (symbol.address, symbol)).collect();
        output.truncate(KEPT_OUTPUT_BYTES);
        Ok(Run {
            cycles: stats.cycles,
            instructions: stats.instructions,
            is_cut: matches!(stop, Stop::Paused(_)),
            ending: ending(stop)
                + &options.machine.caveat().map(|it| format!(" ({it})")).unwrap_or_default(),
            output: String::from_utf8_lossy(&output).into_owned(),
            causes: Cause::ALL.iter().map(|cause| (cause.name(), cause.meaning())).collect(),
            functions: symbols.values().map(|it| (it.name.clone(), it.address, it.size)).collect(),
            costs: costs
                .into_iter()
                .map(|(pc, count, stalls)| (pc, count, stalls.iter().map(|it| it.1).collect()))
                .collect(),
            texts: words
                .into_iter()
                .map(|(pc, word)| (pc, instruction_text(word, pc, image)))
                .collect(),
            windows: windows.into_iter().map(|window| (window.start, window.end)).collect(),
            passages: passages
                .into_iter()
                .map(|it| (it.thread, it.pc, it.fetched, it.issued, it.left, it.dropped))
                .collect(),
            intervals: intervals
                .into_iter()
                .map(|it| (it.thread, it.pc, it.cause as usize, it.cycles.start, it.cycles.end))
                .collect(),
        })
    }
}

/// How it ended.
impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let advice = if self.is_cut { "; see --max-cycles and --fast-forward" } else { "" };
        write!(f, "after {} cycles the program {}{advice}", self.cycles, self.ending)
    }
}

/// A simulation that is about to run the first instruction that counts.
fn start<'a>(
    executable: &Executable,
    build: &BuildOptions<'a>,
    options: &RunOptions,
    console: &mut dyn io::Write,
) -> Result<Simulation<'a>, Error> {
    let mut options = options.clone();
    // Both runs must find the same files.
    (options.is_detached, options.is_isolated, options.max_cycles) = (true, true, None);
    let mut simulation = Simulation::new(executable, &options)?;
    simulation.build = *build;
    let early = simulation.plan.prepare(&mut simulation.machine, console)?;
    simulation.plan.fast_forward = None;
    early
        .map_or(Ok(simulation), |stop| Err(Error::Request(format!("the program {}", ending(stop)))))
}

fn ending(stop: Stop) -> String {
    match stop {
        Stop::Exited(status) => format!("exited with status {status}"),
        Stop::Fault(fault) => format!("stopped at a fault: {fault}"),
        Stop::Paused(_) => "was cut short".to_owned(),
    }
}

fn checked(window: Range<u64>, run: &Range<u64>, cores: u64) -> Result<Range<u64>, Error> {
    let (shared, most) = (window.start.max(run.start)..window.end.min(run.end), MAX_WINDOW / cores);
    Err(Error::Request(match shared.end.saturating_sub(shared.start) {
        0 => format!("the window {window:?} is outside the run, which has the cycles {run:?}"),
        length if length > most => {
            format!("the window has {length} cycles, and the limit is {most}")
        }
        _ => return Ok(shared),
    }))
}

/// Disjoint windows, in order, that cover as many of the first `moments` as `budget` allows.
fn windows_around(
    moments: impl Iterator<Item = u64>,
    run: &Range<u64>,
    budget: u64,
) -> Vec<Range<u64>> {
    let (before, after) = MARGINS;
    let mut windows = Vec::from_iter((run.end - run.start <= budget).then(|| run.clone()));
    for moment in moments {
        let is_shown = |it: &Range<u64>| {
            it.contains(&moment.saturating_sub(before / 2).max(run.start)) && it.contains(&moment)
        };
        if windows.len() as u64 * (before + after) < budget && !windows.iter().any(is_shown) {
            windows.push(moment.saturating_sub(before).max(run.start)..run.end.min(moment + after));
        }
    }
    windows.sort_by_key(|window| window.start);
    windows.dedup_by(|later, earlier| {
        let overlaps = later.start <= earlier.end;
        earlier.end = if overlaps { earlier.end.max(later.end) } else { earlier.end };
        overlaps
    });
    windows
}

#[cfg(test)]
mod tests {
    use super::windows_around;

    #[test]
    fn windows_merge_and_keep_to_the_budget() {
        let moments = [5000, 5010, 100, 5130, 9000, 7000];
        assert_eq!(
            windows_around(moments.into_iter(), &(0..9050), 800),
            [20..220, 4920..5250, 8920..9050]
        );
    }

    #[test]
    fn a_short_run_is_kept_whole() {
        let windows = windows_around([3, 200].into_iter(), &(0..300), 640);
        assert_eq!((windows.len(), windows[0].clone()), (1, 0..300));
    }
}
