//! What a sweep is asked to do.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use trilane_runtime::{
    BuildOptions, Error, Input, Program, Registry, RunOptions, SourceOptions, Target,
    apply_machine_file,
};

use super::Budget;
use super::axes::{Axis, combinations};
use super::file::File;
use super::subject::Subject;
use super::variant::Variant;

const MOST_POINTS: usize = 100_000;
const MOST_SEEDS: u32 = 1000;

/// Programs, and the machines and builds to run them on.
#[derive(Clone)]
#[non_exhaustive]
pub struct Experiment<'a> {
    /// Each file that has `main` or `_start` is a program, and the others are linked into every one.
    pub files: Vec<PathBuf>,
    /// The programs that sweep files list.
    listed: Vec<Subject>,
    /// The names of the programs to run. By default, all.
    pub only: Vec<String>,
    /// Nyuzi, or x86 if only the compiler's settings vary.
    pub target: Target,
    /// What varies. The last axis changes fastest.
    pub axes: Vec<Axis>,
    /// The point that speed-ups are over, as the axes at which it has not their first value.
    pub baseline: Vec<Axis>,
    /// What a machine may cost.
    pub budgets: Vec<Budget>,
    /// How many times each point runs, each time with the next seed.
    pub seeds: u32,
    /// How to translate source, but for what the axes change.
    pub source: SourceOptions,
    /// How to compile, likewise.
    pub build: BuildOptions<'a>,
    /// How to run, likewise.
    pub run: RunOptions,
    /// The settings that made the machine in `run`, which also hold over the files of a `config` axis.
    pub settings: Vec<String>,
    /// The file that has what every run must print. By default `NAME.out` beside the program, else as its first point.
    pub expected: Option<PathBuf>,
    /// A file that every run writes, to check in place of what it prints.
    pub checked: Option<PathBuf>,
    /// The name of the allocator in `build`, for the kernels that a program compiles as it runs.
    pub allocator: Option<String>,
    /// Whether code is built for the machine in `run` alone, and not for each point's.
    pub keeps_binary: bool,
    /// The command line, for the report.
    pub command: String,
    pub(super) registry: &'a Registry,
}

fn refuse<T>(cause: String) -> Result<T, Error> {
    Err(Error::Request(cause))
}

impl<'a> Experiment<'a> {
    /// An experiment on `files`. A `.toml` file among them describes more of it.
    pub fn new(files: &[PathBuf], registry: &'a Registry) -> Result<Self, Error> {
        let (listed, only, target, axes, baseline, budgets, source, build, run, settings, command) =
            Default::default();
        let mut this = Experiment {
            files: Vec::new(),
            listed,
            only,
            target,
            axes,
            baseline,
            budgets,
            seeds: 1,
            source,
            build,
            run,
            settings,
            expected: None,
            checked: None,
            allocator: None,
            keeps_binary: false,
            command,
            registry,
        };
        this.run.policies = registry.policies.clone();
        for path in files {
            match path.extension().is_some_and(|it| it.eq_ignore_ascii_case("toml")) {
                true => this.add_file(path)?,
                false => this.files.push(path.clone()),
            }
        }
        Ok(this)
    }

    fn add_file(&mut self, path: &Path) -> Result<(), Error> {
        let (file, machine) = (File::read(path)?, &mut self.run.machine);
        file.config.iter().try_for_each(|it| apply_machine_file(machine, it))?;
        self.settings.extend(file.settings(path));
        self.settings.iter().try_for_each(|it| machine.set(it)).map_err(Error::at(path))?;
        self.axes.extend(file.axes(path));
        self.baseline.extend(file.baseline(path));
        self.seeds = file.seeds.unwrap_or(self.seeds);
        self.run.is_sampled |= file.sample;
        self.budgets.extend(file.budget);
        self.files.extend(file.files);
        self.listed.extend(file.programs);
        Ok(())
    }

