//! One row for each key: what it means, what it may be, and what it can be in the RTL.

use std::fmt::Write;

use toml::Value;

use super::{Config, ConfigError, Custom, MAX_THREADS};
use crate::nyuzi::Unit;

/// The timing model looks no further ahead.
pub(super) const MAX_LATENCY: u32 = 60;
/// Beyond L1, that does not hold.
const FAR: u32 = 1000;

/// The values that a key may take.
#[derive(Clone, Copy)]
enum Range {
    /// Whatever its type allows.
    Any,
    From(u32, u32),
    PowersOfTwo(u32, u32),
}

use Range::{Any, From, PowersOfTwo};

pub(super) struct Key {
    pub name: &'static str,
    range: Range,
    /// What the RTL can be built with, if more than the default.
    rtl: Option<Range>,
    meaning: &'static str,
}

macro_rules! keys {
    ($($name:literal, $range:expr, $rtl:expr, $meaning:literal;)*) => {
        pub(super) const KEYS: &[Key] = &[$(Key { name: $name, range: $range, rtl: $rtl, meaning: $meaning }),*];
    };
}

keys! {
    "cores",     From(1, 64),         Some(From(1, 16)),       "Cores";
    "threads",   From(1, 32),         Some(PowersOfTwo(2, 8)), "Hardware threads in each core";
    "lanes",     PowersOfTwo(4, 32),  None,      "32-bit lanes in a vector register";
    "memory",    From(4096, 1 << 31), Some(Any), "Bytes of RAM; a size may end in K, M or G";
    "memory_grows", Any,              Some(Any), "RAM grows to fit the program, up to 2G; setting memory turns this off";
    "clock_mhz", From(1, 100_000),    Some(Any), "Turns cycles into the time that a program reads";
    "float",     Any,                 Some(Any), "Arithmetic: ieee, or rtl for the hardware's own bits";
    "schedule",  Any,                 None,      "Which thread issues: round-robin, random, greedy or oldest";
    "quantum",   From(1, 1 << 20),    Some(Any), "Instructions in a thread's turn under --fast";
    "jit",       Any,                 Some(Any), "Which code --fast translates: hot, always or never";
    "seed",      Any,                 Some(Any), "Seeds the random policies and the hardware's one random choice";
    "extensions", Any,                Some(Any), "The simulator's own devices; without them a program takes the hardware's path";
    "forwarding", Any,                None,      "Results bypass the register file, 4 cycles sooner";
    "coalesce",  Any,                 None,      "Neighbouring lanes of a gather or scatter in one line share a slot";
    "predictor", Any,                 None,      "Branch predictor: none, static, bimodal or gshare";
    "prefetcher", Any,                None,      "Prefetcher into L1D: none, next-line, stride or block";
    "prefetch_distance", From(1, 64), Some(Any), "Lines or strides that the prefetcher looks ahead, or the lines of a block";

    "units.fma",          Any, None, "Fused multiply-add of floats";
    "units.divide",       Any, None, "Integer division and remainder";
    "units.float_divide", Any, None, "Division of floats";
    "units.sqrt",         Any, None, "Square roots of floats";
    "units.double",       Any, None, "Arithmetic on doubles, each in two registers";
    "units.bytes",        Any, None, "Vector accesses with a byte for each lane";
    "units.unaligned",    Any, None, "Vector accesses at any word's address";

    "latency.integer",  From(1, MAX_LATENCY), None, "Cycles from an integer instruction to one that needs its result";
    "latency.multiply", From(1, MAX_LATENCY), None, "The same for multiplication";
    "latency.float",    From(1, MAX_LATENCY), None, "The same for floating point";
    "latency.device",   From(1, 1 << 16), None, "Cycles from a device access until its thread wakes";
    "latency.fma",          From(1, MAX_LATENCY), Some(Any), "Cycles for fused multiply-add";
    "latency.divide",       From(1, MAX_LATENCY), Some(Any), "Cycles for integer division";
    "latency.float_divide", From(1, MAX_LATENCY), Some(Any), "Cycles for division of floats and doubles";
    "latency.sqrt",         From(1, MAX_LATENCY), Some(Any), "Cycles for square roots";
    "latency.double",       From(1, MAX_LATENCY), Some(Any), "Cycles for each half of a double result";
    "latency.bytes",        From(0, MAX_LATENCY), Some(Any), "Cycles beyond l1d.latency for vector accesses of bytes";
    "latency.unaligned",    From(0, MAX_LATENCY), Some(Any), "Cycles beyond l1d.latency for unaligned vector accesses";

    "interval.fma",          From(1, MAX_LATENCY), Some(Any), "Cycles between starts of fused multiply-add";
    "interval.divide",       From(1, MAX_LATENCY), Some(Any), "Cycles between starts of integer division";
    "interval.float_divide", From(1, MAX_LATENCY), Some(Any), "Cycles between starts of division of floats and doubles";
    "interval.sqrt",         From(1, MAX_LATENCY), Some(Any), "Cycles between starts of square roots";
    "interval.double",       From(1, MAX_LATENCY), Some(Any), "Cycles between starts of each half of a double result";
    "interval.bytes",        From(1, MAX_LATENCY), Some(Any), "Cycles between starts of vector accesses of bytes";
    "interval.unaligned",    From(1, MAX_LATENCY), Some(Any), "Cycles between starts of unaligned vector accesses";

    "queue.fetch", From(5, 24),  None, "Fetched instructions for each thread";
    "queue.store", From(1, 64),  None, "Lines being stored for each thread";
    "queue.prefetch", From(1, 32), Some(Any), "Lines being prefetched for each core";
    "queue.l2",    From(5, 256), None, "Fills, and writebacks, waiting for the bus";

    "l1i.sets",        PowersOfTwo(1, 1 << 10), Some(From(1, 64)), "Sets of 64-byte lines in each instruction cache";
    "l1i.ways",        PowersOfTwo(1, 32),      Some(From(1, 8)),  "Lines in a set";
    "l1i.latency",     From(2, MAX_LATENCY),    None,              "Cycles from fetch to issue";
    "l1i.replacement", Any,                     None,              "rtl, plru, lru, fifo or random";
    "l1d.sets",        PowersOfTwo(1, 1 << 12), Some(From(1, 64)), "Sets of 64-byte lines in each data cache";
    "l1d.ways",        PowersOfTwo(1, 32),      Some(From(1, 8)),  "Lines in a set";
    "l1d.latency",     From(1, MAX_LATENCY),    None,              "Cycles from a load that hits to an instruction that needs it";
    "l1d.replacement", Any,                     None,              "rtl, plru, lru, fifo or random";
    "l2.sets",         PowersOfTwo(1, 1 << 16), Some(Any),         "Sets of 64-byte lines in the shared cache";
    "l2.ways",         PowersOfTwo(1, 32),      Some(From(1, 8)),  "Lines in a set";
    "l2.latency",      From(1, FAR),            None,              "Cycles from a request that hits to its response";
    "l2.replacement",  Any,                     None,              "rtl, plru, lru, fifo or random";
    "l2.banks",        PowersOfTwo(1, 64),      None,              "Banks, each of which takes one request in a cycle";
    "l2.mshrs",        From(0, 1024),           None,              "Lines that a bank can wait for; 0 for as many as memory can serve";

    "interconnect.latency", From(0, FAR),        None, "Cycles from a core to a bank of L2, and the same back";
    "interconnect.width",   PowersOfTwo(8, 512), None, "Bits that the link of a core or bank moves in a cycle";

    "itlb.sets", PowersOfTwo(1, 1 << 12), Some(Any),         "Sets in each instruction TLB";
    "itlb.ways", PowersOfTwo(1, 32),      Some(From(2, 32)), "Entries in a set";
    "dtlb.sets", PowersOfTwo(1, 1 << 12), Some(Any),         "Sets in each data TLB";
    "dtlb.ways", PowersOfTwo(1, 32),      Some(From(2, 32)), "Entries in a set";

    "bus.width", PowersOfTwo(8, 256), None, "Bits that a channel of SDRAM moves in a cycle of its clock";

    "sdram.channels",  PowersOfTwo(1, 64),       None, "Channels, each with its own bus, controller and banks";
    "sdram.requests",  From(1, 512),             None, "Reads outstanding in each; more than 1 are scheduled first-ready";
    "sdram.clock_mhz", From(0, 100_000),         None, "The clock whose cycles this table counts; 0 for that of the cores";
    "sdram.ranks",     PowersOfTwo(1, 8),        None, "Ranks in a channel";
    "sdram.groups",    PowersOfTwo(1, 16),       None, "Bank groups in a rank";
    "sdram.banks",     PowersOfTwo(1, 64),       None, "Banks in a rank, each with one open row";
    "sdram.row",       PowersOfTwo(64, 1 << 16), None, "Bytes in a row";
    "sdram.mapping",   Any,                      None, "Channel and group change with each row, or each line";
    "sdram.hashed",    Any,                      None, "The higher bits of an address are mixed into its channel, group and bank";
    "sdram.cas",       From(0, FAR),             None, "Cycles from a read command to its data";
    "sdram.precharge", From(0, FAR),             None, "Cycles to close a row";
    "sdram.activate",  From(0, FAR),             None, "Cycles to open a row";
    "sdram.refresh",   From(0, FAR),             None, "Cycles that a refresh takes";
    "sdram.refresh_interval", From(250, u32::MAX), None, "Cycles between refreshes";
    "sdram.cwl",       From(0, FAR),             None, "Cycles from a write command to its data";
    "sdram.ras",       From(0, FAR),             None, "Cycles from opening a row to closing it";
    "sdram.rtp",       From(0, FAR),             None, "Cycles from a read to closing its row";
    "sdram.wr",        From(0, FAR),             None, "Cycles from the end of a write to closing its row";
    "sdram.wtr_s",     From(0, FAR),             None, "Cycles from the end of a write to a read in its rank";
    "sdram.wtr_l",     From(0, FAR),             None, "The same in its group";
    "sdram.ccd_l",     From(0, FAR),             None, "Cycles between reads, or writes, in a group";
    "sdram.rrd_s",     From(0, FAR),             None, "Cycles between opening rows in a rank";
    "sdram.rrd_l",     From(0, FAR),             None, "The same in a group";
    "sdram.faw",       From(0, FAR),             None, "Cycles in which a rank opens four rows at most";
}

