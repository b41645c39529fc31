//! The machine's parameters.
//!
//! A key means the same in a TOML file and in a `KEY=VALUE` setting, because a file is read as a
//! list of settings. The keys are whatever [`Config`] serialises to, so a new field needs no more
//! than its default and its range.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use toml::de::{DeTable, DeValue};
use toml::{Table, Value};

/// The most hardware threads in a machine. The RTL stops at 32.
pub const MAX_THREADS: u32 = 512;

/// A machine. The default is the RTL's: 1 core of 4 threads, with 16 MiB of memory.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Config {
    /// The number of cores.
    pub cores: u32,
    /// The hardware threads of each core.
    pub threads: u32,
    /// The bytes of RAM, from address 0.
    pub memory: u32,
    /// Which floating-point arithmetic the cores have.
    pub float: Float,
    /// How threads take turns.
    pub schedule: Schedule,
    /// The instructions in a thread's turn, in [`Mode::Fast`](super::Mode::Fast).
    pub quantum: u32,
    /// Which code fast mode translates to the host's instructions. It changes no result.
    pub jit: Translate,
    /// Seeds the random schedule and the one random choice that the hardware makes.
    pub seed: u32,
    /// Each core's instruction cache.
    pub l1i: Geometry,
    /// Each core's data cache.
    pub l1d: Geometry,
    /// The shared cache.
    pub l2: Geometry,
    /// Each core's instruction TLB.
    pub itlb: Geometry,
    /// Each core's data TLB.
    pub dtlb: Geometry,
}

/// The shape of a cache of 64-byte lines, or of a TLB.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Geometry {
    /// The number of sets, a power of two.
    pub sets: u32,
    /// The entries in each set, a power of two.
    pub ways: u32,
}

/// A kind of floating-point arithmetic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Float {
    /// IEEE 754, rounding to nearest even.
    Ieee,
    /// The hardware's own results, bit for bit.
    Rtl,
}

/// An order of threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Schedule {
    /// Each in turn, as the hardware does.
    RoundRobin,
    /// At random, from [`Config::seed`], to shake out races.
    Random,
}

/// Which code to translate. Where the host has no translator, everything is interpreted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Translate {
    /// Code that has run often enough to repay it.
    Hot,
    /// All code, at first sight.
    Always,
    /// None.
    Never,
}

/// A setting or a configuration that cannot be used. The message names the key.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(String);

impl Default for Config {
    fn default() -> Self {
        Self {
            cores: 1,
            threads: 4,
            memory: 16 << 20,
            float: Float::Ieee,
            schedule: Schedule::RoundRobin,
            quantum: 256,
            jit: Translate::Hot,
            seed: 1,
            l1i: Geometry { sets: 64, ways: 4 },
            l1d: Geometry { sets: 64, ways: 4 },
            l2: Geometry { sets: 256, ways: 8 },
            itlb: Geometry { sets: 16, ways: 4 },
            dtlb: Geometry { sets: 16, ways: 4 },
        }
    }
}

impl Config {
    /// Applies a setting such as `l2.sets=128`. A size may end in `K`, `M` or `G`.
    pub fn set(&mut self, setting: &str) -> Result<(), ConfigError> {
        let (key, value) = setting.split_once('=').ok_or_else(|| {
            ConfigError(format!("setting `{setting}` is not of the form KEY=VALUE, as in cores=4"))
        })?;
        self.assign(key.trim(), value.trim())
    }

    /// Applies the settings of a TOML file. An error starts with `file:line:column`.
    pub fn apply_toml(&mut self, file: &str, text: &str) -> Result<(), ConfigError> {
        let text = text.trim_start_matches('\u{feff}');
        let at = |offset: usize, message: &str| {
            let before = text.get(..offset).unwrap_or(text);
            let line = before.matches('\n').count() + 1;
            let column = before.chars().rev().take_while(|&it| it != '\n').count() + 1;
            ConfigError(format!("{file}:{line}:{column}: {message}"))
        };
        let root = DeTable::parse(text)
            .map_err(|error| at(error.span().map_or(0, |span| span.start), error.message()))?;
        let mut tables = vec![(String::new(), root.get_ref())];
        while let Some((prefix, table)) = tables.pop() {
            for (name, value) in table {
                let key = format!("{prefix}{}", name.get_ref());
                match value.get_ref() {
                    DeValue::Table(inner) => tables.push((key + ".", inner)),
                    _ => self
                        .assign(&key, text.get(value.span()).unwrap_or_default())
                        .map_err(|error| at(name.span().start, &error.0))?,
                }
            }
        }
        Ok(())
    }

