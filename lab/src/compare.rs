//! Runs one program on several targets, and sets what they print and what they cost side by side.
//!
//! The first target on which the program runs to its end is the reference for the others.

use std::ffi::OsString;
use std::{fmt, io};

use comfy_table::{CellAlignment, Table, presets};
use serde_json::{Value, json};
use trilane_runtime::{Engine, Host, Measures, RunStatistics, Target};

use crate::difference::first_difference;
use crate::trial::{Ending, Runner, Trial};

const COLUMNS: [&str; 8] =
    ["target", "output", "code bytes", "spills", "reloads", "instructions", "cycles", "time"];

/// The runs of one program. It displays as a table.
#[derive(Clone, Debug)]
pub struct Comparison {
    runs: Vec<(Target, Trial)>,
}

impl Comparison {
    /// Runs `trilane run` with `arguments` on each target, one at a time so that times mean something.
    pub fn run(
        runner: &Runner,
        targets: &[Target],
        arguments: &[OsString],
    ) -> io::Result<Comparison> {
        let run = |&target: &Target| {
            let arguments = [&["--target".into(), target.name().into()], arguments].concat();
            Ok((target, runner.run(&arguments)?))
        };
        Ok(Comparison { runs: targets.iter().map(run).collect::<io::Result<_>>()? })
    }

    /// Leaves out the interpreter if it cannot take a program whose host is native elsewhere: it has
    /// only our own headers and library.
    pub fn excuse_interpreter(&mut self) -> Option<String> {
        let is_native = |it: &RunStatistics| matches!(&it.measures, Measures::Nyuzi(stats) if stats.host == Some(Host::Native));
        self.runs.iter().filter_map(|it| it.1.statistics.as_ref()).find(|it| is_native(it))?;
        let index = self.runs.iter().position(|it| it.0 == Target::Interp)?;
        let Ending::Failed(cause) = self.runs[index].1.ending.clone() else { return None };
        let lacks =
            ["failed: ", "undefined", "not defined", "native host", "no code for", "is code for"];
        lacks.iter().any(|it| cause.contains(it)).then(|| self.runs.remove(index)).map(|_| cause)
    }

    /// The failure, if every target had the same one: the fault is then the input's.
    pub fn common_failure(&self) -> Option<&str> {
        let ending @ Ending::Failed(message) = &self.runs.first()?.1.ending else { return None };
        self.runs.iter().all(|(_, trial)| trial.ending == *ending).then_some(message)
    }

    /// One line for each target that failed, or that disagrees with the reference.
    pub fn problems(&self) -> Vec<String> {
        let problem = |(target, trial): &(Target, Trial)| {
            let problem = match &trial.ending {
                Ending::Failed(message) => format!("failed: {message}"),
                Ending::TimedOut => "reached the --time-limit".to_owned(),
                Ending::Exited(_) => difference(trial, self.reference()?)?,
            };
            Some(format!("{target} {problem}"))
        };
        self.runs.iter().filter_map(problem).collect()
    }

    /// Whether all agree, and each target's result and statistics.
    pub fn to_json(&self) -> Value {
        let entry = |run @ (target, trial): &(Target, Trial)| {
            (target.name(), json!({ "result": self.result(run), "statistics": trial.statistics }))
        };
        json!({ "agree": self.problems().is_empty(), "targets": Value::from_iter(self.runs.iter().map(entry)) })
    }

    fn reference(&self) -> Option<&(Target, Trial)> {
        self.runs.iter().find(|(_, trial)| matches!(trial.ending, Ending::Exited(_)))
    }

    fn result(&self, (target, trial): &(Target, Trial)) -> &'static str {
        match (&trial.ending, self.reference()) {
            (Ending::Failed(_), _) => "failed",
            (Ending::TimedOut, _) => "timed out",
            (_, Some((first, _))) if first == target => "reference",
            (_, Some((_, expected))) if trial.agrees_with(expected) => "agrees",
            _ => "differs",
        }
    }
}

fn difference(trial: &Trial, (reference, expected): &(Target, Trial)) -> Option<String> {
    if trial.output == expected.output {
        let (Ending::Exited(own), Ending::Exited(other)) = (&trial.ending, &expected.ending) else {
            return None;
        };
        return (own != other)
            .then(|| format!("exits with status {own}, and {reference} with {other}"));
    }
    let (line, [own, other]) = first_difference(&trial.output, &expected.output);
    Some(format!("prints {own} in line {line}, where {reference} prints {other}"))
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut table = Table::new();
        table.load_preset(presets::NOTHING).set_header(COLUMNS);
        for run @ (target, Trial { statistics, .. }) in &self.runs {
            let (code, measures) = statistics
                .as_ref()
                .map(|it: &RunStatistics| (it.compilation, &it.measures))
                .unzip();
            let (name, time) = match measures {
                Some(Measures::Ptx { engine: Engine::Gpu, .. }) => {
                    (format!("{target} (gpu)"), None)
                }
                Some(Measures::Ptx { .. }) => (format!("{target} (executor)"), None),
                Some(Measures::X86 { seconds, .. }) => {
                    (target.to_string(), Some(format!("{:.3} ms", seconds * 1e3)))
                }
                _ => (target.to_string(), None),
            };
            let code = code
                .flatten()
                .map_or([None; 3], |it| [it.text_bytes, it.spills, it.reloads].map(Some));
            let counts = code.into_iter().chain(
                [Measures::instructions, Measures::cycles].map(|count| measures.and_then(count)),
            );
            let figures = counts
                .map(|count| count.map(|it| it.to_string()))
                .chain([time])
                .map(|cell| cell.unwrap_or("-".to_owned()));
            table.add_row([name, self.result(run).to_owned()].into_iter().chain(figures));
        }
        for column in table.column_iter_mut() {
            column.set_padding((0, 2));
        }
        table
            .column_iter_mut()
            .skip(2)
            .for_each(|column| column.set_cell_alignment(CellAlignment::Right));
        writeln!(f, "{}", table.trim_fmt())?;
        self.runs.iter().try_for_each(|(_, trial)| {
            match trial.statistics.as_ref().map(|it| &it.measures) {
                Some(Measures::Nyuzi(stats)) => {
                    let sampled = stats.sampled.map(|it| {
                        format!(
                            "sampled: {} to {} cycles with 95% confidence",
                            it.cycles_low, it.cycles_high
                        )
                    });
                    sampled
                        .into_iter()
                        .chain(stats.config.caveat())
                        .try_for_each(|it| writeln!(f, "nyuzi is {it}"))
                }
                _ => Ok(()),
            }
        })
    }
}
