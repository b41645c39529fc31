//! Runs one kernel that has no host code, on numbers and arrays that the caller supplies.
//!
//! The launch becomes an ordinary program, with a `main` that is written here.

use std::io::Write;

use trilane_codegen::Kernels;
use trilane_ir::{
    Access, Build, Builder, CastOp, Constant, Definition, Function, Global, Linkage, Module, Op,
    Origin, Parameter, SHARED_SPACE, Scalar, Signature, Symbol, Type, Variable,
};
use trilane_isa::{is_named, source_name};

use crate::clang::opencl::WORK_DIMENSIONS;
use crate::elements::accessed_types;
use crate::outcome::MARGIN;
use crate::{BuildOptions, Error, Outcome, Program, RunOptions, Target};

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
    /// The type of the elements of each argument that is an array, where it is known.
    pub elements: Vec<Option<Type>>,
    /// What OpenCL's `get_work_dim` gives; with 0, the last axis that is longer than 1.
    pub dimensions: u8,
}

impl Launch {
    /// A launch of the only kernel, with no dynamic shared memory.
    pub fn new(grid: [u32; 3], block: [u32; 3], arguments: Vec<Argument>) -> Launch {
        Launch {
            kernel: None,
            grid,
            block,
            shared_bytes: 0,
            arguments,
            elements: Vec::new(),
            dimensions: 0,
        }
    }
}

fn variable_name(index: usize) -> String {
    format!("__trilane_argument{index}")
}

