//! The flags that describe the Nyuzi machine and what is plugged into it.

use std::fs::File;
use std::path::{Path, PathBuf};

use trilane_isa::Image;
use trilane_sim::nyuzi::{Config, Machine, scan_codes};

use crate::failure::Failure;

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "Nyuzi machine")]
pub struct Description {
    /// A TOML file that describes the machine; `trilane config` prints one
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Set one key of the machine, such as cores=4, memory=64M or schedule=random
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

impl Description {
    /// Leaves each key in range, but not yet checked against the others.
    pub fn apply(&self, config: &mut Config) -> Result<(), Failure> {
        if let Some(path) = &self.config {
            let text = std::fs::read_to_string(path).map_err(Failure::at(path))?;
            config.apply_toml(&path.to_string_lossy(), &text)?;
        }
        Ok(self.set.iter().try_for_each(|setting| config.set(setting))?)
    }

    pub fn config(&self) -> Result<Config, Failure> {
        let mut config = Config::default();
        self.apply(&mut config)?;
        config.validate()?;
        Ok(config)
    }
}

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "Nyuzi machine")]
pub struct Hardware {
    #[command(flatten)]
    pub description: Description,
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
    pub fn machine(&self, image: &Image, argv: &[String]) -> Result<Machine, Failure> {
        let mut machine = Machine::new(&self.description.config()?, image)?;
        let devices = machine.devices_mut();
        devices.set_arguments(argv);
        devices.set_error_stream(std::io::stderr());
        if let Some(path) = &self.sd_card {
            devices.insert_card(open_card(path)?);
        }
        for key in self.keys.iter().flat_map(|text| text.chars()) {
            let missing =
                || Failure::Usage(format!("--keys: a US keyboard has no key for {key:?}"));
            devices.send_scan_codes(&scan_codes(key).ok_or_else(missing)?);
        }
        if let Some(path) = &self.scan_codes {
            devices.send_scan_codes(&std::fs::read(path).map_err(Failure::at(path))?);
        }
        Ok(machine)
    }
}

/// A file that cannot be written still serves a program that only reads.
pub fn open_card(path: &Path) -> Result<File, Failure> {
    use std::io::ErrorKind::{PermissionDenied, ReadOnlyFilesystem};
    match File::options().read(true).write(true).open(path) {
        Err(error) if matches!(error.kind(), PermissionDenied | ReadOnlyFilesystem) => {
            File::open(path)
        }
        opened => opened,
    }
    .map_err(Failure::at(path))
}
