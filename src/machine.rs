//! The flags that describe the Nyuzi machine, what is plugged into it, and how much of a run counts.

use std::ops::Range;
use std::path::PathBuf;

use trilane_runtime::{
    CostTable, Error, RunOptions, SourceOptions, apply_machine_file, read_instructions,
};
use trilane_sim::nyuzi::{Config, Mode, Regions, Sampling, scan_codes};

use crate::Registry;
use crate::options::Build;

#[derive(Clone, clap::Args, Default, PartialEq)]
#[command(next_help_heading = "Nyuzi machine")]
pub struct Description {
    /// A TOML file that describes the machine, or fpga, ddr4 or hbm; `trilane config` prints one
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Set one key of the machine, such as cores=4, lanes=8, units.fma=true or memory=64M
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Make a pure function in C or IR an instruction; it may end in :latency=N, :interval=N or :name=NAME
    #[arg(long, value_name = "FILE:FUNCTION")]
    instruction: Vec<String>,
    /// A table of energy and area, in place of the one that `trilane config --show-costs` prints
    #[arg(long, value_name = "FILE")]
    costs: Option<PathBuf>,
}

impl Description {
    /// `base` with these settings. Each key is in range, but not yet checked against the others.
    pub fn applied_to(&self, mut base: Config, source: &SourceOptions) -> Result<Config, Error> {
        self.config.iter().try_for_each(|path| apply_machine_file(&mut base, path))?;
        self.instruction.iter().try_for_each(|text| base.add_instruction(text))?;
        self.set.iter().try_for_each(|setting| base.set(setting))?;
        read_instructions(&mut base, source).map(|()| base)
    }

    pub fn config(&self) -> Result<Config, Error> {
        let config = self.applied_to(Config::default(), &SourceOptions::default())?;
        Ok(config.validate().map(|()| config)?)
    }

    pub fn costs(&self) -> Result<Option<CostTable>, Error> {
        self.costs.as_deref().map(CostTable::read).transpose()
    }

    /// Those of `--set`.
    pub fn settings(&self) -> &[String] {
        &self.set
    }

    /// Whether it says anything that only Nyuzi heeds.
    pub fn has_settings(&self) -> bool {
        self.config.is_some() || !self.set.is_empty() || self.costs.is_some()
    }

    /// The flags that describe the machine, as they were typed.
    pub fn words(&self) -> impl Iterator<Item = String> {
        let config = self.config.iter().map(|it| format!("--config={}", it.display()));
        let instructions = self.instruction.iter().map(|it| format!("--instruction={it}"));
        config.chain(instructions).chain(self.set.iter().map(|it| format!("--set={it}")))
    }
}

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "Nyuzi machine")]
pub struct Hardware {
    /// The SD card's contents, which the program may change
    #[arg(long, value_name = "FILE")]
    sd_card: Option<PathBuf>,
    /// Type this on the PS/2 keyboard
    #[arg(long, value_name = "TEXT")]
    keys: Option<String>,
    /// Send the bytes of this file as PS/2 scan codes, after any --keys
    #[arg(long, value_name = "FILE")]
    scan_codes: Option<PathBuf>,
}

impl Hardware {
    pub fn options(&self, build: &Build, registry: &Registry) -> Result<RunOptions, Error> {
        let mut options = build.run_options(registry)?;
        options.card.clone_from(&self.sd_card);
        for key in self.keys.iter().flat_map(|text| text.chars()) {
            let missing =
                || Error::Request(format!("--keys: a US keyboard has no key for {key:?}"));
            options.scan_codes.extend(scan_codes(key).ok_or_else(missing)?);
        }
        if let Some(path) = &self.scan_codes {
            options.scan_codes.extend(trilane_runtime::files::read(path).map_err(Error::at(path))?);
        }
        Ok(options)
    }
}

