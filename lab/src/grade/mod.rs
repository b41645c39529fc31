//! Marks a student's pass or register allocator.
//!
//! Each test is compiled and simulated twice, in processes of their own: once as the baseline, and
//! once with the submission. The baseline says what is right, and goals are fractions of its cost,
//! so an assignment holds no answers and outlasts changes to the compiler.

mod assignment;
mod report;
mod submission;

use std::ffi::OsString;
use std::process::Command;
use std::time::{Duration, Instant};

use trilane_codegen::process::ANOTHER_LIMIT;
use trilane_runtime::Error;

pub use self::assignment::Assignment;
use self::assignment::{Goal, Kind, Test};
pub use self::report::{Mark, Report};
use crate::Runner;
use crate::difference::first_difference;
use crate::trial::{Ending, Trial};

/// A program that takes this many times the baseline's cycles is taken never to end.
const SLOWEST: u64 = 10;
/// Of what a failed run says, this many lines are kept from each end.
const KEPT_LINES: usize = 100;
const LONGEST_LINE: usize = 400;

struct Grader<'a> {
    assignment: &'a Assignment,
    runner: Runner,
    /// The submission as the user named it, and as `--pass` or `--allocator` does.
    names: [&'a str; 2],
}

/// Runs each test on `submission`, a file or a command, and shows `marked` its mark. A fault of the
/// submission costs points; only one of the assignment is an error.
pub fn grade(
    assignment: &Assignment,
    submission: &str,
    mut runner: Runner,
    mut marked: impl FnMut(&Mark),
) -> Result<Report, Error> {
    let (start, mut marks) = (Instant::now(), Vec::new());
    // The limit for each function comes first, and says more. This one is for the whole test.
    runner.time_limit = Duration::from_secs(60 + 6 * u64::from(assignment.seconds()));
    let argument = submission::argument(submission, assignment);
    for test in &assignment.tests {
        let mark = match &argument {
            Ok(argument) => {
                Grader { assignment, runner: runner.clone(), names: [submission, argument] }
                    .mark(test)?
            }
            Err(cause) => Mark::new(test, 0.0, false, format!("It cannot be run: {cause}")),
        };
        marked(marks.push_mut(mark));
    }
    let memory = match submission::LIMITS_MEMORY {
        true => format!("{} MB", assignment.megabytes()),
        false => "any memory, since only Linux can limit that".to_owned(),
    };
    let (title, seconds) = (&assignment.title, assignment.seconds());
    let heading = format!("{title}, with {seconds} s for each function and {memory}");
    Ok(Report::new(heading, marks, start.elapsed().as_secs()))
}

