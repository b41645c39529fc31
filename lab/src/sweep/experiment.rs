//! What a sweep is asked to do, and the points that follow from that.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use trilane_codegen::Registry;
use trilane_codegen::regalloc::Allocator;
use trilane_isa::nyuzi::Needs;
use trilane_runtime::{
    BuildOptions, Error, Input, Program, RunOptions, SourceOptions, Target, files,
    read_instructions,
};
use trilane_sim::nyuzi::{Config, Stats};

use super::axes::{self, Axis, combinations};
use super::job::{self, Entry, Expectation, Job, Workload};
use super::output::Output;
use crate::allocation::{CodeMap, Collector};

const MOST_POINTS: usize = 100_000;
const LEVELS: [&str; 6] = ["0", "1", "2", "3", "s", "z"];

/// Programs, and the machines and builds to run them on.
#[derive(Clone)]
#[non_exhaustive]
pub struct Experiment<'a> {
    /// Each file that has `main` or `_start` is a program, and the others are linked into every one.
    pub files: Vec<PathBuf>,
    /// What varies. The last axis changes fastest.
    pub axes: Vec<Axis>,
    /// How to translate source, but for what the axes change.
    pub source: SourceOptions,
    /// How to compile, likewise.
    pub build: BuildOptions<'a>,
    /// How to run, likewise.
    pub run: RunOptions,
    /// The file that has what every run must print. By default `NAME.out` beside the program, else as its first point.
    pub expected: Option<PathBuf>,
    /// A file that every run writes, to check in place of what it prints.
    pub checked: Option<PathBuf>,
    /// The name of the allocator in `build`, for the kernels that a program compiles as it runs.
    pub allocator: Option<String>,
    /// Whether code is built for the machine in `run` alone, and not for each point's.
    pub keeps_binary: bool,
    allocators: &'a Registry,
}

/// A program at one value of each axis.
pub(super) struct Point {
    pub program: String,
    pub values: Vec<String>,
    /// What to run there, or why nothing can be.
    pub work: Result<(Workload, Config), String>,
}

/// An experiment's settings at one point.
struct Variant<'a> {
    source: SourceOptions,
    build: BuildOptions<'a>,
    allocator: Option<Arc<dyn Allocator>>,
    allocator_name: Option<String>,
    machine: Config,
}

impl<'a> Experiment<'a> {
    /// An experiment on `files`. A `.toml` file among them adds its `files`, `[set]` and `[vary]`.
    pub fn new(files: &[PathBuf], allocators: &'a Registry) -> Result<Self, Error> {
        let (axes, source, build, run) = Default::default();
        let mut this = Experiment {
            files: Vec::new(),
            axes,
            source,
            build,
            run,
            expected: None,
            checked: None,
            allocator: None,
            keeps_binary: false,
            allocators,
        };
        for path in files {
            if path.extension().is_none_or(|extension| !extension.eq_ignore_ascii_case("toml")) {
                this.files.push(path.clone());
                continue;
            }
            let file = axes::File::read(path)?;
            file.settings(path)
                .try_for_each(|it| this.run.machine.set(&it))
                .map_err(Error::at(path))?;
            this.axes.extend(file.axes());
            this.files.extend(file.files);
        }
        Ok(this)
    }

