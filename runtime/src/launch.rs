//! Runs one kernel that has no host code, on numbers and arrays that the caller supplies.
//!
//! The launch becomes an ordinary program, with a `main` that is written here.

use std::fmt::Write as _;
use std::io::Write;

use trilane_codegen::kernel::{Kernels, SHARED_SPACE};
use trilane_ir::{
    Definition, Global, Linkage, Module, Origin, Parameter, Scalar, Symbol, Type, Variable,
};
use trilane_sim::nyuzi::{Limits, Machine};

use crate::{BuildOptions, Error, Measures, Outcome, Program, RunOptions, Target, interp};

/// The value of one of a kernel's parameters.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Argument {
    /// For an integer or a float.
    Integer(i128),
    /// For a float.
    Float(f64),
    /// For a pointer, or for a struct that is passed by value. The launch leaves in it what the
    /// kernel wrote.
    Array(Vec<u8>),
    /// For an OpenCL `__local` pointer: this many bytes of the block's shared memory.
    Local(u32),
}

/// What to launch.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Launch {
    /// The kernel's name, with or without C++'s mangling. A lone kernel needs none.
    pub kernel: Option<String>,
    /// Blocks in the grid.
    pub grid: [u32; 3],
    /// Threads in a block.
    pub block: [u32; 3],
    /// The bytes of dynamic shared memory, apart from those of [`Argument::Local`].
    pub shared_bytes: u32,
    /// One for each parameter.
    pub arguments: Vec<Argument>,
}

impl Launch {
    /// A launch of the only kernel, with no dynamic shared memory.
    pub fn new(grid: [u32; 3], block: [u32; 3], arguments: Vec<Argument>) -> Launch {
        Launch { kernel: None, grid, block, shared_bytes: 0, arguments }
    }
}

fn variable_name(index: usize) -> String {
    format!("__trilane_argument{index}")
}

fn choose(module: &Module, wanted: Option<&str>) -> Result<Symbol, String> {
    let kernels = Kernels::find(module);
    let name_of = |&symbol: &Symbol| module.globals[symbol].name.as_str();
    let is_mangled = |name: &str, plain: &str| {
        let rest = name.strip_prefix("_Z").map(|rest| rest.trim_start_matches('L'));
        rest.is_some_and(|rest| rest.starts_with(&format!("{}{plain}", plain.len())))
    };
    let exact =
        wanted.and_then(|name| module.find(name)).filter(|&it| module.globals[it].body().is_some());
    let mut matches =
        kernels.all().iter().filter(|it| wanted.is_none_or(|plain| is_mangled(name_of(it), plain)));
    let names = kernels.all().iter().map(name_of).collect::<Vec<_>>().join(", ");
    match (exact, matches.next(), matches.next(), wanted) {
        (Some(kernel), ..) | (None, Some(&kernel), None, _) => Ok(kernel),
        _ if names.is_empty() => Err("the program has no kernel".to_owned()),
        (_, None, _, Some(wanted)) => {
            Err(format!("there is no kernel `{wanted}`; the choices are: {names}"))
        }
        _ => Err(format!("there are several kernels, so one must be named: {names}")),
    }
}

/// The bytes of a number, as a parameter of type `ty` takes it.
fn encode(argument: &Argument, ty: Type) -> Option<Vec<u8>> {
    let real = match *argument {
        Argument::Integer(integer) => integer as f64,
        Argument::Float(real) => real,
        _ => return None,
    };
    match (ty, argument) {
        (Type::F32, _) => Some((real as f32).to_le_bytes().into()),
        (Type::F64, _) => Some(real.to_le_bytes().into()),
        // LLVM's integers have no sign, so either range will do.
        (Type::Scalar(Scalar::Int(bits @ ..=64)), &Argument::Integer(integer)) => {
            (-1 << (bits - 1)..1 << bits).contains(&integer).then(|| integer.to_le_bytes().into())
        }
        _ => None,
    }
}

/// The `main` of a launch, as it is being written.
struct Host<'a> {
    module: &'a mut Module,
    /// Whether it will run in this process, and so can reach the caller's arrays.
    is_native: bool,
    variables: String,
    before: String,
    after: String,
    shared_bytes: u64,
}

