//! The channels of SDRAM, each with the RTL's controller or one that schedules its requests.

mod scheduled;
mod serial;

use trilane_isa::nyuzi::config::Mapping;

use self::scheduled::Controller;
pub use self::serial::Sdram;
use crate::nyuzi::Config;
use crate::nyuzi::counters::Activity;
use crate::nyuzi::memory::LINE_BYTES;

enum Channel {
    /// With the end of the transaction under way, and its line if it is a read.
    Serial(Sdram, Option<(u64, Option<u32>)>),
    Scheduled(Box<Controller>),
}

/// The memory behind L2, which can also be given requests by itself. Times are cycles of the cores,
/// and a line is an address over 64. Writes are posted: nothing tells when they end.
///
/// ```
/// use trilane_sim::nyuzi::{Config, Dram};
///
/// let mut dram = Dram::new(&Config::default(), 100);
/// assert!(dram.offer(100, 7, false) && !dram.offer(100, 8, false));
/// let (end, mut lines) = (dram.next_event(), Vec::new());
/// dram.tick(end, &mut lines);
/// assert_eq!((end, lines), (129, vec![7]));
/// ```
pub struct Dram {
    channels: Vec<Channel>,
    /// The bits of a line's number below those that choose its channel.
    low_bits: u32,
    is_hashed: bool,
    /// The two clocks' rates.
    core_mhz: u64,
    own_mhz: u64,
    /// The cycles of its own clock in which some bus was in use, over all channels.
    busy: u64,
    burst: u64,
    activity: Activity,
}

impl Dram {
    /// The memory of `config`, idle in cycle `now`.
    pub fn new(config: &Config, now: u64) -> Self {
        let sdram = &config.sdram;
        let mut dram = Self {
            channels: Vec::new(),
            low_bits: if sdram.mapping == Mapping::Row {
                (sdram.row / LINE_BYTES).ilog2()
            } else {
                0
            },
            is_hashed: sdram.hashed,
            core_mhz: config.clock_mhz.into(),
            own_mhz: config.sdram_mhz().into(),
            busy: 0,
            burst: (8 * LINE_BYTES / config.bus.width).into(),
            activity: Activity::default(),
        };
        let channel = |_| match sdram.is_serial() {
            true => Channel::Serial(Sdram::new(config, now), None),
            false => Channel::Scheduled(Box::new(Controller::new(config, dram.own_time(now)))),
        };
        dram.channels = (0..sdram.channels).map(channel).collect();
        dram
    }

    /// The latest cycle of its own clock that has begun by `now`.
    fn own_time(&self, now: u64) -> u64 {
        scale(now, self.own_mhz, self.core_mhz, 0)
    }

    fn core_time(&self, own: u64) -> u64 {
        if own == u64::MAX {
            own
        } else {
            scale(own, self.core_mhz, self.own_mhz, self.own_mhz - 1)
        }
    }

    /// The channel of `line`, and its number among that channel's lines.
    fn place(&self, line: u32) -> (usize, u32) {
        let (high, count) = (line >> self.low_bits, self.channels.len() as u32);
        let low = line & ((1 << self.low_bits) - 1);
        let (channel, above) = field(high, count, self.is_hashed);
        (channel as usize, above << self.low_bits | low)
    }

    /// The index of the channel that has `line`.
    pub fn channel_of(&self, line: u32) -> usize {
        self.place(line).0
    }

    /// Whether the channel of `line` has room for such a request.
    pub fn has_room(&self, line: u32, is_write: bool) -> bool {
        match &self.channels[self.place(line).0] {
            Channel::Serial(_, current) => current.is_none(),
            Channel::Scheduled(controller) => controller.has_room(is_write),
        }
    }

    /// Takes a request if there is room, and says whether there was. [`tick`](Self::tick) comes first in a cycle.
    pub fn offer(&mut self, now: u64, line: u32, is_write: bool) -> bool {
        if !self.has_room(line, is_write) {
            return false;
        }
        let ((index, local), own_now) = (self.place(line), self.own_time(now));
        match &mut self.channels[index] {
            Channel::Serial(sdram, current) => {
                let transaction = if is_write { Sdram::write } else { Sdram::read };
                let end = transaction(sdram, local, now, &mut self.activity);
                *current = Some((end, (!is_write).then_some(line)));
                self.busy += end - now;
            }
            Channel::Scheduled(controller) => controller.add(own_now, line, local, is_write),
        }
        true
    }

    /// The next cycle in which [`tick`](Self::tick) has something to do.
    pub fn next_event(&self) -> u64 {
        let next = self.channels.iter().map(|channel| match channel {
            Channel::Serial(_, current) => current.map_or(u64::MAX, |it| it.0),
            Channel::Scheduled(controller) => controller.next_event(),
        });
        self.core_time(next.fold(u64::MAX, u64::min))
    }

    /// Works up to cycle `now`, and adds the lines that have been read to `arrived`.
    pub fn tick(&mut self, now: u64, arrived: &mut Vec<u32>) {
        let own_now = self.own_time(now);
        for channel in &mut self.channels {
            match channel {
                Channel::Serial(_, current) => {
                    arrived.extend(current.take_if(|it| it.0 <= now).and_then(|it| it.1))
                }
                Channel::Scheduled(controller) if controller.next_event() <= own_now => {
                    let bursts = controller.advance(own_now, arrived, &mut self.activity);
                    self.busy += bursts * self.burst;
                }
                Channel::Scheduled(_) => {}
            }
        }
    }

    /// The cycles in which the average channel's bus has been in use, and the other counts.
    pub(in crate::nyuzi) fn counts(&self) -> (u64, Activity) {
        let memory_read_cycles = self.core_time(self.activity.memory_read_cycles);
        let busy = self.core_time(self.busy) / self.channels.len() as u64;
        (busy, Activity { memory_read_cycles, ..self.activity })
    }
}

/// Takes the lowest field, which has `count` values, off a number. Also gives what is above it.
fn field(number: u32, count: u32, is_hashed: bool) -> (u32, u32) {
    let above = number >> count.ilog2();
    let mixed = if is_hashed { above.wrapping_mul(0x9e37_79b9).reverse_bits() } else { 0 };
    ((number ^ mixed) & (count - 1), above)
}

fn scale(time: u64, times: u64, over: u64, rounding: u64) -> u64 {
    match time.checked_mul(times).and_then(|it| it.checked_add(rounding)) {
        _ if times == over => time,
        Some(product) => product / over,
        None => {
            ((u128::from(time) * u128::from(times) + u128::from(rounding)) / u128::from(over))
                as u64
        }
    }
}
