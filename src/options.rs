//! The arguments that `run` and `compile` share.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use trilane_codegen::opt::Pass;
use trilane_codegen::process::Process;
use trilane_codegen::regalloc::{Allocator, Profile};
use trilane_lab::{Destination, Runner};
use trilane_runtime::{
    BuildOptions, Error, Host, Input, Program, RunOptions, SourceOptions, Target,
};
use trilane_sim::nyuzi::Config;

use crate::Registry;
use crate::c_options::COptions;
use crate::machine::Description;
use crate::output;

#[derive(Clone, clap::Args)]
pub struct Build {
    /// LLVM IR (.ll), C (.c, .cpp), GPU source (.cu, .cl), assembly (.s, .S), ELF objects and
    /// archives to link; or one ELF executable or hex image
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,
    /// The machine
    #[arg(long, default_value = "nyuzi", value_parser = target(), overrides_with = "target")]
    pub target: Target,
    /// Write statistics as one JSON object
    #[arg(long, value_name = "FILE")]
    stats: Option<PathBuf>,
    /// 0 turns the optimiser off; the other levels differ only for clang
    #[arg(short = 'O', default_value = "2", value_parser = SourceOptions::LEVELS, overrides_with = "level")]
    level: String,
    /// Let the allocator choose among only N registers of each class
    #[arg(long, value_name = "N")]
    regs: Option<u32>,
    /// How many of those registers are callee-saved [default: about a third]
    #[arg(long, value_name = "N")]
    callee_saved: Option<u32>,
    /// The register allocator: linear-scan, classic, coloring, greedy, ssa, optimal or spill-all,
    /// each with any :KEY=VALUE options; or exec:COMMAND
    #[arg(long, value_name = "NAME", default_value = Registry::DEFAULT)]
    allocator: String,
    #[arg(skip)]
    chosen: OnceLock<Arc<dyn Allocator>>,
    /// Run a pass on each function before the optimiser: one that `trilane opt --help` lists, one
    /// that this program has registered, or exec:COMMAND
    #[arg(long, value_name = "NAME")]
    pass: Vec<String>,
    #[arg(skip)]
    passes: OnceLock<Vec<Pass>>,
    /// Weigh spills by a profile from `trilane regalloc report --save-profile`
    #[arg(long, value_name = "FILE", value_parser = profile)]
    spill_profile: Option<Profile>,
    /// Check the IR after legalisation, and prove the register allocation right
    #[arg(long)]
    verify: bool,
    /// The size of each thread's stack
    #[arg(long, value_name = "BYTES", value_parser = clap::value_parser!(u32).range(1024..=1 << 30))]
    stack_size: Option<u32>,
    /// Keep loops scalar, and run the threads of GPU kernels one by one, on Nyuzi and x86
    #[arg(long)]
    no_vectorize: bool,
    /// Say which loops and GPU kernels were vectorised, and why the others were not
    #[arg(long)]
    remarks: bool,
    /// The oldest GPU that PTX is for [default: sm_70]
    #[arg(long, value_name = "sm_NN", value_parser = gpu)]
    gpu: Option<u32>,
    #[command(flatten)]
    c: COptions,
    #[command(flatten)]
    linker: Linker,
    #[command(flatten)]
    pub description: Description,
    /// The machine before the description, and the one to compile for if that is settled already.
    #[arg(skip)]
    base: (Config, Option<Config>),
    #[arg(skip)]
    machine: OnceLock<Config>,
    #[command(flatten)]
    _rest: General,
}

// Ends the last heading, which would take in the subcommand's own options.
#[derive(Clone, clap::Args)]
#[command(next_help_heading = None::<&str>)]
struct General {}

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Nyuzi linker")]
struct Linker {
    /// Where the program starts in memory, and the address of a hex image's first word
    #[arg(long, value_name = "ADDRESS", value_parser = address)]
    image_base: Option<u32>,
    /// Lay the program out by a linker script
    #[arg(short = 'T', long, value_name = "FILE")]
    script: Option<PathBuf>,
    /// Keep the sections that nothing refers to
    #[arg(long)]
    keep_unused: bool,
}

fn address(text: &str) -> Result<u32, String> {
    let aligned = trilane_isa::parse_address(text).ok().filter(|address| address.is_multiple_of(4));
    aligned.ok_or_else(|| "expected a 32-bit multiple of 4, in decimal or after 0x".to_owned())
}

fn gpu(name: &str) -> Result<u32, &'static str> {
    name.strip_prefix("sm_")
        .and_then(|number| number.parse().ok())
        .ok_or("expected a name like sm_90")
}

pub fn target() -> impl TypedValueParser<Value = Target> {
    PossibleValuesParser::new(Target::ALL.map(Target::name))
        .map(|name| Target::ALL.into_iter().find(|it| it.name() == name).unwrap_or_default())
}

fn profile(path: &str) -> Result<Profile, Box<dyn std::error::Error + Send + Sync>> {
    Ok(serde_json::from_str(
        trilane_runtime::files::read_to_string(path)?.trim_start_matches('\u{feff}'),
    )?)
}

pub fn allocator(allocators: &Registry, name: &str) -> Result<Arc<dyn Allocator>, Error> {
    let allocator = allocators.select(name).map_err(Error::Request)?;
    note_files(allocator.process())?;
    Ok(allocator)
}

pub fn pass(registry: &Registry, name: &str) -> Result<Pass, Error> {
    let pass = registry.pass(name).map_err(Error::Request)?;
    note_files(pass.process()).map(|()| pass)
}

