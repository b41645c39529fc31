//! The memory-mapped devices and their interrupt lines.
//!
//! Devices are not stepped. Each keeps the times of its coming events, and the engines call
//! [`Devices::advance`] when the clock reaches the earliest. Any access or input makes that now.

mod card;
mod input;
mod keyboard;
mod service;
mod uart;

use std::collections::VecDeque;
use std::io::{self, Read, Write};

use serde::{Deserialize, Serialize};

use self::card::Spi;
pub use self::card::Storage;
use self::input::Input;
pub use self::keyboard::scan_codes;
pub use self::service::Service;
use self::uart::Loopback;
use super::stop::Break;
use super::{Config, Memory, Mode};

const FRAMES_PER_SECOND: u64 = 60;

/// The first device address.
pub(super) const DEVICE_BASE: u32 = 0xffff_0000;

const HOST_INTERRUPT: u32 = 0x18;
const LOOPBACK_GATE: u32 = 0x1c;
const PULSE_INTERVAL: u32 = 0x20;
const CONSOLE_STATUS: u32 = 0x40;
const CONSOLE_INPUT: u32 = 0x44;
const CONSOLE_OUTPUT: u32 = 0x48;
const KEYBOARD_STATUS: u32 = 0x80;
const KEYBOARD_DATA: u32 = 0x84;
const SPI_SEND: u32 = 0xc0;
const SPI_RECEIVED: u32 = 0xc4;
const SPI_STATUS: u32 = 0xc8;
const SPI_CHIP_SELECT: u32 = 0xcc;
const SPI_DIVISOR: u32 = 0xd0;
const LOOPBACK_STATUS: u32 = 0x140;
const LOOPBACK_RECEIVE: u32 = 0x144;
const LOOPBACK_TRANSMIT: u32 = 0x148;
const LOOPBACK_DIVISOR: u32 = 0x14c;
const DISPLAY_ENABLE: u32 = 0x180;
const FRAMEBUFFER: u32 = 0x188;
const TIMER: u32 = 0x240;
// The hardware lacks these, so that there they read as all ones and ignore writes.
const EXIT: u32 = 0x300;
const THREAD_COUNT: u32 = 0x304;
const THREADS_PER_CORE: u32 = 0x308;
const MEMORY_SIZE: u32 = 0x30c;
const ARGUMENTS_SIZE: u32 = 0x310;
const NEXT_ARGUMENT_BYTE: u32 = 0x314;
const NEXT_INPUT_BYTE: u32 = 0x318;
const REGION: u32 = 0x320;
const ERROR_OUTPUT: u32 = 0x324;
const MICROSECONDS_LOW: u32 = 0x338;
const MICROSECONDS_HIGH: u32 = 0x33c;
const NAMED_REGION_BEGIN: u32 = 0x340;
const NAMED_REGION_END: u32 = 0x344;
/// It reads as 0 if there is a [`Service`], which needs memory to do its work.
pub(super) const SERVICE: u32 = DEVICE_BASE + 0x334;
/// Each thread has its own, so this is no register of [`Devices`].
pub(super) const STACK_LIMIT: u32 = DEVICE_BASE + 0x31c;
/// Likewise: an address, and then a count of bytes from there that get a guard, or lose it.
pub(super) const GUARD_START: u32 = DEVICE_BASE + 0x328;
pub(super) const GUARD: u32 = DEVICE_BASE + 0x32c;
pub(super) const RELEASE: u32 = DEVICE_BASE + 0x330;

const PULSE_LINE: u16 = 1 << 0;
const TIMER_LINE: u16 = 1 << 1;
const RECEIVE_LINE: u16 = 1 << 2;
const KEYBOARD_LINE: u16 = 1 << 3;
const FRAME_LINE: u16 = 1 << 4;

fn named(what: &str, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{what}: {error}"))
}

/// The devices, as the host sees them between runs.
pub struct Devices {
    config: Config,
    /// What the program has printed, in runs of bytes; `true` marks those for standard error.
    pub(super) output: Vec<(bool, Vec<u8>)>,
    error_stream: Option<Box<dyn Write + Send>>,
    input: Input,
    pub(super) arguments: Vec<u8>,
    host_interrupts: Option<Box<dyn Write + Send>>,
    keyboard: VecDeque<u8>,
    /// In fast mode a program need not wait for the SD card.
    pub(super) mode: Mode,
    /// A failure of a file or stream of the host's, which ends the run.
    pub(super) host_error: Option<io::Error>,
    exit_status: Option<i32>,
    /// Why the engine must hand back before its next instruction. Each reason gets its turn.
    attention: VecDeque<Break>,
    next_event: u64,
    pub(super) registers: Registers,
    card: Option<Box<dyn Storage>>,
    pub(super) service: Option<Box<dyn Service>>,
    /// What the program is told of RAM, and places its stacks by. More may be added above.
    pub(super) first_memory: u32,
    /// Whether the program has read a clock in fast mode.
    pub(super) has_misread_time: bool,
    /// If so, the clock is wrong in the timing model too.
    pub(super) is_sampled: bool,
}