/// What is simulated, and how closely.
#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "Nyuzi simulator")]
pub struct Extent {
    /// Simulate without counting cycles
    #[arg(long)]
    fast: bool,
    /// Estimate the cycles from samples; the lengths of the stretches are in instructions
    #[arg(long, value_name = "FAST:WARMING:TIMED", num_args = 0..=1, require_equals = true, value_parser = sampling, conflicts_with_all = ["fast", "max_cycles"])]
    sample: Option<Option<Sampling>>,
    /// Give the statistics figures for each interval of so many cycles
    #[arg(long, value_name = "CYCLES", value_parser = clap::value_parser!(u64).range(1..), conflicts_with_all = ["fast", "sample"])]
    interval: Option<u64>,
    /// Stop with an error after this many cycles
    #[arg(long, value_name = "N")]
    max_cycles: Option<u64>,
    /// Only warm the caches up to a symbol or address, and measure from there
    #[arg(long, value_name = "SYMBOL")]
    fast_forward: Option<String>,
    /// Measure only the regions that the program marks; `cold` runs the rest as with --fast
    #[arg(long, value_name = "CACHES", num_args = 0..=1, require_equals = true, default_missing_value = "warm", value_parser = ["cold", "warm"])]
    region: Option<String>,
    #[command(flatten)]
    launches: Launches,
}

/// Which launches count, under a native host.
#[derive(clap::Args, Default, PartialEq)]
pub struct Launches {
    /// Measure only this kernel; may be repeated
    #[arg(long, value_name = "NAME")]
    kernel: Vec<String>,
    /// Measure only these of their launches. The first is 0, and TO is not among them
    #[arg(long, value_name = "FROM..TO", value_parser = range)]
    launch: Option<Range<u64>>,
    /// Run what is not measured as with --fast, and start measuring with empty caches
    #[arg(long)]
    cold: bool,
}

fn sampling(text: &str) -> Result<Sampling, &'static str> {
    let length = |it: &str| it.parse().ok().filter(|it| (1..1 << 48).contains(it));
    match text.split(':').map(length).collect::<Option<Vec<u64>>>().as_deref() {
        Some(&[fast, warming, timed]) => Ok(Sampling { fast, warming, timed }),
        _ => Err("expected three counts of instructions, like 600000:8000:4000"),
    }
}

/// Either end may be left out, and one number stands for itself.
fn range(text: &str) -> Result<Range<u64>, &'static str> {
    let end =
        |text: &str, otherwise| if text.is_empty() { Some(otherwise) } else { text.parse().ok() };
    let ends = match text.split_once("..") {
        Some((from, to)) => end(from, 0).zip(end(to, u64::MAX)),
        None => text.parse().ok().map(|only: u64| (only, only.saturating_add(1))),
    };
    ends.map(|(from, to)| from..to)
        .filter(|it| !it.is_empty())
        .ok_or("expected two rising numbers, like 10..20")
}

impl Launches {
    pub fn apply(&self, options: &mut RunOptions) {
        (options.kernels, options.launches) = (self.kernel.clone(), self.launch.clone());
        options.is_cold = self.cold;
    }
}

/// The files that a simulated program may use.
#[derive(clap::Args)]
#[command(next_help_heading = "Running")]
pub struct Reach {
    /// Let a simulated program use this folder, as it may the working one and the files in its arguments
    #[arg(long, value_name = "FOLDER")]
    dir: Vec<PathBuf>,
}

impl Reach {
    pub fn apply(&self, options: &mut RunOptions) {
        options.folders.clone_from(&self.dir);
    }
}

/// Whether a run with these options needs all of its program in the machine.
pub fn needs_whole_program(options: &RunOptions) -> bool {
    let has_devices = options.card.is_some() || !options.scan_codes.is_empty();
    has_devices
        || options.restore.is_some()
        || options.fast_forward.is_some()
        || options.regions != Regions::Ignored
        || !options.machine.extensions
}

impl Extent {
    pub fn apply(&self, options: &mut RunOptions) {
        options.mode = if self.fast { Mode::Fast } else { Mode::Timed };
        (options.max_cycles, options.fast_forward) = (self.max_cycles, self.fast_forward.clone());
        (options.is_sampled, options.sampling) = (self.sample.is_some(), self.sample.flatten());
        options.interval = self.interval;
        self.launches.apply(options);
        options.regions = match self.region.as_deref() {
            None => Regions::Ignored,
            Some("warm") if !options.is_cold => Regions::Warm,
            Some(_) => Regions::Cold,
        };
    }
}