impl Host<'_> {
    fn define(&mut self, name: String, definition: Definition) -> Result<(), String> {
        if self.module.find(&name).is_some() {
            return Err(format!("the name `{name}` is reserved"));
        }
        let (linkage, origin) = (Linkage::External, Origin::UNKNOWN);
        self.module.add(Global { name, linkage, space: 0, kernel: false, definition, origin });
        Ok(())
    }

    fn define_bytes(&mut self, index: usize, bytes: Vec<u8>) -> Result<String, String> {
        let variable =
            Variable { size: bytes.len().max(1) as u64, align: 64, bytes, ..Variable::default() };
        self.define(variable_name(index), Definition::Variable(Some(variable)))?;
        _ = writeln!(self.variables, "@{} = external global i8", variable_name(index));
        Ok(format!("ptr @{}", variable_name(index)))
    }

    /// Gives the operand that points to the argument's value.
    fn pass(
        &mut self,
        index: usize,
        argument: &mut Argument,
        parameter: &Parameter,
    ) -> Result<String, String> {
        let space = match parameter.ty {
            Type::Scalar(Scalar::Pointer(space)) => Some(space),
            _ => None,
        };
        let wrong = |wanted: &str| Err(format!("argument {} must be {wanted}", index + 1));
        let array = match (argument, parameter.by_value, space) {
            (Argument::Array(bytes), Some((size, _)), _) if bytes.len() == size as usize => {
                return self.define_bytes(index, bytes.clone());
            }
            (_, Some((size, _)), _) => {
                return wrong(&format!("an array of {size} bytes, for a struct"));
            }
            (&mut Argument::Local(bytes), _, Some(SHARED_SPACE)) => {
                let offset = self.shared_bytes.next_multiple_of(128);
                self.shared_bytes = offset + u64::from(bytes);
                return self.define_bytes(index, offset.to_le_bytes().into());
            }
            (_, _, Some(SHARED_SPACE)) => return wrong("a size of local memory"),
            (Argument::Array(bytes), _, Some(_)) => bytes,
            (_, _, Some(_)) => return wrong("an array"),
            (number, ..) => match encode(number, parameter.ty) {
                Some(bytes) => return self.define_bytes(index, bytes),
                None => {
                    return wrong(&format!(
                        "a number of type {}",
                        self.module.aggregates.describe(parameter.ty)
                    ));
                }
            },
        };
        if !self.is_native {
            let data = self.define_bytes(index, array.clone())?;
            _ = writeln!(self.variables, "@pointer{index} = internal global {data}");
            return Ok(format!("ptr @pointer{index}"));
        }
        // A GPU sees only what `anydsl_alloc` gives.
        let (address, bytes) = (array.as_mut_ptr().expose_provenance(), array.len());
        let (own, copy) =
            (format!("ptr inttoptr (i64 {address} to ptr)"), format!("ptr %copy{index}"));
        let transfer = |to, from| {
            format!("call void @llvm.memcpy.p0.p0.i64({to}, {from}, i64 {bytes}, i1 false)\n")
        };
        _ = writeln!(self.variables, "@pointer{index} = internal global ptr null");
        _ = writeln!(self.before, "%copy{index} = call ptr @anydsl_alloc(i32 0, i64 {bytes})");
        _ = writeln!(self.before, "store {copy}, ptr @pointer{index}\n{}", transfer(&copy, &own));
        _ = writeln!(
            self.after,
            "{}call void @anydsl_release(i32 0, {copy})",
            transfer(&own, &copy)
        );
        Ok(format!("ptr @pointer{index}"))
    }
}