fn choose(module: &Module, wanted: Option<&str>) -> Result<Symbol, String> {
    let kernels = Kernels::find(module);
    let name_of = |&symbol: &Symbol| module.globals[symbol].name.as_str();

    let exact =
        wanted.and_then(|name| module.find(name)).filter(|&it| module.globals[it].body().is_some());
    let mut matches =
        kernels.all().iter().filter(|it| wanted.is_none_or(|plain| is_named(name_of(it), plain)));
    let names =
        kernels.all().iter().map(|it| source_name(name_of(it))).collect::<Vec<_>>().join(", ");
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

/// How an argument reaches the kernel.
enum Passing {
    /// As the bytes of this variable.
    Value(Symbol),
    /// As the address of this variable, and so many bytes on.
    Address(Symbol, u32),
    /// As the address of a copy of the caller's own bytes, at this address and of this size.
    Copy(u64, u64),
}

fn define_bytes(module: &mut Module, name: &str, bytes: Vec<u8>) -> Result<Symbol, String> {
    if module.find(name).is_some() {
        return Err(format!("the name `{name}` is reserved"));
    }
    let variable = Variable {
        size: bytes.len().max(1) as u64,
        align: if bytes.len() < MARGIN as usize { 64 } else { MARGIN },
        bytes,
        ..Variable::default()
    };
    Ok(module.add(Global::new(name, Definition::Variable(Some(variable)), Origin::UNKNOWN)))
}

/// Checks each argument against its parameter. Gives the bytes of dynamic shared memory too.
fn pass(
    module: &mut Module,
    launch: &mut Launch,
    parameters: &[Parameter],
    target: Target,
) -> Result<(Vec<Passing>, u64), String> {
    let (mut all, mut shared_bytes) = (Vec::new(), u64::from(launch.shared_bytes));
    for (index, (argument, parameter)) in launch.arguments.iter_mut().zip(parameters).enumerate() {
        let space = match parameter.ty {
            Type::Scalar(Scalar::Pointer(space)) => Some(space),
            _ => None,
        };
        let wrong = |wanted: &str| format!("argument {} must be {wanted}", index + 1);
        let number =
            wrong(&format!("a number of type {}", module.aggregates.describe(parameter.ty)));
        let mut define = |bytes| define_bytes(module, &variable_name(index), bytes);
        all.push(match (argument, parameter.by_value, space) {
            (Argument::Array(bytes), Some((size, _)), _) if bytes.len() == size as usize => {
                Passing::Value(define(bytes.clone())?)
            }
            (_, Some((size, _)), _) => {
                return Err(wrong(&format!("an array of {size} bytes, for a struct")));
            }
            (&mut Argument::Local(bytes), _, Some(SHARED_SPACE)) => {
                let offset = shared_bytes.next_multiple_of(128);
                shared_bytes = offset + u64::from(bytes);
                Passing::Value(define(offset.to_le_bytes().into())?)
            }
            (_, _, Some(SHARED_SPACE)) => return Err(wrong("a size of local memory")),
            (Argument::Array(bytes), _, Some(_)) if matches!(target, Target::X86 | Target::Ptx) => {
                Passing::Copy(bytes.as_mut_ptr().expose_provenance() as u64, bytes.len() as u64)
            }
            (Argument::Array(bytes), _, Some(_)) => {
                let margin = vec![0; if target == Target::Nyuzi { MARGIN as usize } else { 0 }];
                let padding = &margin[..margin.len().min(bytes.len().wrapping_neg() % 4)];
                Passing::Address(
                    define([&margin, &bytes[..], padding, &margin].concat())?,
                    margin.len() as u32,
                )
            }
            (_, _, Some(_)) => return Err(wrong("an array")),
            (other, ..) => Passing::Value(define(encode(other, parameter.ty).ok_or(number)?)?),
        });
    }
    Ok((all, shared_bytes))
}

/// Refuses an array whose elements the kernel would take for another type's.
fn check_elements(
    module: &Module,
    kernel: Symbol,
    elements: &[Option<Type>],
) -> Result<(), String> {
    let name = |ty: Type| {
        format!("{}{}", if ty.is_float() { "float" } else { "int" }, 8 * module.size_of(ty))
    };
    for (index, &given) in elements.iter().enumerate() {
        let used = accessed_types(module, kernel, index);
        let is_bits_of = |used: Type, given: Type| {
            !used.is_float()
                && given.is_float()
                && module.size_of(given) == 2
                && module.size_of(used) == 2
        };
        if let (Some(given), [used]) = (given, &Vec::from_iter(used)[..])
            && given != *used
            && !is_bits_of(*used, given)
        {
            return Err(format!(
                "argument {} has {} elements, and the kernel takes them as {}",
                index + 1,
                name(given),
                name(*used)
            ));
        }
    }
    Ok(())
}

/// A module whose `main` makes the launch. A native one can reach the caller's arrays.
fn with_main(mut module: Module, launch: &mut Launch, target: Target) -> Result<Module, String> {
    use Type as T;
    let kernel = choose(&module, launch.kernel.as_deref())?;
    let parameters =
        module.globals[kernel].body().map(|it| it.signature.params.clone()).unwrap_or_default();
    let (count, given) = (parameters.len(), launch.arguments.len());
    if count != given {
        let name = &module.globals[kernel].name;
        return Err(format!("the kernel `{name}` takes {count} arguments, not {given}"));
    }
    check_elements(&module, kernel, &launch.elements)?;
    if let Some(Definition::Variable(Some(word))) =
        module.find(WORK_DIMENSIONS).map(|it| &mut module.globals[it].definition)
    {
        word.bytes = vec![launch.dimensions];
    }
    let (arguments, shared_bytes) = pass(&mut module, launch, &parameters, target)?;
    let sizes =
        [launch.grid, launch.block].concat().into_iter().flat_map(u32::to_le_bytes).collect();
    let sizes = define_bytes(&mut module, "__trilane_sizes", sizes)?;
    let origin = module.globals[kernel].origin;
    let [allocate, release, start] = [
        ("anydsl_alloc", Signature::new([T::I32, T::I64], T::PTR)),
        ("anydsl_release", Signature::new([T::I32, T::PTR], T::Void)),
        ("trilane_launch_shared", Signature::new([T::PTR, T::PTR, T::PTR, T::I32], T::Void)),
    ]
    .map(|(name, signature)| (module.declare(name, &signature, origin), signature));

    let mut builder = Builder::new(&module, Function::new(Signature::new([], T::I32), origin));
    let call = |builder: &mut Builder, (callee, signature): &(Symbol, Signature), args: &[_]| {
        let callee = builder.symbol(*callee);
        builder.call(signature.clone(), callee, args)
    };
    let (zero, word, mut copies) = (builder.number(T::I32, 0), module.size_of(T::PTR), Vec::new());
    let list = builder.alloca(word * (2 * count as u64).max(1), 8);
    for (index, passing) in (0..).zip(arguments) {
        let mut pointer = match passing {
            Passing::Value(variable) => builder.symbol(variable),
            Passing::Address(variable, offset) => {
                builder.constant(T::PTR, Constant::Address(variable, offset.into()))
            }
            // A GPU sees only what `anydsl_alloc` gives.
            Passing::Copy(address, bytes) => {
                let [address, size] = [address, bytes].map(|it| builder.number(T::I64, it));
                let own = builder.cast(CastOp::IntToPtr, address, T::PTR);
                let copy = call(&mut builder, &allocate, &[zero, size]);
                builder.copy(copy, own, bytes, 1);
                copies.push((own, copy, bytes));
                copy
            }
        };
        if !matches!(passing, Passing::Value(_)) {
            let place = builder.field(list, word * (count as u64 + index));
            builder.store(place, pointer, Access::aligned(word as u32));
            pointer = place;
        }
        let place = builder.field(list, word * index);
        builder.store(place, pointer, Access::aligned(word as u32));
    }
    let [kernel, sizes] = [kernel, sizes].map(|it| builder.symbol(it));
    let shared_bytes = builder.number(T::I32, shared_bytes.min(u32::MAX.into()));
    call(&mut builder, &start, &[kernel, sizes, list, shared_bytes]);
    for (own, copy, bytes) in copies {
        builder.copy(own, copy, bytes, 1);
        call(&mut builder, &release, &[zero, copy]);
    }
    builder.effect(Op::Return, &[zero]);
    let body = builder.finish();
    let main = module.declare("main", &body.signature, origin);
    (module.globals[main].definition, module.globals[main].linkage) =
        (body.into(), Linkage::External);
    Ok(module)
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
        let module =
            self.module.take().ok_or_else(|| Error::input(&self.name, "the file holds no IR"))?;
        self.module = Some(with_main(module, launch, self.target).map_err(Error::Request)?);
        self.is_split = self.target == Target::Ptx;
        let arrays =
            launch.arguments.iter_mut().enumerate().filter_map(
                |(index, argument)| match argument {
                    Argument::Array(bytes) => Some((variable_name(index), &mut bytes[..])),
                    _ => None,
                },
            );
        self.run_and_read(build, options, console, &mut arrays.collect::<Vec<_>>())
    }
}