    /// Checks that the machine can be built.
    pub fn validate(&self) -> Result<(), ConfigError> {
        self.check_each_key()?;
        if self.thread_count() > MAX_THREADS {
            return Err(ConfigError(format!(
                "`cores` = {} and `threads` = {} make {} threads, and the most is {MAX_THREADS}; \
                 try threads={}",
                self.cores,
                self.threads,
                self.thread_count(),
                MAX_THREADS / self.cores
            )));
        }
        Ok(())
    }

    /// The threads of all cores together.
    pub fn thread_count(&self) -> u32 {
        self.cores.saturating_mul(self.threads)
    }

    /// Whether the RTL can be built this way, so that the timing has hardware to answer to.
    pub fn is_buildable_in_rtl(&self) -> bool {
        let l1 = |it: Geometry| it.sets <= 64 && (self.threads..=8).contains(&it.ways);
        self.cores <= 16
            && self.thread_count() <= 32
            && matches!(self.threads, 2 | 4 | 8)
            && l1(self.l1i)
            && l1(self.l1d)
            && self.l2.ways <= 8
            && self.itlb.ways == self.dtlb.ways
            && self.itlb.ways >= 2
            && self.schedule == Schedule::RoundRobin
    }

    /// Whether threads could evict each other's lines from `cache` for ever, each before it is used.
    /// The RTL rules such caches out; here a thread may use the line it waited for even so.
    pub(super) fn may_starve(&self, cache: Geometry) -> bool {
        cache.ways < self.threads || cache.ways <= 2
    }

    fn assign(&mut self, key: &str, text: &str) -> Result<(), ConfigError> {
        let mut root = Value::try_from(&*self).map_err(|error| ConfigError(error.to_string()))?;
        let known = root.as_table().map(keys).unwrap_or_default();
        let place = key.split('.').try_fold(&mut root, |table, name| table.get_mut(name));
        let place = place.filter(|it| !it.is_table()).ok_or_else(|| unknown_key(key, &known))?;
        *place = parse_value(text);
        let changed: Self = root.try_into().map_err(|error: toml::de::Error| {
            let reason = error.message().replace("u32", "a whole number below 2^32");
            ConfigError(format!("`{key}` cannot be `{text}`: {}", reason.trim_end()))
        })?;
        changed.check_each_key()?;
        *self = changed;
        Ok(())
    }

    fn check_each_key(&self) -> Result<(), ConfigError> {
        within("cores", self.cores, 1..=64)?;
        within("threads", self.threads, 1..=32)?;
        within("quantum", self.quantum, 1..=1 << 20)?;
        within("memory", self.memory, 4096..=1 << 31)?;
        if !self.memory.is_multiple_of(4096) {
            let hint = self.memory.next_multiple_of(4096);
            return Err(impossible("memory", self.memory, "a multiple of 4096", hint));
        }
        for (name, geometry, most_sets) in [
            ("l1i", self.l1i, 1 << 10),
            ("l1d", self.l1d, 1 << 12),
            ("l2", self.l2, 1 << 16),
            ("itlb", self.itlb, 1 << 12),
            ("dtlb", self.dtlb, 1 << 12),
        ] {
            power_of_two(&format!("{name}.sets"), geometry.sets, most_sets)?;
            power_of_two(&format!("{name}.ways"), geometry.ways, 32)?;
        }
        Ok(())
    }
}

/// A TOML value, a size with a suffix, or else a bare word.
fn parse_value(text: &str) -> Value {
    let size = || {
        let unit = text.trim_matches('"').trim_end_matches("iB");
        let (digits, suffix) = unit.split_at_checked(unit.len().checked_sub(1)?)?;
        let power = ["K", "M", "G"].iter().position(|it| it.eq_ignore_ascii_case(suffix))?;
        digits.parse::<i64>().ok()?.checked_mul(1024 << (10 * power)).map(Value::Integer)
    };
    size().or_else(|| text.parse().ok()).unwrap_or_else(|| Value::String(text.to_owned()))
}