impl Range {
    /// The value that is nearest to `value` and allowed.
    fn nearest(self, value: u32) -> u32 {
        match self {
            Any => value,
            From(least, most) => value.clamp(least, most),
            PowersOfTwo(least, most) => value.clamp(least, most).next_power_of_two(),
        }
    }

    fn rule(self) -> Option<String> {
        match self {
            Any => None,
            From(least, most) => Some(format!("from {least} to {most}")),
            PowersOfTwo(least, most) => Some(format!("a power of two from {least} to {most}")),
        }
    }
}

fn impossible(key: &str, value: u32, rule: &str, hint: u32) -> ConfigError {
    ConfigError(format!("`{key}` cannot be {value}: it must be {rule}; try {key}={hint}"))
}

fn number(value: &Value) -> u32 {
    value.as_integer().unwrap_or(0) as u32
}

impl Config {
    /// Checks that the machine can be built.
    pub fn validate(&self) -> Result<(), ConfigError> {
        self.check_each_key()?;
        let (cores, threads, total) = (self.cores, self.threads, self.thread_count());
        if total > MAX_THREADS {
            return Err(ConfigError(format!(
                "`cores` = {cores} and `threads` = {threads} make {total} threads, and the most is \
                 {MAX_THREADS}; try threads={}",
                MAX_THREADS / cores
            )));
        }
        for (key, value, other, most) in [
            ("l2.banks", self.l2.banks, "l2.sets", self.l2.sets),
            ("sdram.groups", self.sdram.groups, "sdram.banks", self.sdram.banks),
            (
                "sdram.refresh",
                self.sdram.refresh,
                "half of sdram.refresh_interval",
                self.sdram.refresh_interval / 2,
            ),
        ] {
            if value > most {
                return Err(impossible(key, value, &format!("at most {other}"), most));
            }
        }
        let mut accesses = [Unit::Bytes, Unit::Unaligned].into_iter().filter(|&it| self.has(it));
        if let Some(name) = accesses.find(|&it| self.unit(it).1 > MAX_LATENCY).map(Unit::name) {
            return Err(ConfigError(format!(
                "`l1d.latency` and `latency.{name}` may add up to {MAX_LATENCY} at most"
            )));
        }
        if let Some(Custom { name, .. }) = self.instructions.iter().find(|it| it.sources == 0) {
            return Err(ConfigError(format!(
                "no function has been read for the instruction `{name}`"
            )));
        }
        Ok(())
    }

