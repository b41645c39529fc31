//! The flags and the output of upstream's emulator, for the scripts that depend on them.

use std::fmt::Write as _;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use std::sync::mpsc::{self, Receiver};

use trilane_isa::nyuzi::config::{Float, Schedule};
use trilane_isa::parse_address;
use trilane_runtime::{BuildOptions, Error, Input, Program, RunOptions, Simulation, Target};
use trilane_sim::nyuzi::{
    CosimulationError, Fault, FaultCause, Limits, Machine, Mode, Stop, Trace, TraceFormat,
    TrapKind, cosimulate,
};

use crate::instruments::capture::{Display, Dump, DumpRequest};
use crate::instruments::serve_gdb;

/// The instructions between looks at the pipe of interrupts.
const SLICE: u64 = 1 << 20;

/// A command line of `nyuzi_emulator`.
#[derive(clap::Args)]
#[command(about = None)]
pub struct Emulator {
    /// A hex image or an ELF executable
    image: PathBuf,
    /// Print each register write, store and trap
    #[arg(short)]
    verbose: bool,
    /// Run, check the RTL's trace on standard input, or wait for a GDB client
    #[arg(short, default_value = "normal")]
    mode: Purpose,
    /// Threads per core
    #[arg(short, value_name = "N", default_value = "4", value_parser = parse_address)]
    threads: u32,
    /// Cores
    #[arg(short = 'p', value_name = "N", default_value = "1", value_parser = parse_address)]
    cores: u32,
    /// Bytes of RAM
    #[arg(short = 'c', value_name = "BYTES", default_value = "0x1000000", value_parser = parse_address)]
    memory: u32,
    /// Write a range of memory at the end
    #[arg(short, value_name = "FILE,START,LENGTH")]
    dump: Option<DumpRequest>,
    /// The SD card's contents
    #[arg(short = 'b', value_name = "FILE")]
    card: Option<PathBuf>,
    /// The size of the display. No window opens: see --frames
    #[arg(short = 'f', value_name = "WxH")]
    display: Option<Display>,
    /// Accepted and ignored: the display has 60 frames in 50 million instructions
    #[arg(short = 'r', value_name = "N", value_parser = parse_address)]
    _refresh: Option<u32>,
    /// Make RAM a shared mapping of this file
    #[arg(short, value_name = "FILE")]
    shared: Option<PathBuf>,
    /// A named pipe; each byte from it raises the interrupt line of that number
    #[arg(short, value_name = "PIPE")]
    incoming: Option<PathBuf>,
    /// A named pipe for the program's interrupts of the host
    #[arg(short, value_name = "PIPE")]
    outgoing: Option<PathBuf>,
    /// Run threads in random order
    #[arg(short = 'a')]
    random: bool,
    /// The seed of -a
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u32,
    /// Save each new frame of the display as a PNG file in this folder
    #[arg(long, value_name = "FOLDER")]
    frames: Option<PathBuf>,
    /// The port of -m gdb, on the loopback interface
    #[arg(long, default_value_t = 8000)]
    port: u16,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Purpose {
    Normal,
    Cosim,
    Gdb,
}

impl Emulator {
    fn load(&self, notes: &dyn Fn(&str)) -> Result<Simulation<'static>, Error> {
        let mut options = RunOptions::default();
        let config = &mut options.machine;
        (config.cores, config.threads, config.seed) = (self.cores, self.threads, self.seed);
        config.memory = self.memory.checked_next_multiple_of(4096).unwrap_or(self.memory);
        config.memory_grows = false;
        if self.random {
            config.schedule = Schedule::Random;
        }
        if self.mode == Purpose::Cosim {
            config.float = Float::Rtl;
        }
        let program = Program::new(vec![Input::read(&self.image)?], Target::Nyuzi)?;
        (options.card, options.shared_memory) = (self.card.clone(), self.shared.clone());
        options.is_detached = true;
        let mut simulation =
            Simulation::new(&program.executable(&BuildOptions::default())?, &options)?;
        let machine = &mut simulation.machine;
        // Upstream's emulator gives a program no self.
        machine.devices_mut().set_arguments(&[]);
        machine.devices_mut().set_error_stream(io::stderr());
        if let Some(path) = &self.outgoing {
            machine.devices_mut().set_interrupt_pipe(open_pipe(path)?);
        }
        match (&self.frames, self.display) {
            (Some(folder), display) => display.unwrap_or_default().record(machine, folder)?,
            (None, Some(_)) => notes("warning: no window opens; --frames FOLDER saves the frames"),
            (None, None) => {}
        }
        Ok(simulation)
    }

    fn simulate(
        &self,
        machine: &mut Machine,
        interrupts: Option<Receiver<u8>>,
        mut console: impl Write + Copy,
        notes: &dyn Fn(&str),
    ) -> io::Result<Stop> {
        machine.devices_mut().set_input(io::stdin());
        let (mut trace, mut thread) = (Trace::new(console, TraceFormat::Emulator), 0);
        loop {
            let mut limits = Limits::default();
            limits.cycles = Some(machine.clock() + SLICE);
            let stop = match (self.verbose, self.random) {
                (false, _) => Some(machine.run(Mode::Fast, &limits, &mut console)?),
                (true, true) => {
                    Some(machine.run_observed(Mode::Fast, &limits, &mut console, &mut trace)?)
                }
                // Upstream's order: one instruction or lane each, from the highest thread down.
                (true, false) => {
                    let mut order =
                        (0..thread).rev().chain((thread..machine.threads().len()).rev());
                    thread = order.find(|&id| machine.is_running(id)).unwrap_or(0);
                    machine.step(thread, &mut console, &mut trace)?
                }
            };
            trace = Trace::new(trace.finish()?, TraceFormat::Emulator);
            if let Some(stop @ (Stop::Exited(_) | Stop::Fault(_))) = stop {
                return Ok(stop);
            }
            for line in interrupts.iter().flat_map(Receiver::try_iter) {
                match 1u16.checked_shl(line.into()) {
                    Some(lines) => machine.devices_mut().raise_interrupts(lines),
                    None => notes(&format!("warning: there is no interrupt line {line}")),
                }
            }
        }
    }
}

