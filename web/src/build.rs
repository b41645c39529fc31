//! Compiles what is in the editor for the three targets, as `trilane explain` would.

use serde::Deserialize;
use serde_json::{Value, json};
use trilane_codegen::dump::FunctionDump;
use trilane_codegen::opt::{JsonPass, Pass};
use trilane_isa::nyuzi::config::Config;
use trilane_lab::explain::{Compilation, Page, Run};
use trilane_runtime::{
    BuildOptions, Error, Executable, Input, Program, Registry, RunOptions, Simulation,
    SourceOptions, Target, apply_machine_file,
};
use trilane_sim::nyuzi::Mode;

use crate::host;

/// The user's pass, which the host runs.
#[derive(Debug)]
struct Script;

impl JsonPass for Script {
    fn answer(&self, function: &str) -> Result<String, String> {
        host::have_done("pass", function).map(|(output, _)| output)
    }
}

/// A program and its options.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Project {
    name: String,
    text: String,
    /// The one whose errors count. Another that fails only says so on the page.
    target: String,
    level: String,
    registers: Option<u32>,
    allocator: String,
    /// Another allocator, to set beside that one.
    versus: Option<String>,
    vectorizes: bool,
    clang_flags: Vec<String>,
    has_pass: bool,
    machine: Option<String>,
    settings: Vec<String>,
    arguments: Vec<String>,
    input: String,
    is_fast: bool,
    /// Whether no views are wanted.
    only_runs: bool,
}

pub struct Build {
    name: String,
    /// Assembly has none, nor has a program that only runs.
    page: Option<Page>,
    nyuzi: Runnable,
    options: RunOptions,
    warnings: String,
}

impl Project {
    fn run_options(&self) -> Result<RunOptions, Error> {
        let (mut options, mut machine) = (RunOptions::default(), Config::default());
        self.machine.iter().try_for_each(|it| apply_machine_file(&mut machine, it.as_ref()))?;
        self.settings.iter().try_for_each(|it| machine.set(it))?;
        machine.validate()?;
        (options.machine, options.arguments) = (machine, self.arguments.clone());
        (options.is_detached, options.input) = (true, self.input.clone().into_bytes());
        options.mode = if self.is_fast { Mode::Fast } else { Mode::Timed };
        Ok(options)
    }

    fn program(&self, target: Target, machine: &Config) -> Result<Program, Error> {
        let mut options = SourceOptions::default();
        options.machine = machine.clone();
        options.clang_flags.push(format!("-O{}", self.level).into());
        options.clang_flags.extend(self.clang_flags.iter().map(Into::into));
        Program::with_options(vec![Input::new(&self.name, self.text.as_str())?], target, &options)
    }
}

/// A program for Nyuzi, with the names of its own functions; or why there is none.
type Runnable = Result<(Executable, Vec<String>), String>;

fn runnable(compilation: &Compilation) -> Runnable {
    let functions = compilation.records().iter().map(FunctionDump::name).map(Into::into);
    Ok((compilation.executable()?.clone(), functions.collect()))
}

impl Build {
    pub fn new(project: &Project) -> Result<Build, Error> {
        let (name, run) = (project.name.clone(), project.run_options()?);
        let select = |name: &str| Registry::default().select(name).map_err(Error::Request);
        let (allocator, pass) = (select(&project.allocator)?, [Pass::json("pass.js", &Script)]);
        let mut options = BuildOptions::default();
        (options.optimize, options.registers) = (project.level != "0", project.registers);
        (options.vectorize, options.machine) = (project.vectorizes, Some(&run.machine));
        options.passes = if project.has_pass { &pass } else { &[] };
        options.allocator = Some(&*allocator);

        let mut warnings = String::new();
        if project.only_runs || name.ends_with(".s") {
            let executable = project.program(Target::Nyuzi, &run.machine)?.executable(&options)?;
            let nyuzi = Ok((executable, Vec::new()));
            return Ok(Build { name, page: None, nyuzi, options: run, warnings });
        }

        let targets = [Target::Nyuzi, Target::X86, Target::Ptx];
        let chosen = targets.into_iter().find(|it| it.name() == project.target);
        let chosen = chosen.ok_or_else(|| {
            Error::Request(format!(
                "there is no target `{}`; choose nyuzi, x86 or ptx",
                project.target
            ))
        })?;
        let mut compile = |target: Target, options: &BuildOptions<'_>| {
            let program = project.program(target, &run.machine)?;
            if target == chosen {
                program.warnings().clone_into(&mut warnings);
            }
            Compilation::new(program, options, &[])
        };
        let mut first = Some(compile(chosen, &options)?);
        let compilations = targets.map(|target| match first.take_if(|_| target == chosen) {
            Some(first) => Ok(first),
            None => compile(target, &options).map_err(|it| it.to_string()),
        });
        let has_code = compilations[0].is_ok();
        let nyuzi = compilations[0].as_ref().map_err(String::clone).and_then(runnable);

        let mut page = Page::new(&name);
        page.add_source(&name, &project.text);
        targets.into_iter().zip(compilations).for_each(|(target, it)| page.add_target(target, it));
        if let Some(versus) = project.versus.as_ref().filter(|_| has_code) {
            let (allocator, mut options) = (select(versus)?, options);
            options.allocator = Some(&*allocator);
            let rival = compile(Target::Nyuzi, &options)?;
            let outcome = profile(&runnable(&rival), &run, None).ok();
            page.set_rival([&project.allocator, versus], rival, outcome);
        }
        Ok(Build { name, page: Some(page), nyuzi, options: run, warnings })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn summary(&self) -> Value {
        json!({
            "warnings": self.warnings,
            "hasPage": self.page.is_some(),
            "unrunnable": self.nyuzi.as_ref().err(),
        })
    }

    /// The explain page, whose run is cut short after `cycles`, or else where the command cuts it.
    pub fn page(&mut self, cycles: Option<u64>) -> Result<String, Error> {
        let page = self.page.as_mut().ok_or(Error::Request("assembly has no stages".to_owned()))?;
        page.set_run(profile(&self.nyuzi, &self.options, cycles));
        Ok(page.to_html())
    }

    /// The program on a machine just out of reset.
    pub fn start(&self) -> Result<Simulation<'static>, Error> {
        let (executable, _) = self.nyuzi.as_ref().map_err(|it| Error::Request(it.clone()))?;
        Simulation::new(executable, &self.options)
    }
}

fn profile(program: &Runnable, options: &RunOptions, cycles: Option<u64>) -> Result<Run, String> {
    let ((executable, functions), mut options) = (program.as_ref()?, options.clone());
    (options.mode, options.max_cycles) = (Mode::Timed, cycles);
    let functions = Vec::from_iter(functions.iter().map(String::as_str));
    Run::new(executable, &BuildOptions::default(), &functions, &options, None)
        .map_err(|it| it.to_string())
}
