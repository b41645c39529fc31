//! The testbench's second UART, whose transmitter is wired to its receiver.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

const QUEUE_LENGTH: usize = 7;
/// A start bit, eight data bits and a stop bit.
const FRAME_BITS: u64 = 10;

#[derive(Clone, Serialize, Deserialize)]
pub struct Loopback {
    pub divisor: u16,
    /// While this is clear the wire is held low, which breaks the byte on it.
    connected: bool,
    /// The byte on the wire, and the cycle in which it arrives.
    sending: Option<(u8, u64)>,
    /// Each byte, with whether it had a framing error.
    received: VecDeque<(u8, bool)>,
    overrun: bool,
}

impl Loopback {
    pub const fn new() -> Self {
        Self {
            divisor: 1,
            connected: true,
            sending: None,
            received: VecDeque::new(),
            overrun: false,
        }
    }

    pub fn next_event(&self) -> u64 {
        self.sending.map_or(u64::MAX, |(_, arrival)| arrival)
    }

    pub fn advance(&mut self, now: u64) {
        if let Some((byte, _)) = self.sending.take_if(|(_, arrival)| *arrival <= now) {
            self.receive((if self.connected { byte } else { 0 }, !self.connected));
        }
    }

    /// Holding the wire low looks like a start bit with no stop bit after it.
    pub fn set_connected(&mut self, now: u64, connected: bool) {
        if self.connected && !connected {
            self.transmit(now, 0);
        }
        self.connected = connected;
    }

    fn receive(&mut self, entry: (u8, bool)) {
        if self.received.len() == QUEUE_LENGTH {
            self.received.pop_front();
            self.overrun = true;
        }
        self.received.push_back(entry);
    }

    pub fn has_data(&self) -> bool {
        !self.received.is_empty()
    }

    pub fn status(&self) -> u32 {
        let broken = self.received.front().is_some_and(|&(_, broken)| broken);
        [self.sending.is_none(), self.has_data(), self.overrun, broken]
            .into_iter()
            .rfold(0, |status, bit| status << 1 | u32::from(bit))
    }

    pub fn read(&mut self) -> u32 {
        self.overrun = false;
        self.received.pop_front().map_or(0, |(byte, _)| byte.into())
    }

    /// Does nothing while the transmitter is busy.
    pub fn transmit(&mut self, now: u64, byte: u8) {
        self.sending.get_or_insert((byte, now + FRAME_BITS * (u64::from(self.divisor) + 1)));
    }
}
