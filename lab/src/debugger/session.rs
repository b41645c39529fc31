//! What each of the debugger's commands does, and the text that it answers with.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use clap::Parser;
use trilane_isa::nyuzi::{Register, Scalar};
use trilane_runtime::Error;
use trilane_sim::nyuzi::{Debugger, Halt, Limits, Machine, Stop, Watchpoint, instruction_text};

use super::Command;

/// A machine under the debugger.
pub struct DebugSession<'a> {
    debugger: Debugger<'a>,
    thread: usize,
    interrupted: Arc<AtomicBool>,
}

fn lines(lines: impl IntoIterator<Item = String>) -> String {
    lines.into_iter().map(|line| line + "\n").collect()
}

impl<'a> DebugSession<'a> {
    /// The program prints to `console`. Setting `interrupted` stops it.
    pub fn new(
        machine: &'a mut Machine,
        console: &'a mut dyn Write,
        interrupted: Arc<AtomicBool>,
    ) -> Self {
        Self { debugger: Debugger::new(machine, console), thread: 0, interrupted }
    }

    /// Carries out one line, and gives the answer or the complaint; or nothing if it says to quit.
    pub fn obey(&mut self, line: &str) -> Result<Option<String>, String> {
        let words: Vec<_> = line.trim_start_matches('\u{feff}').split_whitespace().collect();
        Ok(Some(match Command::try_parse_from(&words) {
            _ if words.first().is_none_or(|first| first.starts_with('#')) => String::new(),
            Ok(Command::Quit) => return Ok(None),
            Ok(command) => self.answer(command).map_err(|error| format!("error: {error}"))?,
            Err(help) if !help.use_stderr() => help.to_string(),
            Err(error) => return Err(error.to_string().trim_end().to_owned()),
        }))
    }

    fn answer(&mut self, command: Command) -> Result<String, Error> {
        let thread = self.thread;
        Ok(match command {
            Command::Continue | Command::Step { .. } | Command::Next | Command::Finish => {
                let halt = self.run(command)?;
                self.report(halt)
            }
            Command::Break { address: Some(address) } => {
                let address = self.value(&address)?;
                self.debugger.breakpoints().insert(address);
                format!("breakpoint at {}\n", self.name(address))
            }
            Command::Break { address: None } => {
                let (breaks, watches) =
                    (self.debugger.breakpoints().clone(), self.debugger.watchpoints().clone());
                lines(
                    breaks
                        .into_iter()
                        .map(|address| format!("breakpoint at {}", self.name(address))),
                ) + &lines(watches.into_iter().map(|watchpoint| self.describe(watchpoint)))
            }
            Command::Watch { address, size, loads } => {
                let watchpoint =
                    Watchpoint { address: self.value(&address)?, size, loads, stores: true };
                self.debugger.watchpoints().push(watchpoint);
                lines([self.describe(watchpoint)])
            }
            Command::Delete { address } => {
                let address = address.map(|text| self.value(&text)).transpose()?;
                let stays = |other: u32| address.is_some_and(|address| address != other);
                self.debugger.breakpoints().retain(|&other| stays(other));
                self.debugger.watchpoints().retain(|other| stays(other.address));
                String::new()
            }
            Command::Registers => {
                let registers = &self.debugger.machine().threads()[thread];
                let cell =
                    |(number, value)| format!("{:>4} {value:08x}", Scalar::new(number).to_string());
                let cells: Vec<_> = (0..).zip(registers.scalars()).map(cell).collect();
                lines(
                    cells
                        .chunks(4)
                        .map(<[_]>::concat)
                        .chain([format!("  pc {:08x}", registers.pc())]),
                )
            }
            Command::Print { value } => lines([self.print(&value)?]),
            Command::Set { place, value } => self.set(&place, &value).map(|()| String::new())?,
            Command::Memory { address, words } => {
                let start = self.value(&address)?;
                let words = (0..words).map(|index| self.word(start.wrapping_add(4 * index)));
                let words = words.collect::<Result<Vec<_>, _>>()?;
                let row = |(index, row): (u32, &[u32])| {
                    format!("{:08x}: {}", start.wrapping_add(16 * index), hex(row))
                };
                lines((0..).zip(words.chunks(4)).map(row))
            }
            Command::Disassemble { address, count } => {
                let start = self.value(&address)?;
                lines((0..count).map(|index| {
                    let address = start.wrapping_add(4 * index);
                    format!("{}: {}", self.name(address), self.instruction(address))
                }))
            }
            Command::Backtrace => {
                let frames = self.debugger.backtrace(thread).into_iter().enumerate();
                lines(frames.map(|(depth, address)| format!("#{depth} {}", self.name(address))))
            }
            Command::Thread { number: None } => {
                let machine = self.debugger.machine();
                lines((0..machine.threads().len()).map(|id| {
                    let state = if machine.is_running(id) { "" } else { ", suspended" };
                    format!(
                        "{} {}{state}",
                        if id == thread { '*' } else { ' ' },
                        machine.position(id)
                    )
                }))
            }
            Command::Thread { number: Some(number) } => {
                let count = self.debugger.machine().threads().len();
                if number >= count {
                    return Err(Error::Request(format!("the threads are 0 to {}", count - 1)));
                }
                self.thread = number;
                self.location()
            }
            Command::Quit => String::new(),
        })
    }

    /// Where the current thread stands, and its next instruction.
    pub fn location(&mut self) -> String {
        let position = self.debugger.machine().position(self.thread);
        format!("{position}: {}\n", self.instruction(position.pc))
    }

