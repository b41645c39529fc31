//! Runs a program that has no kernel as one GPU thread.

use std::io::{Read, Write};

use trilane_ir::{self as ir, Constant, Definition, Module, Node, Op, Symbol};
use trilane_sim::ptx::Launch;

use super::{Error, Machine, library};

/// The kernel that stands for the program.
pub(super) const ENTRY: &str = "__trilane_main";

/// The function of `system.ll` that reads standard input.
pub(super) const READ: &str = "__trilane_read";
/// The size of `%process` in `system.ll`, without and with the text for standard error.
const PROCESS_BYTES: usize = 24;
const PROCESS_AND_ERROR_BYTES: usize = PROCESS_BYTES + (1 << 20);

/// A GPU reserves a stack for every thread that it could hold, so this one must be modest.
pub(super) const GPU_STACK_BYTES: u64 = 16 << 10;
pub(super) const GPU_HEAP_BYTES: u64 = 256 << 20;
pub(super) const EXECUTOR_STACK_BYTES: u64 = 16 << 20;

/// `main` is called as if it took all three arguments; `link` trims the call to what it does take.
const START: &str = "
define ptx_kernel void @__trilane_main(i32 %count, ptr %arguments, ptr %environment, ptr %at) {
  store ptr %at, ptr @__trilane_process
  %status = call i32 @main(i32 %count, ptr %arguments, ptr %environment)
  call void @exit(i32 %status)
  unreachable
}
@__trilane_process = external global ptr
declare i32 @main(i32, ptr, ptr)
declare void @exit(i32)";

/// Adds the entry kernel, which runs the constructors and `main`, and the library.
pub(super) fn link(mut module: Module, main: Symbol) -> Result<Module, ir::Error> {
    module.globals[main].linkage = ir::Linkage::External;
    let start = ir::parse("start.ll", START, &module.data_layout)?;
    let mut module = library::link(ir::link(vec![module, start])?)?;
    let [entry, main] = [ENTRY, "main"].map(|name| module.find(name).expect("it was linked"));
    let own = module.globals[main].body().map(|it| it.signature.clone()).unwrap_or_default();
    let Definition::Function(_, Some(body)) = &mut module.globals[entry].definition else {
        unreachable!("it is defined above");
    };
    let block = body.entry();
    let [_, call, exit, _] = body.blocks[block][..] else { unreachable!("it is defined above") };
    let origin = body[call].origin;
    let mut arguments = vec![body[call].args[0]];
    for (index, parameter) in own.params.iter().enumerate() {
        let given = body[call].args.get(index + 1).copied();
        let given = given.filter(|&it| body[it].ty == parameter.ty);
        arguments.push(given.unwrap_or_else(|| body.constant(parameter.ty, Constant::Bits(0))));
    }
    if own.result() != ir::Type::I32 {
        body[exit].args[1] = body.constant(ir::Type::I32, Constant::Bits(0));
    }
    body[call] = Node::new(Op::Call(own.clone().into()), own.result(), &arguments, origin);
    let constructors = module.constructors.iter().map(|&(_, constructor)| {
        let callee = body.constant(ir::Type::PTR, Constant::Address(constructor, 0));
        body.add(Node::new(Op::Call(Default::default()), ir::Type::Void, &[callee], origin))
    });
    let constructors: Vec<_> = constructors.collect();
    body.blocks[block].splice(1..1, constructors);
    Ok(module)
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
    let outcome = machine.launch(ENTRY, &Launch::new([1; 3], [1; 3]), &parameters);
    // After a fault, a GPU's memory is gone.
    if outcome.is_ok() || machine.memory().is_some() {
        machine.read(at, &mut process);
    }
    let [status, length] = [0, 1].map(|index| u32::from_le_bytes(process.as_chunks().0[index]));
    let errors = &process[PROCESS_BYTES..];
    std::io::stderr()
        .write_all(errors.get(..length as usize).unwrap_or(errors))
        .map_err(Error::Output)?;
    outcome.map(|()| status as i32)
}
