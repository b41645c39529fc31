//! The memory-mapped devices and their interrupt lines.
//!
//! Devices are not stepped. Each keeps the times of its coming events, and the engines call
//! [`Devices::advance`] when the clock reaches the earliest. Any access or input makes that now.

mod card;
mod uart;

use std::collections::VecDeque;
use std::io;

pub use self::card::Storage;
use self::card::{Card, Spi};
use self::uart::Loopback;
use super::{Config, Mode};

/// The cycles from one frame of the display to the next: 60 Hz at the nominal 50 MHz.
pub const FRAME_CYCLES: u64 = 50_000_000 / 60;

/// The first device address.
pub(super) const DEVICE_BASE: u32 = 0xffff_0000;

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

const PULSE_LINE: u16 = 1 << 0;
const TIMER_LINE: u16 = 1 << 1;
const RECEIVE_LINE: u16 = 1 << 2;
const KEYBOARD_LINE: u16 = 1 << 3;
const FRAME_LINE: u16 = 1 << 4;

/// The devices, as the host sees them between runs.
pub struct Devices {
    config: Config,
    pub(super) console_output: Vec<u8>,
    console_input: VecDeque<u8>,
    keyboard: VecDeque<u8>,
    spi: Spi,
    loopback: Loopback,
    /// In fast mode a program need not wait for the SD card.
    pub(super) mode: Mode,
    /// A failure of the card's storage, which ends the run.
    pub(super) host_error: Option<io::Error>,
    pub(super) framebuffer: Option<u32>,
    /// The start of the next frame, while the display is on.
    next_frame: Option<u64>,
    exit_status: Option<i32>,
    pulse_interval: u32,
    next_pulse: u64,
    timer_ends: u64,
    /// The lines that are high.
    lines: u16,
    /// Edges that the threads have not latched yet.
    edges: u16,
    next_event: u64,
}

impl Devices {
    pub(super) fn new(config: &Config) -> Self {
        Self {
            config: config.clone(),
            console_output: Vec::new(),
            console_input: VecDeque::new(),
            keyboard: VecDeque::new(),
            spi: Spi::new(),
            loopback: Loopback::new(),
            mode: Mode::default(),
            host_error: None,
            framebuffer: None,
            next_frame: None,
            exit_status: None,
            pulse_interval: 1000,
            next_pulse: 0,
            timer_ends: 0,
            lines: 0,
            edges: 0,
            next_event: 0,
        }
    }

    /// Queues bytes for the program to read from the console.
    pub fn send_to_console(&mut self, bytes: &[u8]) {
        self.console_input.extend(bytes);
        self.next_event = 0;
    }

    /// Queues PS/2 scan codes.
    pub fn send_scan_codes(&mut self, codes: &[u8]) {
        self.keyboard.extend(codes);
        self.next_event = 0;
    }

    /// Puts an SD card in the slot. The program reads and writes `storage`, but cannot grow it.
    pub fn insert_card(&mut self, storage: impl Storage + 'static) {
        self.spi.card = Some(Card::new(Box::new(storage)));
    }

    /// Gives a rising edge on each interrupt line whose bit is set in `lines`.
    pub fn pulse_interrupts(&mut self, lines: u16) {
        self.edges |= lines;
        self.next_event = 0;
    }

    pub(super) fn exit_status(&self) -> Option<i32> {
        self.exit_status
    }

    pub(super) fn lines(&self) -> u16 {
        self.lines
    }

    /// The time at which the lines may next change.
    #[inline(always)]
    pub(super) fn next_event(&self) -> u64 {
        self.next_event
    }

