//! A GPU, or else the executor, as a device.

use std::path::Path;
use std::time::Instant;

use rustc_hash::FxHashMap;
use trilane_codegen::{Architecture, Statistics};
use trilane_ir::Module;
use trilane_isa::ptx::{self, Item, symbol_name};
use trilane_sim::ptx::Launch;

use super::driver::Gpu;
use super::executor::Executor;
use super::{Error, Limits, Machine, compile_device, kernels, library, whole};
use crate::device::{Code, Device, DeviceCode, Facts, Kernel};
use crate::{BuildOptions, Engine, Measures, RunOptions};

const DRIVER: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

pub(super) struct Ptx<'a> {
    pub machine: Box<dyn Machine>,
    build: &'a BuildOptions<'a>,
    how: &'a RunOptions,
    /// The name of the GPU; or why there is none, if one was looked for.
    gpu: Option<String>,
    /// For each module that is loaded, the sizes of each kernel's parameters.
    parameters: Vec<FxHashMap<String, Vec<usize>>>,
    start: Instant,
    pub launches: u64,
    pub is_whole: bool,
    /// The counts from compiling the first module.
    pub compilation: Option<Statistics>,
}

fn read_device_code(path: &Path) -> Result<ptx::Module, Error> {
    let text = crate::files::read_to_string(path).map_err(|cause| cause.to_string());
    let module = text.and_then(|text| ptx::parse(&text).map_err(|cause| cause.to_string()));
    module.map_err(|cause| Error::DeviceCode(path.display().to_string(), cause))
}

impl<'a> Ptx<'a> {
    pub fn open(build: &'a BuildOptions<'a>, how: &'a RunOptions) -> Result<Ptx<'a>, Error> {
        let wants_gpu = how.engine == Engine::Gpu
            || how.engine == Engine::Auto && how.max_instructions.is_none();
        let executor = |reason| (Box::new(Executor::new(how)) as Box<dyn Machine>, reason);
        let (machine, gpu) = match wants_gpu
            .then(|| Gpu::open(how.cuda_driver.as_deref().unwrap_or(DRIVER.as_ref())))
        {
            Some(Ok((gpu, name))) => (Box::new(gpu) as Box<dyn Machine>, Some(name)),
            Some(Err(error)) if how.engine == Engine::Gpu => return Err(error),
            Some(Err(Error::NoDriver(_))) => executor(Some("no CUDA driver".to_owned())),
            Some(Err(error)) => executor(Some(error.to_string())),
            None => executor(None),
        };
        let (parameters, launches, is_whole, compilation) = Default::default();
        Ok(Ptx {
            machine,
            build,
            how,
            gpu,
            parameters,
            start: Instant::now(),
            launches,
            is_whole,
            compilation,
        })
    }

    /// Compiles and loads a lowered module, in which the host can use the variables in `common`.
    /// Gives whether the code reads standard input.
    pub fn install(&mut self, mut module: Module, common: &[String]) -> Result<bool, Error> {
        let kernels = kernels::mark(&mut module);
        let (module, compiled) = compile_device(
            module,
            &kernels,
            common,
            &self.build.for_architecture(Architecture::Ptx),
        )?;
        library::check_undefined(&module, &compiled)?;
        let mut text = match &self.how.device_code {
            Some(path) => read_device_code(path)?,
            None => ptx::parse(compiled.assembly.as_deref().unwrap_or_default())?,
        };
        for item in &mut text.items {
            if let Item::Variable(variable) = item {
                variable.managed = common.iter().any(|name| symbol_name(name) == variable.name);
            }
        }
        let mut limits =
            Limits::new(&module, &compiled, self.is_whole, self.build.stack_bytes, &text.target);
        if self.is_whole && self.build.stack_bytes.is_none() && self.machine.counts().is_some() {
            limits.stack_bytes = Some(whole::EXECUTOR_STACK_BYTES);
        }
        let lines = self.how.device_code.is_none().then(|| crate::lines::of(&compiled, &module));
        self.machine.load(&text, limits, &lines.unwrap_or_default())?;
        let sizes = |it: &ptx::Function| {
            (
                it.name.clone(),
                it.signature.parameters.iter().map(|it| it.bytes() as usize).collect(),
            )
        };
        self.parameters.push(text.functions().map(sizes).collect());
        self.compilation.get_or_insert(compiled.statistics());
        Ok(module
            .find(whole::READ)
            .is_some_and(|read| compiled.functions.iter().any(|it| it.symbol == read)))
    }
}

impl Device for Ptx<'_> {
    fn facts(&self) -> Facts {
        let name = self
            .gpu
            .clone()
            .filter(|_| self.machine.counts().is_none())
            .unwrap_or("SIMT executor".to_owned());
        // But for its name, it answers as the default Nyuzi does, so that a program sizes its work alike.
        Facts {
            name,
            is_cpu: false,
            cores: 1,
            lanes: 32,
            clock_mhz: 50,
            memory_bytes: 1 << 31,
            cache_bytes: 128 << 10,
            bus_bits: 32,
        }
    }

    fn allocate(&mut self, bytes: u64, _: bool) -> Option<u64> {
        self.machine.allocate(bytes)
    }

    fn release(&mut self, address: u64) -> Result<(), crate::Error> {
        Ok(self.machine.release(address)?)
    }

    fn load(
        &mut self,
        DeviceCode { mut module, mut code }: DeviceCode,
    ) -> Result<Code, crate::Error> {
        let index = self.parameters.len() as u64;
        if !code.kernels.is_empty() || !code.variables.is_empty() {
            trilane_codegen::lower(&mut module, None)?;
            self.install(module, &Vec::from_iter(code.variables.iter().map(|it| it.0.clone())))?;
        }
        code.kernels.iter_mut().for_each(|it| it.entry = [index, 0]);
        for (name, address) in &mut code.variables {
            *address = self.machine.address_of(&symbol_name(name))?;
        }
        Ok(code)
    }

    fn launch(
        &mut self,
        kernel: &Kernel,
        shape: &Launch,
        mut arguments: Vec<Vec<u8>>,
    ) -> Result<(), crate::Error> {
        let (module, name) = (kernel.entry[0] as usize, symbol_name(&kernel.name));
        let sizes = self.parameters[module].get(&name).into_iter().flatten();
        arguments.iter_mut().zip(sizes).for_each(|(argument, &bytes)| argument.resize(bytes, 0));
        self.launches += 1;
        Ok(self.machine.launch(
            module,
            &name,
            shape,
            &Vec::from_iter(arguments.iter().map(Vec::as_slice)),
        )?)
    }

    fn nanoseconds(&mut self) -> u64 {
        self.start.elapsed().as_nanos() as u64
    }

    fn measures(&self) -> Measures {
        let (executor, launches, is_whole) = (self.machine.counts(), self.launches, self.is_whole);
        let engine = if executor.is_some() { Engine::Executor } else { Engine::Gpu };
        let instructions = executor.map(|counts| counts.thread_instructions);
        Measures::Ptx {
            engine,
            launches,
            executor,
            instructions,
            cycles: (),
            is_whole,
            gpu: self.gpu.clone(),
        }
    }
}
