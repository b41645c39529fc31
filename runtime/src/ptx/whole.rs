//! Runs a program that has no kernel as one GPU thread.

use std::io::{Read, Write};

use trilane_ir::{
    self as ir, Access, Build, Builder, Constant, Definition, Function, Global, Module, Op,
    Signature, Symbol, Type,
};
use trilane_sim::ptx::Launch;

use super::{Error, Machine, library};

/// The kernel that stands for the program.
pub(super) const ENTRY: &str = "__trilane_main";

/// The function of `system.ll` that reads standard input.
pub(super) const READ: &str = "__trilane_read";

/// The variable of `system.ll` that points to what the host shares.
const PROCESS: &str = "__trilane_process";
/// The size of `%process` in `system.ll`, without and with the text for standard error.
const PROCESS_BYTES: usize = 24;
const PROCESS_AND_ERROR_BYTES: usize = PROCESS_BYTES + (1 << 20);

pub(super) const GPU_HEAP_BYTES: u64 = 256 << 20;
pub(super) const EXECUTOR_STACK_BYTES: u64 = 16 << 20;

/// Adds the entry kernel, which runs the constructors and `main`, and the library.
pub(super) fn link(mut module: Module, main: Symbol) -> Result<Module, ir::Error> {
    let origin = module.globals[main].origin;
    if module.find(ENTRY).is_some() {
        return Err(ir::Error::new(
            format!("the name `{ENTRY}` is reserved"),
            module.place(origin).cloned(),
        ));
    }
    let own = module.globals[main].body().map(|it| it.signature.clone()).unwrap_or_default();
    let leave = Signature::new([Type::I32], Type::Void);
    let exit = module.declare("exit", &leave, origin);
    let process = module
        .find(PROCESS)
        .unwrap_or_else(|| module.add(Global::new(PROCESS, Definition::Variable(None), origin)));

    // The count of arguments, the arguments, the environment, and what the host shares.
    let signature = Signature::new([Type::I32, Type::PTR, Type::PTR, Type::PTR], Type::Void);
    let mut builder = Builder::new(&module, Function::new(signature, origin));
    let given = builder.function.params.clone();
    let [process, main, exit] = [process, main, exit].map(|symbol| builder.symbol(symbol));
    builder.store(process, given[3], Access::aligned(8));
    for &(_, constructor) in &module.constructors {
        let constructor = builder.symbol(constructor);
        builder.call(Signature::default(), constructor, &[]);
    }
    let pass = |(index, parameter): (usize, &ir::Parameter)| {
        let given = given[..3].get(index).copied().filter(|&it| builder.ty(it) == parameter.ty);
        given.unwrap_or_else(|| builder.constant(parameter.ty, Constant::Bits(0)))
    };
    let arguments: Vec<_> = own.params.iter().enumerate().map(pass).collect();
    let result = builder.call(own, main, &arguments);
    let status =
        if builder.ty(result) == Type::I32 { result } else { builder.number(Type::I32, 0) };
    builder.call(leave, exit, &[status]);
    builder.effect(Op::Unreachable, &[]);
    let entry = Global::new(ENTRY, builder.finish().into(), origin);
    module.add(Global { kernel: true, ..entry });
    library::link(module)
}

/// Launches the entry kernel, and gives the exit status. A GPU cannot ask for input, so a program
/// that `reads` any gets all of it beforehand; and what it writes to standard error comes after.
pub(super) fn run(
    machine: &mut dyn Machine,
    arguments: &[String],
    reads: bool,
) -> Result<i32, Error> {
    let mut input = Vec::new();
    if reads {
        std::io::stdin().read_to_end(&mut input).map_err(Error::Input)?;
    }
    let mut place = |bytes: &[u8]| {
        let address = machine.allocate(bytes.len() as u64).ok_or(Error::OutOfMemory)?;
        machine.write(address, bytes);
        Ok::<_, Error>(address)
    };
    let mut vector = Vec::new();
    for argument in arguments {
        vector.extend(place(&[argument.as_bytes(), &[0]].concat())?.to_le_bytes());
    }
    let vector_bytes = vector.len() as u64;
    vector.extend([0; 8]);
    let (vector, first) = (place(&vector)?, place(&input)?);
    let mut process = [0, first, first + input.len() as u64].map(u64::to_le_bytes).concat();
    process.resize(PROCESS_AND_ERROR_BYTES, 0);
    let at = place(&process)?;
    let count = (arguments.len() as u32).to_le_bytes();
    // The null that ends the arguments is also an empty environment.
    let pointers = [vector, vector + vector_bytes, at].map(u64::to_le_bytes);
    let parameters = [&count[..], &pointers[0], &pointers[1], &pointers[2]];
    let outcome = machine.launch(0, ENTRY, &Launch::new([1; 3], [1; 3]), &parameters);
    // After a fault, a GPU's memory is gone.
    if outcome.is_ok() || machine.counts().is_some() {
        machine.read(at, &mut process);
    }
    let [status, length] = [0, 1].map(|index| u32::from_le_bytes(process.as_chunks().0[index]));
    let errors = &process[PROCESS_BYTES..];
    std::io::stderr()
        .write_all(errors.get(..length as usize).unwrap_or(errors))
        .map_err(Error::Output)?;
    outcome.map(|()| status as i32)
}
