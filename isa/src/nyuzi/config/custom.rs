//! The user's own instructions, as a machine lists them.

use std::borrow::Cow;
use std::fmt::Write;

use serde::{Deserialize, Serialize};
use toml::Value;

use super::keys::MAX_LATENCY;
use super::{Config, ConfigError};
use crate::nyuzi::assembler::PSEUDO;
use crate::nyuzi::{MAX_CUSTOM, Opcode, Unit};

/// The keys of an instruction that a user may set.
const KEYS: [&str; 8] =
    ["file", "function", "ir", "enabled", "latency", "interval", "energy_pj", "area_mm2"];

/// A pure function that is one instruction. Its keys are `instructions.NAME.KEY`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Custom {
    /// Its mnemonic.
    pub name: String,
    /// The C or IR that defines the function; empty if `ir` does.
    pub file: String,
    /// The function's name there.
    pub function: String,
    /// The function as LLVM IR. Once the runtime has read it, this has a normal form.
    pub ir: String,
    /// How many parameters it has; 0 until it has been read.
    pub sources: usize,
    /// The name by which programs call it, likewise.
    pub symbol: String,
    /// The floating-point operations of one lane, likewise.
    pub flops: u32,
    /// Whether the machine has it. If not, the compiler writes the function out.
    pub enabled: bool,
    /// Cycles from its issue until one that needs its result can issue.
    pub latency: u32,
    /// Cycles from its issue until its core can issue it again.
    pub interval: u32,
    /// The energy for one lane, if not the sum of its operations'.
    pub energy_pj: Option<f64>,
    /// The area for one lane, likewise.
    pub area_mm2: Option<f64>,
}

impl Custom {
    fn new(name: &str) -> Result<Custom, ConfigError> {
        let is_word = name.starts_with(|it: char| it.is_ascii_alphabetic() || it == '_')
            && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
        let lowered = name.to_ascii_lowercase();
        let cause = match () {
            () if !is_word => "it must be letters, digits and underscores",
            () if lowered.ends_with("_mask") => "`_mask` is the ending of its masked form",
            () if Opcode::from_mnemonic(name).is_some() || PSEUDO.contains(&&*lowered) => {
                "Nyuzi has an instruction of that name"
            }
            () => "",
        };
        if !cause.is_empty() {
            let advice = "give it another, as in --instruction FILE:FUNCTION:name=mine";
            return Err(ConfigError(format!("`{name}` cannot be a mnemonic: {cause}; {advice}")));
        }
        let (file, ir, sources, symbol, flops, energy_pj, area_mm2) = Default::default();
        let (name, function) = (name.to_owned(), name.to_owned());
        let (enabled, latency, interval) = (true, Config::default().latency.integer, 1);
        Ok(Custom {
            name,
            file,
            function,
            ir,
            sources,
            symbol,
            flops,
            enabled,
            latency,
            interval,
            energy_pj,
            area_mm2,
        })
    }

    /// Its name, and the FNV-1a hash of what it computes.
    pub(in crate::nyuzi) fn identity(&self) -> String {
        let mix = |hash: u32, byte: u8| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
        format!("{}:{:08x}", self.name, self.ir.bytes().fold(0x811c_9dc5, mix))
    }

    fn assign(&mut self, key: &str, value: Value) -> Result<(), String> {
        let cycles = || {
            let cycles = value.as_integer().filter(|it| (1..=MAX_LATENCY.into()).contains(it));
            cycles.map(|it| it as u32).ok_or(format!("it must be from 1 to {MAX_LATENCY}"))
        };
        let cost = || {
            let cost = value.as_float().or(value.as_integer().map(|it| it as f64));
            cost.filter(|it| (0.0..1e9).contains(it)).ok_or("it must be a number from 0 to 10^9")
        };
        let text = || value.as_str().map(str::to_owned).ok_or("it must be text");
        match key {
            "file" => (self.file, self.sources) = (text()?, 0),
            "function" => (self.function, self.sources) = (text()?, 0),
            "ir" => (self.ir, self.file, self.sources) = (text()?, String::new(), 0),
            "enabled" => self.enabled = value.as_bool().ok_or("it must be true or false")?,
            "latency" => self.latency = cycles()?,
            "interval" => self.interval = cycles()?,
            "energy_pj" => self.energy_pj = Some(cost()?),
            "area_mm2" => self.area_mm2 = Some(cost()?),
            _ => return Err(format!("an instruction's keys are {}", KEYS.join(", "))),
        }
        Ok(())
    }