    /// The settings, as `KEY=VALUE`, that the RTL cannot be built with. Where there are any, the
    /// timing has no hardware to answer to.
    pub fn beyond_the_rtl(&self) -> Vec<String> {
        let clashes = |name: &str| match name {
            "cores" => self.thread_count() > 32,
            "l1i.ways" => self.l1i.ways < self.threads,
            "l1d.ways" => self.l1d.ways < self.threads,
            "dtlb.ways" => self.dtlb.ways != self.itlb.ways,
            _ => false,
        };
        let beyond = |((key, value), (_, default)): ((&Key, Value), (_, Value))| {
            let fits = key
                .rtl
                .map_or(value == default, |rtl| rtl.nearest(number(&value)) == number(&value));
            (!fits || clashes(key.name))
                .then(|| format!("{}={}", key.name, value.to_string().trim_matches('"')))
        };
        let own = self.instructions.iter().filter(|it| it.enabled);
        let keys = self.values().zip(Self::default().values()).filter_map(beyond);
        keys.chain(own.map(|it| format!("instructions.{}", it.name))).collect()
    }

    /// What a result from this machine must say, if the RTL cannot be built like it.
    pub fn caveat(&self) -> Option<String> {
        const NAMED: usize = 8;
        let all = Some(self.beyond_the_rtl()).filter(|it| !it.is_empty())?;
        let settings = match all.split_at_checked(NAMED) {
            Some((first, rest @ [_, _, ..])) => {
                format!("{} and {} more", first.join(" "), rest.len())
            }
            _ => all.join(" "),
        };
        Some(format!("outside the validated range, as the RTL cannot have {settings}"))
    }

