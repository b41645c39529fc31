//! One question that a user's program may answer inside an allocator: which value gives way?
//!
//! The allocator lists the candidates that keep it right and make it end, so no answer can break it.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use serde::{Deserialize, Serialize};

use super::{Error, LiveRange, Need, Point, Problem, Score};
use crate::process::{Dialogue, Process};

/// How many uses of a value count towards its features.
const USES_AHEAD: usize = 64;

/// What is known of the values that would give way, from the point of the question on.
#[derive(Clone, Copy, Default, Serialize)]
pub(super) struct Candidate {
    is_newcomer: f32,
    weight: f32,
    values: f32,
    rematerializable: f32,
    distance: f32,
    length: f32,
    uses: f32,
    next_use_frequency: f32,
    use_frequency: f32,
    definition_frequency: f32,
}

impl Candidate {
    /// Those that hold a register, each with its ranges; `weight` is the allocator's own measure.
    pub fn occupants<'a>(
        problem: &Problem,
        all: impl Iterator<Item = &'a [LiveRange]>,
        point: Point,
        weight: f32,
    ) -> Candidate {
        let mut it = Candidate { weight, distance: f32::MAX, ..Candidate::default() };
        for ranges in all {
            let ranges = &ranges[ranges.partition_point(|range| range.end <= point)..];
            let (Some(first), Some(last)) = (ranges.first(), ranges.last()) else { continue };
            let uses = ranges.iter().take(USES_AHEAD).flat_map(|range| {
                let ahead = problem.lifetime(range.value).uses_around(range.start.max(point)).1;
                ahead
                    .iter()
                    .take_while(|it| it.point < range.end)
                    .filter(|it| it.need != Need::Arrival)
            });
            let mut uses = uses.map(|it| it.point).take(USES_AHEAD).peekable();
            let instructions = |to: Point| (to.index() - point.index()) as f32 / 3.0;
            it.values += 1.0;
            it.rematerializable += f32::from(problem.is_rematerializable(first.value));
            it.distance = it.distance.min(instructions(uses.peek().copied().unwrap_or(last.end)));
            it.length = it.length.max(instructions(last.end));
            it.next_use_frequency += uses.peek().map_or(0.0, |&next| problem.frequency(next));
            uses.for_each(|at| {
                (it.uses, it.use_frequency) =
                    (it.uses + 1.0, it.use_frequency + problem.frequency(at))
            });
            it.definition_frequency +=
                problem.frequency(problem.lifetime(first.value).ranges[0].start);
        }
        Candidate { distance: it.distance.min(it.length), ..it }
    }

    /// The value that is looking for a register.
    pub fn newcomer(
        problem: &Problem,
        ranges: &[LiveRange],
        point: Point,
        weight: f32,
    ) -> Candidate {
        Candidate {
            is_newcomer: 1.0,
            ..Candidate::occupants(problem, [ranges].into_iter(), point, weight)
        }
    }
}

#[derive(Serialize)]
struct Question<'a> {
    function: &'a str,
    point: Point,
    frequency: f32,
    loop_depth: usize,
    candidates: &'a [Candidate],
    default: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    choice: Option<usize>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Answer {
    choice: usize,
}

#[derive(Default)]
struct Channels {
    dialogue: Option<Dialogue<Answer>>,
    log: Option<File>,
    /// Why a score could not be logged, for the next question to report.
    failure: Option<String>,
}

/// A program that answers, a log of the answers, or both.
#[derive(Default)]
pub(super) struct Advisor {
    pub process: Option<Process>,
    log: Option<PathBuf>,
    channels: Mutex<Channels>,
}

impl std::fmt::Debug for Advisor {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Advisor").field(&self.process).field(&self.log).finish()
    }
}

impl Advisor {
    /// Takes `log=FILE` and a last `advisor=COMMAND` out of an allocator's options, and gives the rest.
    pub fn from_options(options: &str) -> Result<(Option<Arc<Advisor>>, Vec<&str>), String> {
        let (rest, command) =
            options.split_once("advisor=").map_or((options, None), |it| (it.0, Some(it.1)));
        let (logs, rest): (Vec<_>, _) =
            rest.split_terminator(':').partition(|it| it.starts_with("log="));
        let log = logs.last().and_then(|it| it.strip_prefix("log=")).map(PathBuf::from);
        if let Some(path) = &log {
            File::options()
                .append(true)
                .create(true)
                .open(path)
                .map_err(|cause| format!("{}: {cause}", path.display()))?;
        }
        let advisor = Advisor {
            process: command.map(Process::named).transpose()?,
            log,
            ..Advisor::default()
        };
        Ok(((advisor.process.is_some() || advisor.log.is_some()).then(|| Arc::new(advisor)), rest))
    }

    /// Which of `candidates` gives way at `point`.
    pub fn choose(
        &self,
        problem: &Problem,
        point: Point,
        candidates: &[Candidate],
        default: usize,
    ) -> Result<usize, Error> {
        if candidates.len() < 2 {
            return Ok(default);
        }
        let (function, frequency) = (problem.name(), problem.frequency(point));
        let loop_depth = problem.flow.loops_around(point).count();
        let question =
            Question { function, point, frequency, loop_depth, candidates, default, choice: None };
        self.with(|channels| {
            let choice = channels
                .dialogue
                .as_mut()
                .map_or(Ok(default), |it| it.ask(&question).map(|it| it.choice))?;
            if choice >= candidates.len() {
                return Err(format!(
                    "it chose {choice} of {} candidates, which count from 0",
                    candidates.len()
                ));
            }
            channels.record(&Question { choice: Some(choice), ..question }).map(|()| choice)
        })
    }

    pub fn scored(&self, score: Score) {
        _ = self.with(|channels| {
            channels.dialogue.iter_mut().for_each(|it| it.tell(&score));
            channels.failure = channels.record(&score).err();
            Ok(())
        });
    }

    fn with<R>(&self, action: impl FnOnce(&mut Channels) -> Result<R, String>) -> Result<R, Error> {
        let channels = &mut *self.channels.lock().unwrap_or_else(PoisonError::into_inner);
        let attempt = || {
            channels.failure.take().map_or(Ok(()), Err)?;
            if let (Some(process), None) = (&self.process, &channels.dialogue) {
                channels.dialogue = Some(process.start("a choice")?);
            }
            if let (Some(path), None) = (&self.log, &channels.log) {
                channels.log =
                    Some(File::options().append(true).open(path).map_err(|it| it.to_string())?);
            }
            action(channels)
        };
        attempt().map_err(|cause| Error::Failed(format!("its advisor: {cause}")))
    }
}

impl Channels {
    fn record(&mut self, entry: &impl Serialize) -> Result<(), String> {
        let Some(log) = &mut self.log else { return Ok(()) };
        let line = serde_json::to_string(entry).map_err(|cause| cause.to_string())? + "\n";
        log.write_all(line.as_bytes()).map_err(|cause| format!("the log: {cause}"))
    }
}