    /// Brings the lines up to `now`, and returns those that rose.
    pub(super) fn advance(&mut self, now: u64) -> u16 {
        let line_if = |high: bool, line: u16| if high { line } else { 0 };
        let pulse = now >= self.next_pulse;
        if pulse {
            self.next_pulse = now + u64::from(self.pulse_interval) + 1;
        }
        let frame = self.next_frame.is_some_and(|start| now >= start);
        if frame {
            self.next_frame = Some(now + FRAME_CYCLES);
        }
        self.loopback.advance(now);
        let lines = line_if(pulse, PULSE_LINE)
            | line_if(now >= self.timer_ends, TIMER_LINE)
            | line_if(!self.console_input.is_empty() || self.loopback.has_data(), RECEIVE_LINE)
            | line_if(frame, FRAME_LINE)
            | line_if(!self.keyboard.is_empty(), KEYBOARD_LINE);
        let rising = lines & !self.lines | std::mem::take(&mut self.edges);
        self.lines = lines;
        let events = [
            now + u64::from(pulse || frame),
            self.next_pulse,
            self.timer_ends,
            self.next_frame.unwrap_or(u64::MAX),
            self.loopback.next_event(),
        ];
        self.next_event = events.into_iter().filter(|&time| time > now).min().unwrap_or(u64::MAX);
        rising
    }

    /// Writes `value` to the register at `address`, or reads it if there is no value.
    pub(super) fn access(&mut self, now: u64, address: u32, value: Option<u32>) -> u32 {
        self.next_event = now;
        let register = address - DEVICE_BASE;
        match value {
            Some(value) => {
                self.write(now, register, value);
                value
            }
            None => self.read(now, register),
        }
    }

    fn read(&mut self, now: u64, register: u32) -> u32 {
        match register {
            CONSOLE_STATUS => 1 | u32::from(!self.console_input.is_empty()) << 1,
            CONSOLE_INPUT => self.pop_console_input(),
            KEYBOARD_STATUS => (!self.keyboard.is_empty()).into(),
            KEYBOARD_DATA => self.pop_scan_code(),
            SPI_RECEIVED => self.spi.received.into(),
            SPI_STATUS => (self.mode == Mode::Fast || now > self.spi.busy_until).into(),
            LOOPBACK_STATUS => self.loopback.status(),
            LOOPBACK_RECEIVE => self.loopback.read(),
            THREAD_COUNT => self.config.thread_count(),
            THREADS_PER_CORE => self.config.threads,
            MEMORY_SIZE => self.config.memory,
            _ => u32::MAX,
        }
    }

    fn write(&mut self, now: u64, register: u32, value: u32) {
        match register {
            PULSE_INTERVAL => self.pulse_interval = value,
            CONSOLE_OUTPUT => self.console_output.push(value as u8),
            SPI_SEND => {
                self.spi.busy_until = now + self.spi.exchange_cycles();
                if let Err(error) = self.spi.send(value as u8) {
                    self.host_error =
                        Some(io::Error::new(error.kind(), format!("SD card: {error}")));
                }
            }
            SPI_CHIP_SELECT => self.spi.selected = value & 1 == 0,
            SPI_DIVISOR => self.spi.divisor = value as u8,
            LOOPBACK_GATE => self.loopback.set_connected(now, value & 1 != 0),
            LOOPBACK_TRANSMIT => self.loopback.transmit(now, value as u8),
            LOOPBACK_DIVISOR => self.loopback.divisor = value as u16,
            DISPLAY_ENABLE if value & 1 == 0 => self.next_frame = None,
            DISPLAY_ENABLE => _ = self.next_frame.get_or_insert(now + FRAME_CYCLES),
            FRAMEBUFFER => self.framebuffer = Some(value),
            TIMER => self.timer_ends = now + 1 + u64::from(value),
            EXIT => self.exit_status = Some(value as i32),
            _ => {}
        }
    }

    /// The host queues its input all at once, so each byte gives its edge when it comes up.
    fn pop_console_input(&mut self) -> u32 {
        self.lines &= !RECEIVE_LINE;
        self.console_input.pop_front().unwrap_or(0).into()
    }

    fn pop_scan_code(&mut self) -> u32 {
        self.lines &= !KEYBOARD_LINE;
        self.keyboard.pop_front().unwrap_or(0).into()
    }
}
