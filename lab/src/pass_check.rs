//! Finds out whether a user's passes change what a program does, and shrinks the program if so.
//!
//! The interpreter judges, since it stops a program that has no meaning. Its runs have no standard
//! input and write no file, so they leave nothing behind and take nothing from the real run.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use trilane_codegen::opt::{self, JsonPass, Pass};
use trilane_codegen::process::Process;
use trilane_codegen::{Architecture, Options};
use trilane_ir::Module;
use trilane_runtime::{BuildOptions, Error, Input, Program, RunOptions, Target};

use crate::difference::first_difference;
use crate::reduce::{reduce, render};

/// A program that runs longer is not checked.
const MOST_INSTRUCTIONS: u64 = 100_000_000;
/// How long shrinking may go on.
const PATIENCE: Duration = Duration::from_secs(15);
const LONGEST_LISTING: usize = 120;

/// The words by which another process knows that a change was found.
pub(crate) const CHANGED: &str = "changes what the program does";

/// A user's program, which is asked each question once. Most edits leave most functions alone.
#[derive(Debug)]
struct Remembering(Process, Mutex<FxHashMap<String, Result<String, String>>>);

impl JsonPass for Remembering {
    fn answer(&self, function: &str) -> Result<String, String> {
        let answers = || self.1.lock().unwrap_or_else(PoisonError::into_inner);
        let known = answers().get(function).cloned();
        known.unwrap_or_else(|| {
            let answer = self.0.answer(function);
            answers().insert(function.to_owned(), answer.clone());
            answer
        })
    }
}

/// How a run ended, and what it printed.
#[derive(PartialEq)]
struct Behaviour {
    ending: Result<i32, String>,
    output: Vec<u8>,
}

struct Judge<'a> {
    name: &'a str,
    options: RunOptions,
    passes: &'a [Pass],
}

/// Interprets `program` without `passes` and with them. If the two differ, `warn` is told so, and
/// then given a reduced case. The error says why there could be no check. A pass that fails is
/// left for the compiler to report.
pub fn check_passes(
    program: &Program,
    passes: &[Pass],
    run: &RunOptions,
    warn: &dyn Fn(&str),
) -> Result<(), String> {
    let Some(module) = program.module().filter(|_| passes.iter().any(|it| !it.is_built_in()))
    else {
        return Ok(());
    };
    if program.has_objects() {
        return Err("the interpreter cannot run machine code".to_owned());
    }
    let passes = Vec::from_iter(passes.iter().map(|pass| {
        let Some(process) = pass.process() else { return *pass };
        let remembering = Remembering(process.clone().silenced(), Mutex::default());
        Pass::json(pass.name, Box::leak(Box::new(remembering)))
    }));
    let mut options = RunOptions::default();
    (options.is_detached, options.is_isolated) = (true, true);
    (options.arguments, options.folders) = (run.arguments.clone(), run.folders.clone());
    options.max_instructions = Some(MOST_INSTRUCTIONS);
    let mut judge = Judge { name: program.name(), options, passes: &passes };
    let Some(changed) = judge.transform(module) else { return Ok(()) };
    let (expected, instructions) = judge.run(module);
    if let Err(cause) = &expected.ending {
        return Err(format!("the interpreter stops without them too: {cause}"));
    }
    judge.options.max_instructions = Some(10 * instructions + 1_000_000);
    if judge.run(&changed).0 == expected {
        return Ok(());
    }
    for (index, pass) in passes.iter().enumerate() {
        judge.passes = &passes[..=index];
        let found = judge.transform(module).map(|it| judge.run(&it).0);
        if let Some(found) = found.filter(|it| *it != expected) {
            let (name, how) = (pass.name, found.difference(&expected));
            warn(&format!("warning: the pass `{name}` {CHANGED}: {how}"));
            judge.options.max_instructions = Some(2 * instructions + 100_000);
            warn(&judge.shrink(module, &found));
            return Ok(());
        }
    }
    Err("they give another answer each time".to_owned())
}

impl Judge<'_> {
    fn transform(&self, module: &Module) -> Option<Module> {
        let mut module = module.clone();
        opt::try_run(&mut module, self.passes, &Options::new(Architecture::Nyuzi)).ok()?;
        Some(module)
    }

    /// Also gives how many instructions ran.
    fn run(&self, module: &Module) -> (Behaviour, u64) {
        let (mut output, mut instructions) = (Vec::new(), 0);
        let ending =
            Program::new(vec![Input::of_module(self.name, module.clone())], Target::Interp)
                .and_then(|it| it.run(&BuildOptions::default(), &self.options, &mut output))
                .inspect(|it| instructions = it.measures.instructions().unwrap_or_default())
                .and_then(|it| it.status)
                .map_err(|error: Error| error.to_string());
        (Behaviour { ending, output }, instructions)
    }

    /// What the passes make of `text`, and how that differs, if it goes wrong as `symptom` did.
    fn mismatch(&self, text: &str, layout: &str, symptom: &Behaviour) -> Option<[String; 2]> {
        let mut module = trilane_ir::parse("case.ll", text, layout).ok()?;
        // Without its lines, a function is the same question wherever it stands.
        module.places.values_mut().for_each(|it| (it.line, it.debug) = (0, None));
        let expected = Some(self.run(&module).0).filter(|it| it.ending.is_ok())?;
        let changed = self.transform(&module)?;
        let found = self.run(&changed).0;
        (found != expected && found.ending.is_ok() == symptom.ending.is_ok())
            .then(|| [render(&changed), found.difference(&expected)])
    }

    /// A small program that goes wrong as `symptom` did, and what the passes make of it.
    fn shrink(&self, module: &Module, symptom: &Behaviour) -> String {
        let (text, layout, start) = (render(module), &module.data_layout, Instant::now());
        // A right pass may change what a program does with an undefined value.
        let undefined = |text: &str| text.matches(" undef").count();
        let (allowed, mut best) = (undefined(&text), None);
        let outcome = reduce(&text, layout, |candidate| {
            if best.is_some() && start.elapsed() > PATIENCE {
                return Err(std::io::ErrorKind::TimedOut.into());
            }
            let found = (undefined(candidate) <= allowed)
                .then(|| self.mismatch(candidate, layout, symptom))
                .flatten();
            Ok(found.map(|[after, how]| best = Some([candidate.to_owned(), after, how])).is_some())
        });
        let Some([before, after, how]) = best else {
            return "There is no reduced case, as the change is gone once the IR is printed"
                .to_owned();
        };
        let extent = outcome
            .map_or(format!(", as far as {} s took it", PATIENCE.as_secs()), |_| String::new());
        format!(
            "A reduced case{extent}:{}\nAfter the pass ({how}):{}",
            listing(&before),
            listing(&after)
        )
    }
}

fn listing(text: &str) -> String {
    let more = text.lines().count().saturating_sub(LONGEST_LISTING);
    let ending = (more > 0).then(|| format!("; and {more} more lines"));
    let lines = text.lines().take(LONGEST_LISTING).chain(ending.as_deref());
    lines.flat_map(|line| ["\n    ", line]).collect()
}

impl Behaviour {
    fn difference(&self, expected: &Behaviour) -> String {
        match (&self.ending, &expected.ending) {
            (Err(cause), _) => format!("it no longer finishes: {cause}"),
            (Ok(found), Ok(wanted)) if self.output == expected.output => {
                format!("its exit status is {found}, and was {wanted}")
            }
            _ => {
                let (line, [found, wanted]) = first_difference(&self.output, &expected.output);
                format!("line {line} of its output is {found}, and was {wanted}")
            }
        }
    }
}
