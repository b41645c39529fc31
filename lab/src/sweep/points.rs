//! From an experiment to the programs that its points run.

use rustc_hash::FxHashMap;
use trilane_isa::nyuzi::Needs;
use trilane_runtime::{Error, Program, Target, files, read_instructions};
use trilane_sim::nyuzi::{Config, Cost, Stats};

use super::job::{self, Entry, Expectation, Job, Native, Simulated, Workload};
use super::output::Output;
use super::subject::Subject;
use super::variant::Variant;
use super::{Budget, Experiment};
use crate::allocation::{CodeMap, Collector};

/// What is to be done at a point.
pub(super) enum Work<T = (Workload, Config)> {
    Run(T),
    /// Its settings are impossible.
    Refused(String),
    /// Its program does not compile.
    Unbuilt(String),
    /// Its machine has this area, which is too much.
    OverBudget(f64),
}

impl Experiment<'_> {
    /// The work of one program at `all` values. It is translated once for all that give clang the same
    /// flags, and built once for all that the compiler cannot tell apart.
    pub(super) fn work(
        &self,
        subject: &Subject,
        all: &[Vec<String>],
        notes: &dyn Fn(&str),
    ) -> Vec<Work> {
        let (mut loaded, mut built) = (FxHashMap::default(), FxHashMap::default());
        let has_assembly = subject
            .files
            .iter()
            .any(|it| it.extension().is_some_and(|it| it.eq_ignore_ascii_case("s")));
        let (costs, baseline) = (self.run.costs.clone().unwrap_or_default(), self.named_baseline());
        let work = |values: &Vec<String>| {
            let (mut variant, settings) = match self.variant_at(subject, values) {
                Ok(found) => found,
                Err(error) => return Work::Refused(error.to_string()),
            };
            if !self.budgets.is_empty() && Some(values) != baseline.as_ref() {
                let cost = Cost { area_mm2: costs.area_mm2(&variant.machine), energy_joules: 0.0 };
                if !self.budgets.iter().all(|&it| Budget::allows(it, cost)) {
                    return Work::OverBudget(cost.area_mm2);
                }
            }
            let target =
                if self.keeps_binary { &self.run.machine } else { &variant.machine }.for_compiler();
            let functions =
                Vec::from_iter(target.instructions.iter().map(|it| (&it.symbol, &it.ir)));
            let assembled_for = has_assembly.then(|| Needs::all_of(&target).to_string());
            let key = job::hash(&(&variant.source.clang_flags, functions, assembled_for));
            variant.source.machine = target.clone();
            let program = loaded.entry(key).or_insert_with(|| {
                let program =
                    self.load(&subject.files, &variant.source).map_err(|it| it.to_string());
                program.inspect(|it| it.warnings().lines().for_each(notes))
            });
            let build =
                || self.workload(subject, program.clone()?, &variant).map_err(|it| it.to_string());
            match built.entry((settings, job::hash(&target))).or_insert_with(build).clone() {
                Ok(workload) => Work::Run((workload, variant.machine)),
                Err(error) => Work::Unbuilt(error),
            }
        };
        all.iter().map(work).collect()
    }

    /// Also gives those of the `values` that are the compiler's.
    fn variant_at(
        &self,
        subject: &Subject,
        values: &[String],
    ) -> Result<(Variant<'_>, Vec<String>), Error> {
        let mut variant = Variant { source: subject.source(&self.source), ..self.variant() };
        let (files, others): (Vec<_>, Vec<_>) =
            self.axes.iter().zip(values).partition(|it| it.0.key == "config");
        for (axis, value) in files {
            variant.set(&axis.key, value, self.registry)?;
            self.settings.iter().try_for_each(|it| variant.machine.set(it))?;
        }
        let mut settings = Vec::new();
        for (axis, value) in others {
            settings.extend(variant.set(&axis.key, value, self.registry)?.then(|| value.clone()));
        }
        subject.settings.iter().try_for_each(|it| variant.machine.set(it))?;
        read_instructions(&mut variant.machine, &self.source)?;
        Ok(variant.machine.validate().map(|()| (variant, settings))?)
    }

    /// Builds `program` for each of `machines`, and runs it there. Gives the statistics, or why there are none.
    pub(crate) fn try_machines(
        &self,
        program: &Program,
        machines: &[Config],
    ) -> Vec<Result<Stats, String>> {
        let subject = Subject::of(self.files.clone());
        let job = |machine: &Config| {
            let mut variant = self.variant();
            variant.source.machine = machine.clone();
            let workload =
                self.workload(&subject, program.clone(), &variant).map_err(|it| it.to_string())?;
            Ok(Job { key: String::new(), program: workload.program, config: machine.clone() })
        };
        let policies = &self.run.policies;
        let run = |job: &Result<Job, String>| match job
            .as_ref()?
            .run(None, policies)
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

    fn workload(
        &self,
        subject: &Subject,
        program: Program,
        variant: &Variant<'_>,
    ) -> Result<Workload, Error> {
        let (options, checked) =
            (subject.run(&self.run)?, self.checked.clone().or(subject.check_file.clone()));
        // Macros and arguments may change what a program prints.
        let flags = variant.source.clang_flags.iter();
        let macros: Vec<_> = flags.filter(|it| it.as_encoded_bytes().starts_with(b"-D")).collect();
        let as_shipped = macros.is_empty()
            && options.arguments.is_empty()
            && checked.is_none()
            && !subject.is_listed;
        let beside =
            || Some(subject.files[0].with_extension("out")).filter(|it| as_shipped && it.is_file());
        let expectation = match self.expected.clone().or(subject.expect.clone()).or_else(beside) {
            Some(path) => Expectation::Output(
                path.display().to_string(),
                Output::of(&files::read(&path).map_err(Error::at(&path))?).into(),
            ),
            None => Expectation::SameAs(format!("{:?}", (&subject.name, macros))),
        };
        if self.target == Target::X86 {
            let mut words = variant.words();
            for file in &subject.files {
                words.push(std::path::absolute(file)?.into());
            }
            words.extend(
                ["--target=x86", "--"]
                    .into_iter()
                    .chain(options.arguments.iter().map(|it| &**it))
                    .map(Into::into),
            );
            return Ok(Workload::new(
                job::Program::Native(Native { words, folder: options.folder, checked }),
                expectation,
            ));
        }

        let (collector, mut build) = (Collector::default(), variant.build);
        build.allocator = variant.allocator.as_deref().or(build.allocator);
        // Counting slows the simulator, so only a study of allocation pays for it.
        let counts = !options.is_sampled
            && self
                .axes
                .iter()
                .any(|axis| matches!(&*axis.key, "regs" | "callee-saved" | "allocator"));
        if counts {
            build.inspector = Some(&collector);
        }
        build.machine = Some(&variant.source.machine);
        let executable = program.executable(&build)?;
        let map = counts.then(|| CodeMap::of_all(&executable.image, &collector.take()));
        if executable.loads_code() && (!build.passes.is_empty() || build.profile.is_some()) {
            return Err(Error::Request(
                "in a sweep, --pass and --spill-profile do not reach an OpenCL program's kernels"
                    .to_owned(),
            ));
        }
        let allocator = variant.allocator_name.clone().filter(|_| executable.loads_code());
        let program = Simulated { executable, options, map, allocator, checked };
        Ok(Workload::new(job::Program::Simulated(Box::new(program)), expectation))
    }
}
