//! Compiles what is in the editor for the three targets, as `trilane explain` would.

use serde::Deserialize;
use serde_json::{Value, json};
use trilane_codegen::dump::FunctionDump;
use trilane_isa::nyuzi::config::Config;
use trilane_lab::explain::{Compilation, Page, Run};
use trilane_runtime::{
    BuildOptions, Error, Executable, Input, Program, Registry, RunOptions, Simulation,
    SourceOptions, Target, apply_machine_file,
};
use trilane_sim::nyuzi::Mode;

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
    vectorizes: bool,
    clang_flags: Vec<String>,
    machine: Option<String>,
    settings: Vec<String>,
    arguments: Vec<String>,
    input: String,
    is_fast: bool,
}

pub struct Build {
    name: String,
    /// Assembly has none.
    page: Option<Page>,
    /// The Nyuzi program, or why there is none.
    executable: Result<Executable, String>,
    functions: Vec<String>,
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

impl Build {
    pub fn new(project: &Project) -> Result<Build, Error> {
        let run = project.run_options()?;
        let allocator = Registry::default().select(&project.allocator).map_err(Error::Request)?;
        let mut options = BuildOptions::default();
        (options.optimize, options.registers) = (project.level != "0", project.registers);
        options.vectorize = project.vectorizes;
        (options.allocator, options.machine) = (Some(&*allocator), Some(&run.machine));

        let (page, functions, warnings) = Default::default();
        let (name, executable) = (project.name.clone(), Err(String::new()));
        let mut build = Build { name, page, executable, functions, options: run.clone(), warnings };
        if project.name.ends_with(".s") {
            let program = project.program(Target::Nyuzi, &run.machine)?;
            return Ok(Build { executable: Ok(program.executable(&options)?), ..build });
        }

        let mut compile = |target: Target| {
            let program = project.program(target, &run.machine)?;
            if target.name() == project.target {
                program.warnings().clone_into(&mut build.warnings);
            }
            Compilation::new(program, &options, &[])
        };
        let targets = [Target::Nyuzi, Target::X86, Target::Ptx];
        let chosen = targets.into_iter().find(|it| it.name() == project.target).unwrap_or_default();
        let mut first = Some(compile(chosen)?);
        let compilations = targets.map(|target| match first.take_if(|_| target == chosen) {
            Some(first) => Ok(first),
            None => compile(target).map_err(|it| it.to_string()),
        });

        build.executable = compilations[0].as_ref().map_err(String::clone).and_then(|nyuzi| {
            build.functions.extend(nyuzi.records().iter().map(FunctionDump::name).map(Into::into));
            nyuzi.executable().cloned().map_err(Into::into)
        });
        let mut page = Page::new(&project.name);
        page.add_source(&project.name, &project.text);
        targets.into_iter().zip(compilations).for_each(|(target, it)| page.add_target(target, it));
        Ok(Build { page: Some(page), ..build })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn summary(&self) -> Value {
        json!({
            "warnings": self.warnings,
            "hasPage": self.page.is_some(),
            "unrunnable": self.executable.as_ref().err(),
        })
    }

    /// The explain page, whose run is cut short after `cycles`, or else where the command cuts it.
    pub fn page(&mut self, cycles: Option<u64>) -> Result<String, Error> {
        let page = self.page.as_mut().ok_or(Error::Request("assembly has no stages".to_owned()))?;
        let mut options = self.options.clone();
        (options.mode, options.max_cycles) = (Mode::Timed, cycles);
        let functions = Vec::from_iter(self.functions.iter().map(String::as_str));
        page.set_run(self.executable.as_ref().map_err(String::clone).and_then(|executable| {
            Run::new(executable, &BuildOptions::default(), &functions, &options, None)
                .map_err(|it| it.to_string())
        }));
        Ok(page.to_html())
    }

    /// The program on a machine just out of reset.
    pub fn start(&self) -> Result<Simulation<'static>, Error> {
        let executable = self.executable.as_ref().map_err(|it| Error::Request(it.clone()))?;
        Simulation::new(executable, &self.options)
    }
}
