//! An experiment's settings at one point.

use std::ffi::OsString;
use std::sync::Arc;

use trilane_codegen::regalloc::Allocator;
use trilane_runtime::{BuildOptions, Error, Registry, SourceOptions, apply_machine_file};
use trilane_sim::nyuzi::Config;

#[derive(Clone)]
pub(super) struct Variant<'a> {
    pub source: SourceOptions,
    pub build: BuildOptions<'a>,
    pub allocator: Option<Arc<dyn Allocator>>,
    pub allocator_name: Option<String>,
    pub machine: Config,
}

impl Variant<'_> {
    /// Sets an axis's value, and says whether it is one of the compiler's.
    pub fn set(&mut self, key: &str, value: &str, registry: &Registry) -> Result<bool, Error> {
        let refusal = || Error::Request(format!("`{key}` cannot be `{value}`"));
        let number = |range: std::ops::RangeInclusive<u32>| {
            value.parse().ok().filter(|it| range.contains(it)).ok_or_else(refusal)
        };
        match (key, key.strip_prefix("D.")) {
            ("O", _) if !SourceOptions::LEVELS.contains(&value) => return Err(refusal()),
            ("O", _) => {
                self.build.optimize = value != "0";
                self.source.clang_flags.push(format!("-O{value}").into());
            }
            ("regs", _) => self.build.registers = Some(number(0..=u32::MAX)?),
            ("callee-saved", _) => self.build.callee_saved = Some(number(0..=u32::MAX)?),
            ("allocator", _) => {
                self.allocator_name = Some(value.to_owned());
                self.allocator = Some(registry.select(value).map_err(Error::Request)?)
            }
            ("stack-size", _) => self.build.stack_bytes = Some(number(1024..=1 << 30)?),
            ("vectorize", _) => self.build.vectorize = value.parse().map_err(|_| refusal())?,
            (_, Some(name)) => self.source.clang_flags.push(format!("-D{name}={value}").into()),
            _ => {
                match key {
                    "config" => apply_machine_file(&mut self.machine, value.as_ref())?,
                    _ => self.machine.set(&format!("{key}={value}"))?,
                }
                return registry
                    .policies
                    .check(&self.machine)
                    .map(|()| false)
                    .map_err(Error::Request);
            }
        }
        Ok(true)
    }

    /// The options of `trilane run` that build as it says.
    pub fn words(&self) -> Vec<OsString> {
        let Variant { source, build, .. } = self;
        let word = |flag: &str, value: &dyn AsRef<std::ffi::OsStr>| {
            OsString::from_iter([flag.as_ref(), value.as_ref()])
        };
        let switches = [
            ("-O0", !build.optimize),
            ("--no-vectorize", !build.vectorize),
            ("--verify", build.verify),
        ];
        let mut words =
            Vec::from_iter(switches.iter().filter(|it| it.1).map(|it| OsString::from(it.0)));
        words.extend(build.registers.map(|it| word("--regs=", &it.to_string())));
        words.extend(build.callee_saved.map(|it| word("--callee-saved=", &it.to_string())));
        words.extend(build.stack_bytes.map(|it| word("--stack-size=", &it.to_string())));
        words.extend(build.passes.iter().map(|it| word("--pass=", &it.name)));
        words.extend(self.allocator_name.iter().map(|it| word("--allocator=", it)));
        words.extend(source.clang.iter().map(|it| word("--clang=", it)));
        words.extend(source.clang_flags.iter().map(|it| word("--cflag=", it)));
        words.extend(source.libraries.iter().map(|it| word("-l", it)));
        words.extend(source.library_folders.iter().map(|it| word("-L", it)));
        words
    }
}
