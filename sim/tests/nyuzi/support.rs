//! Loading and running programs for the tests.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use trilane_isa::{Image, link, nyuzi};
use trilane_sim::nyuzi::{Config, Limits, Machine, Mode, Stop};

pub const MODES: [Mode; 2] = [Mode::Fast, Mode::Timed];

pub fn local(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/nyuzi").join(path)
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

/// The seeds of a random test: as many as `TRILANE_SEEDS` says, or else `usual`.
pub fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("TRILANE_SEEDS").map_or(usual, |count| count.parse().unwrap())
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

/// Assembles statements that `;` or line ends separate. `halt` suspends every thread, and
/// `report sN` appends a register to the words that [`reports`] returns.
pub fn program(source: &str) -> Image {
    program_for(&Config::default(), source)
}

pub fn program_for(machine: &Config, source: &str) -> Image {
    let text = format!(
        ".macro halt; move s27, -1; setcr s27, 20; 99: b 99b; .endm
         .macro report value; store_32 \\value, (s26); add_i s26, s26, 4; .endm
         .text; .globl _start; _start: li s26, {REPORTS}; {source}\n"
    );
    let object = nyuzi::assemble_for("test.s", &text.replace(';', "\n"), machine)
        .unwrap_or_else(|it| panic!("{it}"));
    link::link(&[link::Input::new("test.s", object)], &link::Options::default()).unwrap()
}

const REPORTS: u32 = 0x8000;

/// What thread 0 reported.
pub fn reported(machine: &Machine) -> Vec<u32> {
    let end = machine.threads()[0].scalars()[26];
    (REPORTS..end).step_by(4).map(|at| machine.memory().word(at).unwrap()).collect()
}

/// What a program reports before it halts, which must be the same in both modes.
#[track_caller]
pub fn reports(settings: &str, source: &str) -> Vec<u32> {
    let [fast, timed] = MODES.map(|mode| run(&program(source), settings, mode));
    assert_eq!((&fast.stop, &timed.stop), (&Stop::Exited(0), &Stop::Exited(0)));
    assert_eq!(reported(&fast.machine), reported(&timed.machine), "fast against timed");
    reported(&fast.machine)
}
