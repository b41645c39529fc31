//! Runs a program on the reference interpreter, with a C library written in Rust.
//!
//! It has the core of the library, and shares no code with the one that is linked into compiled
//! programs, so each checks the other. Runs are deterministic: parallel loops run in order, and time counts instructions.

mod math;
mod parallel;
mod stdio;
mod stdlib;
mod string;

use std::io::{Read, Write};

use trilane_ir::Module;
use trilane_ir::eval::sign_extend;
pub use trilane_ir::interp::Fault;
use trilane_ir::interp::{Argument, Host, Interpreter, NoHost, Options, Stop};

/// How to run a program.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Settings {
    /// What `main` receives as `argv`, the program's name first.
    pub arguments: Vec<String>,
    /// The instruction limit, and the checks to make.
    pub options: Options,
}

/// A run that came to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outcome {
    /// What `main` returned, or what was passed to `exit`.
    pub status: i32,
    /// How many IR instructions ran.
    pub instructions: u64,
}

/// Runs the constructors of `module` and then its `main`, with `output` as its standard output.
/// Its standard input and standard error are those of this process.
pub fn run(module: &Module, settings: &Settings, output: &mut dyn Write) -> Result<Outcome, Fault> {
    run_and_keep(module, settings, output).map(|(outcome, _)| outcome)
}

/// The same, for a caller that wants to look at the memory afterwards.
pub(crate) fn run_and_keep<'m>(
    module: &'m Module,
    settings: &Settings,
    output: &mut dyn Write,
) -> Result<(Outcome, Interpreter<'m>), Fault> {
    let mut interpreter = Interpreter::new(module, settings.options.clone())?;
    for (name, stream) in stdio::STREAMS {
        interpreter.supply(name, &stream.to_le_bytes());
    }
    let (input, errors) = (&mut std::io::stdin(), &mut std::io::stderr());
    let mut library = Library { input, output, errors, exit_handlers: Vec::new(), seed: 1 };
    let mut ending = library.start(&mut interpreter, &settings.arguments);
    while let Stop::Exit(_) = ending
        && let Some((handler, argument)) = library.exit_handlers.pop()
    {
        ending = interpreter.call(&mut library, handler, &[argument]).err().unwrap_or(ending);
    }
    let flushed = library.output.flush();
    match ending {
        Stop::Fault(fault) => Err(fault),
        Stop::Exit(status) => {
            flushed.map_err(stdio::output_failed)?;
            Ok((Outcome { status, instructions: interpreter.instructions() }, interpreter))
        }
    }
}

/// Whether this library has the function, which a call with no arguments in an empty program shows.
pub(crate) fn supplies(name: &str) -> bool {
    let module = Module::new(String::new(), 64);
    let Ok(mut machine) = Interpreter::new(&module, Options::default()) else { return false };
    let (input, output, errors) =
        (&mut std::io::empty(), &mut std::io::sink(), &mut std::io::sink());
    let mut library = Library { input, output, errors, exit_handlers: Vec::new(), seed: 1 };
    library.call(&mut machine, name, &[]) != NoHost.call(&mut machine, name, &[])
}

/// The state of the C library.
struct Library<'a> {
    input: &'a mut dyn Read,
    output: &'a mut dyn Write,
    errors: &'a mut dyn Write,
    /// Each function to call at exit, with its argument.
    exit_handlers: Vec<(u64, u64)>,
    /// The state of `rand`.
    seed: u64,
}

/// A call of a library function.
struct Call<'a, 'm> {
    machine: &'a mut Interpreter<'m>,
    name: &'a str,
    arguments: &'a [Argument],
}

/// The result of a call, or `None` if the function belongs to another part of the library.
type Reply = Result<Option<u64>, Stop>;

impl Call<'_, '_> {
    fn argument(&self, index: usize) -> Result<Argument, Fault> {
        let missing = || Fault::new(format!("too few arguments to @{}", self.name));
        self.arguments.get(index).copied().ok_or_else(missing)
    }

    fn word(&self, index: usize) -> Result<u64, Fault> {
        Ok(self.argument(index)?.bits)
    }

    fn signed(&self, index: usize) -> Result<i64, Fault> {
        self.argument(index).map(|argument| sign_extend(argument.bits, argument.width))
    }

    /// The string that an argument points to, cut at `limit` bytes.
    fn prefix(&mut self, index: usize, limit: u64) -> Result<Vec<u8>, Fault> {
        let address = self.word(index)?;
        Ok(self.machine.memory().string(address, limit)?.to_vec())
    }

    fn string(&mut self, index: usize) -> Result<Vec<u8>, Fault> {
        self.prefix(index, u64::MAX)
    }

    fn store_string(&mut self, address: u64, text: &[u8]) -> Result<(), Fault> {
        let bytes = self.machine.memory().write(address, text.len() as u64 + 1)?;
        bytes[..text.len()].copy_from_slice(text);
        bytes[text.len()] = 0;
        Ok(())
    }

    /// The width of a pointer and of `long`.
    fn pointer_bits(&self) -> u32 {
        self.machine.module().pointer_bits
    }

    /// The width of C's `double`, which Nyuzi's own compiler makes a `float`.
    fn double_bits(&self) -> u32 {
        let triple = self.machine.module().triple.as_deref();
        if triple.is_some_and(|triple| triple.starts_with("nyuzi")) { 32 } else { 64 }
    }
}

impl Library<'_> {
    fn start(&mut self, machine: &mut Interpreter<'_>, arguments: &[String]) -> Stop {
        let module = machine.module();
        let Some(main) = module.find("main").filter(|&main| module.globals[main].is_defined())
        else {
            return Fault::new("the program does not define @main").into();
        };
        let mut run = || {
            let vector = argument_vector(machine, arguments)?;
            for &(_, constructor) in &module.constructors {
                machine.call(self, machine.address(constructor), &[])?;
            }
            let count = arguments.len() as u64;
            let environment = vector + count * u64::from(module.pointer_bits / 8);
            machine.call(self, machine.address(main), &[count, vector, environment])
        };
        run().map_or_else(|stop| stop, |words| Stop::Exit(words.first().map_or(0, |&w| w as i32)))
    }
}

fn argument_vector(machine: &mut Interpreter<'_>, arguments: &[String]) -> Result<u64, Fault> {
    let pointer_bytes = u64::from(machine.module().pointer_bits / 8);
    let memory = machine.memory();
    let full = || Fault::new("no room for the program's arguments");
    let vector =
        memory.allocate((arguments.len() as u64 + 1) * pointer_bytes, 8).ok_or_else(full)?;
    for (index, argument) in (0..).zip(arguments) {
        let text = memory.allocate(argument.len() as u64 + 1, 1).ok_or_else(full)?;
        memory.write(text, argument.len() as u64)?.copy_from_slice(argument.as_bytes());
        memory.store(vector + index * pointer_bytes, pointer_bytes, text)?;
    }
    Ok(vector)
}

impl Host for Library<'_> {
    fn call(
        &mut self,
        machine: &mut Interpreter<'_>,
        name: &str,
        arguments: &[Argument],
    ) -> Result<u64, Stop> {
        let mut call = Call { machine, name, arguments };
        for part in [Self::stdio, Self::string, Self::stdlib, Self::parallel, Self::math] {
            if let Some(result) = part(self, &mut call)? {
                return Ok(result);
            }
        }
        NoHost.call(machine, name, arguments)
    }
}