/// What a checkpoint holds of the devices: all that does not come from the host.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Registers {
    /// Whether the program has shown that it wants console input.
    pub listening: bool,
    /// Whether the latest access was to the console's status.
    polled: bool,
    pub argument_bytes_read: usize,
    spi: Spi,
    loopback: Loopback,
    pub framebuffer: Option<u32>,
    /// The start of the next frame, while the display is on.
    pub next_frame: Option<u64>,
    pulse_interval: u32,
    next_pulse: u64,
    timer_ends: u64,
    /// The lines that are high.
    lines: u16,
    /// The lines that the host holds high.
    held: u16,
    /// Edges that the threads have not latched yet.
    edges: u16,
    pub in_region: bool,
    /// Whether the program has asked how many threads there are.
    pub counted_threads: bool,
}

impl Devices {
    pub(super) fn new(config: &Config) -> Self {
        let registers = Registers {
            listening: false,
            polled: false,
            argument_bytes_read: 0,
            spi: Spi::new(),
            loopback: Loopback::new(),
            framebuffer: None,
            next_frame: None,
            pulse_interval: 1000,
            next_pulse: 0,
            timer_ends: 0,
            lines: 0,
            held: 0,
            edges: 0,
            in_region: false,
            counted_threads: false,
        };
        Self {
            config: config.clone(),
            output: Vec::new(),
            error_stream: None,
            input: Input::default(),
            arguments: Vec::new(),
            host_interrupts: None,
            keyboard: VecDeque::new(),
            mode: Mode::default(),
            host_error: None,
            exit_status: None,
            attention: VecDeque::new(),
            next_event: 0,
            registers,
            card: None,
            service: None,
            first_memory: config.memory,
            has_misread_time: false,
            is_sampled: false,
        }
    }

    /// Queues bytes for the program to read from the console.
    pub fn send_to_console(&mut self, bytes: &[u8]) {
        self.input.queue.extend(bytes);
        self.next_event = 0;
    }

    /// Makes `stream` the program's standard input, and what arrives at the console. Nothing is
    /// read from it until the program asks.
    pub fn set_input(&mut self, stream: impl Read + Send + 'static) {
        self.input.connect(Box::new(stream));
    }

    /// Makes `stream` the program's standard error, which otherwise goes to the console.
    pub fn set_error_stream(&mut self, stream: impl Write + Send + 'static) {
        self.error_stream = Some(Box::new(stream));
    }

    /// Sets the program's `argv`, its name first.
    pub fn set_arguments(&mut self, arguments: &[String]) {
        self.arguments = arguments.iter().flat_map(|text| text.bytes().chain([0])).collect();
    }

    /// Sends `pipe` a byte whenever the program interrupts the host.
    pub fn set_interrupt_pipe(&mut self, pipe: impl Write + Send + 'static) {
        self.host_interrupts = Some(Box::new(pipe));
    }

    /// Queues PS/2 scan codes.
    pub fn send_scan_codes(&mut self, codes: &[u8]) {
        self.keyboard.extend(codes);
        self.next_event = 0;
    }

    /// Puts an SD card in the slot. The program reads and writes `storage`, but cannot grow it.
    pub fn insert_card(&mut self, storage: impl Storage + 'static) {
        self.card = Some(Box::new(storage));
    }

    /// Has `service` answer the program's requests.
    pub fn set_service(&mut self, service: impl Service + 'static) {
        self.service = Some(Box::new(service));
    }

    pub(super) fn serve(&mut self, memory: &mut Memory, request: u32) {
        let complaint = self.service.as_mut().and_then(|it| it.serve(memory, request));
        self.output.extend(complaint.map(|text| (true, text.into_bytes())));
    }

    fn frame_cycles(&self) -> u64 {
        u64::from(self.config.clock_mhz) * 1_000_000 / FRAMES_PER_SECOND
    }

    /// Gives a rising edge on each interrupt line whose bit is set in `lines`.
    pub fn pulse_interrupts(&mut self, lines: u16) {
        self.registers.edges |= lines;
        self.next_event = 0;
    }

    /// Like [`pulse_interrupts`](Self::pulse_interrupts), but the lines stay high.
    pub fn raise_interrupts(&mut self, lines: u16) {
        self.registers.held |= lines;
        self.pulse_interrupts(lines);
    }

