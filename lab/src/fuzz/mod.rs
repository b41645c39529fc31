//! Random programs that every target must agree on.

mod generate;
mod machine;

use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

pub use generate::{PERIOD, generate};
use rand::{Rng, SeedableRng, rngs::SmallRng};
use trilane_runtime::Target;

use crate::trial::{Ending, Runner, Trial};

/// Every target can compile any program with this many registers or more.
const REGISTERS: Range<u32> = 6..15;

/// What to try.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Campaign {
    /// What runs each program.
    pub runner: Runner,
    /// The seeds of the programs.
    pub seeds: Range<u64>,
    /// Whether to skip all but the programs with loops over arrays.
    pub only_loops: bool,
    /// The share of the programs that run on a random Nyuzi machine, and not the default one.
    pub random_machines: f64,
    /// The targets to compare with the interpreter.
    pub targets: Vec<Target>,
    /// The register allocator's name, if it is not the default.
    pub allocator: Option<String>,
    /// How many programs are tried at once.
    pub jobs: usize,
}

/// A program on which a target does not do what the interpreter does.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    /// The compile options that show it, the target among them.
    pub options: Vec<String>,
    /// The machine file that it needs besides, if it was not run on the default machine.
    pub machine: Option<String>,
    /// What went wrong.
    pub symptom: String,
}

impl Campaign {
    /// These seeds on every target, with a job for each core.
    pub fn new(runner: Runner, seeds: Range<u64>) -> Campaign {
        let targets = Target::ALL.into_iter().filter(|&it| it != Target::Interp).collect();
        let jobs = std::thread::available_parallelism().map_or(1, usize::from);
        Campaign {
            runner,
            seeds,
            only_loops: false,
            random_machines: 0.75,
            targets,
            allocator: None,
            jobs,
        }
    }

    /// Tries every seed, and gives `report` each with its findings, in any order.
    pub fn run(&self, report: impl Fn(u64, &[Finding]) -> io::Result<()> + Sync) -> io::Result<()> {
        let (taken, stopped) = (AtomicU64::new(0), AtomicBool::new(false));
        let next = || self.seeds.start.checked_add(taken.fetch_add(1, Ordering::Relaxed));
        let work = || {
            std::iter::from_fn(next)
                .take_while(|seed| self.seeds.contains(seed) && !stopped.load(Ordering::Relaxed))
                .filter(|&seed| !self.only_loops || generate::has_loops(seed))
                .try_for_each(|seed| report(seed, &self.try_seed(seed)?))
                .inspect_err(|_| stopped.store(true, Ordering::Relaxed))
        };
        std::thread::scope(|scope| {
            let workers: Vec<_> = (0..self.jobs.max(1)).map(|_| scope.spawn(work)).collect();
            let mut ends = workers.into_iter().map(|worker| worker.join());
            ends.try_for_each(|end| end.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })
    }

    fn try_seed(&self, seed: u64) -> io::Result<Vec<Finding>> {
        let folder = trilane_runtime::leftovers::Temporary::new()?;
        let file = folder.path().join("seed.ll");
        let (program, config) = (generate(seed), folder.path().join("machine.toml"));
        std::fs::write(&file, &program)?;
        let run = |options: &[String]| {
            let fixed = [file.as_os_str(), "--verify".as_ref()];
            self.runner.run(
                &fixed.into_iter().chain(options.iter().map(AsRef::as_ref)).collect::<Vec<_>>(),
            )
        };
        let options = vec!["--target".to_owned(), Target::Interp.to_string()];
        let expected = run(&options)?;
        if expected.ending != Ending::Exited(0) {
            return Ok(vec![Finding { options, machine: None, symptom: symptom(&expected) }]);
        }
        let mut findings = Vec::new();
        for &target in &self.targets {
            let options = self.options(seed, target);
            let mut random = SmallRng::seed_from_u64(!seed);
            let is_random = target == Target::Nyuzi && random.random_bool(self.random_machines);
            let machine = is_random.then(|| machine::draw(&program, &mut random));
            let mut all = options.clone();
            if let Some(machine) = &machine {
                std::fs::write(&config, machine)?;
                all.push(format!("--config={}", config.display()));
            }
            all.extend(
                (target == Target::Nyuzi && random.random_bool(0.6)).then(|| "--fast".to_owned()),
            );
            let found = run(&all)?;
            if !found.agrees_with(&expected) {
                let symptom = symptom(&found).replace(&*file.to_string_lossy(), "line");
                findings.push(Finding { options, machine, symptom });
            }
        }
        Ok(findings)
    }

    /// They depend on nothing but the seed and the target.
    fn options(&self, seed: u64, target: Target) -> Vec<String> {
        let mut random = SmallRng::seed_from_u64(seed.rotate_left(8) ^ target as u64);
        let level =
            if random.random_bool(0.3) && !generate::has_loops(seed) { "-O0" } else { "-O2" };
        let mut options = vec!["--target".to_owned(), target.to_string(), level.to_owned()];
        if random.random_bool(0.6) {
            options.extend(["--regs".to_owned(), random.random_range(REGISTERS).to_string()]);
        }
        options.extend(
            self.allocator.iter().flat_map(|name| ["--allocator".to_owned(), name.clone()]),
        );
        options
    }
}

fn symptom(trial: &Trial) -> String {
    match &trial.ending {
        Ending::Exited(0) => "the output differs from the interpreter's".to_owned(),
        Ending::Exited(status) => format!("the exit status is {status}"),
        Ending::Failed(message) => message.clone(),
        Ending::TimedOut => format!("it was stopped after {:.0?}", trial.time),
    }
}