fn keys(table: &Table) -> Vec<String> {
    let of_entry = |(name, value): (&String, &Value)| match value {
        Value::Table(inner) => keys(inner).iter().map(|key| format!("{name}.{key}")).collect(),
        _ => vec![name.clone()],
    };
    table.iter().flat_map(of_entry).collect()
}

fn unknown_key(key: &str, known: &[String]) -> ConfigError {
    let likeness = |other: &String| strsim::jaro_winkler(&key.to_lowercase(), other);
    let nearest = known.iter().max_by(|left, right| likeness(left).total_cmp(&likeness(right)));
    ConfigError(match nearest.filter(|nearest| likeness(nearest) > 0.8) {
        Some(nearest) => format!("unknown machine key `{key}`; did you mean `{nearest}`?"),
        None => format!("unknown machine key `{key}`; the keys are {}", known.join(", ")),
    })
}

fn impossible(key: &str, value: u32, rule: &str, hint: u32) -> ConfigError {
    ConfigError(format!("`{key}` cannot be {value}: it must be {rule}; try {key}={hint}"))
}

fn within(key: &str, value: u32, range: RangeInclusive<u32>) -> Result<(), ConfigError> {
    let (least, most) = range.into_inner();
    match value.clamp(least, most) {
        nearest if nearest == value => Ok(()),
        nearest => Err(impossible(key, value, &format!("from {least} to {most}"), nearest)),
    }
}

fn power_of_two(key: &str, value: u32, most: u32) -> Result<(), ConfigError> {
    match value.min(most).next_power_of_two() {
        nearest if nearest == value => Ok(()),
        nearest => Err(impossible(key, value, &format!("a power of two up to {most}"), nearest)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_and_settings_agree() {
        let mut from_file = Config::default();
        let text =
            "\u{feff}cores = 4\r\nfloat = 'rtl'\r\nmemory = \"64M\"\r\n[l2]\r\n\tsets = 0x80";
        from_file.apply_toml("m.toml", text).unwrap();
        let mut from_settings = Config::default();
        for setting in ["cores=4", "float=rtl", "memory=64MiB", "l2.sets = 128"] {
            from_settings.set(setting).unwrap();
        }
        assert_eq!(from_file, from_settings);
        assert_eq!((from_file.memory, from_file.l2), (64 << 20, Geometry { sets: 128, ways: 8 }));
    }

    #[test]
    fn errors_name_the_key_and_suggest() {
        for (setting, expected) in [
            ("core=2", "key `core`; did you mean `cores`?"),
            ("l2.set=2", "did you mean `l2.sets`?"),
            ("l2=2", "unknown machine key `l2`"),
            ("zzz=2", "the keys are cores, "),
            ("cores", "KEY=VALUE"),
            ("cores=", "`cores` cannot be ``"),
            ("cores=0", "try cores=1"),
            ("cores=-1", "`cores` cannot be `-1`"),
            ("cores=é", "`cores` cannot be `é`"),
            ("l1d.sets=48", "try l1d.sets=64"),
            ("l1d.ways=0", "try l1d.ways=1"),
            ("memory=5000", "try memory=8192"),
            ("memory=8G", "`memory` cannot be `8G`"),
            ("float=fast", "`ieee` or `rtl`"),
        ] {
            let mut config = Config::default();
            let message = config.set(setting).unwrap_err().to_string();
            assert!(message.contains(expected), "{setting}: {message}");
            assert_eq!(config, Config::default());
        }
    }

    #[test]
    fn file_errors_have_a_place() {
        let error = |text| Config::default().apply_toml("m.toml", text).unwrap_err().to_string();
        assert!(error("[l2]\n  wayz = 2").starts_with("m.toml:2:3: unknown machine key `l2.wayz`"));
        assert!(error("cores = 1\ncores 2").starts_with("m.toml:2:"));
    }

    #[test]
    fn the_thread_total_is_checked_after_all_settings() {
        let mut config = Config::default();
        config.set("cores=64").unwrap();
        config.set("threads=16").unwrap();
        assert!(config.validate().unwrap_err().to_string().ends_with("try threads=8"));
        config.set("threads=8").unwrap();
        assert_eq!(config.validate(), Ok(()));
    }
}