    /// The files of each program, the one with its entry first. Refuses what can never work.
    pub(super) fn programs(&self) -> Result<Vec<Vec<PathBuf>>, Error> {
        let refuse = |cause: String| Err(Error::Request(cause));
        let mut seen = FxHashSet::default();
        for Axis { key, values } in &self.axes {
            if !seen.insert(key) || values.is_empty() {
                return refuse(format!("the axis `{key}` must come once, with at least one value"));
            }
            // A value out of range fails its own points; a key that takes none of its values is a slip.
            let tried = values.iter().map(|value| self.variant().set(key, value, self.allocators));
            tried.reduce(|best, next| best.or_else(|first| next.map_err(|_| first))).transpose()?;
        }
        // One that cannot be read counts as a program, so that it fails its own points only.
        let is_program = |file: &PathBuf| {
            self.files.len() == 1
                || load(std::slice::from_ref(file), &self.source).map_or(true, |it| it.has_entry())
        };
        let (mains, shared): (Vec<_>, Vec<_>) = self.files.iter().cloned().partition(is_program);
        match self
            .axes
            .iter()
            .fold(mains.len(), |count, axis| count.saturating_mul(axis.values.len()))
        {
            0 => refuse("no FILE defines `main` or `_start`".into()),
            1..=MOST_POINTS => {
                Ok(mains.into_iter().map(|main| [vec![main], shared.clone()].concat()).collect())
            }
            _ => refuse(format!("a sweep has at most {MOST_POINTS} points")),
        }
    }

    /// The points of one program. It is translated once for all that give clang the same flags, and
    /// built once for all that the compiler cannot tell apart.
    pub(super) fn points(&self, files: &[PathBuf], notes: &dyn Fn(&str)) -> Vec<Point> {
        let (mut loaded, mut built) = (FxHashMap::default(), FxHashMap::default());
        let is_assembly =
            |file: &PathBuf| file.extension().is_some_and(|it| it.eq_ignore_ascii_case("s"));
        let mut work = |values: &[String]| {
            let (mut variant, mut settings) = (self.variant(), Vec::new());
            for (Axis { key, .. }, value) in self.axes.iter().zip(values) {
                let compiles =
                    variant.set(key, value, self.allocators).map_err(|it| it.to_string())?;
                settings.extend(compiles.then(|| value.clone()));
            }
            read_instructions(&mut variant.machine, &self.source).map_err(|it| it.to_string())?;
            variant.machine.validate().map_err(|it| it.to_string())?;
            let target =
                if self.keeps_binary { &self.run.machine } else { &variant.machine }.for_compiler();
            let functions =
                Vec::from_iter(target.instructions.iter().map(|it| (&it.symbol, &it.ir)));
            let assembled_for =
                files.iter().any(is_assembly).then(|| Needs::all_of(&target).to_string());
            let key = job::hash(&(&variant.source.clang_flags, functions, assembled_for));
            variant.source.machine = target.clone();
            let program = loaded.entry(key).or_insert_with(|| {
                let program = load(files, &variant.source).map_err(|it| it.to_string());
                program.inspect(|it| it.warnings().lines().for_each(notes))
            });
            let build = || {
                self.workload(&files[0], program.clone()?, &variant).map_err(|it| it.to_string())
            };
            let workload = built.entry((settings, job::hash(&target))).or_insert_with(build);
            Ok((workload.clone()?, variant.machine))
        };
        let point = |values: Vec<String>| Point {
            program: files[0].display().to_string(),
            work: work(&values),
            values,
        };
        combinations(&self.axes).into_iter().map(point).collect()
    }

    /// Builds `program` for each of `machines`, and runs it there. Gives the statistics, or why there are none.
    pub(crate) fn try_machines(
        &self,
        program: &Program,
        machines: &[Config],
    ) -> Vec<Result<Stats, String>> {
        let job = |machine: &Config| {
            let mut variant = self.variant();
            variant.source.machine = machine.clone();
            let workload = self
                .workload(&self.files[0], program.clone(), &variant)
                .map_err(|it| it.to_string())?;
            Ok(Job { key: String::new(), program: workload.program, config: machine.clone() })
        };
        let run = |job: &Result<Job, String>| match job
            .as_ref()?
            .run(None)
            .ok_or("it was cancelled")?
            .0
        {
            Entry { error: None, stats: Some(stats), .. } => Ok(stats.run),
            Entry { error, .. } => Err(error.unwrap_or_default()),
        };
        let (jobs, mut results) = (Vec::from_iter(machines.iter().map(job)), Vec::new());
        for batch in jobs.chunks(std::thread::available_parallelism().map_or(1, usize::from)) {
            std::thread::scope(|scope| {
                let workers = Vec::from_iter(batch.iter().map(|job| scope.spawn(|| run(job))));
                results.extend(
                    workers
                        .into_iter()
                        .map(|it| it.join().unwrap_or_else(|it| std::panic::resume_unwind(it))),
                );
            });
        }
        results
    }

