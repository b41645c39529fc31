//! Reading `KEY=VALUE` settings and TOML files. A key means the same in both, because a file is read
//! as a list of settings.

use std::collections::VecDeque;
use std::path::Path;

use toml::Value;
use toml::de::{DeTable, DeValue};

use super::keys::KEYS;
use super::{Config, ConfigError};

/// The version of the keys and their meanings. A file that names none has the first.
pub(super) const FORMAT: u32 = 1;

const CUSTOM: &str = "instructions.";

/// The machine files that come with trilane.
const NAMED: [(&str, &str); 3] = [
    ("fpga", include_str!("../../../machines/fpga.toml")),
    ("ddr4", include_str!("../../../machines/ddr4.toml")),
    ("hbm", include_str!("../../../machines/hbm.toml")),
];

impl Config {
    /// The name and text of each machine file that comes with trilane.
    pub fn named() -> impl Iterator<Item = (&'static str, &'static str)> {
        NAMED.into_iter()
    }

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
        // Instructions are numbered in the order of the file.
        let mut tables = VecDeque::from([(String::new(), root.get_ref())]);
        while let Some((prefix, table)) = tables.pop_front() {
            for (name, value) in table {
                let key = format!("{prefix}{}", name.get_ref());
                match value.get_ref() {
                    DeValue::Table(inner) => tables.push_back((key + ".", inner)),
                    // A file's name is relative to the file that has it.
                    DeValue::String(path) if key.starts_with(CUSTOM) && key.ends_with(".file") => {
                        let path = Path::new(file).with_file_name(&**path);
                        let path = Value::from(&*path.to_string_lossy()).to_string();
                        self.assign(&key, &path).map_err(|error| at(name.span().start, &error.0))?
                    }
                    _ => self
                        .assign(&key, text.get(value.span()).unwrap_or_default())
                        .map_err(|error| at(name.span().start, &error.0))?,
                }
            }
        }
        Ok(())
    }

    fn assign(&mut self, key: &str, text: &str) -> Result<(), ConfigError> {
        if key == "format" {
            let unknown = || ConfigError(format!("this trilane reads format {FORMAT}, not {text}"));
            return if text.parse() == Ok(FORMAT) { Ok(()) } else { Err(unknown()) };
        }
        if let Some(key) = key.strip_prefix(CUSTOM) {
            return self.assign_custom(key, text.parse().unwrap_or_else(|_| text.into()));
        }
        let mut root = Value::try_from(&*self).map_err(|error| ConfigError(error.to_string()))?;
        let place = key.split('.').try_fold(&mut root, |table, name| table.get_mut(name));
        let place =
            place.filter(|it| !it.is_table() && !it.is_array()).ok_or_else(|| unknown_key(key))?;
        *place = parse_value(text);
        let mut changed: Self = root.try_into().map_err(|error: toml::de::Error| {
            let reason = error.message().replace("u32", "a whole number below 2^32");
            ConfigError(format!("`{key}` cannot be `{text}`: {}", reason.trim_end()))
        })?;
        changed.memory_grows &= key != "memory";
        changed.check_each_key()?;
        *self = changed;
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

fn unknown_key(key: &str) -> ConfigError {
    let known: Vec<_> = KEYS.iter().map(|key| key.name).collect();
    let likeness = |other: &str| strsim::jaro_winkler(&key.to_lowercase(), other);
    let nearest = known.iter().max_by(|left, right| likeness(left).total_cmp(&likeness(right)));
    ConfigError(match nearest.filter(|nearest| likeness(nearest) > 0.8) {
        Some(nearest) => format!("unknown machine key `{key}`; did you mean `{nearest}`?"),
        None => format!("unknown machine key `{key}`; the keys are {}", known.join(", ")),
    })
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
        assert_eq!((from_file.memory, from_file.l2.sets), (64 << 20, 128));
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
        assert_eq!(error("format = 2"), "m.toml:1:1: this trilane reads format 1, not 2");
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