    /// Every key with its value and meaning, as a file for [`apply_toml`](Self::apply_toml).
    pub fn describe(&self) -> String {
        let format = format!("format = {}", super::settings::FORMAT);
        let (mut text, mut section) = (format!("{format:26} # The version of this file\n"), "");
        for (key, value) in self.values() {
            let (table, name) = key.name.split_once('.').unwrap_or(("", key.name));
            if std::mem::replace(&mut section, table) != table {
                _ = writeln!(text, "\n[{table}]");
            }
            let rule = key.range.rule().map_or_else(String::new, |rule| format!(" ({rule})"));
            _ = writeln!(text, "{:26} # {}{rule}", format!("{name} = {value}"), key.meaning);
        }
        text.extend(self.instructions.iter().map(Custom::describe));
        text
    }

    pub(super) fn check_each_key(&self) -> Result<(), ConfigError> {
        for (key, value) in self.values() {
            let (value, nearest) = (number(&value), key.range.nearest(number(&value)));
            if nearest != value {
                return Err(impossible(
                    key.name,
                    value,
                    &key.range.rule().unwrap_or_default(),
                    nearest,
                ));
            }
        }
        match self.memory.next_multiple_of(4096) {
            whole if whole == self.memory => Ok(()),
            whole => Err(impossible("memory", self.memory, "a multiple of 4096", whole)),
        }
    }

    fn values(&self) -> impl Iterator<Item = (&'static Key, Value)> + use<> {
        let root = Value::try_from(self).ok();
        KEYS.iter().filter_map(move |key| {
            Some((key, key.name.split('.').try_fold(root.as_ref()?, Value::get)?.clone()))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_description_holds_every_key_and_reads_back() {
        let mut config = Config::default();
        let mut table: toml::Table = config.describe().parse().unwrap();
        assert_eq!(table.remove("format"), Some(Value::Integer(1)));
        assert_eq!(table.try_into(), Ok(config.clone()));
        assert_eq!(config.values().count(), KEYS.len());
        config.set("l2.replacement=lru").unwrap();
        let mut read = Config::default();
        read.apply_toml("m.toml", &config.describe()).unwrap();
        assert_eq!(read, config);
    }

    #[test]
    fn settings_beyond_the_rtl_are_named() {
        let beyond = |settings: &str| {
            let mut config = Config::default();
            settings.split(' ').for_each(|setting| config.set(setting).unwrap());
            config.beyond_the_rtl().join(" ")
        };
        assert_eq!(beyond("cores=8 l2.sets=16 seed=9 float=rtl"), "");
        assert_eq!(beyond("threads=8 l1i.ways=8"), "l1d.ways=4");
        assert_eq!(
            beyond("cores=9 predictor=static sdram.cas=3"),
            "cores=9 predictor=static sdram.cas=3"
        );
    }
}