    /// Refuses what can never work.
    fn check(&self) -> Result<(), Error> {
        let mut seen = FxHashSet::default();
        for Axis { key, values } in &self.axes {
            if !seen.insert(key) || values.is_empty() {
                return refuse(format!("the axis `{key}` must come once, with at least one value"));
            }
            // A value out of range fails its own points; a key that takes none of its values is a slip.
            let tried = values.iter().map(|value| self.variant().set(key, value, self.registry));
            let best = tried.reduce(|best, next| best.or_else(|first| next.map_err(|_| first)));
            if best.transpose()? == Some(false) && self.target == Target::X86 {
                return refuse(format!(
                    "`{key}` is a key of Nyuzi; on x86 only the compiler's settings can vary"
                ));
            }
        }
        for Axis { key, values } in &self.baseline {
            match &values[..] {
                [value] if seen.contains(key) => {
                    _ = self.variant().set(key, value, self.registry)?
                }
                _ => {
                    return refuse(format!(
                        "the baseline gives one value to some of the axes, and not `{key}={}`",
                        values.join(",")
                    ));
                }
            }
        }
        let is_timed =
            self.target == Target::Nyuzi && self.run.mode == trilane_sim::nyuzi::Mode::Timed;
        match self.target {
            Target::Ptx | Target::Interp => {
                refuse(format!("a sweep runs on nyuzi or x86, not {}", self.target))
            }
            _ if !(1..=MOST_SEEDS).contains(&self.seeds) => {
                refuse(format!("a sweep has 1 to {MOST_SEEDS} seeds"))
            }
            _ if self.seeds > 1 && seen.contains(&"seed".to_owned()) => {
                refuse("`seed` cannot be an axis where each point has several".into())
            }
            _ if !self.budgets.is_empty() && !is_timed => {
                refuse("a budget needs timed runs on nyuzi".into())
            }
            Target::X86 if self.build.profile.is_some() => {
                refuse("--spill-profile does not reach a sweep on x86".into())
            }
            _ => Ok(()),
        }
    }

    /// The programs, and the values of the axes at each point. A baseline that is named comes first.
    pub(super) fn plan(&self) -> Result<(Vec<Subject>, Vec<Vec<String>>), Error> {
        self.check()?;
        // One that cannot be read counts as a program, so that it fails its own points only.
        let is_program = |file: &PathBuf| {
            self.files.len() == 1 && self.listed.is_empty()
                || self
                    .load(std::slice::from_ref(file), &self.source)
                    .map_or(true, |it| it.has_entry())
        };
        let (mains, shared): (Vec<_>, Vec<_>) = self.files.iter().cloned().partition(is_program);
        let mut subjects = Vec::from_iter(
            mains.into_iter().map(|main| Subject::of(vec![main])).chain(self.listed.clone()),
        );
        subjects.iter_mut().for_each(|it| it.files.extend_from_slice(&shared));
        let mut names = FxHashSet::default();
        if let Some(twin) = subjects.iter().find(|it| !names.insert(it.name.clone())) {
            return refuse(format!("two programs are called `{}`", twin.name));
        } else if let Some(unknown) = self.only.iter().find(|it| !names.contains(*it)) {
            let known = Vec::from_iter(subjects.iter().map(|it| &*it.name)).join(", ");
            return refuse(format!("there is no program `{unknown}`; the choices are: {known}"));
        }
        subjects.retain(|it| self.only.is_empty() || self.only.contains(&it.name));
        match self
            .axes
            .iter()
            .fold(subjects.len(), |count, axis| count.saturating_mul(axis.values.len()))
        {
            0 => return refuse("no FILE defines `main` or `_start`".into()),
            count if count.saturating_mul(self.seeds as usize) <= MOST_POINTS => {}
            _ => {
                return refuse(format!(
                    "a sweep has at most {MOST_POINTS} points, counting each seed"
                ));
            }
        }
        let mut all = combinations(&self.axes);
        if let Some(baseline) = self.named_baseline().filter(|it| !all.contains(it)) {
            all.insert(0, baseline);
        }
        Ok((subjects, all))
    }

    /// Its value of each axis.
    pub(super) fn named_baseline(&self) -> Option<Vec<String>> {
        let value = |axis: &Axis| {
            self.baseline.iter().rfind(|it| it.key == axis.key).unwrap_or(axis).values[0].clone()
        };
        (!self.baseline.is_empty()).then(|| self.axes.iter().map(value).collect())
    }

    pub(super) fn variant(&self) -> Variant<'a> {
        Variant {
            source: self.source.clone(),
            build: self.build,
            allocator: None,
            allocator_name: self.allocator.clone(),
            machine: self.run.machine.clone(),
        }
    }

    pub(super) fn load(&self, files: &[PathBuf], source: &SourceOptions) -> Result<Program, Error> {
        Program::with_options(
            files.iter().map(Input::read).collect::<Result<_, _>>()?,
            self.target,
            source,
        )
    }
}
