//! Seeded random programs without races, on which all engines and the RTL must agree.

use std::io::sink;
use std::process::Command;

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use trilane_isa::nyuzi::{Extension, Instruction, Needs, Opcode, Properties, Unit};
use trilane_isa::{Image, hex};
use trilane_sim::nyuzi::{Config, Limits, Machine, Mode, Observer, Stop, cosimulate};

use crate::support::{config, program_for, seeds};

/// Does nothing, but makes fast mode take every step the general way.
pub struct Watching;

impl Observer for Watching {}

/// Zeros, infinities, NaNs, denormals and the limits of `ftoi`.
const EDGES: [u32; 9] =
    [0, 1 << 31, 0x7f80_0000, 0xff80_0000, 0x7f80_0001, !0, 0x7f_ffff, 0x4f00_0000, 0xcf00_0000];

/// An instruction on registers 0 to 7 that stays within its thread's data and goes only forwards.
pub fn random_statement(random: &mut SmallRng) -> String {
    let [a, b, c] = [(); 3].map(|()| random.random_range(0..8));
    let mut offset = |size: u32| random.random_range(0..500 / size) * size;
    let (word, line, half, byte) = (offset(4), offset(64), offset(2), offset(1));
    let statements = [
        format!("load_32 s{a}, {word}(s10); load_s16 s{b}, {half}(s10); load_u8 s{c}, {byte}(s10)"),
        format!(
            "store_32 s{a}, {word}(s10); store_16 s{b}, {half}(s10); store_8 s{c}, {byte}(s10)"
        ),
        format!("store_v_mask v{a}, s{b}, {line}(s10)"),
        format!("load_v_mask v{a}, s{b}, {line}(s10)"),
        format!("and v9, v{c}, 0x1ffc; add_i v9, v9, s10; load_gath_mask v{a}, s{b}, {word}(v9)"),
        format!("and v9, v{c}, 0x1ffc; add_i v9, v9, s10; store_scat_mask v{a}, s{b}, {word}(v9)"),
        // Without the barrier, a queued store may pass the load and cancel its reservation.
        format!("membar; load_sync s{a}, {word}(s10); store_sync s{b}, {word}(s10)"),
        format!("and s9, s{a}, 1; bz s9, 1f; add_i s{b}, s{b}, s{c}; 1:"),
        format!("dflush s10; syscall {word}; load_32 s{a}, 1(s10); membar"),
        format!("li s{a}, {}; add_i v{b}, v8, s{a}", random.random::<u32>()),
        format!("li s{a}, {}; move_mask v{b}, s{c}, s{a}", EDGES.choose(random).unwrap()),
        format!("load_s8 s{a}, {byte}(s10); load_u16 s{b}, {half}(s10); load_v v{c}, {line}(s10)"),
        format!("cmplt_i s{a}, s{b}, s{c}; bnz s{a}, 1f; store_v v{b}, {line}(s10); 1:"),
        format!("cmpgt_u s{a}, v{b}, v{c}; sub_i_mask v{c}, s{a}, v{c}, v{b}; add_i s{a}, s{a}, 1"),
    ];
    if random.random_ratio(1, 3) {
        return statements.choose(random).unwrap().clone();
    }
    loop {
        // Any arithmetic word, whether or not assembly can express it.
        let word = random.random::<u32>() & !(3 << 3 | 3 << 8 | 3 << 13 | 3 << 18);
        let arithmetic = Instruction::decode_as_hardware(word)
            .is_some_and(|it| it.opcode < Opcode::Break && !it.opcode.is(Properties::TRAP));
        if arithmetic {
            return format!(".long {word}");
        }
    }
}

/// The same, for a machine with every optional unit.
fn optional_statement(random: &mut SmallRng) -> String {
    let [a, b, c, d] = [(); 4].map(|()| random.random_range(0..8));
    let byte = random.random_range(0..500);
    let built_in = Extension::all().filter(|it| Unit::OPTIONAL.contains(&it.unit()));
    let extension = *Vec::from_iter(built_in).choose(random).unwrap();
    let name = Opcode::Extension(extension).mnemonic();
    let sources = match extension.sources() {
        1 => format!("_{b}"),
        4 => format!("_{b}, _{c}, _{d}"),
        _ => format!("_{b}, _{c}"),
    };
    let [scalars, vectors] = ["s", "v"].map(|it| sources.replace('_', it));
    let mask =
        if extension.sources() == 4 { format!(" v{a}") } else { format!("_mask v{a}, s{d}") };
    let statements = [
        format!("or s{c}, s{c}, 1; {name} s{a}, {scalars}"),
        format!("{name} v{a}, {vectors}; {name}{mask}, {vectors}"),
        format!("load_vb v{a}, {byte}(s10); store_vu_mask v{b}, s{c}, {}(s10)", byte & !3),
        format!("store_vb v{a}, {byte}(s10); load_vu_mask v{b}, s{c}, {}(s10)", byte & !3),
        format!("store_vb_mask v{a}, s{b}, {byte}(s10); load_vu v{c}, {}(s10)", byte & !3),
    ];
    statements.choose(random).unwrap().clone()
}