/// Keeps outputs from replacing a user's program, and lets a sweep see that it has changed.
fn note_files(process: Option<&Process>) -> Result<(), Error> {
    let mut files = process.into_iter().flat_map(Process::files);
    files.try_for_each(|file| trilane_runtime::files::note(file).map_err(Error::at(file)))
}

/// Starts this same command again, with whatever allocators it has.
pub fn runner() -> Result<Runner, Error> {
    let command = std::env::current_exe();
    command.map(Runner::new).map_err(Error::at("this program"))
}

impl Build {
    /// Keeps host code on Nyuzi, unless the user has said where it runs.
    pub fn prefer_whole_program(&mut self) {
        self.c.host.get_or_insert(Host::Nyuzi);
    }

    /// The same for a command that has no native host.
    pub fn require_whole_program(&mut self) -> Result<(), Error> {
        match self.c.host.replace(Host::Nyuzi) {
            Some(Host::Native) => Err(Error::Request(
                "this command is for whole programs, and --host native is for running".to_owned(),
            )),
            _ => Ok(()),
        }
    }

    pub fn allocator_name(&self) -> &str {
        &self.allocator
    }

    pub fn inputs(&self) -> Result<Vec<Input>, Error> {
        self.files.iter().map(Input::read).collect()
    }

    /// Has the description change `machine`, and not the default one.
    pub fn start_from(&mut self, machine: Config) {
        self.base.0 = machine;
    }

    /// Keeps the code that was built for `machine`, whatever the description says.
    pub fn keep_code_for(&mut self, machine: Config) {
        self.base.0.adopt_instruction_set(&machine);
        self.base.1 = Some(machine);
    }

    pub fn machine(&self) -> Result<&Config, Error> {
        if let Some(known) = self.machine.get() {
            return Ok(known);
        }
        let machine =
            self.description.applied_to(self.base.0.clone(), &self.c.options(&self.level))?;
        Ok(self.machine.get_or_init(|| machine))
    }

    fn machine_to_build_for(&self) -> Result<&Config, Error> {
        self.base.1.as_ref().map_or_else(|| self.machine(), Ok)
    }

    pub fn run_options(&self, registry: &Registry) -> Result<RunOptions, Error> {
        let mut options = RunOptions::default();
        (options.machine, options.costs) = (self.machine()?.clone(), self.description.costs()?);
        options.policies = registry.policies.clone();
        Ok(options.machine.validate().map(|()| options)?)
    }

    pub fn source(&self) -> Result<SourceOptions, Error> {
        let mut options = self.c.options(&self.level);
        options.machine = self.machine_to_build_for()?.clone();
        Ok(options)
    }

    pub fn program_of(&self, inputs: Vec<Input>) -> Result<Program, Error> {
        Program::with_options(inputs, self.target, &self.source()?)
    }

    /// The options that shape the code and are not at their defaults, as they are typed.
    pub fn choices(&self) -> impl Iterator<Item = String> {
        let level = (self.level != "2").then(|| format!("-O{}", self.level));
        let allocator = Some(&self.allocator).filter(|name| *name != Registry::DEFAULT);
        let regs = self.regs.map(|count| format!("--regs {count}"));
        [
            level,
            regs,
            self.callee_saved.map(|count| format!("--callee-saved {count}")),
            allocator.map(|name| format!("--allocator {name}")),
        ]
        .into_iter()
        .flatten()
        .chain(self.pass.iter().map(|name| format!("--pass {name}")))
        .chain(self.description.words())
    }

    pub fn program(&self) -> Result<Program, Error> {
        let program = self.program_of(self.inputs()?)?;
        program.warnings().lines().for_each(output::note);
        Ok(program)
    }

    pub fn allocator(&self, allocators: &Registry) -> Result<&dyn Allocator, Error> {
        let allocator = allocator(allocators, &self.allocator)?;
        Ok(&**self.chosen.get_or_init(|| allocator))
    }

    pub fn options<'a>(&'a self, allocators: &'a Registry) -> Result<BuildOptions<'a>, Error> {
        let allocator = self.allocator(allocators)?;
        allocators.policies.check(self.machine()?).map_err(Error::Request)?;
        let mut options = BuildOptions::default();
        options.optimize = self.level != "0";
        (options.registers, options.machine) = (self.regs, Some(self.machine_to_build_for()?));
        (options.allocator, options.callee_saved) = (Some(allocator), self.callee_saved);
        let passes = self.pass.iter().map(|name| pass(allocators, name));
        let passes = passes.collect::<Result<_, _>>()?;
        options.passes = self.passes.get_or_init(|| passes);
        options.profile = self.spill_profile.as_ref();
        options.verify = self.verify;
        options.keeps_folders = self.c.debug;
        options.stack_bytes = self.stack_size;
        let Linker { image_base, script, keep_unused } = &self.linker;
        if self.target != Target::Nyuzi
            && (image_base.is_some() || script.is_some() || *keep_unused)
        {
            let message = "--image-base, --script and --keep-unused are only for Nyuzi";
            return Err(Error::Request(message.to_owned()));
        }
        options.image_base = image_base.unwrap_or(0);
        options.script = script.as_deref();
        options.keep_unused = *keep_unused;
        (options.vectorize, options.gpu) = (!self.no_vectorize, self.gpu);
        if self.remarks {
            options.remarks = Some(&|remark| crate::output::note(&format!("remark: {remark}")));
        }
        Ok(options)
    }

    pub fn stats(&self) -> Result<Option<Destination>, Error> {
        Destination::optional(self.stats.as_deref())
    }
}
