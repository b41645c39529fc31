//! Loading and running programs for the tests.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use trilane_isa::Image;
use trilane_sim::nyuzi::{Config, Limits, Machine, Mode, Stop};

pub const MODES: [Mode; 2] = [Mode::Fast, Mode::Timed];

pub fn local(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/nyuzi").join(path)
}

/// A path in the measurements that lie beside the repository, if they do.
pub fn shared(path: &str) -> Option<PathBuf> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared").join(path);
    if !path.exists() {
        println!("skipped: {} is absent", path.display());
    }
    path.exists().then_some(path)
}

/// The rows of a table with a header, by column name.
pub fn table(path: &Path) -> Vec<HashMap<String, String>> {
    let text = std::fs::read_to_string(path).unwrap();
    let mut lines = text.lines().filter(|line| !line.starts_with('#'));
    let fields = |line: &str| line.split('\t').map(String::from).collect::<Vec<_>>();
    let header = fields(lines.next().unwrap());
    lines.map(|line| header.iter().cloned().zip(fields(line)).collect()).collect()
}

/// The default machine with `settings`, which white space separates.
pub fn config(settings: &str) -> Config {
    let mut config = Config::default();
    settings.split_whitespace().for_each(|setting| config.set(setting).unwrap());
    config
}

pub struct Run {
    pub machine: Machine,
    pub stop: Stop,
    pub output: String,
}

pub fn run(image: &Image, settings: &str, mode: Mode) -> Run {
    let mut machine = Machine::new(&config(settings), image).unwrap();
    let mut output = Vec::new();
    let mut limits = Limits::default();
    limits.cycles = Some(20_000_000);
    let stop = machine.run(mode, &limits, &mut output).unwrap();
    Run { machine, stop, output: String::from_utf8(output).unwrap() }
}
