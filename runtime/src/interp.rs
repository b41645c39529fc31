//! Runs a program on the reference interpreter.
//!
//! It links the same C library as the other targets. The [`Host`] here is the machine under that
//! library: streams, files, a clock, kernel launches, and a heap in which every block is an object of its
//! own, so that overruns are caught. Runs are deterministic, since time counts instructions.

use std::io::{self, Read, Write};

use trilane_ir::Module;
use trilane_ir::interp::{Argument, Fault, Host, Interpreter, NoHost, Options, Stop};

use crate::outcome::Variables;
use crate::system::{Guest, System};
use crate::{Abi, Error, Measures, Outcome, RunOptions, guest};

/// The library's functions that the host replaces.
const HEAP: [&str; 3] = ["memalign", "free", "realloc"];
const INSTRUCTIONS_PER_MICROSECOND: u64 = 1000;

/// Runs the constructors of a lowered module, then its `main`, and then `exit`.
pub(crate) fn run(
    mut module: Module,
    abi: Abi,
    arguments: &[String],
    options: &RunOptions,
    console: &mut dyn Write,
    variables: &mut Variables<'_>,
) -> Result<Outcome, Error> {
    module.declare("exit", &Default::default(), trilane_ir::Origin::UNKNOWN);
    let module = guest::link_for_interpreter(module, abi, &HEAP)?;
    let mut settings = Options::default();
    settings.max_instructions = options.max_instructions.unwrap_or(u64::MAX);
    let mut machine = Interpreter::new(&module, settings)?;
    let mut host =
        Console { console, is_detached: options.is_detached, system: System::new(options)? };
    let stop = host.start(&mut machine, arguments).err().unwrap_or(Stop::Exit(0));
    let flushed = host.console.flush();
    let status = match stop {
        Stop::Fault(fault) => return Err(fault.into()),
        Stop::Exit(status) => status,
    };
    flushed.map_err(output_failed)?;
    for (name, bytes) in variables {
        if let Some(address) = module.find(name).map(|symbol| machine.address(symbol)) {
            bytes.copy_from_slice(machine.memory().read(address, bytes.len() as u64)?);
        }
    }
    let measures = Measures::Interp { instructions: machine.instructions(), cycles: () };
    Ok(Outcome { status: Ok(status), measures, compilation: None, warnings: Vec::new() })
}

fn output_failed(error: io::Error) -> Fault {
    Fault::new(format!("cannot write the program's output: {error}"))
}

struct Console<'a> {
    console: &'a mut dyn Write,
    system: System,
    is_detached: bool,
}

impl Console<'_> {
    fn start(&mut self, machine: &mut Interpreter<'_>, arguments: &[String]) -> Result<(), Stop> {
        let module = machine.module();
        let [Some(main), Some(exit)] = ["main", "exit"].map(|name| module.find(name)) else {
            return Err(Fault::new("the program does not define @main").into());
        };
        let (count, word, memory) =
            (arguments.len() as u64, u64::from(module.pointer_bits / 8), machine.memory());
        let full = || Fault::new("no room for the program's arguments");
        let vector = memory.allocate((count + 1) * word, 8).ok_or_else(full)?;
        for (index, argument) in (0..).zip(arguments) {
            let text = memory.allocate(argument.len() as u64 + 1, 1).ok_or_else(full)?;
            memory.write(text, argument.len() as u64)?.copy_from_slice(argument.as_bytes());
            memory.store(vector + index * word, word, text)?;
        }
        for &(_, constructor) in &module.constructors {
            machine.call(self, machine.address(constructor), &[])?;
        }
        // The null that ends the arguments is also an empty environment.
        let status =
            machine.call(self, machine.address(main), &[count, vector, vector + count * word])?;
        let status = status.first().map_or(0, |&word| u64::from(word as u32));
        machine.call(self, machine.address(exit), &[status])?;
        Err(Stop::Exit(status as i32))
    }
}

impl Guest for Interpreter<'_> {
    fn read(&mut self, address: u64, bytes: u64) -> Option<Vec<u8>> {
        self.memory().read(address, bytes).ok().map(<[u8]>::to_vec)
    }

    fn write(&mut self, address: u64, bytes: &[u8]) -> Option<()> {
        self.memory()
            .write(address, bytes.len() as u64)
            .ok()
            .map(|place| place.copy_from_slice(bytes))
    }
}

impl Console<'_> {
    fn print(&mut self, is_error: bool, bytes: &[u8]) -> Result<(), Fault> {
        let written = match is_error && !self.is_detached {
            true => io::stderr().write_all(bytes),
            false => self.console.write_all(bytes),
        };
        written.map_err(output_failed)
    }
}

impl Host for Console<'_> {
    fn call(
        &mut self,
        machine: &mut Interpreter<'_>,
        name: &str,
        arguments: &[Argument],
    ) -> Result<u64, Stop> {
        let [first, second, third] =
            [0, 1, 2].map(|index| arguments.get(index).map_or(0, |it| it.bits));
        let memory = machine.memory();
        Ok(match name {
            "__trilane_write" => self.print(first == 2, memory.read(second, third)?).map(|()| 0)?,
            "__trilane_system" => {
                let last = arguments.get(3).map_or(0, |it| it.bits);
                let result = self.system.call(machine, first, [second, third, last]);
                let complaints = self.system.take_complaints().unwrap_or_default();
                self.print(true, complaints.as_bytes())?;
                result as u64
            }
            "__trilane_read" => {
                let mut byte = [0];
                let has_byte = !self.is_detached
                    && self
                        .console
                        .flush()
                        .and_then(|()| io::stdin().read_exact(&mut byte))
                        .is_ok();
                if has_byte { byte[0].into() } else { u64::MAX }
            }
            "_Exit" => return Err(Stop::Exit(first as i32)),
            "memalign" => memory.allocate(second, first).unwrap_or(0),
            "free" if first == 0 => 0,
            "free" => memory.free(first).map(|()| 0)?,
            "realloc" => {
                let kept = if first == 0 { 0 } else { memory.heap_size(first)?.min(second) };
                let Some(block) = memory.allocate(second, 16) else { return Ok(0) };
                if first != 0 {
                    memory.copy(block, first, kept)?;
                    memory.free(first)?;
                }
                block
            }
            "anydsl_get_micro_time" => machine.instructions() / INSTRUCTIONS_PER_MICROSECOND,
            "trilane_launch" | "trilane_launch_shared" => {
                let mut sizes = [[0; 3]; 2];
                for (index, size) in (0..).zip(sizes.as_flattened_mut()) {
                    *size = memory.load(second.wrapping_add(4 * index), 4)? as u32;
                }
                machine.launch(self, first, sizes[0], sizes[1], third).map(|()| 0)?
            }
            _ => NoHost.call(machine, name, arguments)?,
        })
    }
}