    fn variant(&self) -> Variant<'a> {
        Variant {
            source: self.source.clone(),
            build: self.build,
            allocator: None,
            allocator_name: self.allocator.clone(),
            machine: self.run.machine.clone(),
        }
    }

    fn workload(
        &self,
        file: &Path,
        program: Program,
        variant: &Variant<'_>,
    ) -> Result<Workload, Error> {
        let (collector, mut build) = (Collector::default(), variant.build);
        build.allocator = variant.allocator.as_deref().or(build.allocator);
        // Counting slows the simulator, so only a study of allocation pays for it.
        let counts = self.axes.iter().any(|axis| matches!(&*axis.key, "regs" | "allocator"));
        if counts {
            build.inspector = Some(&collector);
        }
        build.machine = Some(&variant.source.machine);
        let executable = program.executable(&build)?;
        let map = counts.then(|| CodeMap::of_all(&executable.image, &collector.take()));

        // Macros and arguments may change what a program prints.
        let flags = variant.source.clang_flags.iter();
        let macros: Vec<_> = flags.filter(|it| it.as_encoded_bytes().starts_with(b"-D")).collect();
        let as_shipped =
            macros.is_empty() && self.run.arguments.is_empty() && self.checked.is_none();
        let beside = || Some(file.with_extension("out")).filter(|it| as_shipped && it.is_file());
        let expectation = match self.expected.clone().or_else(beside) {
            Some(path) => Expectation::Output(
                path.display().to_string(),
                Output::of(&files::read(&path).map_err(Error::at(&path))?).into(),
            ),
            None => Expectation::SameAs(format!("{:?}", (&executable.name, macros))),
        };
        if executable.loads_code() && (!build.passes.is_empty() || build.profile.is_some()) {
            return Err(Error::Request(
                "in a sweep, --pass and --spill-profile do not reach an OpenCL program's kernels"
                    .to_owned(),
            ));
        }
        let allocator = variant.allocator_name.clone().filter(|_| executable.loads_code());
        let program = job::Program {
            executable,
            options: self.run.clone(),
            map,
            allocator,
            checked: self.checked.clone(),
        };
        Ok(Workload::new(program, expectation))
    }
}

fn load(files: &[PathBuf], source: &SourceOptions) -> Result<Program, Error> {
    Program::with_options(
        files.iter().map(Input::read).collect::<Result<_, _>>()?,
        Target::Nyuzi,
        source,
    )
}

impl Variant<'_> {
    /// Sets an axis's value, and says whether it is one of the compiler's.
    fn set(&mut self, key: &str, value: &str, allocators: &Registry) -> Result<bool, Error> {
        let refusal = || Error::Request(format!("`{key}` cannot be `{value}`"));
        let number = |range: std::ops::RangeInclusive<u32>| {
            value.parse().ok().filter(|it| range.contains(it)).ok_or_else(refusal)
        };
        match (key, key.strip_prefix("D.")) {
            ("O", _) if !LEVELS.contains(&value) => return Err(refusal()),
            ("O", _) => {
                self.build.optimize = value != "0";
                self.source.clang_flags.push(format!("-O{value}").into());
            }
            ("regs", _) => self.build.registers = Some(number(0..=u32::MAX)?),
            ("allocator", _) => {
                self.allocator_name = Some(value.to_owned());
                self.allocator =
                    Some(allocators.select(value).map_err(|it| Error::Request(it.to_string()))?)
            }
            ("stack-size", _) => self.build.stack_bytes = Some(number(1024..=1 << 30)?),
            (_, Some(name)) => self.source.clang_flags.push(format!("-D{name}={value}").into()),
            _ => return Ok(self.machine.set(&format!("{key}={value}")).map(|()| false)?),
        }
        Ok(true)
    }
}