    /// Hands on what the program has printed, and any failure of the host's.
    pub(super) fn flush(&mut self, console: &mut dyn Write) -> io::Result<()> {
        for (is_error, bytes) in self.output.drain(..) {
            let stream: &mut dyn Write = match &mut self.error_stream {
                Some(stream) if is_error => stream,
                _ => console,
            };
            let written = stream.write_all(&bytes).and_then(|()| stream.flush());
            written.map_err(|error| named("cannot write the program's output", &error))?;
        }
        self.host_error.take().map_or(Ok(()), Err)
    }

    /// Makes the engine hand back before its next instruction.
    pub(super) fn ask(&mut self, reason: Break) {
        self.attention.push_back(reason);
    }

    /// Fails if an access has given the engine a reason to hand back.
    #[inline(always)]
    pub(super) fn attend(&mut self) -> Result<(), Break> {
        match self.attention.front() {
            None => Ok(()),
            Some(Break::Halted) => Err(Break::Halted),
            Some(_) => self.attention.pop_front().map_or(Ok(()), Err),
        }
    }

    /// Whether this access cannot be answered until [`wait_for_input`](Self::wait_for_input).
    pub(super) fn must_wait(&self, address: u32, value: Option<u32>) -> bool {
        (address, value) == (DEVICE_BASE + NEXT_INPUT_BYTE, None)
            && self.has(address)
            && self.input.is_starved()
    }

    /// Whether a register may be at `address`.
    pub(super) fn has(&self, address: u32) -> bool {
        self.config.extensions || address < DEVICE_BASE + EXIT
    }

    pub(super) fn wait_for_input(&mut self) -> io::Result<()> {
        self.next_event = 0;
        self.input.wait()
    }

    /// Takes in what the host has for a program that listens to the console.
    pub(super) fn poll_input(&mut self) {
        if self.registers.listening && self.input.is_starved() {
            self.host_error = self.input.poll().err().or(self.host_error.take());
            if !self.input.queue.is_empty() {
                self.next_event = 0;
            }
        }
    }

    pub(super) fn in_region(&self) -> bool {
        self.registers.in_region
    }

    pub(super) fn exit_status(&self) -> Option<i32> {
        self.exit_status
    }

    pub(super) fn lines(&self) -> u16 {
        self.registers.lines
    }

    /// The time at which the lines may next change.
    #[inline(always)]
    pub(super) fn next_event(&self) -> u64 {
        self.next_event
    }

    /// Brings the lines up to `now`, and returns those that rose.
    pub(super) fn advance(&mut self, now: u64) -> u16 {
        let line_if = |high: bool, line: u16| if high { line } else { 0 };
        let pulse = now >= self.registers.next_pulse;
        if pulse {
            self.registers.next_pulse = now + u64::from(self.registers.pulse_interval) + 1;
        }
        let frame = self.registers.next_frame.is_some_and(|start| now >= start);
        if frame {
            self.registers.next_frame = Some(now + self.frame_cycles());
        }
        self.registers.loopback.advance(now);
        let lines = self.registers.held
            | line_if(pulse, PULSE_LINE)
            | line_if(now >= self.registers.timer_ends, TIMER_LINE)
            | line_if(
                !self.input.queue.is_empty() || self.registers.loopback.has_data(),
                RECEIVE_LINE,
            )
            | line_if(frame, FRAME_LINE)
            | line_if(!self.keyboard.is_empty(), KEYBOARD_LINE);
        let rising = lines & !self.registers.lines | std::mem::take(&mut self.registers.edges);
        self.registers.lines = lines;
        let events = [
            now + u64::from(pulse || frame),
            self.registers.next_pulse,
            self.registers.timer_ends,
            self.registers.next_frame.unwrap_or(u64::MAX),
            self.registers.loopback.next_event(),
        ];
        self.next_event = events.into_iter().filter(|&time| time > now).min().unwrap_or(u64::MAX);
        rising
    }

    /// Writes `value` to the register at `address`, or reads it if there is no value.
    pub(super) fn access(&mut self, now: u64, address: u32, value: Option<u32>) -> u32 {
        self.next_event = now;
        let register = address - DEVICE_BASE;
        // A program reads the status once before it prints, and twice only if it waits for input.
        let polled = std::mem::replace(&mut self.registers.polled, register == CONSOLE_STATUS);
        if polled && self.registers.polled || register == CONSOLE_INPUT {
            self.registers.listening = true;
            self.poll_input();
        }
        match value {
            _ if !self.has(address) => value.unwrap_or(u32::MAX),
            Some(value) => {
                self.write(now, register, value);
                value
            }
            None => self.read(now, register),
        }
    }

