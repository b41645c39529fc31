//! Finds out whether a user's passes change what a program does, and shrinks the program if so.
//!
//! The interpreter judges, since it stops a program that has no meaning. Its runs have no standard
//! input and write no file, so they leave nothing behind and take nothing from the real run.

use std::fmt;
use std::time::{Duration, Instant};

use trilane_codegen::opt::{self, Pass};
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

/// What [`check_passes`] has found. It displays as lines for the user, or as nothing.
#[derive(Debug)]
#[non_exhaustive]
pub enum PassVerdict {
    /// The program does the same with the passes as without.
    Harmless,
    /// It could not be told, for this reason.
    Unchecked(String),
    /// It does something else.
    #[non_exhaustive]
    Changed {
        /// The first pass after which it does.
        pass: &'static str,
        /// How the whole program differs.
        difference: String,
        /// A small program that the pass also changes, what it makes of that, and how the two differ.
        case: [String; 3],
    },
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

/// Interprets `program` without `passes` and with them. A pass that fails is left for the compiler to report.
pub fn check_passes(program: &Program, passes: &[Pass], run: &RunOptions) -> PassVerdict {
    let Some(module) = program.module().filter(|_| passes.iter().any(|it| !it.is_built_in()))
    else {
        return PassVerdict::Harmless;
    };
    if program.has_objects() {
        return PassVerdict::Unchecked("the interpreter cannot run its machine code".to_owned());
    }
    let passes = Vec::from_iter(passes.iter().map(|pass| match pass.process() {
        Some(process) => Pass::external(pass.name, process.clone().silenced()),
        None => *pass,
    }));
    let mut options = RunOptions::default();
    (options.is_detached, options.is_isolated) = (true, true);
    (options.arguments, options.folders) = (run.arguments.clone(), run.folders.clone());
    options.max_instructions = Some(MOST_INSTRUCTIONS);
    let mut judge = Judge { name: program.name(), options, passes: &passes };
    let Some(changed) = judge.transform(module) else { return PassVerdict::Harmless };
    let (expected, instructions) = judge.run(module);
    if let Err(cause) = &expected.ending {
        return PassVerdict::Unchecked(format!("the interpreter stops without them too: {cause}"));
    }
    judge.options.max_instructions = Some(10 * instructions + 1_000_000);
    if judge.run(&changed).0 == expected {
        return PassVerdict::Harmless;
    }
    for count in 1..=passes.len() {
        judge.passes = &passes[..count];
        let found = judge.transform(module).map(|it| judge.run(&it).0);
        if let Some(found) = found.filter(|it| *it != expected) {
            let (pass, difference) = (passes[count - 1].name, found.difference(&expected));
            judge.options.max_instructions = Some(2 * instructions + 100_000);
            return PassVerdict::Changed { pass, difference, case: judge.shrink(module, &found) };
        }
    }
    PassVerdict::Unchecked("they give another answer each time".to_owned())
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
        let module = trilane_ir::parse("case.ll", text, layout).ok()?;
        let expected = Some(self.run(&module).0).filter(|it| it.ending.is_ok())?;
        let changed = self.transform(&module)?;
        let found = self.run(&changed).0;
        (found != expected && found.ending.is_ok() == symptom.ending.is_ok())
            .then(|| [render(&changed), found.difference(&expected)])
    }

    fn shrink(&self, module: &Module, symptom: &Behaviour) -> [String; 3] {
        let (text, layout, start) = (render(module), &module.data_layout, Instant::now());
        // A right pass may change what a program does with an undefined value.
        let undefined = |text: &str| text.matches(" undef").count();
        let (allowed, mut best) = (undefined(&text), None);
        _ = reduce(&text, layout, |candidate| {
            if best.is_some() && start.elapsed() > PATIENCE {
                return Err(std::io::ErrorKind::TimedOut.into());
            }
            let found = (undefined(candidate) <= allowed)
                .then(|| self.mismatch(candidate, layout, symptom))
                .flatten();
            Ok(found.map(|[after, how]| best = Some([candidate.to_owned(), after, how])).is_some())
        });
        best.unwrap_or_default()
    }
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

impl PassVerdict {
    /// The words by which another process knows a change.
    pub(crate) const CHANGED: &str = "changes what the program does";
}

impl fmt::Display for PassVerdict {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (pass, difference, [before, after, how]) = match self {
            PassVerdict::Harmless => return Ok(()),
            PassVerdict::Unchecked(cause) => {
                return write!(out, "note: skipped the check of the passes, since {cause}");
            }
            PassVerdict::Changed { pass, difference, case } => (pass, difference, case),
        };
        write!(out, "warning: the pass `{pass}` {}: {difference}", PassVerdict::CHANGED)?;
        if before.is_empty() {
            return write!(
                out,
                "\nThere is no reduced case, as the fault is gone once it is printed"
            );
        }
        let listing = |out: &mut fmt::Formatter<'_>, text: &str| {
            text.lines().take(LONGEST_LISTING).try_for_each(|line| write!(out, "\n    {line}"))?;
            match text.lines().count().saturating_sub(LONGEST_LISTING) {
                0 => Ok(()),
                more => write!(out, "\n    ; and {more} more lines"),
            }
        };
        write!(out, "\nA reduced case:")?;
        listing(out, before)?;
        write!(out, "\nAfter the pass, {how}:")?;
        listing(out, after)
    }
}
