//! An SD card behind the SPI controller.
//!
//! Each exchange swaps one byte. The card answers a command by queueing bytes for the exchanges
//! that follow. A program can neither grow the card's storage nor make it fail: a block outside it
//! and a command out of order get the error replies of the SD specification.

use std::collections::VecDeque;
use std::io::{self, Read, Seek, SeekFrom, Write};

use serde::{Deserialize, Serialize};

/// What holds an SD card's contents: a file, for example.
pub trait Storage: Read + Write + Seek + Send {}

impl<T: Read + Write + Seek + Send> Storage for T {}

const FILLER: u8 = 0xff;
const DATA_TOKEN: u8 = 0xfe;
const DATA_ACCEPTED: u8 = 0x05;
const ILLEGAL_COMMAND: u8 = 0x04;
const PARAMETER_ERROR: u8 = 0x40;
const COMMAND_BYTES: usize = 6;
const CHECKSUM_BYTES: usize = 2;
const LONGEST_BLOCK: u32 = 512;

const RESET: u8 = 0;
const INITIALISE: u8 = 1;
const INTERFACE_CONDITION: u8 = 8;
const BLOCK_LENGTH: u8 = 16;
const READ: u8 = 17;
const WRITE: u8 = 24;
const APPLICATION_INITIALISE: u8 = 41;
const APPLICATION_PREFIX: u8 = 55;

#[derive(Clone, Serialize, Deserialize)]
struct Card {
    /// The bytes so far of a command, or of a block from its token on.
    received: Vec<u8>,
    replies: VecDeque<u8>,
    /// The byte offset of the block that is being written.
    writing: Option<u64>,
    block_length: u16,
    idle: bool,
    after_prefix: bool,
}

impl Card {
    const fn new() -> Self {
        Self {
            received: Vec::new(),
            replies: VecDeque::new(),
            writing: None,
            block_length: LONGEST_BLOCK as u16,
            idle: true,
            after_prefix: false,
        }
    }

    fn exchange(&mut self, byte: u8, storage: &mut dyn Storage) -> io::Result<u8> {
        if let Some(reply) = self.replies.pop_front() {
            return Ok(reply);
        }
        let starts = if self.writing.is_some() { byte == DATA_TOKEN } else { byte >> 6 == 1 };
        if starts || !self.received.is_empty() {
            self.received.push(byte);
        }
        let block = self.block_length as usize;
        match self.writing {
            Some(offset) if self.received.len() == 1 + block + CHECKSUM_BYTES => {
                let data = std::mem::take(&mut self.received);
                self.writing = None;
                let room = storage.seek(SeekFrom::End(0))?.saturating_sub(offset);
                storage.seek(SeekFrom::Start(offset))?;
                storage.write_all(&data[1..][..room.min(block as u64) as usize])?;
                storage.flush()?;
                self.replies.push_back(DATA_ACCEPTED);
            }
            None if self.received.len() == COMMAND_BYTES => {
                let command = std::mem::take(&mut self.received);
                let argument = [command[1], command[2], command[3], command[4]];
                self.obey(command[0] & 0x3f, u32::from_be_bytes(argument), storage)?;
            }
            _ => {}
        }
        Ok(FILLER)
    }

    fn obey(&mut self, command: u8, argument: u32, storage: &mut dyn Storage) -> io::Result<()> {
        let after_prefix = std::mem::replace(&mut self.after_prefix, command == APPLICATION_PREFIX);
        let offset = u64::from(argument) * u64::from(self.block_length);
        let (mut errors, mut rest) = (0, Vec::new());
        match command {
            RESET => self.idle = true,
            INITIALISE => self.idle = false,
            APPLICATION_PREFIX => {}
            INTERFACE_CONDITION => rest.extend((argument & 0xfff).to_be_bytes()),
            APPLICATION_INITIALISE if after_prefix => (self.idle, rest) = (false, vec![0; 4]),
            _ if self.idle => errors = ILLEGAL_COMMAND,
            BLOCK_LENGTH if (1..=LONGEST_BLOCK).contains(&argument) => {
                self.block_length = argument as u16
            }
            BLOCK_LENGTH => errors = PARAMETER_ERROR,
            READ | WRITE if offset >= storage.seek(SeekFrom::End(0))? => errors = PARAMETER_ERROR,
            READ => {
                rest.extend([FILLER, DATA_TOKEN]);
                let end = rest.len() + self.block_length as usize;
                storage.seek(SeekFrom::Start(offset))?;
                Read::take(storage, self.block_length.into()).read_to_end(&mut rest)?;
                rest.resize(end, 0);
                rest.extend([FILLER; CHECKSUM_BYTES]);
            }
            WRITE => self.writing = Some(offset),
            _ => errors = ILLEGAL_COMMAND,
        }
        self.replies.extend([FILLER, errors | u8::from(self.idle)]);
        self.replies.extend(rest);
        Ok(())
    }
}

/// The SPI controller.
#[derive(Clone, Serialize, Deserialize)]
pub struct Spi {
    card: Card,
    pub selected: bool,
    pub divisor: u8,
    pub received: u8,
    pub busy_until: u64,
}

impl Spi {
    pub const fn new() -> Self {
        Self { card: Card::new(), selected: false, divisor: 1, received: FILLER, busy_until: 0 }
    }

    /// The cycles that eight bits take.
    pub fn exchange_cycles(&self) -> u64 {
        16 * (u64::from(self.divisor) + 1)
    }

    pub fn send(&mut self, byte: u8, storage: Option<&mut Box<dyn Storage>>) -> io::Result<()> {
        self.received = FILLER;
        if let Some(storage) = storage.filter(|_| self.selected) {
            self.received = self.card.exchange(byte, storage)?;
        }
        Ok(())
    }
}