/// Where the threads' data lies, their final registers among it.
const DATA: (u32, u32) = (64 << 10, 128 << 10);

/// Every thread runs the same random statements three times, on data of its own. None has any
/// of the `omitted` words.
fn random_program(seed: u64, paged: bool, omitted: &[&str]) -> Image {
    random_program_for(&Config::default(), seed, paged, omitted)
}

fn random_program_for(machine: &Config, seed: u64, paged: bool, omitted: &[&str]) -> Image {
    let random = &mut SmallRng::seed_from_u64(seed);
    let is_wanted = |statement: &String| !omitted.iter().any(|word| statement.contains(word));
    let mut statement = |_| match machine.units.double && random.random_ratio(1, 4) {
        true => optional_statement(random),
        false => random_statement(random),
    };
    let body: Vec<_> = (0..300).map(&mut statement).filter(is_wanted).collect();
    let lanes: Vec<_> = (0..machine.lanes).map(|_| random.random::<u32>().to_string()).collect();
    let for_each_register = |text: fn(u32) -> String| (0..8).map(text).collect::<String>();
    let clear = for_each_register(|n| format!("move s{n}, {n}; move v{n}, {n};"));
    let save = for_each_register(|n| {
        format!("store_32 s{n}, {}(s10); store_v v{n}, {}(s10);", 512 + 4 * n, 576 + 64 * n)
    });
    program_for(
        machine,
        &format!(
            "lea s1, trap; setcr s1, 1; lea s1, miss; setcr s1, 7; getcr s12, 0; bnz s12, 1f
         move s1, -1; setcr s1, 21; 1: add_i s10, s12, 4; shl s10, s10, 14; move s20, 0
         lea s1, lanes; load_v v8, (s1); move s1, {}; setcr s1, 4; move s11, 3; {clear} b again
         trap: getcr s20, 2; add_i s20, s20, 4; setcr s20, 2; eret
         miss: setcr s20, 11; getcr s20, 5; and s20, s20, -4096; or s21, s20, 7
         itlbinsert s20, s21; dtlbinsert s20, s21; getcr s20, 11; move s21, 0; eret
         .p2align 6; lanes: .long {}
         again: {}; sub_i s11, s11, 1; bnz s11, again; {save} membar
         move s1, 1; shl s1, s1, s12; setcr s1, 20; 1: b 1b; .asciz \"{}{}\"",
            if paged { 6 } else { 4 },
            lanes.join(","),
            body.join(";"),
            Needs::MAGIC,
            Needs::all_of(machine),
        ),
    )
}

fn finish(image: &Image, settings: &str, mode: Mode, observer: &mut impl Observer) -> Machine {
    let mut machine = Machine::new(&config(&format!("memory=256K {settings}")), image).unwrap();
    let stop = machine.run_observed(mode, &Limits::instructions(1_000_000), &mut sink(), observer);
    assert_eq!(stop.unwrap(), Stop::Exited(0), "{settings}, {mode:?}");
    machine
}

