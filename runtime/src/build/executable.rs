//! A Nyuzi program that is compiled and linked.

use trilane_codegen::Statistics;
use trilane_isa::Image;
use trilane_isa::nyuzi::config::Config;

use crate::BuildOptions;
use crate::device::DeviceCode;
use crate::host::HostCode;
use crate::{Error, Program, Target};

/// A program that is ready for a [`Simulation`](crate::Simulation).
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Executable {
    /// The first input's name, which without its folder is the program's `argv[0]`.
    pub name: String,
    /// The program, with start-up code and the library. Its lines are the front end's, if the IR has debug
    /// locations, and else the IR's own; the library and objects have none.
    pub image: Image,
    /// The counts from compiling its own IR, if it had any.
    pub statistics: Option<Statistics>,
    /// Host code that runs natively. The image then holds only what serves its launches.
    pub(crate) host: Option<HostCode>,
    pub(crate) has_kernels: bool,
    /// What was asked of its compiler, which holds for the code that it loads too.
    pub(crate) choices: Choices,
    pub(crate) built_for: Config,
}

/// The part of [`BuildOptions`] that is plain data.
#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub(crate) struct Choices {
    optimize: bool,
    registers: Option<u32>,
    verify: bool,
    vectorize: bool,
    pub stack_bytes: Option<u32>,
}

impl Choices {
    fn of(options: &BuildOptions<'_>) -> Choices {
        let BuildOptions { optimize, registers, verify, vectorize, stack_bytes, .. } = *options;
        Choices { optimize, registers, verify, vectorize, stack_bytes }
    }

    pub fn options(self) -> BuildOptions<'static> {
        let Choices { optimize, registers, verify, vectorize, .. } = self;
        BuildOptions { optimize, registers, verify, vectorize, ..BuildOptions::default() }
    }
}

impl Executable {
    /// One that only serves the launches of a program which trilane has not built.
    pub(crate) fn accelerator(machine: &Config) -> Result<Executable, Error> {
        let options = BuildOptions { machine: Some(machine), ..BuildOptions::default() };
        let mut executable = DeviceCode::empty().into_resident().executable(&options)?;
        let (objects, code, libraries, clang) = Default::default();
        executable.host = Some(HostCode { objects, code, libraries, clang });
        Ok(executable)
    }

    /// Whether its host code runs natively.
    pub fn has_native_host(&self) -> bool {
        self.host.is_some()
    }

    /// Whether it compiles kernels as it runs.
    pub fn loads_code(&self) -> bool {
        self.host.as_ref().is_some_and(|it| it.libraries.has_opencl)
    }
}

impl Program {
    /// Compiles and links it for Nyuzi, which must be its target.
    pub fn executable(self, options: &BuildOptions<'_>) -> Result<Executable, Error> {
        if self.target != Target::Nyuzi {
            return Err(Error::Request(format!(
                "the simulator cannot run code for {}",
                self.target
            )));
        }
        let (name, has_ir, has_kernels) =
            (self.name.clone(), self.module.is_some(), self.has_kernels());
        let (host, program) = match self.is_split {
            true => {
                self.split(options).map(|(host, device)| (Some(host), device.into_resident()))?
            }
            false => (None, self),
        };
        let (image, compilation) = program.link_nyuzi(options, None)?;
        let (statistics, choices) =
            (has_ir.then_some(compilation.statistics), Choices::of(options));
        let built_for = options.machine.map(Config::for_compiler).unwrap_or_default();
        Ok(Executable { name, image, statistics, host, has_kernels, choices, built_for })
    }
}