/// Adds the arguments to `module`, and gives the text of `main`.
fn write_main(module: &mut Module, launch: &mut Launch, is_native: bool) -> Result<String, String> {
    let kernel = choose(module, launch.kernel.as_deref())?;
    let parameters =
        module.globals[kernel].body().map(|it| it.signature.params.clone()).unwrap_or_default();
    let (count, given) = (parameters.len(), launch.arguments.len());
    if count != given {
        let name = &module.globals[kernel].name;
        return Err(format!("the kernel `{name}` takes {count} arguments, not {given}"));
    }
    module
        .find("main")
        .into_iter()
        .for_each(|main| module.globals[main].linkage = Linkage::Internal);
    let [variables, before, after] = Default::default();
    let mut host = Host {
        module,
        is_native,
        variables,
        before,
        after,
        shared_bytes: launch.shared_bytes.into(),
    };
    host.define("__trilane_kernel".to_owned(), Definition::Alias(kernel, 0))?;
    let mut pointers = Vec::new();
    for (index, (argument, parameter)) in launch.arguments.iter_mut().zip(&parameters).enumerate() {
        pointers.push(host.pass(index, argument, parameter)?);
    }
    let sizes = [launch.grid, launch.block]
        .concat()
        .iter()
        .map(|size| format!("i32 {size}"))
        .collect::<Vec<_>>();
    let Host { variables, before, after, shared_bytes, .. } = host;
    let (sizes, pointers, shared) =
        (sizes.join(", "), pointers.join(", "), shared_bytes.min(u32::MAX.into()));
    Ok(format!(
        "{variables}
        @sizes = internal constant [6 x i32] [{sizes}]
        @arguments = internal constant [{count} x ptr] [{pointers}]
        define i32 @main() {{
            {before}
            call void @trilane_launch_shared(ptr @__trilane_kernel, ptr @sizes, ptr @arguments, i32 {shared})
            {after}
            ret i32 0
        }}
        declare void @__trilane_kernel()
        declare void @trilane_launch_shared(ptr, ptr, ptr, i32)
        declare ptr @anydsl_alloc(i32, i64)
        declare void @anydsl_release(i32, ptr)
        declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)"
    ))
}

impl Program {
    /// Runs one of its kernels, in place of any `main` that it has. Otherwise it is as
    /// [`run`](Program::run).
    pub fn launch(
        mut self,
        launch: &mut Launch,
        build: &BuildOptions<'_>,
        options: &RunOptions,
        console: &mut dyn Write,
    ) -> Result<Outcome, Error> {
        let is_native = matches!(self.target, Target::X86 | Target::Ptx);
        let mut module =
            self.module.take().ok_or_else(|| Error::input(&self.name, "the file holds no IR"))?;
        let main = write_main(&mut module, launch, is_native).map_err(Error::Request)?;
        let main = trilane_ir::parse("launch", &main, &module.data_layout)?;
        self.module = Some(trilane_ir::link(vec![module, main])?);
        let mut read_back = |read: &mut dyn FnMut(&str, usize) -> Option<Vec<u8>>| {
            for (index, argument) in launch.arguments.iter_mut().enumerate() {
                if let Argument::Array(bytes) = argument {
                    // What the kernel never names is not linked, and has not changed.
                    read(&variable_name(index), bytes.len())
                        .into_iter()
                        .for_each(|found| *bytes = found);
                }
            }
        };
        match self.target {
            Target::X86 | Target::Ptx => self.run(build, options, console),
            Target::Nyuzi => {
                let (image, compilation) = self.link_nyuzi(build)?;
                let mut machine = Machine::new(&options.machine, &image)?;
                let stop = machine.run(
                    options.mode,
                    &Limits::instructions(options.max_instructions),
                    &mut &mut *console,
                );
                read_back(&mut |name, bytes| {
                    machine.memory().read(image.symbol(name)?.address, bytes as u32)
                });
                Ok(Outcome::simulated(
                    stop.map_err(Error::Output)?,
                    machine.stats(),
                    Some(compilation.statistics),
                ))
            }
            Target::Interp => {
                let (module, mut settings) = (self.into_module()?, interp::Settings::default());
                settings.options.max_instructions = options.max_instructions.unwrap_or(u64::MAX);
                let (outcome, mut machine) = interp::run_and_keep(&module, &settings, console)?;
                read_back(&mut |name, bytes| {
                    let address = machine.address(module.find(name)?);
                    machine.memory().read(address, bytes as u64).ok().map(<[u8]>::to_vec)
                });
                let measures = Measures::Interp(outcome.instructions);
                Ok(Outcome { status: Ok(outcome.status), measures, compilation: None })
            }
        }
    }
}