#[test]
fn the_engines_leave_the_same_state() {
    let units = Unit::OPTIONAL.map(|it| format!("units.{}=true", it.name())).join(" ");
    for seed in seeds(120) {
        let settings = ["", "float=rtl", "cores=2 quantum=70 l1d.sets=2 l2.sets=4 dtlb.sets=2"];
        let extras = match [16, 4, 16, 8, 16, 32, 0][seed as usize % 7] {
            16 => String::new(),
            0 => units.clone(),
            lanes => format!("{units} lanes={lanes}"),
        };
        let settings = &format!("{} {extras}", settings[seed as usize % 3]);
        let image = random_program_for(&config(settings), seed, seed % 2 == 1, &[]);
        let fast = |jit| finish(&image, &format!("{settings} jit={jit}"), Mode::Fast, &mut ());
        let interpreted = fast("never");
        for (engine, other) in [
            ("translator", fast("always")),
            ("general", finish(&image, settings, Mode::Fast, &mut Watching)),
            ("timing model", finish(&image, settings, Mode::Timed, &mut ())),
        ] {
            for (ours, theirs) in interpreted.threads().iter().zip(other.threads()) {
                assert_eq!(ours.scalars(), theirs.scalars(), "seed {seed}, {engine}");
                assert_eq!(ours.vectors(), theirs.vectors(), "seed {seed}, {engine}");
            }
            let [ours, theirs] = [&interpreted, &other].map(|it| it.memory().read(0, 256 << 10));
            assert!(ours == theirs, "seed {seed}, {engine}");
        }
    }
}

#[test]
fn no_parameter_changes_a_result() {
    const CHOICES: &str = "cores=3 threads=2 forwarding=true coalesce=true predictor=static predictor=gshare
        prefetcher=next-line prefetcher=stride prefetch_distance=1 schedule=greedy schedule=oldest schedule=random
        latency.integer=11 latency.multiply=5 latency.float=60 queue.fetch=5 queue.fetch=24 queue.store=2
        queue.store=9 queue.l2=5 l1i.latency=7 l1i.sets=1 l1i.replacement=random l1d.latency=9 l1d.sets=1 l1d.ways=1
        l1d.replacement=lru l1d.replacement=random l2.latency=60 l2.sets=4 l2.ways=2 l2.replacement=fifo bus.width=256
        sdram.cas=0 sdram.banks=1 sdram.refresh=100 sdram.precharge=100 sdram.refresh_interval=250
        l2.banks=4 l2.mshrs=2 l2.latency=200 interconnect.latency=9 interconnect.width=32 sdram.channels=4 sdram.requests=8
        sdram.hashed=true sdram.clock_mhz=133 prefetcher=block queue.prefetch=32";
    for seed in seeds(60) {
        let (image, mut random) =
            (random_program(seed, seed % 2 == 1, &[]), SmallRng::seed_from_u64(seed));
        let settings: Vec<_> =
            CHOICES.split_whitespace().filter(|_| random.random_bool(0.3)).collect();
        let settings = settings.join(" ");
        let [fast, timed] =
            [Mode::Fast, Mode::Timed].map(|mode| finish(&image, &settings, mode, &mut ()));
        let [ours, theirs] = [&fast, &timed].map(|it| it.memory().read(0, 256 << 10));
        assert!(ours == theirs, "seed {seed}: {settings}");
        let stats = timed.stats();
        assert!(
            stats.threads.iter().all(|it| it.stalls.total() == stats.cycles),
            "seed {seed}: {settings}"
        );
    }
}

/// Checks each register write and store in the RTL's trace, then its memory against the translator.
#[test]
#[ignore = "needs NYUZI_RTL"]
fn the_hardware_does_the_same() {
    let model = std::env::var_os("NYUZI_RTL").expect("NYUZI_RTL names a Verilator model");
    let folder = tempfile::tempdir().unwrap();
    for seed in seeds(4) {
        // When the hardware misses a TLB depends on timing, so the MMU stays off. The testbench
        // logs no register write, of any thread, in a cycle in which a `store_sync` is under way.
        let image = random_program(seed, false, &["store_sync"]).booting_at(0).unwrap();
        std::fs::write(folder.path().join("image.hex"), hex::write(&image, 0).unwrap()).unwrap();
        let output = Command::new(&model)
            .args(["+bin=image.hex", "+trace", "+autoflushl2", "+memdumpfile=memory"])
            .args([format!("+memdumpbase={:x}", DATA.0), format!("+memdumplen={:x}", DATA.1)])
            .current_dir(&folder)
            .output()
            .unwrap();
        let mut machine = Machine::new(&config("float=rtl"), &image).unwrap();
        if let Err(error) = cosimulate(&mut machine, &output.stdout[..], sink(), &mut ()) {
            panic!("seed {seed}: {error}");
        }
        let translated = finish(&image, "float=rtl jit=always", Mode::Fast, &mut ());
        let dumped = std::fs::read(folder.path().join("memory")).unwrap();
        assert!(Some(dumped) == translated.memory().read(DATA.0, DATA.1), "seed {seed}");
    }
}
