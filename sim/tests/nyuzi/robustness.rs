//! No program or file may make the simulator panic, hang or reach outside the guest's RAM.

use std::io::sink;
use std::sync::LazyLock;

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use trilane_isa::{Image, elf, hex};
use trilane_sim::nyuzi::{Limits, Machine, Stop};

use crate::support::{MODES, config, program, seeds};
use crate::translation::{assert_engines_agree, unruly_program};

const SETTINGS: [&str; 4] = [
    "memory=64K",
    "memory=68K cores=2 l1d.sets=1 l1i.sets=1 l2.sets=1",
    "memory=64K threads=8 l1d.ways=1 l1i.ways=1 float=rtl",
    "memory=128K threads=1",
];

/// Runs `image` on some machine, twice in a mode chosen at random, and says how it ended.
fn try_image(image: &Image, random: &mut SmallRng) -> &'static str {
    let settings = *SETTINGS.choose(random).unwrap();
    let Ok(mut machine) = Machine::new(&config(&format!("{settings} jit=always")), image) else {
        return "refused";
    };
    let mut limits = Limits::default();
    for slice in 1..=2 {
        limits.cycles = Some(slice * 1500);
        match machine.run(*MODES.choose(random).unwrap(), &limits, &mut sink()).unwrap() {
            Stop::Exited(_) => return "exit",
            Stop::Fault(_) => return "fault",
            Stop::Paused(_) => assert!(machine.stats().cycles <= slice * 1500),
        }
    }
    "limit"
}

/// Prints how many runs had each ending, and fails unless each of `expected` is among them.
fn campaign(usual: u64, expected: &[&str], attempt: impl Fn(&mut SmallRng) -> &'static str) {
    let mut endings = std::collections::BTreeMap::<_, u64>::new();
    for seed in seeds(usual) {
        let run = || attempt(&mut SmallRng::seed_from_u64(seed));
        let ending = std::panic::catch_unwind(std::panic::AssertUnwindSafe(run));
        *endings.entry(ending.unwrap_or_else(|_| panic!("seed {seed}"))).or_default() += 1;
    }
    println!("{endings:?}");
    assert!(expected.iter().all(|ending| endings.contains_key(ending)), "{endings:?}");
}

/// Starts every thread, and makes each trap go on at the next word.
static PREFIX: LazyLock<Image> = LazyLock::new(|| {
    program(
        "lea s1, 1f; setcr s1, 1; setcr s1, 7; move s1, -1; setcr s1, 21; setcr s1, 14
         li s2, 0xffff0000; li s3, 0xffc0; b 2f
         1: getcr s20, 2; add_i s20, s20, 4; and s20, s20, 0xffc; setcr s20, 2; eret; 2:",
    )
});

fn random_words(random: &mut SmallRng) -> Image {
    let mut code = PREFIX.segments[0].clone();
    while code.bytes.len() < 4096 {
        // Small offsets and few registers keep most programs alive for a while.
        let word: u32 = random.random();
        let keep = match word >> 28 {
            15 => 0xfe00_0063,
            8..=11 if word >> 25 & 15 != 6 => 0xfe07_f063,
            _ => u32::MAX,
        };
        code.bytes.extend((word & keep).to_le_bytes());
    }
    Image { segments: vec![code], ..Image::default() }
}

#[test]
fn random_words_end_in_an_exit_a_fault_or_the_limit() {
    campaign(300, &["fault", "limit"], |random| try_image(&random_words(random), random));
}

#[test]
fn the_fast_engines_agree_on_random_words() {
    campaign(200, &[], |random| {
        assert_engines_agree(&random_words(random), SETTINGS.choose(random).unwrap(), 4000, random);
        "agreed"
    });
}

/// Overwrites a few places, most of them in the headers at either end, and may cut the file short.
fn damaged(file: &[u8], random: &mut SmallRng) -> Vec<u8> {
    let mut bytes = file.to_vec();
    for _ in 0..random.random_range(1..6) {
        let last = bytes.len() - 4;
        let ranges = [0..128, last - 256..last, 0..last];
        let range = ranges.choose(random).unwrap().clone();
        let at = random.random_range(range);
        let values = [0, 1, 0xffff, 1 << 31, u32::MAX, 0xffff_f000, random.random()];
        match random.random_range(0..3) {
            0 => bytes[at] ^= 1 << random.random_range(0..8),
            1 => bytes[at] = *b"0123456789abcdef@/ \n".choose(random).unwrap(),
            _ => {
                bytes[at & !3..][..4].copy_from_slice(&values.choose(random).unwrap().to_le_bytes())
            }
        }
    }
    if random.random_ratio(1, 20) {
        bytes.truncate(random.random_range(0..file.len()));
    }
    bytes
}

fn originals() -> Vec<Image> {
    (0..8).map(|seed| unruly_program(&mut SmallRng::seed_from_u64(seed))).collect()
}

#[test]
fn damaged_executables_are_refused_or_run() {
    let files: Vec<_> = originals().iter().map(|it| elf::write_executable(it).unwrap()).collect();
    campaign(200, &["unreadable", "limit"], |random| {
        match elf::read(&damaged(files.choose(random).unwrap(), random)) {
            Ok(elf::File::Executable(image)) => try_image(&image, random),
            _ => "unreadable",
        }
    });
}

#[test]
fn damaged_hex_files_are_refused_or_run() {
    let files: Vec<_> = originals().iter().map(|it| hex::write(it, 0).unwrap()).collect();
    campaign(200, &["unreadable", "limit"], |random| {
        let bytes = damaged(files.choose(random).unwrap().as_bytes(), random);
        hex::read(&String::from_utf8_lossy(&bytes))
            .map_or("unreadable", |image| try_image(&image, random))
    });
}