    /// Its table in a machine file.
    pub(super) fn describe(&self) -> String {
        let (mut text, all) =
            (format!("\n[instructions.{}]\n", self.name), Value::try_from(self).ok());
        let unused = if self.file.is_empty() { "file" } else { "ir" };
        for key in KEYS.into_iter().filter(|&it| it != unused) {
            if let Some(value) = all.as_ref().and_then(|it| it.get(key)) {
                _ = writeln!(text, "{key} = {value}");
            }
        }
        text
    }
}

impl Config {
    /// Adds the instruction that `FILE:FUNCTION[:KEY=VALUE...]` describes. `name` is a key too.
    pub fn add_instruction(&mut self, text: &str) -> Result<(), ConfigError> {
        let mut parts = Vec::from_iter(text.split(':'));
        let settings =
            parts.split_off(parts.iter().rposition(|it| !it.contains('=')).map_or(0, |it| it + 1));
        let (Some(function), false) = (parts.pop(), parts.is_empty()) else {
            return Err(ConfigError(format!(
                "`{text}` is not of the form FILE:FUNCTION, as in ops.c:churn:latency=3"
            )));
        };
        let (names, settings): (Vec<_>, Vec<_>) =
            settings.into_iter().partition(|it| it.starts_with("name="));
        let name = names.last().map_or(function, |it| &it["name=".len()..]);
        for (key, value) in [("file", &*parts.join(":")), ("function", function)] {
            self.assign_custom(&format!("{name}.{key}"), value.into())?;
        }
        settings.into_iter().try_for_each(|it| self.set(&format!("instructions.{name}.{it}")))
    }

    /// Sets the key that follows `instructions.`.
    pub(super) fn assign_custom(&mut self, key: &str, value: Value) -> Result<(), ConfigError> {
        let (name, field) = key.rsplit_once('.').unwrap_or((key, ""));
        let place = self.instructions.iter().position(|it| it.name.eq_ignore_ascii_case(name));
        let mut custom =
            place.map_or_else(|| Custom::new(name), |it| Ok(self.instructions[it].clone()))?;
        let refusal = format!("`instructions.{key}` cannot be `{value}`");
        custom.assign(field, value).map_err(|cause| ConfigError(format!("{refusal}: {cause}")))?;
        match place {
            Some(place) => self.instructions[place] = custom,
            None if self.instructions.len() < MAX_CUSTOM => self.instructions.push(custom),
            None => {
                return Err(ConfigError(format!(
                    "a machine has at most {MAX_CUSTOM} instructions of its own, and `{name}` is one more"
                )));
            }
        }
        Ok(())
    }

    /// `mnemonic` as the table knows it, if it names one of these.
    pub(in crate::nyuzi) fn plain_mnemonic<'a>(&self, mnemonic: &'a str) -> Cow<'a, str> {
        let plain = self.instructions.iter().zip(0..).find_map(|(custom, slot)| {
            let (stem, ending) = mnemonic.split_at_checked(custom.name.len())?;
            let is_named = stem.eq_ignore_ascii_case(&custom.name)
                && (ending.is_empty() || ending.eq_ignore_ascii_case("_mask"));
            is_named.then(|| format!("{}{ending}", Unit::Custom(slot).name()))
        });
        plain.map_or(mnemonic.into(), Cow::from)
    }
}