impl Grader<'_> {
    fn mark(&self, test: &Test) -> Result<Mark, Error> {
        let [_, argument] = self.names;
        let (baseline, own) = match self.assignment.kind {
            Kind::Pass => (None, format!("--pass={argument}")),
            Kind::Allocator => (Some("--allocator=spill-all"), format!("--allocator={argument}")),
        };
        let expected = self.run(test, baseline)?;
        let (Ending::Exited(_), Some(before)) = (&expected.ending, cycles(&expected)) else {
            let cause = match &expected.ending {
                Ending::Exited(_) => "its options must let Nyuzi count cycles",
                Ending::Failed(cause) => cause,
                Ending::TimedOut => "it takes too long",
            };
            return Err(Error::at(&test.file)(format!("it fails without a submission: {cause}")));
        };
        let found = self.run(test, [&*own, &format!("--max-cycles={}", SLOWEST * before)])?;
        let after = cycles(&found).filter(|_| found.agrees_with(&expected));
        // The interpreter may catch a fault that Nyuzi happens to survive.
        let Some(after) = after.filter(|_| !found.errors.contains(crate::pass_check::CHANGED))
        else {
            return Ok(Mark::new(test, 0.0, false, self.explain(&found, &expected)));
        };
        let mut results = Vec::from_iter(test.cycles.map(|it| it.judge("cycles", before, after)));
        if let Some(goal) = test.size {
            let before = self.size(test, None)?.map_err(|it| Error::at(&test.file)(it.errors))?;
            match self.size(test, Some(argument))? {
                Ok(after) => results.push(goal.judge("IR instructions", before, after)),
                Err(failed) => {
                    return Ok(Mark::new(test, 0.0, false, self.explain(&failed, &expected)));
                }
            }
        }
        let score = test.points + results.iter().map(|it| it.points).sum::<f64>();
        let lines = ["The output is right."].into_iter().chain(results.iter().map(|it| &*it.text));
        Ok(Mark::new(
            test,
            score,
            results.iter().all(|it| it.is_met),
            Vec::from_iter(lines).join("\n"),
        ))
    }

    fn run<'w>(
        &self,
        test: &Test,
        more: impl IntoIterator<Item = &'w str>,
    ) -> Result<Trial, Error> {
        let mut words = vec![OsString::from(&test.file), "--quiet".into()];
        words.extend(self.assignment.options.iter().chain(&test.options).map(OsString::from));
        words.extend(more.into_iter().map(OsString::from));
        Ok(self.runner.run(&words)?)
    }

    /// How many instructions the test has after `pass`; or the run in which that failed.
    fn size(&self, test: &Test, pass: Option<&str>) -> Result<Result<u64, Trial>, Error> {
        let mut command = Command::new(&self.runner.command);
        command.args(["opt", "--json", "--passes=none"]).arg(&test.file);
        command.args(pass.map(|it| format!("--pass={it}")));
        let (mut trial, complaint) = self.runner.watch(command)?;
        if let Ending::Exited(1..) = trial.ending {
            trial.ending = Ending::Failed(complaint);
        }
        let length =
            |block: &serde_json::Value| block["instructions"].as_array().map_or(0, Vec::len);
        let functions = serde_json::Deserializer::from_slice(&trial.output).into_iter();
        let sizes = functions.map_while(Result::ok).map(|function: serde_json::Value| {
            function["blocks"].as_array().into_iter().flatten().map(length).sum::<usize>() as u64
        });
        let size = sizes.sum();
        Ok(if trial.ending == Ending::Exited(0) { Ok(size) } else { Err(trial) })
    }

    fn explain(&self, found: &Trial, expected: &Trial) -> String {
        let [name, argument] = self.names;
        let errors = found.errors.replace(argument, name);
        let errors = errors.replace(ANOTHER_LIMIT, "");
        let is_full = ["MemoryError", "bad_alloc", "out of memory", "memory allocation of"];
        let summary = match (&found.ending, &expected.ending) {
            (Ending::TimedOut, _) => {
                format!("The test took more than {} s in all.", self.runner.time_limit.as_secs())
            }
            (Ending::Failed(_), _) if is_full.iter().any(|it| errors.contains(it)) => {
                format!("It needs more than its {} MB of memory.", self.assignment.megabytes())
            }
            (Ending::Failed(cause), _) if cause.contains(ANOTHER_LIMIT) => {
                format!("It needs more than its {} s for one function.", self.assignment.seconds())
            }
            (Ending::Failed(_), _) if found.statistics.is_some() => format!(
                "The compiled program faults, or takes over {SLOWEST} times the baseline's cycles."
            ),
            (Ending::Failed(_), _) => "The program could not be compiled with it.".to_owned(),
            (Ending::Exited(_), _) if found.output != expected.output => {
                let (line, [found, wanted]) = first_difference(&found.output, &expected.output);
                format!("The output is wrong: line {line} is {found}, and should be {wanted}.")
            }
            (Ending::Exited(found), Ending::Exited(wanted)) if found != wanted => {
                format!("The exit status is {found}, and should be {wanted}.")
            }
            _ => "The output is right on Nyuzi only by luck.".to_owned(),
        };
        let mut lines =
            Vec::from_iter(errors.lines().map(|it| &it[..it.floor_char_boundary(LONGEST_LINE)]));
        if lines.len() > 2 * KEPT_LINES {
            lines.splice(KEPT_LINES..lines.len() - KEPT_LINES, ["..."]);
        }
        lines.insert(0, &summary);
        lines.join("\n").replace(|it: char| it.is_control() && !matches!(it, '\n' | '\t'), "?")
    }
}

fn cycles(trial: &Trial) -> Option<u64> {
    trial.statistics.as_ref()?.measures.cycles()
}

/// How near a submission came to a goal.
struct Progress {
    points: f64,
    is_met: bool,
    text: String,
}

impl Goal {
    /// The points rise evenly from none at the baseline to all at the goal.
    fn judge(self, unit: &str, before: u64, after: u64) -> Progress {
        let most = (before as f64 * self.goal) as u64;
        let share = before.saturating_sub(after) as f64 / (before - most).max(1) as f64;
        let is_met = after <= most;
        let verdict = if is_met { "which meets" } else { "and misses" };
        let text =
            format!("{after} {unit}, from {before} at the baseline, {verdict} the goal of {most}.");
        Progress { points: self.points * share.min(1.0), is_met, text }
    }
}