    fn read(&mut self, now: u64, register: u32) -> u32 {
        match register {
            CONSOLE_STATUS => 1 | u32::from(!self.input.queue.is_empty()) << 1,
            CONSOLE_INPUT => self.pop_input().unwrap_or(0),
            NEXT_INPUT_BYTE => self.pop_input().unwrap_or(u32::MAX),
            ARGUMENTS_SIZE => self.arguments.len() as u32,
            NEXT_ARGUMENT_BYTE => {
                let byte = self.arguments.get(self.registers.argument_bytes_read);
                self.registers.argument_bytes_read += usize::from(byte.is_some());
                byte.map_or(u32::MAX, |&byte| byte.into())
            }
            KEYBOARD_STATUS => (!self.keyboard.is_empty()).into(),
            KEYBOARD_DATA => self.pop_scan_code(),
            SPI_RECEIVED => self.registers.spi.received.into(),
            SPI_STATUS => (self.mode == Mode::Fast || now > self.registers.spi.busy_until).into(),
            LOOPBACK_STATUS => self.registers.loopback.status(),
            LOOPBACK_RECEIVE => self.registers.loopback.read(),
            ERROR_OUTPUT => 0,
            THREAD_COUNT => {
                self.registers.counted_threads = true;
                self.config.thread_count()
            }
            THREADS_PER_CORE => self.config.threads,
            MEMORY_SIZE => self.first_memory,
            MICROSECONDS_LOW | MICROSECONDS_HIGH => {
                self.has_misread_time |= self.mode == Mode::Fast || self.is_sampled;
                ((self.config.nanoseconds(now) / 1000) >> (8 * (register - MICROSECONDS_LOW)))
                    as u32
            }
            _ if DEVICE_BASE + register == SERVICE && self.service.is_some() => 0,
            _ => u32::MAX,
        }
    }

    fn write(&mut self, now: u64, register: u32, value: u32) {
        match register {
            PULSE_INTERVAL => self.registers.pulse_interval = value,
            CONSOLE_OUTPUT | ERROR_OUTPUT => match self.output.last_mut() {
                Some((is_error, bytes)) if *is_error == (register == ERROR_OUTPUT) => {
                    bytes.push(value as u8)
                }
                _ => self.output.push((register == ERROR_OUTPUT, vec![value as u8])),
            },
            SPI_SEND => {
                self.registers.spi.busy_until = now + self.registers.spi.exchange_cycles();
                let result = self.registers.spi.send(value as u8, self.card.as_mut());
                self.check("SD card", result);
            }
            HOST_INTERRUPT => {
                let result =
                    self.host_interrupts.as_mut().map(|pipe| pipe.write_all(&[value as u8]));
                self.check("interrupt pipe", result.unwrap_or(Ok(())));
            }
            SPI_CHIP_SELECT => self.registers.spi.selected = value & 1 == 0,
            SPI_DIVISOR => self.registers.spi.divisor = value as u8,
            LOOPBACK_GATE => self.registers.loopback.set_connected(now, value & 1 != 0),
            LOOPBACK_TRANSMIT => self.registers.loopback.transmit(now, value as u8),
            LOOPBACK_DIVISOR => self.registers.loopback.divisor = value as u16,
            DISPLAY_ENABLE if value & 1 == 0 => self.registers.next_frame = None,
            DISPLAY_ENABLE => {
                self.registers.next_frame =
                    self.registers.next_frame.or(Some(now + self.frame_cycles()))
            }
            FRAMEBUFFER => self.registers.framebuffer = Some(value),
            TIMER => {
                // In hardware the line has a register of its own, and so has each thread's latch.
                let delay = if self.mode == Mode::Timed { 3 } else { 1 };
                self.registers.timer_ends = now + delay + u64::from(value);
            }
            EXIT => {
                self.exit_status = Some(value as i32);
                self.ask(Break::Halted);
            }
            NAMED_REGION_BEGIN | NAMED_REGION_END => {
                self.ask(Break::NamedRegion(register == NAMED_REGION_BEGIN, value))
            }
            REGION => {
                self.registers.in_region = value != 0;
                self.ask(Break::Region(value != 0));
            }
            _ => {}
        }
    }

    fn check(&mut self, what: &str, result: io::Result<()>) {
        if let Err(error) = result {
            self.host_error = Some(named(what, &error));
        }
    }

    /// The host queues its input all at once, so each byte gives its edge when it comes up.
    fn pop_input(&mut self) -> Option<u32> {
        self.registers.lines &= !RECEIVE_LINE;
        self.input.queue.pop_front().map(u32::from)
    }

    fn pop_scan_code(&mut self) -> u32 {
        self.registers.lines &= !KEYBOARD_LINE;
        self.keyboard.pop_front().unwrap_or(0).into()
    }
}