impl Emulator {
    /// Does what the command line says, and gives the exit status. The program and its trace both
    /// print to `console`, and `notes` is given what the user should be told.
    pub fn run(&self, mut console: impl Write + Copy, notes: &dyn Fn(&str)) -> Result<u8, Error> {
        let mut simulation = self.load(notes)?;
        let dump = self
            .dump
            .as_ref()
            .map(|request| Dump::new(request, &simulation.machine))
            .transpose()?;
        let interrupts =
            self.incoming.as_deref().map(open_pipe).transpose()?.map(read_in_background);
        let stop = match self.mode {
            Purpose::Normal => {
                self.simulate(&mut simulation.machine, interrupts, console, notes)?
            }
            Purpose::Gdb => serve_gdb(&mut simulation, self.port, &mut console, notes)?,
            Purpose::Cosim => match check_trace(&mut simulation.machine, self.verbose, console) {
                Ok(()) => Stop::Exited(0),
                Err(error) => {
                    if let CosimulationError::Mismatch { thread, .. } = error {
                        console.write_all(registers(&simulation.machine, thread).as_bytes())?;
                    }
                    console.write_all(format!("{error}\n").as_bytes())?;
                    return Ok(1);
                }
            },
        };
        let machine = &simulation.machine;
        let (ending, status) = match &stop {
            Stop::Exited(status) if self.mode == Purpose::Normal => {
                ("thread enable mask is now zero\n".to_owned(), *status as u8)
            }
            Stop::Fault(fault) => (headline(fault) + &registers(machine, fault.position.thread), 1),
            _ => (String::new(), 0),
        };
        dump.map_or(Ok(()), |dump| dump.write(machine))?;
        console
            .write_all(format!("{ending}{} total instructions\n", machine.clock()).as_bytes())?;
        Ok(status)
    }
}

fn check_trace(
    machine: &mut Machine,
    verbose: bool,
    console: impl Write + Copy,
) -> Result<(), CosimulationError> {
    let mut trace = verbose.then(|| Trace::new(console, TraceFormat::Emulator));
    cosimulate(machine, io::stdin().lock(), console, &mut trace).map(drop)
}

/// Opens both ends, so that neither opening nor the other side's leaving blocks.
fn open_pipe(path: &Path) -> Result<File, Error> {
    let file = File::options().read(true).write(true).open(path).map_err(Error::at(path))?;
    match file.metadata().map_err(Error::at(path))?.is_file() {
        true => Err(Error::Request(format!("{} is not a pipe", path.display()))),
        false => Ok(file),
    }
}

fn read_in_background(pipe: File) -> Receiver<u8> {
    let (sender, receiver) = mpsc::sync_channel(1 << 10);
    let mut bytes = io::BufReader::new(pipe).bytes().map_while(Result::ok);
    std::thread::spawn(move || bytes.try_for_each(|byte| sender.send(byte)));
    receiver
}

fn headline(fault: &Fault) -> String {
    let FaultCause::Trap(trap) = fault.cause else { return format!("{fault}\n") };
    let name = match trap.kind {
        TrapKind::IllegalInstruction => "ILLEGAL_INSTRUCTION",
        TrapKind::Privileged => "PRIVILEGED_OP",
        TrapKind::Interrupt => "INTERRUPT",
        TrapKind::Syscall => "SYSCALL",
        TrapKind::Unaligned => "UNALIGNED_ACCESS",
        TrapKind::PageFault => "PAGE_FAULT",
        TrapKind::TlbMiss => "TLB_MISS",
        TrapKind::IllegalStore => "ILLEGAL_STORE",
        TrapKind::SupervisorAccess => "SUPERVISOR_ACCESS",
        TrapKind::NotExecutable => "NOT_EXECUTABLE",
        TrapKind::Breakpoint => "BREAKPOINT",
    };
    format!("Thread {} caught fault {name} @{:08x}\n", fault.position.thread, fault.position.pc)
}

fn registers(machine: &Machine, id: usize) -> String {
    let Some(thread) = machine.threads().get(id) else { return String::new() };
    let mut text = format!("Thread {id} registers\n");
    for (number, value) in thread.scalars().iter().enumerate() {
        _ = write!(
            text,
            "{:>3} {value:08x} {}",
            format!("s{number}"),
            if number % 8 == 7 { "\n" } else { "" }
        );
    }
    let flags = machine.control_register(id, 4);
    let flags: String =
        "IMS".char_indices().filter(|(bit, _)| flags >> bit & 1 != 0).map(|it| it.1).collect();
    _ = writeln!(text, "pc {:08x} flags: {flags}\n", thread.pc());
    for (number, lanes) in thread.vectors().iter().enumerate() {
        let lanes: String = lanes.iter().map(|lane| format!("{lane:08x}")).collect();
        _ = writeln!(text, "{:>3} {lanes}", format!("v{number}"));
    }
    text
}