    fn run(&mut self, command: Command) -> Result<Halt, Error> {
        let (debugger, thread) = (&mut self.debugger, self.thread);
        let depth = debugger.backtrace(thread).len() - 1;
        if !matches!(command, Command::Continue) && !debugger.machine().is_running(thread) {
            return Err(Error::Request(format!("thread {thread} is not running")));
        }
        self.interrupted.store(false, Ordering::Relaxed);
        let mut limits = Limits::default();
        limits.cancel = Some(self.interrupted.clone());
        let stepped = |halt: &std::io::Result<Halt>| matches!(halt, Ok(Halt::Stepped(_)));
        match command {
            Command::Step { count } => {
                let steps = (0..count).take_while(|_| !self.interrupted.load(Ordering::Relaxed));
                let halt = steps.map(|_| debugger.step(thread)).find(|halt| !stepped(halt));
                halt.unwrap_or(Ok(Halt::Stepped(thread)))
            }
            Command::Next => match debugger.step(thread) {
                halt if stepped(&halt) && debugger.backtrace(thread).len() - 1 > depth => {
                    debugger.return_to(thread, depth, &limits)
                }
                halt => halt,
            },
            Command::Finish if depth == 0 => {
                return Err(Error::Request("this function has no caller".into()));
            }
            Command::Finish => debugger.return_to(thread, depth - 1, &limits),
            _ => debugger.resume(&limits),
        }
        .map_err(Error::Output)
    }

    fn report(&mut self, halt: Halt) -> String {
        let (reason, thread) = match halt {
            Halt::Breakpoint(thread) => ("breakpoint\n".to_owned(), thread),
            Halt::Watchpoint(thread, watchpoint) => (lines([self.describe(watchpoint)]), thread),
            Halt::Stop(Stop::Exited(status)) => {
                return format!("the program ended with status {status}\n");
            }
            Halt::Stop(Stop::Fault(fault)) => {
                (format!("fault: {}\n", fault.cause), fault.position.thread)
            }
            Halt::Stop(Stop::Paused(pause)) => return format!("{pause}\n"),
            _ => (String::new(), self.thread),
        };
        self.thread = thread;
        reason + &self.location()
    }

    fn describe(&mut self, watchpoint: Watchpoint) -> String {
        format!("watchpoint on {} bytes at {}", watchpoint.size, self.name(watchpoint.address))
    }

    fn print(&mut self, text: &str) -> Result<String, Error> {
        if let Some(Register::Vector(vector)) = Register::from_name(text) {
            let registers = &self.debugger.machine().threads()[self.thread];
            return Ok(format!(
                "{text} = {}",
                hex(registers.vectors()[usize::from(vector.number())])
            ));
        }
        let value = self.value(text)?;
        Ok(format!(
            "{text} = {value:#010x}, {}, {:?} as a float",
            value as i32,
            f32::from_bits(value)
        ))
    }

    fn set(&mut self, place: &str, value: &str) -> Result<(), Error> {
        let (value, thread) = (self.value(value)?, self.thread);
        let registers = &mut self.debugger.machine().threads_mut()[thread];
        match Register::from_name(place) {
            Some(Register::Scalar(it)) => registers.scalars_mut()[usize::from(it.number())] = value,
            Some(Register::Vector(it)) => {
                registers.vectors_mut()[usize::from(it.number())].fill(value)
            }
            None if place == "pc" => self.debugger.jump(thread, value),
            None if control_number(place).is_some() => {
                return Err(Error::Request("a control register can only be read".into()));
            }
            None => {
                let address = self.value(place)?;
                self.word(address)?;
                for (offset, byte) in (0..).zip(value.to_le_bytes()) {
                    self.debugger.write(thread, address.wrapping_add(offset), byte);
                }
            }
        }
        Ok(())
    }

    fn value(&mut self, text: &str) -> Result<u32, Error> {
        let (machine, mut sum) = (self.debugger.machine(), 0u32);
        let registers = &machine.threads()[self.thread];
        for term in text.replace('-', "+-").split('+').filter(|term| !term.is_empty()) {
            let name = term.trim_start_matches('-');
            let value = match (Register::from_name(name), control_number(name)) {
                (Some(Register::Scalar(it)), _) => registers.scalars()[usize::from(it.number())],
                (_, Some(number)) => machine.control_register(self.thread, number),
                _ if name == "pc" => registers.pc(),
                _ => machine.image().address_of(name).map_err(Error::Request)?,
            };
            sum = if name == term { sum.wrapping_add(value) } else { sum.wrapping_sub(value) };
        }
        Ok(sum)
    }

    fn word(&mut self, address: u32) -> Result<u32, Error> {
        let byte = |word: u32, offset| {
            Some(
                word << 8
                    | u32::from(self.debugger.read(self.thread, address.wrapping_add(offset))?),
            )
        };
        let unreadable =
            || Error::Request(format!("{address:#010x} is not in RAM, or its page is in no TLB"));
        (0..4).rev().try_fold(0, byte).ok_or_else(unreadable)
    }

    fn instruction(&mut self, address: u32) -> String {
        let word = self.word(address);
        word.map_or_else(
            |_| "?".into(),
            |word| instruction_text(word, address, self.debugger.machine().image()),
        )
    }

    fn name(&mut self, address: u32) -> String {
        match self.debugger.machine().image().symbol_at(address) {
            Some(symbol) if symbol.address == address => {
                format!("{address:#010x} ({})", symbol.name)
            }
            Some(symbol) => {
                format!("{address:#010x} ({}+{:#x})", symbol.name, address - symbol.address)
            }
            None => format!("{address:#010x}"),
        }
    }
}

fn control_number(name: &str) -> Option<u32> {
    name.strip_prefix("cr")?.parse().ok().filter(|&number| number < 32)
}

fn hex(words: &[u32]) -> String {
    words.iter().map(|word| format!("{word:08x}")).collect::<Vec<_>>().join(" ")
}
